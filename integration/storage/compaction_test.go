//go:build unix

package storage

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestCompactionKeepsTheLatestValueOfEachKeyAtItsOffset(t *testing.T) {
	p := newCompacted(shared(t))
	p.write("a=1 b=1 c=1", "a=2", "d=1 b=2 a=3")
	p.seal()
	await(t, "records", p.contents, "2:c=1 4:d=1 5:b=2 6:a=3")

	// A later pass must also drop what an earlier pass kept.
	p.write("d=2 e=1")
	p.seal()
	await(t, "records", p.contents, "2:c=1 5:b=2 6:a=3 8:d=2 9:e=1")
	kit.Equal(t, "start", p.start(), 0)
	kit.Equal(t, "end", p.end(), 11)
}

func TestCompactionLeavesTheActiveSegmentAlone(t *testing.T) {
	p := newCompacted(shared(t))
	p.write("a=1 a=2")
	p.seal()
	p.write("b=1 b=2", "b=3")
	await(t, "records", p.contents, "1:a=2 3:b=1 4:b=2 5:b=3")
	letCleanerRun(p.Env)
	kit.Equal(t, "records", p.contents(), "1:a=2 3:b=1 4:b=2 5:b=3")
}

func TestRecordsYoungerThanMinCompactionLagAreNotCompacted(t *testing.T) {
	p := newCompacted(shared(t), "min.compaction.lag.ms="+oneHour)
	old := ago(2 * time.Hour)
	p.writeAt(old, "a=1 a=2")
	p.fill(old)
	p.writeAt(ago(30*time.Minute), "b=1 b=2")
	p.seal()
	await(t, "records", p.contents, "1:a=2 3:b=1 4:b=2")
	letCleanerRun(p.Env)
	kit.Equal(t, "records", p.contents(), "1:a=2 3:b=1 4:b=2")

	p.set("min.compaction.lag.ms=60000")
	await(t, "records with a shorter lag", p.contents, "1:a=2 4:b=2")
}

func TestCompactionWaitsUntilEnoughOfTheLogIsDirty(t *testing.T) {
	p := newCompacted(shared(t), "min.cleanable.dirty.ratio=0.6")
	p.write("a=1 a=2")
	p.append(sized(segmentBytes-1000, 0, "big"))
	p.append(sized(300_000, 0, "b")) // This one rolls.
	await(t, "records", p.contents, "1:a=2 2:big=... 3:b=...")

	// About 1 MiB is clean, and 0.3 MB becomes dirty.
	p.write("a=3")
	p.append(sized(segmentBytes, 0, "c"))
	letCleanerRun(p.Env)
	kit.Equal(t, "records at a ratio of 0.22", p.contents(), "1:a=2 2:big=... 3:b=... 4:a=3 5:c=...")

	p.fill(0, 0)
	await(t, "records at a ratio of 0.70", p.contents, "2:big=... 3:b=... 4:a=3 5:c=...")
}

func TestMaxCompactionLagRollsTheSegmentAndCleansIt(t *testing.T) {
	e := shared(t)
	bounded := newCompacted(e, "min.cleanable.dirty.ratio=1", "max.compaction.lag.ms="+oneHour)
	unbounded := newCompacted(e, "min.cleanable.dirty.ratio=1")
	for _, p := range []partition{bounded, unbounded} {
		p.writeAt(ago(2*time.Hour), "a=1 a=2")
		p.write("b=1")
	}
	await(t, "records with a maximum lag", bounded.contents, "1:a=2 2:b=1")
	kit.Equal(t, "records without one", unbounded.contents(), "0:a=1 1:a=2 2:b=1")
}

func TestATombstoneRemovesItsKeyAndStaysForDeleteRetentionMs(t *testing.T) {
	e := shared(t)
	long, short := newCompacted(e, "delete.retention.ms="+oneHour), newCompacted(e, "delete.retention.ms=100")
	for _, p := range []partition{long, short} {
		// The time counts from the first cleaning, however old the tombstone is by then.
		p.writeAt(ago(2*time.Hour), "a=1 b=1 a")
		p.seal()
	}
	await(t, "records with a long retention", long.contents, "1:b=1 2:a")
	for range 2 { // Each gives the cleaner a reason for another pass.
		long.seal()
		short.seal()
		letCleanerRun(e)
	}
	await(t, "records with a short retention", short.contents, "1:b=1")
	kit.Equal(t, "records with a long retention", long.contents(), "1:b=1 2:a")
}

func TestCompactionLooksInsideCompressedBatchesAndKeepsTheirCodec(t *testing.T) {
	e := shared(t)
	for i, codec := range []kgo.CompressionCodec{kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()} {
		p := newCompacted(e)
		client := e.Client(kgo.DefaultProduceTopic(p.topic), kgo.ProducerBatchCompression(codec), kgo.ManualFlushing())
		for n, key := range []string{"a", "b", "a", "c", "b"} {
			client.Produce(e.Ctx, kgo.KeyStringRecord(key, strings.Repeat(fmt.Sprint(n), 1000)), nil)
		}
		kit.Must(t, client.Flush(e.Ctx))
		p.seal()
		await(t, "records", p.contents, "2:a=222 3:c=333 4:b=444")
		for _, r := range p.ReadAll(1, p.topic)[:3] {
			kit.Equal(t, "codec", r.Attrs.CompressionType(), uint8(i+1))
			kit.Equal(t, "size of the value", len(r.Value), 1000)
		}
	}
}

func TestAFetchFromAnyOffsetInAGapGetsPastIt(t *testing.T) {
	p := newCompacted(shared(t))
	p.write("a=1 x=1 x=2", "x=3") // The end of a batch and then the end of a segment go.
	p.seal()                      // So does this whole segment.
	p.write("x=4", "x=5 b=1 x=6") // And the start of this one.
	p.seal()
	p.write("c=1")
	await(t, "records", p.contents, "0:a=1 7:b=1 8:x=6 10:c=1")
	await(t, "records with the fillers", func() int { return len(p.ReadAll(1, p.topic)) }, 5)

	for from := int64(1); from <= 7; from++ {
		var records []*kgo.Record
		for offset := from; len(records) == 0; {
			var next int64
			if records, next = kit.Records(t, p.Fetch(1, p.topic, offset), offset, kgo.ReadUncommitted()); next <= offset {
				t.Fatalf("a reader that began at %d is stuck at %d", from, offset)
			}
			offset = next
		}
		kit.Equal(t, fmt.Sprint("first record from offset ", from), show(records[:1]), "7:b=1")
	}
}
