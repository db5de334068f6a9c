package streams

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Status is something that a heartbeat's reply says of the group, without failing.
type Status = kmsg.StreamsGroupHeartbeatResponseStatus

// The codes of a Status.
const (
	StaleTopology = iota
	MissingSourceTopics
	IncorrectlyPartitionedTopics
	MissingInternalTopics
	ShutdownApplication
	AssignmentDelayed
)

const (
	// maxTasks keeps one member's assignment within a record.
	maxTasks = 50_000
	// maxNamed is how many topics a status lists.
	maxNamed = 10
)

// Plan is a topology held against the topics that exist.
type Plan struct {
	Problem *Status          // Nil if the group is ready.
	Missing []kmsg.TopicInfo // The internal topics to create, with their partitions.
	// Partitions has the count for each topic, once the source topics exist and agree.
	Partitions map[string]int32
	Parts      []Part // Empty unless the group is ready.
}

// Part is a subtopology that can run.
type Part struct {
	ID       string
	Inputs   []string
	Tasks    int32
	Stateful bool
}

type planner struct {
	*Topology
	counts map[string]int32
}

// NewPlan takes a topology that has passed Check. A topic that does not exist has 0 partitions.
func NewPlan(t *Topology, partitionsOf func(topic string) int32) Plan {
	p, absent := planner{t, map[string]int32{}}, []string{}
	for _, name := range p.sources() {
		p.counts[name] = partitionsOf(name)
		if p.counts[name] == 0 {
			absent = append(absent, name)
		}
	}
	if len(absent) > 0 {
		return Plan{Problem: status(MissingSourceTopics, "Source topics %s are missing.", brief(absent))}
	}
	p.sizeRepartitions()
	if problem := p.copartition(); problem != nil {
		return Plan{Problem: problem}
	}
	var plan Plan
	var tasks int64
	for _, s := range t.Subtopologies {
		part := Part{s.SubtopologyID, Inputs(&s), p.widest(Inputs(&s)), len(s.StateChangelogTopics) > 0}
		for _, changelog := range s.StateChangelogTopics {
			p.counts[changelog.Topic] = max(p.counts[changelog.Topic], part.Tasks)
		}
		plan.Parts, tasks = append(plan.Parts, part), tasks+int64(part.Tasks)
	}
	plan.Partitions = p.counts
	plan.Missing, plan.Problem = p.checkInternal(partitionsOf)
	if tasks > maxTasks {
		plan.Missing = nil
		plan.Problem = status(IncorrectlyPartitionedTopics, "The topology has %d tasks; the limit is %d.", tasks, maxTasks)
	}
	if plan.Problem != nil {
		plan.Parts = nil
	}
	return plan
}

func status(code int8, format string, args ...any) *Status {
	return &Status{StatusCode: code, StatusDetail: fmt.Sprintf(format, args...)}
}

func brief(topics []string) string {
	if len(topics) > maxNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(topics[:maxNamed], ", "), len(topics)-maxNamed)
	}
	return strings.Join(topics, ", ")
}

func (p planner) sources() (topics []string) {
	for _, s := range p.Subtopologies {
		topics = append(topics, s.SourceTopics...)
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}

func (p planner) widest(topics []string) (count int32) {
	for _, name := range topics {
		count = max(count, p.counts[name])
	}
	return count
}

// sizeRepartitions gives a repartition topic, unless it has a size, as many partitions as the widest input of the
// subtopology that writes it. It returns a topic that is left without any.
func (p planner) sizeRepartitions() (unsized string) {
	var read []kmsg.TopicInfo
	for _, s := range p.Subtopologies {
		read = append(read, s.RepartitionSourceTopics...)
	}
	for _, t := range read {
		p.counts[t.Topic] = max(p.counts[t.Topic], t.NumPartitions)
	}
	for progress := true; progress; {
		progress = false
		for _, s := range p.Subtopologies {
			count := p.widest(Inputs(&s))
			for _, sink := range s.RepartitionSinkTopics {
				if p.counts[sink] == 0 && count > 0 {
					p.counts[sink], progress = count, true
				}
			}
		}
	}
	if i := slices.IndexFunc(read, func(t kmsg.TopicInfo) bool { return p.counts[t.Topic] == 0 }); i >= 0 {
		return read[i].Topic
	}
	return ""
}

// copartition makes the topics of a join equally wide, or their keys would not meet in one task.
func (p planner) copartition() *Status {
	for _, s := range p.Subtopologies {
		for _, group := range s.CopartitionGroups {
			fixed, flexible := divideGroup(&s, group)
			count := cmp.Or(p.widest(fixed), p.widest(flexible))
			if slices.ContainsFunc(fixed, func(name string) bool { return p.counts[name] != count }) {
				for i, name := range fixed {
					fixed[i] = fmt.Sprintf("%s has %d", name, p.counts[name])
				}
				return status(IncorrectlyPartitionedTopics, "Joined topics need equally many partitions: %s.", brief(fixed))
			}
			for _, name := range flexible {
				p.counts[name] = count
			}
		}
	}
	return nil
}

func divideGroup(s *Subtopology, group kmsg.StreamsGroupHeartbeatRequestTopologySubtopologyCopartitionGroup,
) (fixed, flexible []string) {
	for _, i := range group.SourceTopics {
		fixed = append(fixed, s.SourceTopics[i])
	}
	for _, i := range group.RepartitionSourceTopics {
		if t := s.RepartitionSourceTopics[i]; t.NumPartitions > 0 {
			fixed = append(fixed, t.Topic)
		} else {
			flexible = append(flexible, t.Topic)
		}
	}
	return fixed, flexible
}

func (p planner) checkInternal(partitionsOf func(string) int32) (missing []kmsg.TopicInfo, problem *Status) {
	seen := map[string]bool{}
	for _, s := range p.Subtopologies {
		for _, t := range slices.Concat(s.RepartitionSourceTopics, s.StateChangelogTopics) {
			t.NumPartitions = p.counts[t.Topic]
			switch found := partitionsOf(t.Topic); {
			case found == 0 && !seen[t.Topic]:
				missing, seen[t.Topic] = append(missing, t), true
			case found != 0 && found != t.NumPartitions:
				return nil, status(IncorrectlyPartitionedTopics, "Internal topic %s has %d partitions, and needs %d. "+
					"Delete it, as kafka-streams-application-reset.sh does.", t.Topic, found, t.NumPartitions)
			}
		}
	}
	if len(missing) > 0 {
		problem = status(MissingInternalTopics, "Internal topics are missing: %s.", brief(names(missing)))
	}
	return missing, problem
}
