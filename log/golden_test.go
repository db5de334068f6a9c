package log

import (
	"encoding/hex"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minikafka/minikafka/internal/disk"
)

var update = flag.Bool("update", false, "rewrite testdata/folder.golden")

// The formats are Kafka's, and data folders outlive releases, so no byte of this may change.
func TestTheFilesOfAFolderKeepTheirFormat(t *testing.T) {
	story(t, "", "index.interval.bytes=0", func(f *fixture) {
		f.write("a=1 b")
		f.sleep(time.Millisecond)
		f.add(sequenced(7, 1, 0, true, "c=2"))
		f.endTransaction(7, 2, false)
		must(t, f.AdvanceStart(1))
		f.stop()

		var got strings.Builder
		for _, dir := range []string{f.Dir(), f.path} {
			entries, err := f.fs.ReadDir(dir)
			must(t, err)
			for _, e := range entries {
				if data, err := disk.ReadFile(f.fs, filepath.Join(dir, e.Name)); err == nil && e.Name != metaFile {
					fmt.Fprintf(&got, "%s\n%s\n", e.Name, hex.Dump(data))
				}
			}
		}
		const path = "testdata/folder.golden"
		if *update {
			must(t, os.WriteFile(path, []byte(got.String()), 0o600))
		}
		want, err := os.ReadFile(path)
		must(t, err)
		equal(t, "files", got.String(), strings.ReplaceAll(string(want), "\r\n", "\n"))
	})
}
