//go:build unix

package storage

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestDeleteRecordsMovesTheStartEvenToTheMiddleOfABatch(t *testing.T) {
	p := newPartition(shared(t))
	p.write("a=1 b=2", "c=3 d=4 e=5")
	deleted := p.deleteRecords(3)
	kit.Code(t, "delete", deleted.ErrorCode, nil)
	kit.Equal(t, "low watermark", deleted.LowWatermark, 3)
	kit.Equal(t, "start", p.start(), 3)
	kit.Equal(t, "records", p.contents(), "3:d=4 4:e=5")
	kit.Code(t, "fetch below the start", p.Fetch(1, p.topic, 2).ErrorCode, kerr.OffsetOutOfRange)
	kit.Equal(t, "start in a fetch response", p.Fetch(1, p.topic, 3).LogStartOffset, 3)
	kit.Equal(t, "start in a produce response", p.Produce(1, p.topic, kit.Batch(kit.KV("f", "6"))).LogStartOffset, 3)
}

func TestSegmentsWhollyBelowTheStartOffsetAreDeleted(t *testing.T) {
	p := newPartition(shared(t), "retention.ms=-1")
	p.fill(0, 0)
	p.write("a=1 b=2")
	p.seal()
	kit.Code(t, "delete", p.deleteRecords(3).ErrorCode, nil)
	await(t, "segments", p.segments, "[2 4]")
	kit.Equal(t, "records", p.contents(), "3:b=2")

	kit.Code(t, "delete", p.deleteRecords(4).ErrorCode, nil)
	await(t, "segments", p.segments, "[4]")
}

func TestDeleteRecordsMovesOnlyForwardAndOnlyUpToTheEnd(t *testing.T) {
	p := newPartition(shared(t))
	p.write("a=1 b=2 c=3")
	for _, step := range []struct {
		what          string
		offset, start int64
		want          *kerr.Error
	}{
		{"past the end", 4, 0, kerr.OffsetOutOfRange},
		{"negative", -2, 0, kerr.OffsetOutOfRange},
		{"forward", 2, 2, nil},
		{"backward", 1, 2, nil},
		{"-1 for the end", -1, 3, nil},
	} {
		deleted := p.deleteRecords(step.offset)
		kit.Code(t, step.what, deleted.ErrorCode, step.want)
		if step.want == nil {
			kit.Equal(t, step.what+": low watermark", deleted.LowWatermark, step.start)
		}
		kit.Equal(t, step.what+": start", p.start(), step.start)
	}
	kit.Equal(t, "next offset", p.write("d=4"), 3)
}

func TestDeleteRecordsNeedsDeleteInTheCleanupPolicy(t *testing.T) {
	p := newCompacted(shared(t))
	p.write("a=1 b=2")
	kit.Code(t, "compact", p.deleteRecords(1).ErrorCode, kerr.PolicyViolation)
	kit.Equal(t, "start", p.start(), 0)
	p.set("cleanup.policy=compact,delete")
	kit.Code(t, "compact,delete", p.deleteRecords(1).ErrorCode, nil)
	kit.Equal(t, "records", p.contents(), "1:b=2")
}
