package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/internal/disk"
)

type snapshotCommands struct {
	Save snapshotSaveCommand `cmd:"" help:"Write an archive of the running cluster."`
	Load snapshotLoadCommand `cmd:"" help:"Return the running cluster to an archive."`
}

type snapshotSaveCommand struct {
	File string `arg:"" help:"The archive, a tar file. One that is there already is replaced."`
	apiFlags
}

// Run saves under another name first, so that a failure leaves an older archive whole.
func (c *snapshotSaveCommand) Run(ctx context.Context) error {
	archive, err := c.open(ctx, get("/v1/snapshot"))
	if err != nil {
		return err
	}
	defer archive.Close()
	if info, err := os.Stat(c.File); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file; name the file to write, such as state.tar", c.File)
	}
	partial, err := os.CreateTemp(filepath.Dir(c.File), ".minikafka-snapshot-*")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	sizeBytes, err := io.Copy(partial, archive)
	if err = errors.Join(err, partial.Sync(), partial.Close()); err == nil {
		err = os.Rename(partial.Name(), c.File)
	}
	if err != nil {
		return fmt.Errorf("%s was not written: %w", c.File, err)
	}
	if c.JSON {
		_, err = fmt.Printf("{\"sizeBytes\": %d}\n", sizeBytes)
	} else {
		_, err = fmt.Printf("Saved %s in %s.\n", disk.FormatSize(sizeBytes), console.Printable(c.File))
	}
	return err
}

type snapshotLoadCommand struct {
	File string `arg:"" help:"An archive that snapshot save wrote."`
	confirmFlags
}

// Run loads the archive.
func (c *snapshotLoadCommand) Run(ctx context.Context) error {
	return c.confirmed(func(confirm bool) error {
		archive, err := os.Open(c.File)
		if err != nil {
			return err
		}
		defer archive.Close()
		return show(ctx, &c.apiFlags, apiCall{http.MethodPut, fmt.Sprint("/v1/snapshot?confirm=", confirm), archive},
			say("The cluster is as it was saved in "+c.File+"."))
	})
}
