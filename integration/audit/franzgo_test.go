//go:build unix && long

package audit

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// driveFranzGo takes the orders of driver_test.go.
func driveFranzGo(ctx context.Context) {
	for orders := bufio.NewScanner(os.Stdin); orders.Scan(); {
		words := strings.Fields(orders.Text())
		verb, topic, how, rest := words[0], words[1], words[2], words[3:]
		var answer []string
		switch verb {
		case "read":
			answer = franzRead(ctx, topic, must(strconv.Atoi(rest[0])), must(strconv.ParseInt(rest[1], 10, 64)))
		case "transact":
			answer = franzTransact(ctx, topic, how, rest)
		default:
			answer = franzWrite(ctx, topic, how, rest, verb == "burst")
		}
		fmt.Println(strings.Join(answer, " "))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func franzClient(options ...kgo.Opt) *kgo.Client {
	const backoff = 20 * time.Millisecond
	return must(kgo.NewClient(append(options,
		kgo.SeedBrokers(strings.Split(os.Getenv("KAFKA_BOOTSTRAP_SERVERS"), ",")...), kgo.ProducerLinger(0),
		kgo.RetryBackoffFn(func(int) time.Duration { return backoff }), kgo.MetadataMinAge(backoff),
		kgo.FetchMaxWait(50*time.Millisecond), kgo.HeartbeatInterval(100*time.Millisecond))...))
}

func franzRecord(topic, pair string) *kgo.Record {
	key, value, _ := strings.Cut(pair, "=")
	return &kgo.Record{Topic: topic, Key: append([]byte(nil), key...), Value: []byte(value)}
}

func franzWrite(ctx context.Context, topic, how string, pairs []string, burst bool) (acknowledged []string) {
	client := franzClient(map[string][]kgo.Opt{
		"retrying":   {kgo.DisableIdempotentWrite(), kgo.MaxProduceRequestsInflightPerBroker(5)},
		"once":       {kgo.DisableIdempotentWrite(), kgo.RecordRetries(0)},
		"acks1":      {kgo.DisableIdempotentWrite(), kgo.RequiredAcks(kgo.LeaderAck())},
		"scattering": {kgo.RecordPartitioner(kgo.RoundRobinPartitioner())},
	}[how]...)
	defer client.Close()
	for i, pair := range pairs {
		client.Produce(ctx, franzRecord(topic, pair), func(_ *kgo.Record, err error) {
			if err == nil {
				acknowledged = append(acknowledged, pair)
			}
		})
		if burst && i > 1 { // It sends one batch at a time until one has succeeded.
			time.Sleep(100 * time.Microsecond) // Or all would go in one batch.
		} else {
			check(client.Flush(ctx))
		}
	}
	check(client.Flush(ctx))
	return acknowledged
}

func franzTransact(ctx context.Context, topic, end string, pairs []string) []string {
	client := franzClient(kgo.TransactionalID(topic))
	defer client.Close()
	for {
		check(client.BeginTransaction())
		var records []*kgo.Record
		for _, pair := range pairs {
			records = append(records, franzRecord(topic, pair))
		}
		written := client.ProduceSync(ctx, records...).FirstErr() == nil
		if end == "leave" {
			return nil
		}
		if written && client.EndTransaction(ctx, kgo.TryCommit) == nil {
			return pairs
		}
		check(client.EndTransaction(ctx, kgo.TryAbort))
	}
}

func franzRead(ctx context.Context, topic string, count int, seek int64) []string {
	type offsets = map[string]map[int32]kgo.Offset
	client := franzClient(kgo.ConsumerGroup(topic), kgo.ConsumeTopics(topic), kgo.DisableAutoCommit(),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.AdjustFetchOffsetsFn(func(_ context.Context, told offsets) (offsets, error) {
			if seek > 0 {
				told[topic][0] = kgo.NewOffset().At(seek)
			}
			return told, nil
		}))
	defer client.Close()
	handled := map[string]bool{}
	for len(handled) < count {
		polled := client.PollRecords(ctx, 5).Records()
		for _, r := range polled {
			handled[fmt.Sprint(r.Partition, ":", r.Offset)] = true
		}
		_ = client.CommitRecords(ctx, polled...) // The next commit covers them, or the records come again.
	}
	return slices.Collect(maps.Keys(handled))
}
