//go:build unix

package upgrade

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/lab"
)

// The samples were made with these fixtures and "advance 1d", before the metadata marked the topics that had theirs.
func TestFixturesThatAnEarlierFormatHoldsAreNotLoadedAgain(t *testing.T) {
	fixtures := t.TempDir()
	kit.Must(t, os.WriteFile(filepath.Join(fixtures, "orders.jsonl"), []byte(`{"value":"a"}`+"\n"+`{"value":"b"}`), 0o644))
	expectTwo := func(what string, o lab.Options) *lab.Cluster {
		o.Fixtures, o.Settings = fixtures, settings
		c := lab.New(t, o)
		values := ""
		for r, err := range c.Consume(t.Context(), "orders", lab.Selection{}) {
			kit.Must(t, err)
			values += string(r.Value)
		}
		kit.Equal(t, what, values, "ab")
		kit.Equal(t, what+": the hours skipped", c.Skipped().Hours(), 24)
		return c
	}
	const archivePath = "testdata/with-fixtures-1.tar"
	expectTwo("a start from the archive", lab.Options{Snapshot: archivePath})
	dir := unzip(t, "testdata/with-fixtures-1.zip")
	c := expectTwo("a start on the folder", lab.Options{Dir: dir})
	kit.Must(t, c.Reset(t.Context()))
	archive, err := os.Open(archivePath)
	kit.Must(t, err)
	defer archive.Close()
	kit.Must(t, c.LoadSnapshot(t.Context(), archive))
	kit.Must(t, c.Close())
	expectTwo("a restart after a load", lab.Options{Dir: dir})
}
