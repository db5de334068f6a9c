package group

// What a group remembers so that a wait can tell whether it has caught up. None of it is stored or decides anything.
// A replay of the journal brings it back.

import (
	"slices"

	"github.com/minikafka/minikafka/broker/internal/shard"
	"github.com/minikafka/minikafka/internal/metadata"
)

const (
	maxFormerTopics   = 10_000
	maxFormerPatterns = 100
	maxCommitters     = 1000
)

type memory struct {
	// What members subscribed to when they went, oldest first.
	formerTopics, formerPatterns []string
	// committers are the ids of the producers whose transactions have committed offsets.
	committers []int64
}

func addBounded[T comparable](list []T, element T, limit int) []T {
	if slices.Contains(list, element) {
		return list
	}
	if len(list) == limit {
		list = slices.Delete(list, 0, 1)
	}
	return append(list, element)
}

func (g *group) rememberSubscription(topics []string, pattern string) {
	for _, topic := range topics {
		if _, exists := g.Catalog().Topic(topic); exists {
			g.formerTopics = addBounded(g.formerTopics, topic, maxFormerTopics)
		}
	}
	if pattern != "" {
		g.formerPatterns = addBounded(g.formerPatterns, pattern, maxFormerPatterns)
	}
}

// formerlyRead lists the topics that members subscribed to when they went, with those that their patterns match now.
func (g *group) formerlyRead() []string {
	topics := slices.Clone(g.formerTopics)
	for _, pattern := range g.formerPatterns {
		topics = append(topics, g.matching(pattern)...)
	}
	return sortedSet(topics)
}

// matching leaves out the internal topics, as consumers do by default.
func (g *group) matching(pattern string) (topics []string) {
	matches, err := shard.CompileWhole(pattern)
	if err != nil {
		return nil
	}
	for name := range g.Catalog().TopicNames() {
		if matches(name) && !metadata.IsInternal(name) {
			topics = append(topics, name)
		}
	}
	return topics
}

// topicsOf is empty for a member that is no consumer, or whose subscription is malformed.
func (g *classicGroup) topicsOf(m *classicMember) []string {
	if g.protocolType != consumerProtocolType || len(m.protocols) == 0 {
		return nil
	}
	subscription, _ := decodeSubscription(m.protocols[0].Metadata)
	return sortedSet(subscription.Topics)
}
