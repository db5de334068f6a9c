//go:build unix

package txn

import (
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

func TestOpenTransactionSurvivesTheDeathOfItsCoordinator(t *testing.T) {
	t.Parallel()
	e := kit.Fresh(t, cluster.Options{Nodes: 3})
	topic, id := e.Topic(3, 3), e.Name()
	producer := e.Client(kgo.TransactionalID(id), kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	write := func(value string) {
		t.Helper()
		for partition := range int32(3) {
			kit.Must(t, producer.ProduceSync(e.Ctx, &kgo.Record{Partition: partition, Value: []byte(value)}).FirstErr())
		}
	}
	kit.Must(t, producer.BeginTransaction())
	write("aborted")
	kit.Must(t, producer.EndTransaction(e.Ctx, kgo.TryAbort))
	kit.Must(t, producer.BeginTransaction())
	write("before")

	find := &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorType: 1, CoordinatorKey: id}
	e.Node(kit.Do[*kmsg.FindCoordinatorResponse](e, 1, find).NodeID).Kill()
	write("after")
	kit.Must(t, producer.EndTransaction(e.Ctx, kgo.TryCommit))

	reader := e.Client(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	var read []string
	for len(read) < 6 && e.Ctx.Err() == nil {
		reader.PollFetches(e.Ctx).EachRecord(func(r *kgo.Record) { read = append(read, fmt.Sprint(r.Partition, ":", string(r.Value))) })
	}
	slices.Sort(read)
	kit.Equal(t, "read_committed", fmt.Sprint(read), "[0:after 0:before 1:after 1:before 2:after 2:before]")
}
