package inspect

import (
	"context"
	"fmt"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/log"
)

// nameTransactions adds to each open-transaction cause whose transaction it is. A log knows only the producer's number;
// the transactional id is with its coordinator, which may be any broker.
func nameTransactions(ctx context.Context, via *broker.Broker, x *api.Explanation) {
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	unfinished := sync.OnceValue(func() map[int64]listedTransaction { return unfinishedTransactions(ctx, via) })
	for _, r := range x.Replicas {
		owner := sync.OnceValue(func() string {
			producer, found := oldestOpenProducer(ctx, via, x.Topic, &r)
			if !found {
				return ""
			}
			if t, known := unfinished()[producer]; known {
				return fmt.Sprintf(" (transactional.id %q, producer %d)", t.TransactionalID, producer)
			}
			return fmt.Sprintf(" (producer %d, for which no coordinator reports a transaction)", producer)
		})
		for _, s := range r.Segments {
			for i := range s.Causes {
				if s.Causes[i].Reason == log.OpenTransaction {
					s.Causes[i].Detail += owner()
				}
			}
		}
	}
}

// oldestOpenProducer finds the producer that holds a replica's last stable offset back.
func oldestOpenProducer(ctx context.Context, via *broker.Broker, topic string, r *api.ReplicaExplanation,
) (int64, bool) {
	resp, err := via.Send(ctx, r.Node, &kmsg.DescribeProducersRequest{
		Topics: []kmsg.DescribeProducersRequestTopic{{Topic: topic, Partitions: []int32{r.Partition}}},
	})
	if err != nil {
		return 0, false
	}
	for _, p := range resp.(*kmsg.DescribeProducersResponse).Topics[0].Partitions[0].ActiveProducers {
		if p.CurrentTxnStartOffset >= 0 && p.CurrentTxnStartOffset <= r.LastStableOffset {
			return p.ProducerID, true
		}
	}
	return 0, false
}

type listedTransaction = kmsg.ListTransactionsResponseTransactionState

// unfinishedTransactions are those on the brokers that answer, by producer id.
func unfinishedTransactions(ctx context.Context, via *broker.Broker) map[int64]listedTransaction {
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	all := map[int64]listedTransaction{}
	for _, b := range via.View().LiveBrokers() {
		req := kmsg.NewPtrListTransactionsRequest()
		req.StateFilters = []string{"Ongoing", "PrepareCommit", "PrepareAbort"}
		if resp, err := via.Send(ctx, b.ID, req); err == nil {
			for _, t := range resp.(*kmsg.ListTransactionsResponse).TransactionStates {
				all[t.ProducerID] = t
			}
		}
	}
	return all
}
