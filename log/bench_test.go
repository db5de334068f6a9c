package log

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/protocol/record"
)

func openReal(tb testing.TB, dir string) (_ *Store, kill func()) {
	tb.Helper()
	folders, err := OpenFolders(disk.OS{}, []string{dir}, 1)
	must(tb, err)
	s, err := Open(folders, Options{})
	must(tb, err)
	kill = func() {
		s.Kill()
		must(tb, folders.Close())
	}
	tb.Cleanup(kill)
	return s, kill
}

func realLog(tb testing.TB, s *Store, number int32, topic string) *Log {
	tb.Helper()
	l, err := s.Log(ID{Topic: "bench", Partition: number, TopicID: [16]byte{1}}, config.Defaults().Topic(settings(topic)))
	must(tb, err)
	return l
}

// users is a batch of 100-byte values under consecutive keys.
func users(first, count int) record.Batch {
	var b record.Builder
	for i := range count {
		b.Add(time.Now().UnixMilli(), fmt.Append(nil, "user-", first+i), make([]byte, 100))
	}
	return b.Build()
}

// produce is the hot path of a Produce request. It leaves the batch fit to be sent again.
func produce(l *Log, b record.Batch) error {
	b, err := l.Validate(b, FromClient)
	if err != nil {
		return err
	}
	a, err := l.Append(b, AppendOptions{})
	l.SetHighWatermark(a.NextOffset)
	b.SetBaseOffset(0)
	return err
}

// tail is the hot path of a consumer that keeps up.
func tail(l *Log, from record.Offset, buffer []byte) (record.Offset, error) {
	r, err := l.Read(from, 1<<20, true, ToHighWatermark)
	if err == nil {
		_, err = r.AppendTo(buffer[:0])
	}
	r.Release()
	return r.Next, err
}

func TestAppendingAndReadingAtTheTailAllocateNothing(t *testing.T) {
	s, _ := openReal(t, t.TempDir())
	l, b, buffer := realLog(t, s, 0, ""), users(0, 10), make([]byte, 4096)
	var from record.Offset
	allocations := testing.AllocsPerRun(1000, func() {
		err := produce(l, b)
		if err == nil {
			from, err = tail(l, from, buffer)
		}
		if err != nil {
			t.Fatal(err)
		}
	})
	equal(t, "allocations", allocations, 0)
}

func BenchmarkAppend(b *testing.B) {
	for _, records := range []int{1, 140} {
		b.Run(fmt.Sprint(records, " records"), func(b *testing.B) {
			s, _ := openReal(b, b.TempDir())
			l, batch := realLog(b, s, 0, "retention.bytes=0"), users(0, records)
			b.SetBytes(int64(len(batch)))
			b.ReportAllocs()
			for b.Loop() {
				if err := produce(l, batch); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkReadFromTheMiddle(b *testing.B) {
	s, _ := openReal(b, b.TempDir())
	l, batch := realLog(b, s, 0, ""), users(0, 140)
	for range 4000 {
		must(b, produce(l, batch))
	}
	var from record.Offset
	for b.Loop() {
		r, err := l.Read(from, 1<<20, true, ToHighWatermark)
		r.Release()
		if err != nil {
			b.Fatal(err)
		}
		from = r.Next % r.Offsets.End
	}
}

func BenchmarkCompaction(b *testing.B) {
	for _, keys := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(keys, " keys"), func(b *testing.B) {
			s, _ := openReal(b, b.TempDir())
			for b.Loop() {
				b.StopTimer()
				l := realLog(b, s, 0, "segment.bytes=8388608 cleanup.policy=compact min.cleanable.dirty.ratio=1")
				for first := 0; l.SizeBytes() < 256<<20; first = (first + 125) % keys {
					must(b, produce(l, users(first, 125)))
				}
				b.SetBytes(l.SizeBytes())
				b.StartTimer()
				_, err := l.Compact(context.Background())
				must(b, err)
				must(b, s.Delete(l))
			}
		})
	}
}

func BenchmarkRecoveryOf3000Partitions(b *testing.B) {
	dir, batch := b.TempDir(), users(0, 140)
	s, kill := openReal(b, dir)
	for number := range int32(3000) {
		l := realLog(b, s, number, "")
		for range 10 {
			must(b, produce(l, batch))
		}
	}
	for b.Loop() {
		kill()
		_, kill = openReal(b, dir)
	}
}
