package client_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

func TestASelectionPicksAndOrdersAcrossPartitions(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 2}, "orders:3")
	for i := range 9 { // Nine minutes ago and newer, going round the partitions backwards.
		f.Must(labtest.ErrorOf(f.Produce(f.Ctx, "orders", lab.Record{
			Key: lab.Bytes(fmt.Sprint("k", i%2)), Value: lab.Bytes(fmt.Sprint("v", i)), Partition: new(int32(2 - i%3)),
			Headers:     []lab.Header{{Key: "h", Value: lab.Bytes(fmt.Sprint(i / 4))}},
			TimestampMs: new(time.Now().Add(time.Duration(i-9) * time.Minute).UnixMilli()),
		})))
	}
	even := &lab.Match{Key: lab.Bytes("k0")}
	f.Selects("orders", lab.Selection{}, "v2 v5 v8 v1 v4 v7 v0 v3 v6")
	f.Selects("orders", lab.Selection{ByTime: true}, "v0 v1 v2 v3 v4 v5 v6 v7 v8")
	f.Selects("orders", lab.Selection{ByTime: true, Last: 4}, "v5 v6 v7 v8")
	f.Selects("orders", lab.Selection{ByTime: true, Last: 4, Match: even}, "v2 v4 v6 v8")
	f.Selects("orders", lab.Selection{Last: 99, Offset: 2}, "v8 v7 v6")
	f.Selects("orders", lab.Selection{Match: &lab.Match{Key: even.Key, Headers: []lab.Header{{Key: "h", Value: lab.Bytes("1")}}}}, "v4 v6")
	f.Selects("orders", lab.Selection{Match: &lab.Match{Contains: "7"}}, "v7")
	f.Selects("orders", lab.Selection{FromEnd: true}, "")
	f.Selects("orders", lab.Selection{Since: 210 * time.Second}, "v8 v7 v6")
	f.Must(labtest.ErrorOf(f.Advance(f.Ctx, 2*time.Minute)))
	f.Selects("orders", lab.Selection{Since: 210 * time.Second}, "v8")
}

func TestAbortedAndOpenRecordsAreMarked(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 3}, "orders:1:3")
	write := func(client *kgo.Client, value string) {
		f.Must(client.BeginTransaction())
		f.Must(f.Send(client, "orders", value))
	}
	a, slow := f.Client(kgo.TransactionalID("a")), f.Client(kgo.TransactionalID("slow"))
	write(a, "first")
	f.Must(a.EndTransaction(f.Ctx, kgo.TryAbort))
	write(a, "second")
	f.Must(a.EndTransaction(f.Ctx, kgo.TryCommit))
	write(slow, "open")
	write(a, "behind")
	f.Must(a.EndTransaction(f.Ctx, kgo.TryAbort))
	write(a, "last") // The marker before it has been written by now.
	f.Selects("orders", lab.Selection{}, "first✗ second open? behind✗ last?")
	f.Selects("orders", lab.Selection{Committed: true}, "second")
	f.Must(slow.EndTransaction(f.Ctx, kgo.TryCommit))
	f.Selects("orders", lab.Selection{Committed: true, Max: 2, Timeout: time.Minute}, "second open")
}

func TestAWaitingReadOutlastsWhatATestDoesToTheCluster(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 3}, "orders:1:1")
	steps := []func() error{
		func() error { return f.Reset(f.Ctx) },
		func() error { return f.AlterTopic(f.Ctx, "orders", lab.TopicChange{Partitions: 2}) },
		func() error {
			for id := int32(1); id <= 3; id++ {
				f.Must(f.Node(id).Kill(f.Ctx))
			}
			for id := int32(1); id <= 3; id++ {
				f.Must(f.Node(id).Start(f.Ctx))
			}
			return nil
		},
	}
	f.Put("orders", "k=0")
	seen := 0
	for r, err := range f.Consume(f.Ctx, "orders", lab.Selection{Max: len(steps) + 1, Timeout: time.Minute}) {
		f.Must(err)
		labtest.Same(t, "the record", string(r.Value), fmt.Sprint(seen))
		seen++
		if seen <= len(steps) {
			f.Must(steps[seen-1]())
			last := f.Topics()[0].Partitions - 1
			f.Must(labtest.ErrorOf(f.Produce(f.Ctx, "orders", lab.Record{Value: lab.Bytes(fmt.Sprint(seen)), Partition: &last})))
		}
	}
	labtest.Same(t, "records", seen, len(steps)+1)
}

func TestAReadThatGetsTooFewSaysSo(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders")
	f.Put("orders", "a=1")
	for topic, want := range map[string]string{"orders": "1 of 2 records", "order": `no topic "order"`} {
		var last error
		for _, last = range f.Consume(f.Ctx, topic, lab.Selection{Max: 2, Timeout: time.Millisecond}) {
			continue
		}
		f.Fails(last, lab.ErrTimeout, want)
	}
}
