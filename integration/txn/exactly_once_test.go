//go:build unix && long

package txn

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

// Every node coordinates some of the groups and transactions, and each is killed in turn while the copiers work.
func TestCopiersCopyEachRecordOnceWhileNodesAreKilled(t *testing.T) {
	const records = 3000
	e := kit.Fresh(t, cluster.Options{Nodes: 3, Props: map[string]string{
		"min.insync.replicas": "2", "group.min.session.timeout.ms": "1000",
		"transaction.abort.timed.out.transaction.cleanup.interval.ms": "200",
	}})
	input, output := e.Topic(6, 3), e.Topic(6, 3)
	var numbers []*kgo.Record
	for i := range records {
		numbers = append(numbers, kgo.KeyStringRecord(strconv.Itoa(i), ""))
	}
	kit.Must(t, e.Client(kgo.DefaultProduceTopic(input), kgo.MaxBufferedRecords(50)).ProduceSync(e.Ctx, numbers...).FirstErr())

	ctx, stop := context.WithCancel(e.Ctx)
	var copiers sync.WaitGroup
	defer copiers.Wait()
	defer stop()
	for i := range 3 {
		copiers.Go(func() {
			for ctx.Err() == nil {
				t.Logf("copier %d stopped: %v", i, copyRecords(ctx, e, fmt.Sprint("copier-", i), input, output))
			}
		})
	}
	for round := range int32(6) {
		time.Sleep(700 * time.Millisecond)
		node := e.Node(round%3 + 1)
		node.Kill()
		time.Sleep(time.Second)
		kit.Must(t, node.Launch())
		kit.Must(t, e.WaitReady())
	}

	reader := e.Client(kgo.ConsumeTopics(output), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
	copies, positions := map[string]int{}, map[int32]int64{}
	read := func(ctx context.Context) {
		reader.PollFetches(ctx).EachRecord(func(r *kgo.Record) {
			positions[r.Partition] = r.Offset + 1
			if r.Attrs.IsControl() {
				return
			}
			copies[string(r.Key)]++
			if copies[string(r.Key)] == 2 {
				t.Errorf("record %s was copied twice", r.Key)
			}
		})
	}
	patience, cancel := context.WithTimeout(e.Ctx, cluster.Patience)
	defer cancel()
	for len(copies) < records && patience.Err() == nil {
		read(patience)
	}
	kit.Equal(t, "records copied", len(copies), records)

	// A duplicate may come after the last new key. So let the copiers get to the end of the input, stop them, and read
	// up to the end of the log, which is the marker of the last transaction.
	admin := kadm.NewClient(e.Client())
	kit.Eventually(t, func() error { return checkConsumed(e.Ctx, admin, input) })
	stop()
	copiers.Wait()
	kit.Eventually(t, func() error {
		poll, cancel := context.WithTimeout(e.Ctx, 100*time.Millisecond)
		defer cancel()
		read(poll)
		ends, err := admin.ListEndOffsets(e.Ctx, output)
		ends.Each(func(end kadm.ListedOffset) {
			if at := positions[end.Partition]; at != end.Offset {
				err = fmt.Errorf("partition %d is read up to offset %d of %d (%w)", end.Partition, at, end.Offset, end.Err)
			}
		})
		return err
	})
}

// checkConsumed returns nil once the group named after a topic has committed all of it.
func checkConsumed(ctx context.Context, admin *kadm.Client, topic string) error {
	ends, err := admin.ListEndOffsets(ctx, topic)
	commits, commitsErr := admin.FetchOffsets(ctx, topic)
	err = errors.Join(err, commitsErr, ends.Error())
	ends.Each(func(end kadm.ListedOffset) {
		if commit, _ := commits.Lookup(topic, end.Partition); commit.At != end.Offset && end.Offset > 0 {
			err = fmt.Errorf("partition %d is committed up to offset %d of %d", end.Partition, commit.At, end.Offset)
		}
	})
	return err
}

// copyRecords runs until its first error, as a process would that is then restarted.
func copyRecords(ctx context.Context, e *kit.Env, id, input, output string) error {
	session, err := kgo.NewGroupTransactSession(
		kgo.SeedBrokers(e.Addrs()...), kgo.MetadataMinAge(50*time.Millisecond), kgo.DefaultProduceTopic(output),
		kgo.RetryBackoffFn(func(int) time.Duration { return 50 * time.Millisecond }),
		kgo.TransactionalID(id), kgo.TransactionTimeout(5*time.Second), kgo.FetchMaxWait(200*time.Millisecond),
		kgo.ConsumerGroup(input), kgo.ConsumeTopics(input), kgo.SessionTimeout(5*time.Second), kgo.HeartbeatInterval(200*time.Millisecond),
	)
	if err != nil {
		return err
	}
	defer session.Close()
	for ctx.Err() == nil {
		fetches := session.PollRecords(ctx, 5)
		if err := fetches.Err(); err != nil {
			return err
		}
		if err := session.Begin(); err != nil {
			return err
		}
		var copies []*kgo.Record
		fetches.EachRecord(func(r *kgo.Record) { copies = append(copies, &kgo.Record{Key: r.Key}) })
		written := session.ProduceSync(ctx, copies...).FirstErr() == nil
		time.Sleep(30 * time.Millisecond) // So that most kills find a transaction open.
		if _, err := session.End(ctx, kgo.TransactionEndTry(written)); err != nil {
			return err
		}
	}
	return ctx.Err()
}
