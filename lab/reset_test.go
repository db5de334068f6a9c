package lab_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/lab"
)

func TestResetLeavesOnlyTheDeclaredTopics(t *testing.T) {
	t.Parallel()
	for _, brokers := range []int{1, 3} {
		t.Run(fmt.Sprint(brokers), func(t *testing.T) {
			f := start(t, lab.Options{Brokers: brokers}, fmt.Sprintf("orders:2:%d:segment.ms=999999999", brokers))
			addrs, topics, admin := f.Addrs(), f.Topics(), f.admin()
			first, err := f.Produce(f.ctx, "orders", lab.Record{})
			producer := f.client(kgo.TransactionalID("till"))
			dynamic := []kadm.AlterConfig{{Name: "log.retention.ms", Value: new("999999999")}}
			f.must(errors.Join(err, producer.BeginTransaction(), f.send(producer, "orders", "a"), f.commit("shop", "orders", 1),
				f.CreateTopic(f.ctx, lab.Topic{Name: "extra"}), f.AlterTopic(f.ctx, "orders", lab.TopicChange{Partitions: 3}),
				errorOf(admin.AlterBrokerConfigs(f.ctx, dynamic)), errorOf(admin.AlterBrokerConfigs(f.ctx, dynamic, 1)),
				errorOf(f.Advance(f.ctx, 1e6)), errorOf(f.AddFault(lab.Fault{API: "Produce", Drop: lab.DropRequest}))))
			if brokers > 1 {
				f.must(errors.Join(f.Node(2).Lag(f.ctx), f.Node(3).Isolate(f.ctx)))
			}
			f.must(f.Node(1).WithController().Kill(f.ctx))

			f.must(f.Reset(f.ctx))
			same(t, "addresses", f.Addrs(), addrs)
			same(t, "topics", f.Topics(), topics)
			same(t, "skipped", f.Skipped(), 0)
			same(t, "replicas in sync", len(f.partition("orders").ISR), brokers)
			f.hits()
			f.spans("orders", 0, 0)
			f.wantNoCoordinatorStateOrDynamicSettings()
			again, err := f.Produce(f.ctx, "orders", lab.Record{})
			f.must(err)
			same(t, "where the first record goes", again, first)
		})
	}
}

func (f fixture) wantNoCoordinatorStateOrDynamicSettings() {
	f.t.Helper()
	admin := f.admin()
	groups, err := admin.ListGroups(f.ctx)
	f.must(err)
	transactions, err := admin.ListTransactions(f.ctx, nil, nil)
	f.must(err)
	offsets, err := admin.FetchOffsets(f.ctx, "shop")
	f.must(err)
	same(f.t, "groups, transactions and offsets", len(groups)+len(transactions)+len(offsets), 0)
	described, err := admin.DescribeBrokerConfigs(f.ctx, 1)
	f.must(err)
	for _, c := range described[0].Configs {
		if c.MaybeValue() == "999999999" {
			f.t.Errorf("%s is still set, by %v", c.Key, c.Source)
		}
	}
}

func TestAResetInALoopIsEachTimeReadyForANewGroup(t *testing.T) {
	f := start(t, lab.Options{Brokers: 3}, "orders:1:3")
	for range 3 {
		f.must(f.send(f.once(), "orders", "a"))
		consumer := f.client(kgo.ConsumeTopics("orders"), kgo.ConsumerGroup("shop"))
		same(t, "the first offset", f.next(consumer).Offset, 0)
		f.must(consumer.CommitUncommittedOffsets(f.ctx))
		consumer.Close()
		f.must(f.Reset(f.ctx))
	}
}

func TestConnectedClientsCarryOnAfterTopicsAreEmptied(t *testing.T) {
	f := start(t, lab.Options{Brokers: 3}, "orders:1:3", "users:1:3:cleanup.policy=compact")
	producer, consumer := f.client(), f.client(kgo.ConsumeTopics("orders"), kgo.ConsumerGroup("shop"))
	for offset := range int64(3) {
		f.put("users", "a=1")
		f.must(f.send(producer, "orders", "a"))
		same(t, "the offset", f.next(consumer).Offset, offset)
		f.must(consumer.CommitUncommittedOffsets(f.ctx))

		f.must(f.EmptyTopics(f.ctx))
		f.spans("orders", offset+1, offset+1)
		f.holds("users", "")
	}
	f.must(f.Node(f.partition("orders").Leader).Kill(f.ctx))
	f.spans("orders", 3, 3)
}

func TestTopicsAreNotEmptiedWhileAPartitionIsOffline(t *testing.T) {
	f := start(t, lab.Options{Brokers: 2}, "all:1:2", "orders:1:1")
	f.put("all", "a=1")
	f.must(f.Node(f.partition("orders").Leader).Stop(f.ctx))
	f.fails(f.EmptyTopics(f.ctx), lab.ErrConflict, "orders-0 has no leader")
	f.holds("all", "a=1")
}

func TestTopicsAreNotEmptiedBelowMinInsyncReplicas(t *testing.T) {
	f := start(t, lab.Options{Brokers: 2}, "orders:1:2:min.insync.replicas=2")
	f.must(f.Node(2).Stop(f.ctx))
	f.must(f.send(f.once(kgo.RequiredAcks(kgo.LeaderAck())), "orders", "a"))
	f.fails(f.EmptyTopics(f.ctx), lab.ErrConflict, "not committed")
	f.must(f.ctx.Err())
}
