package client

import (
	"context"
	"iter"
	"sort"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/reading"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/lab/internal/inspect"
	"github.com/minikafka/minikafka/protocol/record"
)

// Consume yields the records that a selection picks. It belongs to no group. An error is the last thing that it yields.
func (c *Client) Consume(ctx context.Context, topic string, s api.Selection) iter.Seq2[api.Record, error] {
	return reading.All(ctx, c.Source(), topic, s)
}

// Source is the cluster, for package reading.
func (c *Client) Source() reading.Source { return source{c} }

type source struct{ client *Client }

func (s source) Topic(_ context.Context, name string) (*metadata.Topic, error) {
	t, _, err := s.client.topic(name)
	return t, err
}

func (s source) ListOffsets(ctx context.Context, leader int32, req *kmsg.ListOffsetsRequest,
) (*kmsg.ListOffsetsResponse, error) {
	resp, err := s.client.cluster.Send(ctx, leader, req)
	if err != nil {
		return nil, err
	}
	return resp.(*kmsg.ListOffsetsResponse), nil
}

func (s source) Fetch(ctx context.Context, t *metadata.Topic, from reading.Span, maxBytes int,
) (reading.Fetched, error) {
	run, err := s.client.cluster.Read(ctx, t.Name, from.Index, from.Start, maxBytes)
	if err != nil {
		return reading.Fetched{}, err
	}
	upTo, transactional := from.End, false
	for batch, damage := range record.Batches(run) {
		if damage == nil {
			upTo, transactional = batch.NextOffset(), transactional || batch.IsTransactional()
		}
	}
	var uncommitted inspect.Transactions
	if transactional {
		asked := inspect.OffsetRange{Topic: t.ID, Partition: from.Index, From: from.Start, UpTo: upTo}
		if uncommitted, err = s.client.logs.Uncommitted(ctx, t.Partitions[from.Index].Leader, asked); err != nil {
			return reading.Fetched{}, err
		}
	}
	// A read goes by name, and names are used again.
	if now := s.client.cluster.Metadata().Topics[t.Name]; now == nil || reading.ContentID(now) != reading.ContentID(t) {
		return reading.Fetched{}, refusal.NotFoundf("the topic was deleted during the read")
	}
	byProducer := map[int64]inspect.Transactions{}
	for _, one := range uncommitted {
		byProducer[one.ProducerID] = append(byProducer[one.ProducerID], one)
	}
	fate := func(b record.Batch) (aborted, open bool) { return byProducer[b.ProducerID()].Fate(b) }
	return reading.Fetched{Batches: run, Fate: fate}, nil
}

func (s source) Until(ctx context.Context, topic string, done func() bool) bool {
	return s.client.logs.Until(ctx, topic, done)
}

// StampAged is later for the time that was skipped.
func (s source) StampAged(topic string, age time.Duration) int64 {
	now := time.Now().UnixMilli()
	ages := s.client.cluster.Clock().Of(topic)
	return int64(sort.Search(int(now)+1, func(ms int) bool { return ages.Since(time.UnixMilli(int64(ms))) <= age }))
}

func (s source) Decoder(ctx context.Context, topic string) (func(*api.Record), error) {
	return s.client.Schemas.Decoder(ctx, topic)
}
