// Package labtest starts clusters for the tests of the lab's parts and of the registry, and holds the checks that
// they share. It imports lab, so only external test packages can use it.
package labtest

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/lab"
)

// Day is the unit of most skips.
const Day = 24 * time.Hour

// Fixture is a cluster, with helpers that fail the test on an error.
type Fixture struct {
	*lab.Cluster
	T   *testing.T
	Ctx context.Context // It ends a test that would otherwise hang.
}

// Start makes a test parallel, and gives it a cluster with these topics declared.
func Start(t *testing.T, o lab.Options, topics ...string) Fixture {
	t.Helper()
	t.Parallel()
	return Open(t, o, topics...)
}

// Open gives a test one more cluster, with these topics declared.
func Open(t *testing.T, o lab.Options, topics ...string) Fixture {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 40*time.Second)
	t.Cleanup(cancel)
	f := Fixture{T: t, Ctx: ctx}
	for _, text := range topics {
		topic, err := lab.ParseTopic(text)
		f.Must(err)
		o.Topics = append(o.Topics, topic)
	}
	f.Cluster = lab.New(t, o)
	return f
}

// Must ends the test on an error.
func (f Fixture) Must(err error) {
	f.T.Helper()
	if err != nil {
		f.T.Fatal(err)
	}
}

// Same ends the test unless two values are deeply equal.
func Same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

// Fails wants an error of a kind, whose message holds all the words.
func (f Fixture) Fails(err, kind error, words ...string) {
	f.T.Helper()
	if !errors.Is(err, kind) {
		f.T.Fatalf("got the error %v, want %v", err, kind)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			f.T.Fatalf("%q lacks %q", err, word)
		}
	}
}

// ErrorOf drops a result and keeps its error.
func ErrorOf[T any](_ T, err error) error { return err }

// Client retries without the usual pauses, and writes to partition 0 unless a record names another.
func (f Fixture) Client(opts ...kgo.Opt) *kgo.Client {
	f.T.Helper()
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(f.Addrs()...), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0),
		kgo.MetadataMinAge(10 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 10 * time.Millisecond }),
	}, opts...)...)
	f.Must(err)
	f.T.Cleanup(client.Close)
	return client
}

// Admin is a client for Kafka's admin requests.
func (f Fixture) Admin() *kadm.Client { return kadm.NewClient(f.Client()) }

// Once is a producer that makes one attempt, so that a test sees the broker's first answer.
func (f Fixture) Once(opts ...kgo.Opt) *kgo.Client {
	return f.Client(append(opts, kgo.DisableIdempotentWrite(), kgo.RecordRetries(0))...)
}

// Send writes one record through a client, and waits for the answer.
func (f Fixture) Send(client *kgo.Client, topic, value string) error {
	return client.ProduceSync(f.Ctx, &kgo.Record{Topic: topic, Value: []byte(value)}).FirstErr()
}

// Put writes KEY=VALUE pairs through the lab. A bare KEY is a tombstone.
func (f Fixture) Put(topic string, pairs ...string) {
	f.T.Helper()
	for _, pair := range pairs {
		key, value, hasValue := strings.Cut(pair, "=")
		r := lab.Record{Key: lab.Bytes(key), Partition: new(int32(0))}
		if hasValue {
			r.Value = lab.Bytes(value)
		}
		f.Must(ErrorOf(f.Produce(f.Ctx, topic, r)))
	}
}

// Holds compares a topic's records, written as put takes them and joined by spaces.
func (f Fixture) Holds(topic, want string) {
	f.T.Helper()
	var pairs []string
	for r, err := range f.Consume(f.Ctx, topic, lab.Selection{}) {
		f.Must(err)
		pairs = append(pairs, strings.Trim(string(r.Key)+"="+string(r.Value), "="))
	}
	Same(f.T, "the records of "+topic, strings.Join(pairs, " "), want)
}

// Spans compares the start and end offsets that a client is told for partition 0.
func (f Fixture) Spans(topic string, start, end int64) {
	f.T.Helper()
	admin := f.Admin()
	starts, err := admin.ListStartOffsets(f.Ctx, topic)
	f.Must(errors.Join(err, starts.Error()))
	ends, err := admin.ListEndOffsets(f.Ctx, topic)
	f.Must(errors.Join(err, ends.Error()))
	Same(f.T, "the offsets of "+topic, [2]int64{starts[topic][0].Offset, ends[topic][0].Offset}, [2]int64{start, end})
}

// Next polls for one record.
func (f Fixture) Next(consumer *kgo.Client) *kgo.Record {
	f.T.Helper()
	for {
		fetches := consumer.PollRecords(f.Ctx, 1)
		f.Must(fetches.Err())
		if records := fetches.Records(); len(records) > 0 {
			return records[0]
		}
	}
}

// Commit commits an offset of a topic's partition 0 from outside the group.
func (f Fixture) Commit(group, topic string, at int64) error {
	var offsets kadm.Offsets
	offsets.AddOffset(topic, 0, at, -1)
	return f.Admin().CommitAllOffsets(f.Ctx, group, offsets)
}

// Partition is the status of a topic's partition 0.
func (f Fixture) Partition(topic string) lab.PartitionStatus {
	f.T.Helper()
	for _, p := range f.Status(f.Ctx).Partitions {
		if p.Topic == topic {
			return p
		}
	}
	f.T.Fatalf("the status lacks %s", topic)
	return lab.PartitionStatus{}
}

// Skip advances the cluster's clock.
func (f Fixture) Skip(d time.Duration) []lab.Event {
	f.T.Helper()
	events, err := f.Advance(f.Ctx, d)
	f.Must(err)
	return events
}

// Selects compares the values that a selection picks. An aborted one is followed by ✗, and an undecided one by ?.
func (f Fixture) Selects(topic string, s lab.Selection, want string) {
	f.T.Helper()
	var values []string
	for r, err := range f.Consume(f.Ctx, topic, s) {
		f.Must(err)
		switch {
		case r.Aborted:
			r.Value = append(r.Value, "✗"...)
		case r.Uncommitted:
			r.Value = append(r.Value, '?')
		}
		values = append(values, string(r.Value))
	}
	Same(f.T, fmt.Sprintf("the records of %+v", s), strings.Join(values, " "), want)
}
