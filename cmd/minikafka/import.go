package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/importer"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/logging"
)

const (
	// A line of progress is due after this long, or after this many bytes.
	progressInterval = 2 * time.Second
	progressBytes    = 128 << 20
)

type importCommand struct {
	Source []string `arg:"" sep:"none" help:"A data folder, one of log.dirs, or a partition folder. It is never changed."`

	Data   string `required:"" placeholder:"DIR" help:"The new data folder. It must be missing or empty."`
	NodeID int32  `default:"1" placeholder:"ID" help:"The node.id of the broker that is to serve it."`
}

// Run imports, and says what the new folder holds.
func (c *importCommand) Run(ctx context.Context) error {
	if c.NodeID < 0 || c.Data == "" {
		return errors.New("--data must name a folder, and --node-id must be 0 or more")
	}
	ctx, stop := untilStopped(ctx)
	defer stop()
	result, err := importer.Run(ctx, importer.Options{
		Sources: c.Source, Dir: c.Data, NodeID: c.NodeID,
		Logger: logging.New(os.Stderr, slog.LevelWarn), Progress: showProgress(),
	})
	if errors.Is(err, context.Canceled) {
		return fmt.Errorf("the import was interrupted, and %s is empty again", c.Data)
	}
	if err != nil {
		return err
	}
	p := console.NewPrinter(os.Stdout)
	c.print(p, result)
	return p.Flush()
}

func showProgress() func(copiedBytes, totalBytes int64) {
	shownAt, shownBytes := time.Now(), int64(0)
	return func(copied, total int64) {
		if copied-shownBytes >= max(progressBytes, total/100) || time.Since(shownAt) >= progressInterval {
			shownAt, shownBytes = time.Now(), copied
			fmt.Fprintf(os.Stderr, "copied %s of %s (%d%%)\n",
				disk.FormatSize(copied), disk.FormatSize(total), 100*copied/max(total, copied))
		}
	}
}

func (c *importCommand) print(p *console.Printer, r *importer.Result) {
	p.Row("TOPIC", "PARTITIONS", "RECORDS", "SIZE")
	for _, t := range r.Topics {
		p.Row(t.Name, fmt.Sprint(t.Partitions), fmt.Sprint(t.Records), disk.FormatSize(t.SizeBytes))
	}
	p.Linef("")
	p.Linef("Imported %d topic(s), and the offsets of %d group(s).", len(r.Topics), r.Groups)
	p.Linef("Nothing that was imported expires or is compacted until you set a policy: every topic has")
	p.Linef("cleanup.policy=delete, retention.ms=-1 and retention.bytes=-1.")
	p.Linef("Other settings, users and ACLs are not imported.")
	if r.CountsGuessed {
		p.Linef("Partitions were counted from their folders, so a topic may lack last ones that had no folder here.")
	}
	node := ""
	if c.NodeID != 1 {
		node = fmt.Sprint(" --override node.id=", c.NodeID)
	}
	p.Linef("")
	p.Linef("Serve it:      minikafka --data %s%s", c.Data, node)
	p.Linef("Set a policy:  minikafka topic alter TOPIC --config retention.ms=604800000")
}
