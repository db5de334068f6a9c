package log

import (
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/protocol/record"
)

// over runs a story whose store sees the fake disk through a wrapper.
func over(t *testing.T, topic string, wrap func(disk.FS) disk.FS, test func(*fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, "", topic)
		var err error
		f.folders, err = OpenFolders(wrap(f.fs), []string{"/data"}, 1)
		must(t, err)
		f.store, err = Open(f.folders, Options{})
		must(t, err)
		defer f.kill()
		f.Log, err = f.store.Log(orders, f.layers.Topic(settings(topic)))
		must(t, err)
		test(f)
	})
}

// starvedFS has no descriptors to give while short is set.
type starvedFS struct {
	disk.FS
	short *atomic.Bool
}

func starve[T any](s starvedFS, open func(string) (T, error), name string) (none T, _ error) {
	if s.short.Load() {
		return none, syscall.EMFILE
	}
	return open(name)
}

func (s starvedFS) Open(name string) (disk.File, error)      { return starve(s, s.FS.Open, name) }
func (s starvedFS) Create(name string) (disk.File, error)    { return starve(s, s.FS.Create, name) }
func (s starvedFS) ReadDir(dir string) ([]disk.Entry, error) { return starve(s, s.FS.ReadDir, dir) }

func (s starvedFS) SyncDir(dir string) error {
	_, err := starve(s, func(dir string) (bool, error) { return true, s.FS.SyncDir(dir) }, dir)
	return err
}

func TestRunningOutOfDescriptorsPasses(t *testing.T) {
	var short atomic.Bool
	over(t, "", func(fs disk.FS) disk.FS { return starvedFS{fs, &short} }, func(f *fixture) {
		f.write("a=1", "b=1")
		short.Store(true)
		wantError(t, f.Sync(2), ErrStorage)
		short.Store(false)
		f.sleep(time.Minute) // The sync is tried again unasked, and every file is closed.

		f.store.alarms.stop() // In a bubble, time stands still while background work waits for the log's lock.
		short.Store(true)
		time.AfterFunc(time.Minute, func() { short.Store(false) })
		must(t, f.Truncate(1))
		must(t, f.Offline())
		f.kill()
		f.fs.LosePower()
		f.reopen()
		f.wantRecords("0:a=1")
	})
}

// foldingFS ignores case, as far as a log's first write and its deletion need.
type foldingFS struct{ disk.FS }

func (f foldingFS) Create(name string) (disk.File, error) { return f.FS.Create(strings.ToLower(name)) }
func (f foldingFS) Stat(name string) (disk.Info, error)   { return f.FS.Stat(strings.ToLower(name)) }
func (f foldingFS) MkdirAll(dir string) error             { return f.FS.MkdirAll(strings.ToLower(dir)) }
func (f foldingFS) Rename(from, to string) error          { return f.FS.Rename(strings.ToLower(from), to) }

func (f foldingFS) Lock(name string) (io.Closer, error) {
	if err := disk.WriteFile(f, name, nil); err != nil {
		return nil, err
	}
	return f.FS.Lock(name)
}

func TestANamesakeInAnotherCaseCannotTouchAFolder(t *testing.T) {
	over(t, "", func(fs disk.FS) disk.FS { return foldingFS{fs} }, func(f *fixture) {
		equal(t, "ignores case", f.folders.IgnoreCase(), true)
		f.write("a=1")
		twin, err := f.store.Log(ID{Topic: "Orders", TopicID: [16]byte{2}}, f.Config())
		must(t, err)
		_, err = twin.Append(plain(time.Now(), "b=1"), AppendOptions{})
		equal(t, "refused by name", strings.Contains(fmt.Sprint(err), "Orders-0 would share its folder with orders-0"), true)
		must(t, f.store.Delete(twin))
		f.sleep(time.Minute)
		f.wantRecords("0:a=1")
	})
}

func TestAnyFlippedBitInAnOldSegmentCostsAtMostItsBatch(t *testing.T) {
	batchBytes := len(plain(time.Now(), "a=1"))
	for at := range 3 * batchBytes {
		story(t, "", "", func(f *fixture) {
			f.write("a=1", "b=1", "c=1", "d=1")
			f.closeSegment()
			f.write("e=1")
			f.stop()
			f.edit(f.file(0, logSuffix), func(b []byte) []byte { b[at] ^= 1 << (at % 8); return b })
			f.reopen()
			const all = "0:a=1 1:b=1 2:c=1 3:d=1 4:e=1"
			got := strings.Join(f.consume(0, 1, ToEnd), " ")
			hit := at / batchBytes
			if got != all {
				equal(t, fmt.Sprint("records after byte ", at), got, all[:6*hit]+all[6*hit+6:])
				f.wantLine(fmt.Sprintf("offsets %d to %[1]d are lost", hit))
			}
		})
	}
}

func TestAbortedRecordsDoNotOutliveTheirMarker(t *testing.T) {
	for _, running := range []bool{false, true} {
		story(t, "", "", func(f *fixture) {
			f.write("a=1")
			f.add(sequenced(7, 0, 0, true, "aborted=1"))
			f.closeSegment()
			f.endTransaction(7, 0, false)
			f.closeSegment()
			if !running {
				f.stop()
			}
			must(t, f.removeFiles(2, logSuffix))
			if !running {
				f.reopen()
			}
			f.sleep(time.Minute)
			f.add(sequenced(7, 0, 1, true, "b=1"))
			f.endTransaction(7, 0, true)
			f.wantRecords("0:a=1 3:b=1")
		})
	}
}

func TestALogStartSurvivesAnyDamageToOneOfItsFiles(t *testing.T) {
	const longest = 48
	for _, name := range []string{checkpointFiles[starts], checkpointFiles[startCopies]} {
		for at := range longest {
			story(t, "", "", func(f *fixture) {
				threeSegments(f)
				must(t, f.AdvanceStart(1))
				f.stop()
				f.edit("/data/"+name, func(b []byte) []byte {
					if at >= len(b) {
						return nil
					}
					b[at] ^= 1
					return b
				})
				f.reopen()
				equal(t, fmt.Sprint("start after byte ", at, " of ", name), f.Offsets().Start, record.Offset(1))
			})
		}
	}
}

func TestOffsetsThatAStoppedLogHasLostAreNotUsedAgain(t *testing.T) {
	story(t, "", "", func(f *fixture) {
		threeSegments(f)
		f.stop()
		must(t, f.removeFiles(4, segmentFiles...))
		f.reopen()
		must(t, f.SkipLostEnd())
		f.write("z=1")
		f.wantRecords("0:a=1 1:b=1 2:c=1 3:d=1 6:z=1")
	})
}

func TestALogStartThatOnlyOneFileVouchesForHidesNothing(t *testing.T) {
	story(t, "", "", func(f *fixture) {
		threeSegments(f)
		must(t, f.AdvanceStart(1))
		f.stop()
		f.edit("/data/"+checkpointFiles[starts], func(b []byte) []byte { b[len(b)-2] ^= 4; return b })
		f.reopen()
		equal(t, "start", f.Offsets().Start, record.Offset(1))
	})
}
