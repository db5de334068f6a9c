//go:build unix

package txn

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestDescribeAndListTransactionsFollowATransaction(t *testing.T) {
	e := shared(t)
	topic, p, idle := e.Topic(1, 1), newProducer(e), newProducer(e)
	list := func(states ...string) string {
		req := &kmsg.ListTransactionsRequest{StateFilters: states, ProducerIDFilters: []int64{p.id, idle.id}}
		resp := settled(e, req, func(r *kmsg.ListTransactionsResponse) int16 { return r.ErrorCode })
		found := map[string]string{}
		for _, s := range resp.TransactionStates {
			found[s.TransactionalID] = s.TransactionState
		}
		return fmt.Sprint(found)
	}
	kit.Equal(t, "state at first", p.describe().State, "Empty")
	began := time.Now().UnixMilli()
	p.write(topic, "a")

	d := p.describe()
	kit.Equal(t, "state", d.State, "Ongoing")
	kit.Equal(t, "producer id, epoch and timeout", fmt.Sprint(d.ProducerID, d.ProducerEpoch, d.TimeoutMillis), fmt.Sprint(p.id, p.epoch, 600_000))
	kit.Equal(t, "start time is that of the first partition", began <= d.StartTimestamp && d.StartTimestamp <= time.Now().UnixMilli(), true)
	kit.Equal(t, "partitions", fmt.Sprint(d.Topics[0].Topic, d.Topics[0].Partitions), topic+"[0]")
	kit.Equal(t, "list", list(), fmt.Sprint(map[string]string{p.name: "Ongoing", idle.name: "Empty"}))
	kit.Equal(t, "list of open ones", list("Ongoing"), "map["+p.name+":Ongoing]")

	p.end(commit)
	eventuallyEqual(t, "state", func() string { return p.describe().State }, "CompleteCommit")
	kit.Equal(t, "partitions after the commit", len(p.describe().Topics), 0)
	p.name = e.Name()
	kit.Code(t, "unknown transactional id", p.describe().ErrorCode, kerr.TransactionalIDNotFound)
}

func TestDescribeProducersShowsWhereAnOpenTransactionStarts(t *testing.T) {
	e := shared(t)
	topic, done, open := e.Topic(1, 1), newProducer(e), newProducer(e).successor()
	done.write(topic, "a", "b")
	done.end(commit)
	open.write(topic, "c")
	open.write(topic, "d", "e")

	req := &kmsg.DescribeProducersRequest{Topics: []kmsg.DescribeProducersRequestTopic{{Topic: topic, Partitions: []int32{0}}}}
	resp := kit.Do[*kmsg.DescribeProducersResponse](e, 1, req).Topics[0].Partitions[0]
	kit.Code(t, "DescribeProducers", resp.ErrorCode, nil)
	got := map[int64]string{}
	for _, p := range resp.ActiveProducers {
		got[p.ProducerID] = fmt.Sprint("epoch ", p.ProducerEpoch, ", sequence ", p.LastSequence, ", open from ", p.CurrentTxnStartOffset)
	}
	kit.Equal(t, "producers", fmt.Sprint(got), fmt.Sprint(map[int64]string{
		done.id: "epoch 0, sequence 1, open from -1",
		open.id: "epoch 1, sequence 2, open from 3",
	}))
}
