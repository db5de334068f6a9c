package log

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/protocol/record"
)

func threeSegments(f *fixture) {
	f.closed(time.Now(), "a=1 b=1")
	f.closed(time.Now(), "c=1 d=1")
	f.write("e=1", "f=1")
}

func TestRecoveryCutsAtTheFirstDamagedBatchAndDropsWhatFollows(t *testing.T) {
	f := newFixture(t, "", "")
	f.manual = true // So nothing is synced, and every segment is read.
	f.open()
	threeSegments(f)
	f.kill()
	f.edit(f.file(2, logSuffix), func(b []byte) []byte { b[len(b)-2] ^= 1; return b })
	f.reopen()
	defer f.kill()
	f.write("z=1")
	f.wantRecords("0:a=1 1:b=1 2:z=1")
	kept, err := listFolder(f.fs, f.folders.Strays()[0].Path)
	must(t, err)
	equal(t, "segments of which a copy is kept", fmt.Sprint(kept.bases(logSuffix)), "[2 4]")
	equal(t, "data missing", f.store.DataMissing(), true)
}

func TestRecoveryKeepsACopyOnlyIfItCutsOffSoundBatches(t *testing.T) {
	for fromEnd, copies := range map[int]int{2: 0, len(plain(time.Now(), "b=1")) + 2: 1} {
		story(t, "", "", func(f *fixture) {
			f.write("a=1", "b=1")
			f.kill()
			f.edit(f.file(0, logSuffix), func(b []byte) []byte { b[len(b)-fromEnd] ^= 1; return b })
			f.reopen()
			equal(t, "copies", len(f.folders.Strays()), copies)
		})
	}
}

func TestSegmentsRemovedByHandAreNamedAndTheRestIsServed(t *testing.T) {
	cases := map[record.Offset][2]string{
		0: {"offsets 0 to 1 are lost", "2:c=1 3:d=1 4:e=1 5:f=1"},
		2: {"offsets 2 to 3 are lost", "0:a=1 1:b=1 4:e=1 5:f=1"},
		4: {"offsets 4 to 5 are lost", "0:a=1 1:b=1 2:c=1 3:d=1"},
	}
	for base, want := range cases {
		for _, running := range []bool{false, true} {
			story(t, "", "", func(f *fixture) {
				threeSegments(f)
				if !running {
					f.stop()
				}
				must(t, f.removeFiles(base, logSuffix, indexSuffix, timeIndexSuffix))
				if !running {
					f.reopen()
				}
				f.sleep(time.Minute)
				f.wantLine(want[0])
				f.wantRecords(want[1])
				f.write("z=1")
				equal(t, "data missing", f.store.DataMissing(), true)
			})
		}
	}
}

func TestAWriteAfterTheFolderWasRemovedCarriesOn(t *testing.T) {
	story(t, "", "", func(f *fixture) {
		threeSegments(f)
		f.sleep(5 * time.Second)
		equal(t, "files open on an idle store", f.fs.OpenFiles(), 0)
		must(t, f.fs.RemoveAll(f.path))
		f.write("z=1")
		f.wantRecords("6:z=1")
		f.wantLine("offsets 4 to 5 are lost")
	})
}

func TestADamagedIndexIsRebuiltByTheReadThatMeetsIt(t *testing.T) {
	for _, suffix := range []string{indexSuffix, timeIndexSuffix} {
		story(t, "", "index.interval.bytes=0", func(f *fixture) {
			first := time.Now()
			for i := range 20 {
				f.add(plain(first.Add(time.Duration(i)*time.Millisecond), fmt.Sprint("k=", i)))
			}
			f.closeSegment()
			f.edit(f.file(0, suffix), func(b []byte) []byte { return bytes.Repeat([]byte{0, 0, 0, 7}, len(b)/4) })
			equal(t, "record", f.consume(9, 1, ToEnd)[0], "9:k=9")
			found, err := f.OffsetForTime(first.UnixMilli() + 12)
			must(t, err)
			equal(t, "found by time", found.Offset, 12)
			f.wantLine("rebuilding damaged indexes")
		})
	}
}

// countingFS counts the bytes that are read.
type countingFS struct {
	disk.FS
	readBytes *int
}

type countingFile struct {
	disk.File
	readBytes *int
}

func (c countingFS) Open(name string) (disk.File, error) {
	f, err := c.FS.Open(name)
	return countingFile{f, c.readBytes}, err
}

func (c countingFile) ReadAt(p []byte, at int64) (int, error) {
	*c.readBytes += len(p)
	return c.File.ReadAt(p, at)
}

func TestACleanStartReadsOnlyTheEndsOfSegments(t *testing.T) {
	story(t, "", "segment.bytes=2000000", func(f *fixture) {
		for sequence := range int32(3000) {
			f.add(sequenced(1, 0, sequence, false, "k="+strings.Repeat(".", 1000)))
		}
		f.stop()
		readBytes := 0
		folders, err := OpenFolders(countingFS{f.fs, &readBytes}, []string{"/data"}, 1)
		must(t, err)
		s, err := Open(folders, Options{})
		must(t, err)
		defer s.Kill()
		equal(t, "clean", s.CleanShutdown(), true)
		equal(t, "end", s.Find("orders", 0).Offsets().End, 3000)
		if readBytes > 20_000 {
			t.Errorf("read %d bytes", readBytes)
		}
	})
}

// FuzzLoad damages one file of a stopped log. The log must load, and serve only records that were written.
func FuzzLoad(f *testing.F) {
	for file := range uint8(16) {
		f.Add(file, uint16(0), []byte{0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff}, true, file%2 == 0)
		f.Add(file, uint16(11), []byte{1}, false, file%2 == 1)
	}
	f.Add(uint8(1), uint16(89), []byte("0"), true, false) // A marker is lost, which leaves a batch without records.
	f.Fuzz(func(t *testing.T, file uint8, at uint16, patch []byte, cut, clean bool) {
		x := newFixture(t, "", "index.interval.bytes=0")
		x.manual = true
		x.open()
		for round := range int32(2) {
			x.add(sequenced(1, 0, round, true, "k=good"))
			x.write("k=good", "k=good")
			x.endTransaction(1, 0, round == 1)
			x.closeSegment()
		}
		x.write("k=good")
		if clean {
			x.stop()
		}
		x.kill()
		entries, err := x.fs.ReadDir(x.path)
		must(t, err)
		x.edit(filepath.Join(x.path, entries[int(file)%len(entries)].Name), func(b []byte) []byte {
			from := int(at) % (len(b) + 1)
			if cut {
				return append(b[:from], patch...)
			}
			copy(b[from:], patch)
			return b
		})
		x.reopen()
		defer x.kill()
		x.write("k=good")
		for o, from := x.Offsets(), record.Offset(0); from < 12; from++ {
			_, _ = x.OffsetForTime(time.Now().UnixMilli() - int64(from))
			r, _ := x.Read(o.Start+from, 100, true, ToLastStable) // Damage may be an error, but never a crash.
			data, _ := r.AppendTo(nil)
			r.Release()
			for b, err := range record.Batches(data) {
				if err != nil || b.CheckCRC() != nil || b.IsControl() {
					continue
				}
				for _, served := range show(t, b, b.BaseOffset()) {
					if !strings.HasSuffix(served, "k=good") {
						t.Fatalf("served %v", served)
					}
				}
			}
		}
	})
}
