package log

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/testkit/fake"
	"github.com/minikafka/minikafka/protocol/record"
)

func TestAFolderThatIsNotOursIsRefusedAndLeftAlone(t *testing.T) {
	const id = "directory.id=AQAAAAAAAAAAAAAAAAAAAA\n"
	for meta, want := range map[string]string{
		"version=1\nnode.id=1\n" + id:                             "Apache Kafka wrote it",
		"version=1\nminikafka.format.version=3\nnode.id=1\n" + id: "newer format",
		"version=1\nminikafka.format.version=1\nnode.id=7\n" + id: "belongs to node 7",
		"version=1\nminikafka.format.version=1\nnode.id=1\n":      "damaged",
	} {
		fs := fake.NewDisk()
		must(t, fs.MkdirAll("/old"))
		must(t, disk.WriteFile(fs, "/old/meta.properties", []byte(meta)))
		changes := fs.Changes()
		if _, err := OpenFolders(fs, []string{"/new", "/old"}, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		equal(t, "changes", fs.Changes(), changes)
	}
}

func TestFoldersAreLockedAndKeepTheirIdentity(t *testing.T) {
	fs, dirs := fake.NewDisk(), []string{"/a", "/b"}
	first, err := OpenFolders(fs, dirs, 0)
	must(t, err)
	must(t, first.SetClusterID(`odd \ id é`))
	_, err = OpenFolders(fs, dirs, 0)
	equal(t, "refused as in use", strings.Contains(fmt.Sprint(err), "in use"), true)
	fs.LosePower()
	second, err := OpenFolders(fs, dirs, 0)
	must(t, err)
	equal(t, "directory id", second.DirectoryID(), first.DirectoryID())
	equal(t, "cluster id", second.ClusterID(), `odd \ id é`)
	equal(t, "another cluster is refused", second.SetClusterID("other") != nil, true)
}

func TestForeignEntriesAreSkippedWithAWarning(t *testing.T) {
	story(t, "", "", func(f *fixture) {
		f.stop()
		for _, name := range []string{"lost+found", "to-delete", "my notes-1", "__cluster_metadata-raft"} {
			must(t, f.fs.MkdirAll("/data/"+name))
		}
		f.reopen()
		f.sleep(time.Minute)
		equal(t, "warnings", strings.Count(f.lines.String(), "not a partition"), 3)
		_, err := f.fs.Stat("/data/to-delete")
		must(t, err)
	})
}

func TestANewTopicWithAnOldNameInheritsNothing(t *testing.T) {
	f := newFixture(t, "", "")
	f.manual = true
	changes := func() int { f.open(); return f.fs.Changes() }()
	_, err := f.store.Log(ID{Topic: "idle"}, f.Config())
	must(t, err)
	equal(t, "changes to create a log", f.fs.Changes(), changes)
	f.write("a=1 b=1")
	must(t, f.AdvanceStart(2))
	must(t, f.store.Checkpoint())

	old := f.Log
	f.Log, err = f.store.Log(ID{Topic: "orders", TopicID: [16]byte{2}}, f.Config())
	must(t, err)
	_, err = old.Append(plain(time.Now(), "x=1"), AppendOptions{})
	wantError(t, err, ErrClosed)
	f.write("c=1 d=1 e=1")
	f.store.Kill()
	f.store, err = Open(f.folders, Options{})
	must(t, err)
	defer f.kill()
	equal(t, "offsets", f.store.Find("orders", 0).Offsets(), Offsets{End: 3})
}

func TestRollingByAgeCountsRecordTimeAndSkips(t *testing.T) {
	story(t, "", "segment.ms=60000", func(f *fixture) {
		first := ago(time.Hour)
		f.add(plain(first, "a=1"))
		f.add(plain(first.Add(time.Minute), "b=1"))
		f.add(plain(first.Add(time.Minute+time.Millisecond), "c=1"))
		f.write("d=1")
		f.skip(2 * time.Minute)
		f.write("e=1", "f=1")
		equal(t, "segments", f.files(logSuffix), "[0 2 3 4]")
		f.wantLine("it has reached segment.ms=60000 (from the topic)")
	})
}

func TestAFullIndexRolls(t *testing.T) {
	story(t, "", "segment.index.bytes=32 index.interval.bytes=0", func(f *fixture) {
		f.write(strings.Fields(strings.Repeat("a=1 ", 7))...)
		equal(t, "segments", f.files(logSuffix), "[0 2 4 6]") // The time index has room for one entry, and the roll's.
	})
}

func TestChecksArePromptWhenAskedAndPatientByDefault(t *testing.T) {
	story(t, "", "", func(f *fixture) {
		f.sleep(time.Minute)
		f.closed(ago(30*24*time.Hour), "a=1")
		f.write("b=1")
		f.sleep(4 * time.Minute)
		f.wantRecords("0:a=1 1:b=1") // Neither the write nor the roll brought a check by time.
		f.write("c=1")
		f.set("retention.ms=10000")
		f.sleep(10 * time.Second)
		f.wantRecords("1:b=1 2:c=1")
		f.sleep(time.Second)
		f.wantRecords("")
	})
	story(t, "log.retention.check.interval.ms=600000", "", func(f *fixture) {
		f.sleep(time.Minute)
		f.write("a=1")
		f.set("retention.ms=1")
		f.sleep(9 * time.Minute)
		f.wantRecords("0:a=1")
	})
}

func TestFlushSettingsDecideWhatSurvivesALossOfPower(t *testing.T) {
	for topic, want := range map[string]string{
		"": "", "flush.messages=2": "0:a=1 1:b=1", "flush.ms=1000": "0:a=1 1:b=1 2:c=1", "flush.ms=3000": "",
	} {
		story(t, "", topic, func(f *fixture) {
			f.write("a=1", "b=1", "c=1")
			f.sleep(2 * time.Second)
			f.kill()
			f.fs.LosePower()
			f.reopen()
			f.wantRecords(want)
		})
	}
}

func TestAFailedSyncTakesTheLogOffline(t *testing.T) {
	story(t, "", "", func(f *fixture) {
		f.write("a=1")
		f.fs.FailAt(1)
		wantError(t, f.Sync(1), ErrStorage)
		f.refuses(plain(time.Now(), "b=1"), AppendOptions{}, ErrStorage)
		wantError(t, f.store.Close(), ErrStorage)
		_, err := f.fs.Stat(filepath.Join(f.Dir(), cleanMarkFile))
		equal(t, "marked clean", err == nil, false)
	})
}

func TestTheCleanerKeepsToItsRate(t *testing.T) {
	story(t, "log.cleaner.io.max.bytes.per.second=100000", compacted, func(f *fixture) {
		for range 5 {
			f.add(bulky())
		}
		began := time.Now()
		_, err := f.Compact(context.Background())
		must(t, err)
		equal(t, "seconds to read 1 MB and write 100 kB", time.Since(began).Round(time.Second), 11*time.Second)
	})
}

func TestTimestampsInTheWrongUnitAreNoticedEvenWhenRefused(t *testing.T) {
	for timestamp, want := range map[int64]Mistake{17e8: TimestampInSeconds, 17e14: TimestampInMicroseconds} {
		story(t, "", "", func(f *fixture) {
			_, _ = f.offer(plain(time.UnixMilli(timestamp), "a=1"), AppendOptions{})
			equal(t, "mistake", f.Warnings()[0].Mistake, want)
			f.wantLine("looks like")
		})
	}
}

func TestReadersRacingWithAllBackgroundWorkSeeOnlyTrueRecords(t *testing.T) {
	f := newFixture(t, "", "cleanup.policy=compact,delete segment.bytes=1024 retention.bytes=4096 "+
		"index.interval.bytes=100 file.delete.delay.ms=0 min.cleanable.dirty.ratio=0")
	f.open()
	defer f.stop()
	const total = 3000
	var readers errgroup.Group
	for range 2 {
		readers.Go(func() error {
			for o := f.Offsets(); o.End < total; o = f.Offsets() {
				from := (o.Start + o.End) / 2
				r, err := f.Read(from, 300, true, ToHighWatermark)
				if err != nil && from >= r.Offsets.Start {
					return err
				}
				data, err := r.AppendTo(nil)
				r.Release()
				if err != nil {
					return err
				}
				for b, err := range record.Batches(data) {
					if err != nil || b.CheckCRC() != nil || b.LastOffset() < from {
						return fmt.Errorf("a read from %d got a bad batch", from)
					}
				}
			}
			return nil
		})
	}
	for i := range total {
		f.write(fmt.Sprintf("k%d=%d", i*i%97, i))
	}
	must(t, readers.Wait())
	if text := f.lines.String(); strings.Contains(text, "level=WARN") && !strings.Contains(text, "overtaken") ||
		strings.Contains(text, "level=ERROR") {
		t.Errorf("the store complained:\n%s", text)
	}
}

func TestANewFolderIsWrittenOnlyByLabelOrSetClusterID(t *testing.T) {
	fs := fake.NewDisk()
	first, err := OpenFolders(fs, []string{"/a"}, 1)
	must(t, err)
	equal(t, "meta.properties exists", exists(fs, "/a/meta.properties"), false)
	must(t, first.Label())
	must(t, first.Close())
	_, err = OpenFolders(fs, []string{"/a"}, 2)
	equal(t, "another node is refused", strings.Contains(fmt.Sprint(err), "belongs to node 1"), true)
}
