package txn

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/shard"
	"github.com/minikafka/minikafka/protocol"
)

// Describe answers DescribeTransactions for one id.
func (c *Coordinator) Describe(ctx context.Context, id string) kmsg.DescribeTransactionsResponseTransactionState {
	d := kmsg.DescribeTransactionsResponseTransactionState{TransactionalID: id}
	if id == "" {
		d.ErrorCode = kerr.InvalidRequest.Code
		return d
	}
	d.ErrorCode = protocol.Code(c.shards.Peek(ctx, id, func(m *machine) error {
		t, ok := m.transactions[id]
		if !ok {
			return kerr.TransactionalIDNotFound
		}
		d.State, d.TimeoutMillis, d.StartTimestamp = t.state.String(), t.timeoutMillis, t.startedAt
		d.ProducerID, d.ProducerEpoch = t.producer.ID, t.producer.Epoch
		type topicEntry = kmsg.DescribeTransactionsResponseTransactionStateTopic
		d.Topics = byTopic(t.partitions, func(topic string, indexes []int32) topicEntry {
			return topicEntry{Topic: topic, Partitions: indexes}
		})
		return nil
	}))
	return d
}

// RaisedByCommit reports that a producer got its present epoch from a commit, as it does under KIP-890.
func (c *Coordinator) RaisedByCommit(ctx context.Context, id string, p shard.Producer) (raised bool) {
	_ = c.shards.Peek(ctx, id, func(m *machine) error { // Without an answer, nothing is known.
		t := m.transactions[id]
		raised = t.producer == p && t.state == completeCommit && t.version == version2
		return nil
	})
	return raised
}

// List answers ListTransactions.
func (c *Coordinator) List(ctx context.Context, req *kmsg.ListTransactionsRequest) *kmsg.ListTransactionsResponse {
	resp := &kmsg.ListTransactionsResponse{}
	for _, name := range req.StateFilters {
		if state, err := kmsg.ParseTransactionState(name); err != nil || state.String() != name {
			resp.UnknownStateFilters = append(resp.UnknownStateFilters, name)
		}
	}
	pattern := "(?s).*"
	if req.TransactionalIDPattern != nil && *req.TransactionalIDPattern != "" {
		pattern = *req.TransactionalIDPattern
	}
	matches, err := shard.CompileWhole(pattern)
	if err != nil {
		return &kmsg.ListTransactionsResponse{ErrorCode: kerr.InvalidRegularExpression.Code}
	}
	producers := slices.Sorted(slices.Values(req.ProducerIDFilters))
	err = c.shards.Each(ctx, func(m *machine) {
		for _, id := range m.matching(func(t transaction) bool {
			_, wanted := slices.BinarySearch(producers, t.producer.ID)
			return (wanted || len(producers) == 0) && matches(t.id) &&
				(len(req.StateFilters) == 0 || slices.Contains(req.StateFilters, t.state.String())) &&
				(req.DurationFilterMillis < 0 || m.ageMillis(t.startedAt) > req.DurationFilterMillis)
		}) {
			t := m.transactions[id]
			resp.TransactionStates = append(resp.TransactionStates, kmsg.ListTransactionsResponseTransactionState{
				TransactionalID: id, ProducerID: t.producer.ID, TransactionState: t.state.String(),
			})
		}
	})
	if err != nil {
		return &kmsg.ListTransactionsResponse{ErrorCode: protocol.Code(err)}
	}
	return resp
}
