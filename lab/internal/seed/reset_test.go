package seed_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

func TestResetLeavesOnlyTheDeclaredTopics(t *testing.T) {
	t.Parallel()
	for _, brokers := range []int{1, 3} {
		t.Run(fmt.Sprint(brokers), func(t *testing.T) {
			f := labtest.Start(t, lab.Options{Brokers: brokers}, fmt.Sprintf("orders:2:%d:segment.ms=999999999", brokers))
			addrs, topics, admin := f.Addrs(), f.Topics(), f.Admin()
			first, err := f.Produce(f.Ctx, "orders", lab.Record{})
			producer := f.Client(kgo.TransactionalID("till"))
			dynamic := []kadm.AlterConfig{{Name: "log.retention.ms", Value: new("999999999")}}
			f.Must(errors.Join(err, producer.BeginTransaction(), f.Send(producer, "orders", "a"), f.Commit("shop", "orders", 1),
				f.CreateTopic(f.Ctx, lab.Topic{Name: "extra"}), f.AlterTopic(f.Ctx, "orders", lab.TopicChange{Partitions: 3}),
				labtest.ErrorOf(admin.AlterBrokerConfigs(f.Ctx, dynamic)), labtest.ErrorOf(admin.AlterBrokerConfigs(f.Ctx, dynamic, 1)),
				labtest.ErrorOf(f.Advance(f.Ctx, 1e6)), labtest.ErrorOf(f.AddFault(lab.Fault{API: "Produce", Drop: lab.DropRequest}))))
			if brokers > 1 {
				f.Must(errors.Join(f.Node(2).Lag(f.Ctx), f.Node(3).Isolate(f.Ctx)))
			}
			f.Must(f.Node(1).WithController().Kill(f.Ctx))

			f.Must(f.Reset(f.Ctx))
			labtest.Same(t, "addresses", f.Addrs(), addrs)
			labtest.Same(t, "topics", f.Topics(), topics)
			labtest.Same(t, "skipped", f.Skipped(), 0)
			labtest.Same(t, "replicas in sync", len(f.Partition("orders").ISR), brokers)
			f.Hits()
			f.Spans("orders", 0, 0)
			wantNoCoordinatorStateOrDynamicSettings(f)
			again, err := f.Produce(f.Ctx, "orders", lab.Record{})
			f.Must(err)
			labtest.Same(t, "where the first record goes", again, first)
		})
	}
}

func wantNoCoordinatorStateOrDynamicSettings(f labtest.Fixture) {
	f.T.Helper()
	admin := f.Admin()
	groups, err := admin.ListGroups(f.Ctx)
	f.Must(err)
	transactions, err := admin.ListTransactions(f.Ctx, nil, nil)
	f.Must(err)
	offsets, err := admin.FetchOffsets(f.Ctx, "shop")
	f.Must(err)
	labtest.Same(f.T, "groups, transactions and offsets", len(groups)+len(transactions)+len(offsets), 0)
	described, err := admin.DescribeBrokerConfigs(f.Ctx, 1)
	f.Must(err)
	for _, c := range described[0].Configs {
		if c.MaybeValue() == "999999999" {
			f.T.Errorf("%s is still set, by %v", c.Key, c.Source)
		}
	}
}

func TestAResetInALoopIsEachTimeReadyForANewGroup(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 3}, "orders:1:3")
	for range 3 {
		f.Must(f.Send(f.Once(), "orders", "a"))
		consumer := f.Client(kgo.ConsumeTopics("orders"), kgo.ConsumerGroup("shop"))
		labtest.Same(t, "the first offset", f.Next(consumer).Offset, 0)
		f.Must(consumer.CommitUncommittedOffsets(f.Ctx))
		consumer.Close()
		f.Must(f.Reset(f.Ctx))
	}
}

func TestConnectedClientsCarryOnAfterTopicsAreEmptied(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 3}, "orders:1:3", "users:1:3:cleanup.policy=compact")
	producer, consumer := f.Client(), f.Client(kgo.ConsumeTopics("orders"), kgo.ConsumerGroup("shop"))
	for offset := range int64(3) {
		f.Put("users", "a=1")
		f.Must(f.Send(producer, "orders", "a"))
		labtest.Same(t, "the offset", f.Next(consumer).Offset, offset)
		f.Must(consumer.CommitUncommittedOffsets(f.Ctx))

		f.Must(f.EmptyTopics(f.Ctx))
		f.Spans("orders", offset+1, offset+1)
		f.Holds("users", "")
	}
	f.Must(f.Node(f.Partition("orders").Leader).Kill(f.Ctx))
	f.Spans("orders", 3, 3)
}

func TestTopicsAreNotEmptiedWhileAPartitionIsOffline(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 2}, "all:1:2", "orders:1:1")
	f.Put("all", "a=1")
	f.Must(f.Node(f.Partition("orders").Leader).Stop(f.Ctx))
	f.Fails(f.EmptyTopics(f.Ctx), lab.ErrConflict, "orders-0 has no leader")
	f.Holds("all", "a=1")
}

func TestTopicsAreNotEmptiedBelowMinInsyncReplicas(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 2}, "orders:1:2:min.insync.replicas=2")
	f.Must(f.Node(2).Stop(f.Ctx))
	f.Must(f.Send(f.Once(kgo.RequiredAcks(kgo.LeaderAck())), "orders", "a"))
	f.Fails(f.EmptyTopics(f.Ctx), lab.ErrConflict, "not committed")
	f.Must(f.Ctx.Err())
}
