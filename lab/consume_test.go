package lab_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/lab"
)

// selects compares the values that a selection picks. An aborted one is followed by ✗, and an undecided one by ?.
func (f fixture) selects(topic string, s lab.Selection, want string) {
	f.t.Helper()
	var values []string
	for r, err := range f.Consume(f.ctx, topic, s) {
		f.must(err)
		switch {
		case r.Aborted:
			r.Value = append(r.Value, "✗"...)
		case r.Uncommitted:
			r.Value = append(r.Value, '?')
		}
		values = append(values, string(r.Value))
	}
	same(f.t, fmt.Sprintf("the records of %+v", s), strings.Join(values, " "), want)
}

func TestASelectionPicksAndOrdersAcrossPartitions(t *testing.T) {
	f := start(t, lab.Options{Brokers: 2}, "orders:3")
	for i := range 9 { // Nine minutes ago and newer, going round the partitions backwards.
		f.must(errorOf(f.Produce(f.ctx, "orders", lab.Record{
			Key: lab.Bytes(fmt.Sprint("k", i%2)), Value: lab.Bytes(fmt.Sprint("v", i)), Partition: new(int32(2 - i%3)),
			Headers:     []lab.Header{{Key: "h", Value: lab.Bytes(fmt.Sprint(i / 4))}},
			TimestampMs: new(time.Now().Add(time.Duration(i-9) * time.Minute).UnixMilli()),
		})))
	}
	even := &lab.Match{Key: lab.Bytes("k0")}
	f.selects("orders", lab.Selection{}, "v2 v5 v8 v1 v4 v7 v0 v3 v6")
	f.selects("orders", lab.Selection{ByTime: true}, "v0 v1 v2 v3 v4 v5 v6 v7 v8")
	f.selects("orders", lab.Selection{ByTime: true, Last: 4}, "v5 v6 v7 v8")
	f.selects("orders", lab.Selection{ByTime: true, Last: 4, Match: even}, "v2 v4 v6 v8")
	f.selects("orders", lab.Selection{Last: 99, Offset: 2}, "v8 v7 v6")
	f.selects("orders", lab.Selection{Match: &lab.Match{Key: even.Key, Headers: []lab.Header{{Key: "h", Value: lab.Bytes("1")}}}}, "v4 v6")
	f.selects("orders", lab.Selection{Match: &lab.Match{Contains: "7"}}, "v7")
	f.selects("orders", lab.Selection{FromEnd: true}, "")
	f.selects("orders", lab.Selection{Since: 210 * time.Second}, "v8 v7 v6")
	f.must(errorOf(f.Advance(f.ctx, 2*time.Minute)))
	f.selects("orders", lab.Selection{Since: 210 * time.Second}, "v8")
}

func TestAbortedAndOpenRecordsAreMarked(t *testing.T) {
	f := start(t, lab.Options{Brokers: 3}, "orders:1:3")
	write := func(client *kgo.Client, value string) {
		f.must(client.BeginTransaction())
		f.must(f.send(client, "orders", value))
	}
	a, slow := f.client(kgo.TransactionalID("a")), f.client(kgo.TransactionalID("slow"))
	write(a, "first")
	f.must(a.EndTransaction(f.ctx, kgo.TryAbort))
	write(a, "second")
	f.must(a.EndTransaction(f.ctx, kgo.TryCommit))
	write(slow, "open")
	write(a, "behind")
	f.must(a.EndTransaction(f.ctx, kgo.TryAbort))
	write(a, "last") // The marker before it has been written by now.
	f.selects("orders", lab.Selection{}, "first✗ second open? behind✗ last?")
	f.selects("orders", lab.Selection{Committed: true}, "second")
	f.must(slow.EndTransaction(f.ctx, kgo.TryCommit))
	f.selects("orders", lab.Selection{Committed: true, Max: 2, Timeout: time.Minute}, "second open")
}

func TestAWaitingReadOutlastsWhatATestDoesToTheCluster(t *testing.T) {
	f := start(t, lab.Options{Brokers: 3}, "orders:1:1")
	steps := []func() error{
		func() error { return f.Reset(f.ctx) },
		func() error { return f.AlterTopic(f.ctx, "orders", lab.TopicChange{Partitions: 2}) },
		func() error {
			for id := int32(1); id <= 3; id++ {
				f.must(f.Node(id).Kill(f.ctx))
			}
			for id := int32(1); id <= 3; id++ {
				f.must(f.Node(id).Start(f.ctx))
			}
			return nil
		},
	}
	f.put("orders", "k=0")
	seen := 0
	for r, err := range f.Consume(f.ctx, "orders", lab.Selection{Max: len(steps) + 1, Timeout: time.Minute}) {
		f.must(err)
		same(t, "the record", string(r.Value), fmt.Sprint(seen))
		seen++
		if seen <= len(steps) {
			f.must(steps[seen-1]())
			last := f.Topics()[0].Partitions - 1
			f.must(errorOf(f.Produce(f.ctx, "orders", lab.Record{Value: lab.Bytes(fmt.Sprint(seen)), Partition: &last})))
		}
	}
	same(t, "records", seen, len(steps)+1)
}

func TestAReadThatGetsTooFewSaysSo(t *testing.T) {
	f := start(t, lab.Options{}, "orders")
	f.put("orders", "a=1")
	for topic, want := range map[string]string{"orders": "1 of 2 records", "order": `no topic "order"`} {
		var last error
		for _, last = range f.Consume(f.ctx, topic, lab.Selection{Max: 2, Timeout: time.Millisecond}) {
			continue
		}
		f.fails(last, lab.ErrTimeout, want)
	}
}
