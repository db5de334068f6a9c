package log

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/minikafka/minikafka/protocol/record"
)

func replica(offset record.Offset, epoch record.LeaderEpoch, pairs string) record.Batch {
	b := plain(time.Now(), pairs)
	b.SetBaseOffset(offset)
	b.SetLeaderEpoch(epoch)
	return b
}

func TestAFollowerTakesGapsAndIgnoresAPartialTail(t *testing.T) {
	story(t, "", "segment.bytes=1024", func(f *fixture) {
		var run []byte
		for i := range record.Offset(20) {
			run = append(run, replica(10*i, 0, "a=1")...)
		}
		must(t, f.AppendReplicated(run[:len(run)-1]))
		equal(t, "end", f.Offsets().End, 181)
		equal(t, "segments", f.files(logSuffix), "[0 131]")
		wantError(t, f.AppendReplicated(run), ErrOffsetOutOfRange)
		damaged := replica(200, 0, "a=1")
		damaged[len(damaged)-2]++
		wantError(t, f.AppendReplicated(damaged), record.ErrCorrupt)
		must(t, f.AppendReplicated(replica(1<<40, 0, "b=1")))
		equal(t, "first record after a gap", f.consume(182, 1, ToEnd)[0], "1099511627776:b=1")
	})
}

func TestEpochsEndWhereTheNextBeginsAndFollowTruncation(t *testing.T) {
	story(t, "", "", func(f *fixture) {
		end := func(asked, want record.LeaderEpoch, wantOffset record.Offset) {
			t.Helper()
			epoch, offset := f.EndOfEpoch(asked)
			equal(t, "epoch and end", [2]int64{int64(epoch), int64(offset)}, [2]int64{int64(want), int64(wantOffset)})
		}
		changes := f.fs.Changes()
		f.BeginEpoch(9)
		equal(t, "changes to the disk", f.fs.Changes(), changes)
		must(t, f.AppendReplicated(slices.Concat(replica(0, 2, "a=1 b=1"), replica(2, 4, "c=1 d=1"))))
		end(1, 1, 0)
		end(3, 2, 2)
		end(4, 4, 4)
		end(9, -1, -1)
		must(t, f.Truncate(3))
		end(2, 2, 2)
		end(4, -1, -1)
	})
}

func TestARestartedFollowerTakesTheBatchThatHoldsTheLeadersStart(t *testing.T) {
	story(t, "", "", func(f *fixture) {
		f.add(sequenced(1, 0, 0, true, "a=1"))
		must(t, f.Restart(11))
		f.kill()
		f.reopen()
		equal(t, "offsets", f.Offsets(), Offsets{11, 11, 11, 11})
		equal(t, "data missing", f.store.DataMissing(), false)
		must(t, f.AppendReplicated(replica(10, 0, "b=1 c=1")))
		f.SetHighWatermark(12)
		f.wantRecords("10:b=1 11:c=1")
	})
}

func TestARangeOutlivesDeletionAndCompactionButNotTruncation(t *testing.T) {
	story(t, "", "cleanup.policy=compact,delete file.delete.delay.ms=0", func(f *fixture) {
		f.write("a=1", "a=2")
		want, _ := f.bytesOf(0, 1<<20, ToEnd)
		r, err := f.Read(0, 1<<20, true, ToEnd)
		must(t, err)
		defer r.Release()
		_, err = f.Compact(context.Background())
		must(t, err)
		f.set("retention.ms=0")
		f.sleep(time.Minute)
		equal(t, "files", f.files(logSuffix)+f.files(".log.deleted"), "[2][]")
		got, err := r.AppendTo(nil)
		must(t, err)
		equal(t, "bytes", string(got), string(want))

		f.write("b=1")
		must(t, f.Truncate(2))
		_, err = r.AppendTo(nil)
		wantError(t, err, ErrClosed)
	})
}
