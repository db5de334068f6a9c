// Package streams has the pure rules of streams groups (KIP-1071): what topics and tasks a topology comes to, and who
// gets which task. Package group keeps the members.
package streams

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
)

// maxSubtopologies bounds the work of planning, which may go through all of them for each.
const maxSubtopologies = 1000

type (
	// Topology is what an application does, as far as a broker must know it.
	Topology = kmsg.StreamsGroupHeartbeatRequestTopology
	// Subtopology is a part of one. It runs as a task for each partition of the topics that it reads.
	Subtopology = kmsg.StreamsGroupHeartbeatRequestTopologySubtopology
)

// Inputs lists the topics that a subtopology reads.
func Inputs(s *Subtopology) []string {
	return slices.Concat(s.SourceTopics, names(s.RepartitionSourceTopics))
}

// Topics lists all that a topology uses, some perhaps twice.
func Topics(t *Topology) (topics []string) {
	for _, s := range t.Subtopologies {
		topics = append(topics, slices.Concat(Inputs(&s), s.RepartitionSinkTopics, names(s.StateChangelogTopics))...)
	}
	return topics
}

func names(topics []kmsg.TopicInfo) (list []string) {
	for _, t := range topics {
		list = append(list, t.Topic)
	}
	return list
}

func invalid(format string, args ...any) error {
	return protocol.Errorf(kerr.StreamsInvalidTopology, format, args...)
}

// CheckNames is the part of Check that looks at the names of the topics.
func CheckNames(t *Topology) error {
	for _, name := range Topics(t) {
		if metadata.IsInternal(name) {
			return invalid("A topology may not use the broker's own topic %s.", name)
		}
		if metadata.CheckTopicName(name) != nil {
			return invalid("%.300q is no name for a topic.", name)
		}
	}
	return nil
}

// Check refuses a topology that could never run, whatever topics there are.
func Check(t *Topology) error {
	if len(t.Subtopologies) > maxSubtopologies {
		return invalid("A topology may have %d subtopologies.", maxSubtopologies)
	}
	if err := CheckNames(t); err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, s := range t.Subtopologies {
		if seen[s.SubtopologyID] {
			return invalid("Two subtopologies are called %q.", s.SubtopologyID)
		}
		seen[s.SubtopologyID] = true
		if err := checkSubtopology(&s); err != nil {
			return err
		}
	}
	p := planner{Topology: t, counts: map[string]int32{}}
	for _, name := range p.sources() {
		p.counts[name] = 1
	}
	if unsized := p.sizeRepartitions(); unsized != "" {
		return invalid("The partitions of topic %s follow from no source topic.", unsized)
	}
	return nil
}

func checkSubtopology(s *Subtopology) error {
	outside := func(indexes []int16, count int) bool {
		return slices.ContainsFunc(indexes, func(i int16) bool { return i < 0 || int(i) >= count })
	}
	switch {
	case len(s.SourceTopicRegex) > 0:
		return protocol.Errorf(kerr.InvalidRequest, "A streams group cannot have a pattern for a source, as in Kafka.")
	case len(Inputs(s)) == 0:
		return invalid("Subtopology %q reads no topic.", s.SubtopologyID)
	}
	for _, changelog := range s.StateChangelogTopics {
		if changelog.NumPartitions != 0 {
			return invalid("Changelog topic %s must leave its partitions to the broker.", changelog.Topic)
		}
	}
	for _, group := range s.CopartitionGroups {
		if outside(group.SourceTopics, len(s.SourceTopics)) ||
			outside(group.RepartitionSourceTopics, len(s.RepartitionSourceTopics)) {
			return invalid("A copartition group of subtopology %q names a topic that it lacks.", s.SubtopologyID)
		}
	}
	return nil
}
