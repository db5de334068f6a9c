package lab_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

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
		same(t, text, err, nil)
		same(t, text, got, want)
	}
	for _, text := range []string{"a:0", "a:x", "a:1:-1", "a:1:40000", "a:1:1:compact", "a:retention.ms=1"} {
		fixture{t: t}.fails(errorOf(lab.ParseTopic(text)), lab.ErrInvalid, "NAME[:PARTITIONS")
	}
}

func TestClientsSeeEachChangeToATopicAtOnce(t *testing.T) {
	f := start(t, lab.Options{Brokers: 3})
	configs := map[string]string{"segment.ms": "9999"}
	f.must(f.CreateTopic(f.ctx, lab.Topic{Name: "orders", ReplicationFactor: 3, Configs: configs}))
	f.must(f.send(f.once(), "orders", "a"))

	set := map[string]string{"retention.ms": "3600000"}
	f.must(f.AlterTopic(f.ctx, "orders", lab.TopicChange{Partitions: 2, Set: set, Unset: []string{"segment.ms"}}))
	same(t, "topics", f.Topics(), []lab.Topic{{Name: "orders", Partitions: 2, ReplicationFactor: 3, Configs: set}})
	f.must(f.once().ProduceSync(f.ctx, &kgo.Record{Topic: "orders", Partition: 1}).FirstErr())

	f.must(f.DeleteTopic(f.ctx, "orders"))
	listed, err := f.admin().ListTopics(f.ctx)
	f.must(err)
	same(t, "topics", len(listed), 0)
}

func TestARefusedTopicVerbChangesNothing(t *testing.T) {
	f := start(t, lab.Options{}, "orders:2", "payments")
	before := f.Topics()
	f.fails(f.CreateTopic(f.ctx, lab.Topic{Name: "orders"}), lab.ErrConflict, "TOPIC_ALREADY_EXISTS")
	f.fails(f.CreateTopic(f.ctx, lab.Topic{}), lab.ErrInvalid)
	f.fails(f.CreateTopic(f.ctx, lab.Topic{Name: "a", Partitions: -2}), lab.ErrInvalid)
	f.fails(f.AlterTopic(f.ctx, "orders", lab.TopicChange{}), lab.ErrInvalid, "empty")
	for _, change := range []lab.TopicChange{
		{Partitions: 1, Set: map[string]string{"retention.ms": "1"}},
		{Partitions: 3, Set: map[string]string{"retention.ms": "soon"}},
		{Partitions: 3, Set: map[string]string{"retension.ms": "1"}},
	} {
		f.fails(f.AlterTopic(f.ctx, "orders", change), lab.ErrInvalid)
	}
	for _, err := range []error{
		f.DeleteTopic(f.ctx, "order"), f.AlterTopic(f.ctx, "order", lab.TopicChange{Partitions: 3}),
		errorOf(f.Produce(f.ctx, "order")), errorOf(f.Roll(f.ctx, "order")), errorOf(f.Compact(f.ctx, "order")),
	} {
		f.fails(err, lab.ErrNotFound, "choose from orders, payments")
	}
	f.fails(errorOf(f.Produce(f.ctx, "orders", lab.Record{}, lab.Record{Partition: new(int32(2))})),
		lab.ErrNotFound, "0 to 1")
	f.holds("orders", "")
	same(t, "topics", f.Topics(), before)
}

func TestAKeyLandsWhereJavasProducerWouldPutIt(t *testing.T) {
	const partitions, keys = 7, 300
	f := start(t, lab.Options{}, "orders:7")
	random, records := rand.NewChaCha8([32]byte{}), make([]lab.Record, keys)
	for i := range records {
		records[i].Key = make(lab.Bytes, i%30)
		_, _ = random.Read(records[i].Key)
	}
	f.must(errorOf(f.Produce(f.ctx, "orders", records...)))
	java, count := kgo.StickyKeyPartitioner(nil).ForTopic("orders"), 0
	for r, err := range f.Consume(f.ctx, "orders", lab.Selection{}) {
		f.must(err)
		same(t, "the partition", int(*r.Partition), java.Partition(&kgo.Record{Key: r.Key}, partitions))
		count++
	}
	same(t, "records", count, keys)
}

func TestRecordsPassUnchangedBetweenTheLabAndClients(t *testing.T) {
	f := start(t, lab.Options{}, "orders")
	written := lab.Record{
		Key: lab.Bytes{}, Headers: []lab.Header{{Key: "h", Value: lab.Bytes{0xff}}},
		TimestampMs: new(int64(4_000)), Partition: new(int32(0)),
	}
	f.must(errorOf(f.Produce(f.ctx, "orders", written)))
	read := f.next(f.client(kgo.ConsumeTopics("orders")))
	same(t, "the key and the value", [2][]byte{read.Key, read.Value}, [2][]byte{{}, nil})

	f.must(f.client().ProduceSync(f.ctx, read, kgoRecord("c"), kgoRecord("d")).FirstErr())
	var got []lab.Record
	for r, err := range f.Consume(f.ctx, "orders", lab.Selection{Offset: 1, Max: 1}) {
		f.must(err)
		got = append(got, r)
	}
	written.Offset = 1
	same(t, "the selection", got, []lab.Record{written})
}

func kgoRecord(value string) *kgo.Record { return &kgo.Record{Topic: "orders", Value: []byte(value)} }

func TestARefusedProduceStoresNothing(t *testing.T) {
	f := start(t, lab.Options{Brokers: 2}, "orders:2:1:cleanup.policy=compact")
	good := lab.Record{Key: lab.Bytes("a"), Value: lab.Bytes("1"), Partition: new(int32(0))}
	second := new(int32(1))
	for want, bad := range map[string]lab.Record{
		"MESSAGE_TOO_LARGE": {Key: good.Key, Value: make(lab.Bytes, 2<<20), Partition: good.Partition},
		"without a key":     {Value: good.Value, Partition: second},
		"INVALID_TIMESTAMP": {Key: good.Key, Partition: second, TimestampMs: new(time.Now().Add(day).UnixMilli())},
	} {
		f.fails(errorOf(f.Produce(f.ctx, "orders", good, bad)), lab.ErrInvalid, want)
		f.holds("orders", "")
	}
	f.must(f.Node(f.Status(f.ctx).Partitions[1].Leader).Kill(f.ctx))
	f.fails(errorOf(f.Produce(f.ctx, "orders", good, lab.Record{Key: good.Key, Partition: second})), lab.ErrConflict, "no leader")
	same(t, "the end of partition 0", f.partition("orders").EndOffset, 0)
}
