//go:build unix

package main

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
)

const (
	figureShare        = "share consumers, records/s"
	figureTransactions = "transactions of one record, commits/s"
	figureRebalance    = "rebalance of 20 members, p50, ms"
)

// groups measures the three coordinators.
func groups(b *broker) {
	s := open(must(cluster.Start(b.options(1))))
	defer s.close()
	b.report(figureTransactions, s.transactionRate())
	b.report(figureRebalance, s.rebalanceMillis(20))
	if s.servesShareGroups() { // Last, so that a build without them has done the same work before each figure.
		b.report(figureShare, slices.Max(sample(*rounds, s.shareRate)))
	}
}

// transactionRate has four of franz-go's producers commit one record at a time, for half a second a round.
func (s *session) transactionRate() float64 {
	topic, producers := s.topic(4, 1), make([]*kgo.Client, 4)
	commit := func(i int) {
		check(producers[i].BeginTransaction())
		record := &kgo.Record{Topic: topic, Partition: int32(i), Value: make([]byte, 100)}
		check(producers[i].ProduceSync(ctx, record).FirstErr())
		check(producers[i].EndTransaction(ctx, kgo.TryCommit))
	}
	for i := range producers {
		producers[i] = client(s.Cluster, kgo.TransactionalID(fmt.Sprint(topic, "-", i)),
			kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ConcurrentTransactionsBackoff(time.Millisecond))
		defer producers[i].Close()
		commit(i)
	}
	return slices.Max(sample(*rounds, func() float64 {
		var commits atomic.Int64
		seconds := together(len(producers), func(i int) {
			for began := time.Now(); time.Since(began) < time.Second/2; commits.Add(1) {
				commit(i)
			}
		})
		return float64(commits.Load()) / seconds
	}))
}

// member is one consumer of a classic group, on a connection of its own.
type member struct {
	*cluster.Conn
	join kmsg.JoinGroupRequest
}

// rebalanceMillis times a classic group from its first JoinGroup to its last SyncGroup. The members join at once,
// so the figure holds none of the time that a client takes to notice a rebalance.
func (s *session) rebalanceMillis(size int) float64 {
	const rebalancesPerRound = 50
	s.roundTrip() // The coordinator is loaded by its first group.
	var members []*member
	for range size {
		m := s.newMember()
		defer m.Close()
		members = append(members, m)
		if len(members) == 1 {
			rebalance(members) // A group that has a member waits for all who have been given an id.
		}
	}
	return slices.Min(sample(*rounds, func() float64 {
		return median(sample(rebalancesPerRound, func() float64 { return millis(func() { rebalance(members) }) }))
	}))
}

func (s *session) newMember() *member {
	m := &member{must(cluster.Dial(s.Nodes[0].Addr)), kmsg.JoinGroupRequest{
		Version: 7, Group: "rebalancing", SessionTimeoutMillis: 60_000, RebalanceTimeoutMillis: 60_000,
		ProtocolType: "consumer", Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "range"}},
	}}
	m.subscribe()
	until(func() bool {
		m.join.MemberID = must(m.Do(&m.join)).(*kmsg.JoinGroupResponse).MemberID
		return m.join.MemberID != ""
	})
	return m
}

// subscribe changes the member's metadata, so that its next join starts a rebalance.
func (m *member) subscribe() {
	subscription := kmsg.ConsumerMemberMetadata{Topics: []string{"orders"}, UserData: fmt.Append(nil, time.Now())}
	m.join.Protocols[0].Metadata = subscription.AppendTo(nil)
}

func rebalance(members []*member) {
	for _, m := range members {
		m.subscribe()
		check(m.Send(&m.join))
	}
	sync, assigned := kmsg.SyncGroupRequest{Version: 4, Group: members[0].join.Group}, 0
	for _, m := range members {
		joined := must(m.Receive(&m.join)).(*kmsg.JoinGroupResponse)
		check(kerr.ErrorForCode(joined.ErrorCode))
		sync.MemberID, sync.Generation, sync.GroupAssignment = m.join.MemberID, joined.Generation, nil
		for i, other := range joined.Members { // Only the leader is told of them.
			part := kmsg.ConsumerMemberAssignment{
				Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: "orders", Partitions: []int32{int32(i)}}},
			}
			sync.GroupAssignment = append(sync.GroupAssignment,
				kmsg.SyncGroupRequestGroupAssignment{MemberID: other.MemberID, MemberAssignment: part.AppendTo(nil)})
			assigned++
		}
		check(m.Send(&sync))
	}
	for _, m := range members {
		check(kerr.ErrorForCode(must(m.Receive(&sync)).(*kmsg.SyncGroupResponse).ErrorCode))
	}
	if assigned != len(members) {
		panic("the rebalance left members out")
	}
}
