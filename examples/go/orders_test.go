// Package orders_test shows package lab in tests with franz-go. Run it with go test.
package orders_test

import (
	"errors"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/lab"
)

func TestAConsumerOvertakenByRetentionIsOutOfRange(t *testing.T) {
	t.Parallel()
	c := lab.New(t, lab.Options{Topics: []lab.Topic{{Name: "orders"}}})
	must(t, send(t, connect(t, c), "never read"))

	_, err := c.Advance(t.Context(), 8*24*time.Hour) // The default retention is 7 days.
	must(t, err)

	consumer := connect(t, c, kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{"orders": {0: kgo.NewOffset().At(0)}}))
	if err := consumer.PollFetches(t.Context()).Err(); !errors.Is(err, kerr.OffsetOutOfRange) {
		t.Fatalf("the consumer got %v, want OFFSET_OUT_OF_RANGE", err)
	}
}

func TestALostAcknowledgementMakesADuplicate(t *testing.T) {
	t.Parallel()
	c := lab.New(t, lab.Options{Topics: []lab.Topic{{Name: "orders"}}})
	_, err := c.AddFault(lab.Fault{API: "Produce", Drop: lab.DropResponse, Count: 1})
	must(t, err)

	must(t, send(t, connect(t, c, kgo.DisableIdempotentWrite(), kgo.MetadataMinAge(10*time.Millisecond)), "book"))

	copies := 0
	for _, err := range c.Consume(t.Context(), "orders", lab.Selection{}) {
		must(t, err)
		copies++
	}
	if copies != 2 {
		t.Fatalf("the topic holds %d copies, want 2", copies)
	}
}

func TestWritesAreRefusedBelowMinInsyncReplicas(t *testing.T) {
	t.Parallel()
	c := lab.New(t, lab.Options{Brokers: 3, Topics: []lab.Topic{
		{Name: "orders", ReplicationFactor: 3, Configs: map[string]string{"min.insync.replicas": "2"}},
	}})
	must(t, c.Node(2).Kill(t.Context()))
	must(t, c.Node(3).Kill(t.Context()))

	if err := send(t, connect(t, c, kgo.RecordRetries(0)), "book"); !errors.Is(err, kerr.NotEnoughReplicas) {
		t.Fatalf("the producer got %v, want NOT_ENOUGH_REPLICAS", err)
	}

	must(t, c.Node(2).Start(t.Context()))
	must(t, send(t, connect(t, c), "book"))
}

func connect(t *testing.T, c *lab.Cluster, opts ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(c.Addrs()...))...)
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

func send(t *testing.T, client *kgo.Client, value string) error {
	return client.ProduceSync(t.Context(), &kgo.Record{Topic: "orders", Value: []byte(value)}).FirstErr()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
