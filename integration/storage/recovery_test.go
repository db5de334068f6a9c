//go:build unix

package storage

import (
	"bytes"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/integration/kit"
)

// indexed writes 250 batches of 10,000 bytes, a millisecond apart, into three segments. It returns the first timestamp.
func indexed(p partition) int64 {
	p.T.Helper()
	first := ago(time.Minute)
	for i := range int64(250) {
		p.append(sized(10_000, first+i, fmt.Sprint("k", i)))
	}
	kit.Equal(p.T, "segments", p.segments(), "[0 104 208]")
	return first
}

// checkLookups finds records that indexed wrote, by offset and by time.
func checkLookups(p partition, first int64) {
	p.T.Helper()
	for _, offset := range []int64{0, 1, 57, 103, 104, 160, 207, 208, 230, 249} {
		fetched := p.Fetch(1, p.topic, offset)
		records, _ := kit.Records(p.T, fetched, offset, kgo.ReadUncommitted())
		kit.Equal(p.T, "first record fetched", show(records[:min(1, len(records))]), fmt.Sprintf("%d:k%[1]d=...", offset))
		kit.Equal(p.T, "offset found by time", p.offset(first+offset), offset)
	}
}

func TestACleanRestartKeepsRecordsOffsetsAndBackgroundWork(t *testing.T) {
	e := kit.Fresh(t, eager())
	plain, trimmed, expired, compacted := newPartition(e), newPartition(e), newPartition(e, "retention.ms="+oneHour), newCompacted(e)
	first := indexed(plain)
	trimmed.write("a=1 b=2 c=3")
	kit.Code(t, "delete", trimmed.deleteRecords(2).ErrorCode, nil)
	expired.writeAt(ago(2*time.Hour), "a=1 b=2")
	await(t, "start", expired.start, 2)
	compacted.write("a=1 b=1 a=2")
	compacted.seal()
	await(t, "records", compacted.contents, "1:b=1 2:a=2")

	kit.Must(t, e.Node(1).Stop())
	startAgain(e, plain, trimmed, expired, compacted)
	checkLookups(plain, first)
	kit.Equal(t, "next offset", plain.write("z=1"), 250)
	kit.Equal(t, "start inside a segment", trimmed.start(), 2)
	kit.Equal(t, "start of an emptied topic", expired.start(), 2)
	kit.Equal(t, "compacted records", compacted.contents(), "1:b=1 2:a=2")

	kit.Equal(t, "next offset of an emptied topic", expired.writeAt(ago(2*time.Hour), "c=3"), 2)
	await(t, "start", expired.start, 3)
	compacted.write("b=2")
	compacted.seal()
	await(t, "records", compacted.contents, "2:a=2 4:b=2")
}

// A killed process loses no writes, so the test damages the files as a power cut might.
func TestAfterAKillTheLogIsCutAtTheFirstDamagedBatch(t *testing.T) {
	e := kit.Fresh(t, eager())
	size := len(kit.Batch(records(0, "a=1 b=1")...)) // Of each of the three batches.
	cases := []struct {
		what   string
		damage func([]byte) []byte
		end    int64
		want   string
	}{
		{"no damage", func(b []byte) []byte { return b }, 7, "1:a=1 2:b=1 3:c=1 4:d=1 5:e=1 6:f=1 7:z=1"},
		{"torn in the records", func(b []byte) []byte { return b[:len(b)-1] }, 5, "1:a=1 2:b=1 3:c=1 4:d=1 5:z=1"},
		{"torn in the header", func(b []byte) []byte { return b[:2*size+10] }, 5, "1:a=1 2:b=1 3:c=1 4:d=1 5:z=1"},
		{"byte flipped in the last batch", func(b []byte) []byte { b[len(b)-2] ^= 1; return b }, 5, "1:a=1 2:b=1 3:c=1 4:d=1 5:z=1"},
		{"byte flipped in the one before", func(b []byte) []byte { b[2*size-2] ^= 1; return b }, 3, "1:a=1 2:b=1 3:z=1"},
	}
	var partitions []partition
	for range cases {
		p := newPartition(e)
		p.seal()
		p.write("a=1 b=1", "c=1 d=1", "e=1 f=1")
		partitions = append(partitions, p)
	}
	e.Node(1).Kill()
	for i, c := range cases {
		rewrite(t, partitions[i].file(1, ".log"), c.damage)
	}

	startAgain(e, partitions...)
	for i, c := range cases {
		p := partitions[i]
		kit.Equal(t, c.what+": start", p.start(), 0)
		kit.Equal(t, c.what+": end", p.end(), c.end)
		kit.Equal(t, c.what+": next offset", p.write("z=1"), c.end)
		kit.Equal(t, c.what+": records", p.contents(), c.want)
	}
}

func TestAfterAKillMissingAndGarbledIndexesAreRebuilt(t *testing.T) {
	e := kit.Fresh(t, eager())
	missing, garbled := newPartition(e), newPartition(e)
	firstMissing, firstGarbled := indexed(missing), indexed(garbled)
	e.Node(1).Kill()
	for _, path := range missing.files("*index") {
		kit.Must(t, os.Remove(path))
	}
	for _, suffix := range []string{".index", ".timeindex"} {
		kit.Must(t, os.WriteFile(garbled.file(208, suffix), bytes.Repeat([]byte{0, 0, 0, 1, 0, 0, 0x33}, 24), 0o644))
	}

	startAgain(e, missing, garbled)
	checkLookups(missing, firstMissing)
	checkLookups(garbled, firstGarbled)
}

func TestRemovingTheOldestSegmentOfAStoppedBrokerMovesTheStart(t *testing.T) {
	e := kit.Fresh(t, eager())
	whole, logOnly := newPartition(e), newPartition(e)
	for _, p := range []partition{whole, logOnly} {
		p.write("a=1 b=1")
		p.seal()
		p.write("c=1")
	}
	kit.Must(t, e.Node(1).Stop())
	for _, path := range append(whole.files("00000000000000000000.*"), logOnly.file(0, ".log")) {
		kit.Must(t, os.Remove(path))
	}

	startAgain(e, whole, logOnly)
	for _, p := range []partition{whole, logOnly} {
		kit.Equal(t, "start", p.start(), 2)
		kit.Code(t, "fetch below the start", p.Fetch(1, p.topic, 0).ErrorCode, kerr.OffsetOutOfRange)
		p.write("d=1")
		kit.Equal(t, "records", p.contents(), "3:c=1 4:d=1")
	}
}
