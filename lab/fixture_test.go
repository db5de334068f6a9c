package lab_test

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/goleak"

	"github.com/minikafka/minikafka/lab"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const day = 24 * time.Hour

// fixture is a cluster, with helpers that fail the test on an error.
type fixture struct {
	*lab.Cluster
	t   *testing.T
	ctx context.Context // It ends a test that would otherwise hang.
}

// start makes a test parallel, and gives it a cluster with these topics declared.
func start(t *testing.T, o lab.Options, topics ...string) fixture {
	t.Helper()
	t.Parallel()
	return open(t, o, topics...)
}

func open(t *testing.T, o lab.Options, topics ...string) fixture {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 40*time.Second)
	t.Cleanup(cancel)
	f := fixture{t: t, ctx: ctx}
	for _, text := range topics {
		topic, err := lab.ParseTopic(text)
		f.must(err)
		o.Topics = append(o.Topics, topic)
	}
	f.Cluster = lab.New(t, o)
	return f
}

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

// fails wants an error of a kind, whose message holds all the words.
func (f fixture) fails(err, kind error, words ...string) {
	f.t.Helper()
	if !errors.Is(err, kind) {
		f.t.Fatalf("got the error %v, want %v", err, kind)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			f.t.Fatalf("%q lacks %q", err, word)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

// client retries without the usual pauses, and writes to partition 0 unless a record names another.
func (f fixture) client(opts ...kgo.Opt) *kgo.Client {
	f.t.Helper()
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(f.Addrs()...), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0),
		kgo.MetadataMinAge(10 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 10 * time.Millisecond }),
	}, opts...)...)
	f.must(err)
	f.t.Cleanup(client.Close)
	return client
}

func (f fixture) admin() *kadm.Client { return kadm.NewClient(f.client()) }

// once is a producer that makes one attempt, so that a test sees the broker's first answer.
func (f fixture) once(opts ...kgo.Opt) *kgo.Client {
	return f.client(append(opts, kgo.DisableIdempotentWrite(), kgo.RecordRetries(0))...)
}

func (f fixture) send(client *kgo.Client, topic, value string) error {
	return client.ProduceSync(f.ctx, &kgo.Record{Topic: topic, Value: []byte(value)}).FirstErr()
}

// put writes KEY=VALUE pairs through the lab. A bare KEY is a tombstone.
func (f fixture) put(topic string, pairs ...string) {
	f.t.Helper()
	for _, pair := range pairs {
		key, value, hasValue := strings.Cut(pair, "=")
		r := lab.Record{Key: lab.Bytes(key), Partition: new(int32(0))}
		if hasValue {
			r.Value = lab.Bytes(value)
		}
		f.must(errorOf(f.Produce(f.ctx, topic, r)))
	}
}

// holds compares a topic's records, written as put takes them and joined by spaces.
func (f fixture) holds(topic, want string) {
	f.t.Helper()
	var pairs []string
	for r, err := range f.Consume(f.ctx, topic, lab.Selection{}) {
		f.must(err)
		pairs = append(pairs, strings.Trim(string(r.Key)+"="+string(r.Value), "="))
	}
	same(f.t, "the records of "+topic, strings.Join(pairs, " "), want)
}

// spans compares the start and end offsets that a client is told for partition 0.
func (f fixture) spans(topic string, start, end int64) {
	f.t.Helper()
	admin := f.admin()
	starts, err := admin.ListStartOffsets(f.ctx, topic)
	f.must(errors.Join(err, starts.Error()))
	ends, err := admin.ListEndOffsets(f.ctx, topic)
	f.must(errors.Join(err, ends.Error()))
	same(f.t, "the offsets of "+topic, [2]int64{starts[topic][0].Offset, ends[topic][0].Offset}, [2]int64{start, end})
}

// next polls for one record.
func (f fixture) next(consumer *kgo.Client) *kgo.Record {
	f.t.Helper()
	for {
		fetches := consumer.PollRecords(f.ctx, 1)
		f.must(fetches.Err())
		if records := fetches.Records(); len(records) > 0 {
			return records[0]
		}
	}
}

func (f fixture) commit(group, topic string, at int64) error {
	var offsets kadm.Offsets
	offsets.AddOffset(topic, 0, at, -1)
	return f.admin().CommitAllOffsets(f.ctx, group, offsets)
}

// partition is the status of a topic's partition 0.
func (f fixture) partition(topic string) lab.PartitionStatus {
	f.t.Helper()
	for _, p := range f.Status(f.ctx).Partitions {
		if p.Topic == topic {
			return p
		}
	}
	f.t.Fatalf("the status lacks %s", topic)
	return lab.PartitionStatus{}
}
