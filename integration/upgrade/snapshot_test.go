//go:build unix

package upgrade

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/lab"
)

var writeSnapshot = flag.Int("write-snapshot", 0, "write the snapshot of this format version, from the first data folder")

func TestEverySnapshotFormatLoadsWhole(t *testing.T) {
	if *writeSnapshot > 0 {
		file, err := os.Create(fmt.Sprintf("testdata/snapshot-%d.tar", *writeSnapshot))
		kit.Must(t, err)
		c := lab.New(t, lab.Options{Dir: unzip(t, "testdata/format-1.zip"), Settings: settings})
		kit.Must(t, c.SaveSnapshot(t.Context(), file))
		kit.Must(t, file.Close())
	}
	archives, err := filepath.Glob("testdata/snapshot-*.tar")
	if err != nil || len(archives) == 0 {
		t.Fatal("found no snapshots: ", err)
	}
	for _, path := range archives {
		t.Run(filepath.Base(path), func(t *testing.T) { checkFolder(t, lab.New(t, lab.Options{Snapshot: path})) })
	}
}
