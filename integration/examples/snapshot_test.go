package examples

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/minikafka/minikafka/lab"
)

// BenchmarkSnapshot compares the load of a snapshot with the least that it could cost: a reset, and a plain copy of
// the archive. The copy passes through memory, as some filesystems would otherwise only share the blocks.
func BenchmarkSnapshot(b *testing.B) {
	for _, mebibytes := range []int{10, 100} {
		c := lab.New(b, lab.Options{Logger: quiet, Topics: []lab.Topic{{Name: "orders", Partitions: 3}}})
		records := make([]lab.Record, mebibytes<<10)
		for i := range records {
			records[i].Value = make(lab.Bytes, 1<<10)
			_, _ = rand.Read(records[i].Value)
		}
		_, err := c.Produce(b.Context(), "orders", records...)
		must(b, err)
		archive, err := os.Create(filepath.Join(b.TempDir(), "state.tar"))
		must(b, err)
		must(b, c.SaveSnapshot(b.Context(), archive))
		fromStart := func() io.Reader { return io.NewSectionReader(archive, 0, 1<<40) }

		b.Run(fmt.Sprint("load/", mebibytes, "MiB"), func(b *testing.B) {
			for b.Loop() {
				must(b, c.LoadSnapshot(b.Context(), fromStart()))
			}
		})
		b.Run(fmt.Sprint("reset-and-copy/", mebibytes, "MiB"), func(b *testing.B) {
			for b.Loop() {
				must(b, c.Reset(b.Context()))
				target, err := os.Create(archive.Name() + ".copy")
				must(b, err)
				_, err = io.Copy(target, fromStart())
				must(b, err)
				must(b, target.Close())
				must(b, os.Remove(target.Name()))
			}
		})
		must(b, archive.Close())
	}
}
