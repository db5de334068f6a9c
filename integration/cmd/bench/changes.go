//go:build unix

package main

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/integration/cluster"
)

const (
	figureJoin        = "KIP-848: a second member gets its partitions, ms"
	figureTakeOver    = "KIP-848: a leaver's partitions are taken over, ms"
	figureLateTopic   = "KIP-848: a topic made after the subscription is read, ms"
	figureIdleMembers = "KIP-848: CPU with 100 idle members, % of a core"
)

// changes times what a test waits for when its group changes, with franz-go's consumers on their default timers.
func changes(b *broker) {
	const samples = 5
	s := open(must(cluster.Start(b.options(1))))
	defer s.close()
	s.roundTrip() // The coordinator is loaded by its first group.
	joins, takeOvers, lateTopics := make([]float64, samples), make([]float64, samples), make([]float64, samples)
	topics := make([]string, samples)
	for i := range topics {
		topics[i] = s.topic(2, 1)
	}
	together(samples, func(i int) { // Each mostly waits, in a group of its own.
		joins[i], takeOvers[i] = s.joinAndLeave(topics[i])
		lateTopics[i] = s.readLateTopic(topics[i] + "-late")
	})
	b.report(figureJoin, median(joins))
	b.report(figureTakeOver, median(takeOvers))
	b.report(figureLateTopic, median(lateTopics))
	b.report(figureIdleMembers, s.idleMembersCPU(100))
}

// consumer is a member of the group that is named after its topic.
type consumer struct {
	*kgo.Client
	held atomic.Int64 // Partitions.
}

func (s *session) newConsumer(topic string, opts ...kgo.Opt) *consumer {
	c := &consumer{}
	count := func(sign int) func(context.Context, *kgo.Client, map[string][]int32) {
		return func(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
			c.held.Add(int64(sign * len(partitions[topic])))
		}
	}
	opts = append(opts, kgo.SeedBrokers(s.Addrs()...), kgo.ConsumerGroup(topic), kgo.ConsumeTopics(topic),
		kgo.ServerSideBalancer(), kgo.OnPartitionsAssigned(count(1)), kgo.OnPartitionsRevoked(count(-1)))
	c.Client = must(kgo.NewClient(opts...))
	return c
}

func (c *consumer) awaitHolding(partitions int64) {
	until(func() bool { return c.held.Load() == partitions })
}

// pauseAtRandom lets a change fall at any point between two heartbeats, even at Kafka's interval.
func pauseAtRandom() { time.Sleep(rand.N(5 * time.Second)) }

func (s *session) joinAndLeave(topic string) (joinMillis, takeOverMillis float64) {
	first := s.newConsumer(topic)
	defer first.Close()
	first.awaitHolding(2)
	pauseAtRandom()
	var second *consumer
	joinMillis = millis(func() {
		second = s.newConsumer(topic)
		second.awaitHolding(1)
	})
	pauseAtRandom()
	return joinMillis, millis(func() {
		second.Close()
		first.awaitHolding(2)
	})
}

// readLateTopic lets the client ask for metadata at once, or the figure would be of its own timer.
func (s *session) readLateTopic(topic string) float64 {
	c := s.newConsumer(topic, kgo.MetadataMinAge(10*time.Millisecond))
	defer c.Close()
	pauseAtRandom()
	return millis(func() {
		must(s.admin.CreateTopic(ctx, 1, 1, nil, topic))
		check(s.client.ProduceSync(ctx, &kgo.Record{Topic: topic}).FirstErr())
		until(func() bool { return c.PollFetches(ctx).NumRecords() > 0 })
	})
}

// idleMembersCPU counts their heartbeats and their waiting fetches.
func (s *session) idleMembersCPU(members int) float64 {
	const groupSize = 10
	var all []*consumer
	for len(all) < members {
		topic := s.topic(groupSize, 1)
		for range groupSize {
			c := s.newConsumer(topic)
			defer c.Close()
			all = append(all, c)
			time.Sleep(rand.N(20 * time.Millisecond)) // Or all would beat in step.
		}
	}
	for _, c := range all {
		c.awaitHolding(1)
	}
	time.Sleep(10 * time.Second) // minikafka takes that long to settle on a pace.
	return idleCPU(s.Cluster)
}
