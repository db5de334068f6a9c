package client_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

func TestParseTopic(t *testing.T) {
	type configs = map[string]string
	for text, want := range map[string]lab.Topic{
		"a":                  {Name: "a"},
		"a:3":                {Name: "a", Partitions: 3},
		"a::2":               {Name: "a", ReplicationFactor: 2},
		"a:::x=1,y=":         {Name: "a", Configs: configs{"x": "1", "y": ""}},
		"a:::x=0:1,1:2":      {Name: "a", Configs: configs{"x": "0:1,1:2"}},
		"a:::x=[b,c]: y = 1": {Name: "a", Configs: configs{"x": "b,c", "y": "1"}},
		"a:1:1:cleanup.policy=compact,delete:y=5": {
			Name: "a", Partitions: 1, ReplicationFactor: 1, Configs: configs{"cleanup.policy": "compact,delete", "y": "5"},
		},
	} {
		got, err := lab.ParseTopic(text)
		labtest.Same(t, text, err, nil)
		labtest.Same(t, text, got, want)
	}
	for _, text := range []string{"a:0", "a:x", "a:1:-1", "a:1:40000", "a:1:1:compact", "a:retention.ms=1"} {
		labtest.Fixture{T: t}.Fails(labtest.ErrorOf(lab.ParseTopic(text)), lab.ErrInvalid, "NAME[:PARTITIONS")
	}
}

func TestClientsSeeEachChangeToATopicAtOnce(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 3})
	configs := map[string]string{"segment.ms": "9999"}
	f.Must(f.CreateTopic(f.Ctx, lab.Topic{Name: "orders", ReplicationFactor: 3, Configs: configs}))
	f.Must(f.Send(f.Once(), "orders", "a"))

	set := map[string]string{"retention.ms": "3600000"}
	f.Must(f.AlterTopic(f.Ctx, "orders", lab.TopicChange{Partitions: 2, Set: set, Unset: []string{"segment.ms"}}))
	labtest.Same(t, "topics", f.Topics(), []lab.Topic{{Name: "orders", Partitions: 2, ReplicationFactor: 3, Configs: set}})
	f.Must(f.Once().ProduceSync(f.Ctx, &kgo.Record{Topic: "orders", Partition: 1}).FirstErr())

	f.Must(f.DeleteTopic(f.Ctx, "orders"))
	listed, err := f.Admin().ListTopics(f.Ctx)
	f.Must(err)
	labtest.Same(t, "topics", len(listed), 0)
}

func TestARefusedTopicVerbChangesNothing(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders:2", "payments")
	before := f.Topics()
	f.Fails(f.CreateTopic(f.Ctx, lab.Topic{Name: "orders"}), lab.ErrConflict, "TOPIC_ALREADY_EXISTS")
	f.Fails(f.CreateTopic(f.Ctx, lab.Topic{}), lab.ErrInvalid)
	f.Fails(f.CreateTopic(f.Ctx, lab.Topic{Name: "a", Partitions: -2}), lab.ErrInvalid)
	f.Fails(f.AlterTopic(f.Ctx, "orders", lab.TopicChange{}), lab.ErrInvalid, "empty")
	for _, change := range []lab.TopicChange{
		{Partitions: 1, Set: map[string]string{"retention.ms": "1"}},
		{Partitions: 3, Set: map[string]string{"retention.ms": "soon"}},
		{Partitions: 3, Set: map[string]string{"retension.ms": "1"}},
	} {
		f.Fails(f.AlterTopic(f.Ctx, "orders", change), lab.ErrInvalid)
	}
	for _, err := range []error{
		f.DeleteTopic(f.Ctx, "order"), f.AlterTopic(f.Ctx, "order", lab.TopicChange{Partitions: 3}),
		labtest.ErrorOf(f.Roll(f.Ctx, "order")), labtest.ErrorOf(f.Compact(f.Ctx, "order")),
	} {
		f.Fails(err, lab.ErrNotFound, "choose from orders, payments")
	}
	f.Fails(labtest.ErrorOf(f.Produce(f.Ctx, "orders", lab.Record{}, lab.Record{Partition: new(int32(2))})),
		lab.ErrNotFound, "0 to 1")
	f.Holds("orders", "")
	labtest.Same(t, "topics", f.Topics(), before)
}

func TestAKeyLandsWhereJavasProducerWouldPutIt(t *testing.T) {
	const partitions, keys = 7, 300
	f := labtest.Start(t, lab.Options{}, "orders:7")
	random, records := rand.NewChaCha8([32]byte{}), make([]lab.Record, keys)
	for i := range records {
		records[i].Key = make(lab.Bytes, i%30)
		_, _ = random.Read(records[i].Key)
	}
	f.Must(labtest.ErrorOf(f.Produce(f.Ctx, "orders", records...)))
	java, count := kgo.StickyKeyPartitioner(nil).ForTopic("orders"), 0
	for r, err := range f.Consume(f.Ctx, "orders", lab.Selection{}) {
		f.Must(err)
		labtest.Same(t, "the partition", int(*r.Partition), java.Partition(&kgo.Record{Key: r.Key}, partitions))
		count++
	}
	labtest.Same(t, "records", count, keys)
}

func TestRecordsPassUnchangedBetweenTheLabAndClients(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders")
	written := lab.Record{
		Key: lab.Bytes{}, Headers: []lab.Header{{Key: "h", Value: lab.Bytes{0xff}}},
		TimestampMs: new(int64(4_000)), Partition: new(int32(0)),
	}
	f.Must(labtest.ErrorOf(f.Produce(f.Ctx, "orders", written)))
	read := f.Next(f.Client(kgo.ConsumeTopics("orders")))
	labtest.Same(t, "the key and the value", [2][]byte{read.Key, read.Value}, [2][]byte{{}, nil})

	f.Must(f.Client().ProduceSync(f.Ctx, read, kgoRecord("c"), kgoRecord("d")).FirstErr())
	var got []lab.Record
	for r, err := range f.Consume(f.Ctx, "orders", lab.Selection{Offset: 1, Max: 1}) {
		f.Must(err)
		got = append(got, r)
	}
	written.Offset = 1
	labtest.Same(t, "the selection", got, []lab.Record{written})
}

func kgoRecord(value string) *kgo.Record { return &kgo.Record{Topic: "orders", Value: []byte(value)} }

func TestARefusedProduceStoresNothing(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 2}, "orders:2:1:cleanup.policy=compact")
	good := lab.Record{Key: lab.Bytes("a"), Value: lab.Bytes("1"), Partition: new(int32(0))}
	second := new(int32(1))
	for want, bad := range map[string]lab.Record{
		"MESSAGE_TOO_LARGE": {Key: good.Key, Value: make(lab.Bytes, 2<<20), Partition: good.Partition},
		"without a key":     {Value: good.Value, Partition: second},
		"INVALID_TIMESTAMP": {Key: good.Key, Partition: second, TimestampMs: new(time.Now().Add(labtest.Day).UnixMilli())},
	} {
		f.Fails(labtest.ErrorOf(f.Produce(f.Ctx, "orders", good, bad)), lab.ErrInvalid, want)
		f.Holds("orders", "")
	}
	f.Must(f.Node(f.Status(f.Ctx).Partitions[1].Leader).Kill(f.Ctx))
	f.Fails(labtest.ErrorOf(f.Produce(f.Ctx, "orders", good, lab.Record{Key: good.Key, Partition: second})), lab.ErrConflict, "no leader")
	labtest.Same(t, "the end of partition 0", f.Partition("orders").EndOffset, 0)
}
