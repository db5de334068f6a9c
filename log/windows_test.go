package log

import (
	"context"
	"io/fs"
	"strings"
	"testing"
	"time"
)

// Windows renames and removes no open file. Truncation and restarts are tried under that rule in model_test.go.
func TestFilesAreClosedBeforeTheyAreRenamedOrRemoved(t *testing.T) {
	story(t, "", "cleanup.policy=compact,delete file.delete.delay.ms=0", func(f *fixture) {
		f.fs.ActLikeWindows()
		f.write("a=1", "a=2")
		f.wantRecords("0:a=1 1:a=2")
		_, err := f.Compact(context.Background())
		must(t, err)
		f.wantRecords("1:a=2")

		f.set("retention.ms=0")
		f.sleep(time.Minute)
		equal(t, "files after retention", f.files(logSuffix)+f.files(".log.deleted"), "[2][]")

		f.write("b=1")
		must(t, f.store.Delete(f.Log))
		f.sleep(2 * time.Minute)
		entries, err := f.fs.ReadDir("/data")
		must(t, err)
		for _, e := range entries {
			if strings.HasPrefix(e.Name, "orders") {
				t.Errorf("%s outlived its topic", e.Name)
			}
		}
	})
}

func TestADeletionThatAFetchHoldsUpIsFinishedLater(t *testing.T) {
	story(t, "", "", func(f *fixture) {
		f.fs.ActLikeWindows()
		f.write("a=1")
		fetch, err := f.Read(0, 1<<20, true, ToEnd)
		must(t, err)
		wantError(t, f.store.Delete(f.Log), ErrStorage)
		f.sleep(time.Minute)
		_, err = f.store.Log(f.ID(), f.Config())
		wantError(t, err, ErrStorage)

		fetch.Release()
		f.sleep(time.Minute)
		_, err = f.fs.Stat(f.path)
		wantError(t, err, fs.ErrNotExist)
		equal(t, "logs", len(f.store.Logs()), 0)
	})
}
