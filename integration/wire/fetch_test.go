//go:build unix

package wire

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestEveryFetchVersionReturnsRecordsAndWatermarks(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1)
	id := describe(e, topic).TopicID
	write(e, topic, letters("abc"))
	everyVersion(t, e, kmsg.Fetch, 4, func(t *testing.T, e *kit.Env, v int16) {
		for isolation := range int8(2) {
			req := kit.FetchRequest(topic, 0, 0)
			req.Version, req.IsolationLevel, req.Topics[0].TopicID = v, isolation, id
			resp := kit.Do[*kmsg.FetchResponse](e, 1, req)
			kit.Code(t, "request", resp.ErrorCode, nil)
			kit.Equal(t, "answers by name", resp.Topics[0].Topic == topic, v < 13)
			kit.Equal(t, "answers by id", resp.Topics[0].TopicID == id, v >= 13)
			p := resp.Topics[0].Partitions[0]
			kit.Equal(t, "records", valuesOf(t, p), "abc")
			kit.Equal(t, "high watermark", p.HighWatermark, 3)
			kit.Equal(t, "last stable offset", p.LastStableOffset, 3)
			kit.Equal(t, "aborted transactions", len(p.AbortedTransactions), 0)
			kit.Equal(t, "preferred read replica", p.PreferredReadReplica, -1) // Zero would name broker 0.
			kit.Equal(t, "diverging epoch", p.DivergingEpoch.EndOffset, -1)
			if v >= 5 {
				kit.Equal(t, "log start offset", p.LogStartOffset, 0)
			}
		}
	})
}

// The client skips the records before its offset.
func TestFetchInsideABatchReturnsTheWholeBatch(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1)
	write(e, topic, letters("ab"))
	write(e, topic, letters("cd"))
	for offset, want := range []string{"abcd", "abcd", "cd", "cd", ""} {
		kit.Equal(t, fmt.Sprint("records from offset ", offset), valuesOf(t, e.Fetch(1, topic, int64(offset))), want)
	}
}

// Otherwise one large batch would stop a consumer for good (KIP-74).
func TestTheFirstBatchIsReturnedEvenIfItExceedsTheFetchLimits(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1)
	write(e, topic, sized(2048))
	write(e, topic, sized(2048))
	for _, c := range []struct{ request, partition int32 }{{1, 1 << 20}, {1 << 20, 1}, {1, 1}} {
		req := kit.FetchRequest(topic, 0, 0)
		req.MaxBytes, req.Topics[0].Partitions[0].PartitionMaxBytes = c.request, c.partition
		kit.Equal(t, fmt.Sprintf("whole batches with limits %+v", c), len(kit.Batches(fetch(e, req).RecordBatches)), 1)
	}
}

// The response may end in part of a batch, which clients discard.
func TestFetchReturnsAsManyBatchesAsFitItsLimits(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1)
	for range 10 {
		write(e, topic, sized(1000))
	}
	for _, c := range []struct{ request, partition int32 }{{3500, 1 << 20}, {1 << 20, 3500}, {3000, 3000}} {
		req := kit.FetchRequest(topic, 0, 2)
		req.MaxBytes, req.Topics[0].Partitions[0].PartitionMaxBytes = c.request, c.partition
		p := fetch(e, req)
		var offsets []int64
		for _, b := range kit.Batches(p.RecordBatches) {
			offsets = append(offsets, b.FirstOffset)
		}
		equalSlices(t, fmt.Sprintf("batches with limits %+v", c), offsets, 2, 3, 4)
		kit.Equal(t, "within the limits", len(p.RecordBatches) <= int(min(c.request, c.partition)), true)
		kit.Equal(t, "high watermark", p.HighWatermark, 10)
	}
}

// This error is what makes a consumer apply auto.offset.reset.
func TestFetchOutsideTheLogIsOutOfRange(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1)
	write(e, topic, letters("ab"))
	kit.Code(t, "at the end", e.Fetch(1, topic, 2).ErrorCode, nil)
	for _, offset := range []int64{3, 1 << 40, -1} {
		p := e.Fetch(1, topic, offset)
		kit.Code(t, fmt.Sprint("at offset ", offset), p.ErrorCode, kerr.OffsetOutOfRange)
		kit.Equal(t, "bytes", len(p.RecordBatches), 0)
	}
}

// The schema allows null, but librdkafka takes its length of -1 for a parse error.
func TestAFetchWithNothingToReturnHasAnEmptyRecordSetNotANullOne(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1)
	id := describe(e, topic).TopicID
	everyVersion(t, e, kmsg.Fetch, 4, func(t *testing.T, e *kit.Env, v int16) {
		for _, c := range []struct {
			name      string
			partition int32
			offset    int64
			want      *kerr.Error
		}{
			{"empty partition", 0, 0, nil},
			{"out of range", 0, 5, kerr.OffsetOutOfRange},
			{"unknown partition", 1, 0, kerr.UnknownTopicOrPartition},
		} {
			req := kit.FetchRequest(topic, c.partition, c.offset)
			req.Version, req.Topics[0].TopicID = v, id
			p := fetch(e, req)
			kit.Code(t, c.name, p.ErrorCode, c.want)
			if p.RecordBatches == nil || len(p.RecordBatches) > 0 {
				t.Errorf("%s: got record set %#v, want an empty one", c.name, p.RecordBatches)
			}
		}
	})
}

func TestUnknownTopicsAreReportedByNameOrByIDAsTheyWereAskedFor(t *testing.T) {
	e := shared(t)
	missing := e.Name()
	kit.Code(t, "fetch by name", e.Fetch(1, missing, 0).ErrorCode, kerr.UnknownTopicOrPartition)
	listed := e.ListOffset(1, missing, latest)
	kit.Code(t, "list offsets", listed.ErrorCode, kerr.UnknownTopicOrPartition)
	kit.Equal(t, "offset listed", listed.Offset, -1)

	read := kit.FetchRequest("", 0, 0)
	read.Version, read.Topics[0].TopicID = 13, unknownTopicID
	got := kit.Do[*kmsg.FetchResponse](e, 1, read).Topics[0]
	kit.Code(t, "fetch by id", got.Partitions[0].ErrorCode, kerr.UnknownTopicID)
	kit.Equal(t, "id in the answer", got.TopicID, unknownTopicID)
	if advertised(e)[kmsg.Produce].max >= 13 {
		req := kit.ProduceRequest("", 0, -1, kit.Encode(letters("a")))
		req.Version, req.Topics[0].TopicID = 13, unknownTopicID
		p := produce(e, req)
		kit.Code(t, "produce by id", p.ErrorCode, kerr.UnknownTopicID)
		kit.Equal(t, "offset", p.BaseOffset, -1)
	}
}

// A broker may decline every session. It must still tell a client that holds a stale one to start over (KIP-227).
func TestAFetchSessionIsOpenedOrDeclinedAndAnUnknownOneIsNotFound(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1)
	write(e, topic, letters("a"))
	req := kit.FetchRequest(topic, 0, 0)
	req.SessionEpoch = 0
	opened := kit.Do[*kmsg.FetchResponse](e, 1, req)
	kit.Code(t, "asking for a session", opened.ErrorCode, nil)
	kit.Equal(t, "records", valuesOf(t, opened.Topics[0].Partitions[0]), "a")

	req.SessionID, req.SessionEpoch = opened.SessionID^0x5eed5eed, 1
	kit.Code(t, "unknown session", kit.Do[*kmsg.FetchResponse](e, 1, req).ErrorCode, kerr.FetchSessionIDNotFound)
}
