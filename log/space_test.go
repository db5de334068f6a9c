package log

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/protocol/record"
)

func bulky() record.Batch { return plain(time.Now(), "k="+strings.Repeat(".", 100_000)) }

// fill writes until the disk is full, and checks that the refused batch left nothing behind.
func (f *fixture) fill() {
	f.t.Helper()
	var err error
	for i := 0; err == nil && i < 1000; i++ {
		_, err = f.offer(bulky(), AppendOptions{})
	}
	wantError(f.t, err, ErrFull)
	info, err := f.fs.Stat(f.file(f.active().base, logSuffix))
	must(f.t, err)
	equal(f.t, "size of the active file", info.SizeBytes, f.active().sizeBytes)
}

func (f *fixture) commitsStillWork() {
	f.t.Helper()
	offsets, err := f.store.Log(ID{Topic: "__consumer_offsets", TopicID: [16]byte{9}}, f.Config())
	must(f.t, err)
	_, err = offsets.Append(bulky(), AppendOptions{Origin: FromCoordinator})
	must(f.t, err)
}

func TestAFullDiskRefusesClientsAloneAndRecoversByItself(t *testing.T) {
	for node, capacity := range map[string]int64{"minikafka.disk.max.bytes=2000000": 1 << 40, "": 8 << 20} {
		story(t, node, "segment.bytes=500000", func(f *fixture) {
			f.fs.SetCapacity(capacity)
			f.fill()
			f.wantLine("refusing writes")
			f.commitsStillWork()
			equal(t, "records", len(f.consume(0, 1<<20, ToEnd)), int(f.Offsets().End))
			must(t, errors.Join(f.AdvanceStart(f.Offsets().End), f.store.Checkpoint()))
			f.sleep(0)
			f.add(bulky()) // It does not wait for file.delete.delay.ms.
		})
	}
}

func TestAFullDiskGivesUpAnActiveSegmentWhoseRecordsAreDeleted(t *testing.T) {
	story(t, "minikafka.disk.max.bytes=2000000", "", func(f *fixture) {
		f.fill()
		end := f.Offsets().End
		must(t, f.AdvanceStart(end))
		f.add(bulky())
		equal(t, "the start", f.Offsets().Start, end)
		equal(t, "segments", len(f.segments), 1)
	})
}

func TestTheReserveServesWhenSomethingElseFillsTheVolume(t *testing.T) {
	story(t, "", "", func(f *fixture) {
		f.fs.SetCapacity(8 << 20)
		f.write("a=1")
		equal(t, "the volume is full", disk.IsFull(disk.WriteFile(f.fs, "/junk", make([]byte, 8<<20))), true)
		f.commitsStillWork()
		f.fill()
		must(t, f.fs.Remove("/junk"))
		f.add(bulky())
	})
}

func TestDeleteOldestMakesRoomButSparesCompactedTopics(t *testing.T) {
	story(t, "minikafka.disk.max.bytes=4500000 minikafka.disk.full.policy=delete-oldest", "", func(f *fixture) {
		table, err := f.store.Log(ID{Topic: "table", TopicID: [16]byte{2}}, f.layers.Topic(settings(compacted)))
		must(t, err)
		_, err = table.Append(plain(ago(time.Hour), "a=1"), AppendOptions{})
		must(t, err)
		table.SetHighWatermark(1)
		for range 100 {
			f.add(bulky())
			if f.store.UsedBytes() > 4_500_000 {
				t.Fatalf("%d bytes are in use", f.store.UsedBytes())
			}
		}
		equal(t, "start of the compacted topic", table.Offsets().Start, 0)
		equal(t, "start", f.Offsets().Start, 66)

		f.set(compacted)
		f.fill()
	})
}

func TestRetentionAndACleanStopWorkWithNoByteFree(t *testing.T) {
	story(t, "", "", func(f *fixture) {
		f.fs.SetCapacity(8 << 20)
		fillVolume := func(name string) { _ = disk.WriteFile(f.fs, name, make([]byte, 8<<20)) }
		f.add(bulky())
		fillVolume("/junk")
		f.stop()
		f.reopen()
		equal(t, "clean", f.store.CleanShutdown(), true)

		fillVolume("/more junk")
		f.set("retention.ms=0 file.delete.delay.ms=0")
		f.sleep(time.Second)
		equal(t, "bytes in use", f.store.UsedBytes(), 0)
	})
}
