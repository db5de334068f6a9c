//go:build unix && long

package audit

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const records = 40

func newClient(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options,
		kgo.SeedBrokers(strings.Split(os.Getenv("KAFKA_BOOTSTRAP_SERVERS"), ",")...),
		kgo.RetryBackoffFn(func(int) time.Duration { return 20 * time.Millisecond }), kgo.MetadataMinAge(20*time.Millisecond),
		kgo.FetchMaxWait(50*time.Millisecond), kgo.HeartbeatInterval(100*time.Millisecond))...)
	if err != nil {
		panic(err)
	}
	return client
}

// goApp writes records, reads them in a group, and commits transactions.
func goApp(ctx context.Context) error {
	producer := newClient(kgo.DefaultProduceTopic("in"), kgo.ProducerLinger(0))
	defer producer.Close()
	for i := range records {
		if err := producer.ProduceSync(ctx, kgo.KeyStringRecord(fmt.Sprint("k", i%8), fmt.Sprint(i))).FirstErr(); err != nil {
			return err
		}
	}
	consumer := newClient(kgo.ConsumerGroup("readers"), kgo.ConsumeTopics("in"), kgo.DisableAutoCommit())
	defer consumer.Close()
	for seen := map[string]bool{}; len(seen) < records; {
		polled := consumer.PollRecords(ctx, 5).Records()
		for _, r := range polled {
			seen[string(r.Value)] = true
		}
		_ = consumer.CommitRecords(ctx, polled...) // The next commit covers them, or the records come again.
	}
	transactor := newClient(kgo.DefaultProduceTopic("out"), kgo.TransactionalID("go"))
	defer transactor.Close()
	for committed := 0; committed < 3; {
		if err := transactor.BeginTransaction(); err != nil {
			return err
		}
		written := transactor.ProduceSync(ctx, kgo.StringRecord("equal"), kgo.StringRecord("equal")).FirstErr() == nil
		if written && transactor.EndTransaction(ctx, kgo.TryCommit) == nil {
			committed++
		} else if err := transactor.EndTransaction(ctx, kgo.TryAbort); err != nil {
			return err
		}
	}
	return nil
}
