package reading_test

import (
	"context"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/bulk"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/reading"
	"github.com/minikafka/minikafka/protocol/record"
)

// oneBatch is a topic whose two partitions hold the same batch. The tests of lab/internal/client read real ones.
type oneBatch struct {
	reading.Source
	batch record.Batch
}

func (oneBatch) Topic(context.Context, string) (*metadata.Topic, error) {
	return &metadata.Topic{Partitions: make([]metadata.Partition, 2)}, nil
}

func (s oneBatch) ListOffsets(_ context.Context, _ int32, req *kmsg.ListOffsetsRequest) (*kmsg.ListOffsetsResponse, error) {
	var found kmsg.ListOffsetsResponseTopic
	for _, p := range req.Topics[0].Partitions {
		offset := int64(s.batch.NextOffset())
		if p.Timestamp == reading.Earliest {
			offset = 0
		}
		found.Partitions = append(found.Partitions, kmsg.ListOffsetsResponseTopicPartition{Partition: p.Partition, Offset: offset})
	}
	return &kmsg.ListOffsetsResponse{Topics: []kmsg.ListOffsetsResponseTopic{found}}, nil
}

func (s oneBatch) Fetch(context.Context, *metadata.Topic, reading.Span, int) (reading.Fetched, error) {
	return reading.Fetched{Batches: s.batch, Fate: func(record.Batch) (_, _ bool) { return false, false }}, nil
}

func TestPagesThatEndInsideABatchGiveEachRecordOnce(t *testing.T) {
	const count = 40_000
	var b record.Builder
	for i := range count {
		b.Add(int64(i), nil, slices.Repeat([]byte{byte(i)}, i%50))
	}
	source := oneBatch{batch: b.Build()}
	for _, byTime := range []bool{false, true} {
		var next [2]int64
		pages := 0
		for cursor := ""; pages == 0 || cursor != ""; pages++ {
			reader, _ := reading.NewReader(source, "t", api.Selection{ByTime: byTime}, cursor)
			page, err := reader.BulkPage(t.Context(), 1, nil)
			if err != nil {
				t.Fatal(err)
			}
			for r := range bulk.Records(page.Records) {
				i := next[*r.Partition]
				if r.Offset != i || r.Value == nil || !slices.Equal(r.Value, slices.Repeat([]byte{byte(i)}, int(i%50))) {
					t.Fatalf("got %+v, want offset %d", r, i)
				}
				next[*r.Partition]++
			}
			cursor = page.Next
		}
		if pages < 3 || next != [2]int64{count, count} {
			t.Errorf("%d pages gave %v", pages, next)
		}
	}
}
