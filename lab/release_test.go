package lab_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/lab"
)

func TestKeptDataOpensUnderAnyKafkaVersion(t *testing.T) {
	dir := t.TempDir()
	for _, version := range []string{"4.4", "2.8", "3.9"} {
		c := lab.New(t, lab.Options{
			Dir: dir, Brokers: 3, KafkaVersion: version,
			Topics: []lab.Topic{{Name: "orders", Partitions: 1, ReplicationFactor: 3}},
		})
		if got := writeAndRead(t, c, version); got != version {
			t.Errorf("under %s, the group went on with %q", version, got)
		}
		if got := c.Status(t.Context()).KafkaVersion; got != version {
			t.Errorf("under %s, the status says %q", version, got)
		}
		if err := c.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

// writeAndRead writes a value in a transaction, and returns the next one that a group reads.
func writeAndRead(t *testing.T, c *lab.Cluster, value string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	writer, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()...), kgo.TransactionalID("writer"))
	check(err)
	defer writer.Close()
	check(writer.BeginTransaction())
	check(writer.ProduceSync(ctx, &kgo.Record{Topic: "orders", Value: []byte(value)}).FirstErr())
	check(writer.EndTransaction(ctx, kgo.TryCommit))

	reader, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()...), kgo.ConsumerGroup("readers"), kgo.ConsumeTopics("orders"),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	check(err)
	defer reader.Close()
	fetches := reader.PollFetches(ctx)
	check(fetches.Err())
	check(reader.CommitUncommittedOffsets(ctx))
	return string(fetches.Records()[0].Value)
}

func TestAnUnknownKafkaVersionIsRefused(t *testing.T) {
	for _, version := range []string{"2.7", "3.10", "3", "5.0", "3.6.x"} {
		_, err := lab.Start(t.Context(), lab.Options{Ephemeral: true, KafkaVersion: version})
		if err == nil || !strings.Contains(err.Error(), "2.8, 3.0 to 3.9") {
			t.Errorf("%s: %v", version, err)
		}
	}
}
