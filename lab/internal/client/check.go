package client

import (
	"errors"
	"slices"
	"time"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/reading"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/protocol/record"
)

// CheckWritable refuses a partition that would not take a write with acks=all.
func CheckWritable(t *metadata.Topic, index int32) error {
	if _, err := reading.LeaderOf(t, index); err != nil {
		return err
	}
	p := t.Partition(index)
	if need := p.EffectiveMinISR(t.MinISR); len(p.ISR) < need {
		return refusal.Conflictf("NOT_ENOUGH_REPLICAS: the ISR has %d and min.insync.replicas is %d; minikafka status "+
			"says what would mend that", len(p.ISR), need)
	}
	return nil
}

// CheckBatch asks of a batch what its leader will.
func CheckBatch(batch record.Batch, settings *config.Topic) error {
	rules := record.Rules{
		NowMs: time.Now().UnixMilli(), NeedKeys: settings.Compact, LogAppendTime: settings.LogAppendTime,
		MaxBatchBytes: int64(settings.MaxMessageBytes), MaxRecordBytes: int64(settings.MaxDecompressedBytes),
		MaxBeforeMs: settings.TimestampBeforeMaxMillis, MaxAfterMs: settings.TimestampAfterMaxMillis,
	}
	if settings.LogAppendTime { // The check would stamp it.
		batch = slices.Clone(batch)
	}
	_, err := record.Validate(batch, &rules)
	switch {
	case errors.Is(err, record.ErrTooLarge):
		return refusal.Invalidf("MESSAGE_TOO_LARGE: %v", err)
	case errors.Is(err, record.ErrInvalidTimestamp):
		return refusal.Invalidf("INVALID_TIMESTAMP: %v", err)
	case err != nil:
		return refusal.Invalidf("INVALID_RECORD: %v", err)
	case batch.SizeBytes() > settings.SegmentBytes:
		return refusal.Invalidf("RECORD_LIST_TOO_LARGE: the batch has %d bytes, and %s",
			len(batch), settings.Setting("segment.bytes"))
	}
	return nil
}
