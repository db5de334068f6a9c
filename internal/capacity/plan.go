package capacity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/log"
)

// MaxPlannedTopics is how many topics a plan looks at: the largest that it may change.
const MaxPlannedTopics = 20

// Candidates returns the names of the topics that a plan should look at, and those that it must leave alone. The topics
// are as in a report, largest first. settingsOf returns nil for a topic whose settings are unknown.
func Candidates(topics []api.TopicDisk, settingsOf func(string) *config.Topic) (names []string, _ []api.LeftOut) {
	leftOut := []api.LeftOut{}
	for _, t := range topics {
		if t.SizeBytes == 0 {
			break
		}
		var why string
		switch c := settingsOf(t.Topic); {
		case strings.HasPrefix(t.Topic, "__"):
			why = "it is internal"
		case c == nil:
			why = "its settings are unknown"
		case c.Held:
			why = "it is on hold; lift that with " + log.HowToLiftHold(t.Topic)
		case c.Compact:
			why = "it is compacted, so an old record may be the only one of its key"
		case !c.Delete:
			why = "its cleanup.policy lacks delete"
		case len(names) == MaxPlannedTopics:
			why = fmt.Sprintf("a plan looks at the %d largest topics", MaxPlannedTopics)
		default:
			names = append(names, t.Topic)
			continue
		}
		leftOut = append(leftOut, api.LeftOut{Topic: t.Topic, SizeBytes: t.SizeBytes, Why: why})
	}
	return names, leftOut
}

// Planner finds the settings that would free some space.
type Planner struct {
	LeftOut       []api.LeftOut
	GroupsUnknown bool     // Some groups are missing from the topics' commits.
	Connection    []string // The arguments by which kafka-configs.sh reaches the cluster.
	Now           time.Time

	topics []*planTopic
}

// Add takes in a topic of a report, with the commits of all topics. logOf gives the log of a partition's leader, and
// its probe if the log is an estimate. A topic with an unknown log is left out, as nobody can say what it would lose.
func (p *Planner) Add(t api.TopicDisk, settings *config.Topic, commits []Commit,
	logOf func(partition int32) (_ log.Outline, _ *Probe, known bool),
) {
	topic := &planTopic{name: t.Topic, sizeBytes: t.SizeBytes, settings: settings}
	for _, partition := range t.Partitions {
		outline, probe, known := logOf(partition.Partition)
		if !known {
			why := fmt.Sprintf("it is unknown what its partition %d holds", partition.Partition)
			p.LeftOut = append(p.LeftOut, api.LeftOut{Topic: t.Topic, SizeBytes: t.SizeBytes, Why: why})
			return
		}
		topic.partitions = append(topic.partitions, planPartition{partition.Partition, partition.SizeBytes, outline, probe})
	}
	for _, c := range commits {
		if c.Topic == t.Topic {
			topic.commits = append(topic.commits, c)
		}
	}
	p.topics = append(p.topics, topic)
}

// Plan first takes what no group still needs. Only if that is too little does it take unread records.
func (p *Planner) Plan(wantedBytes int64) *api.Plan {
	plan := &api.Plan{WantedBytes: wantedBytes, Steps: []api.PlanStep{}, LeftOut: slices.Clone(p.LeftOut)}
	var harmless, harmful [][]*option // By topic.
	for _, t := range p.topics {
		free, costly := t.options(p.Now)
		if len(free)+len(costly) == 0 {
			plan.LeftOut = append(plan.LeftOut, api.LeftOut{
				Topic: t.name, SizeBytes: t.sizeBytes,
				Why: "only whole segments go, and keeping just an hour would free no more; lower segment.ms or segment.bytes",
			})
		}
		harmless, harmful = append(harmless, free), append(harmful, costly)
	}
	slices.SortStableFunc(plan.LeftOut, func(a, b api.LeftOut) int { return cmp.Compare(b.SizeBytes, a.SizeBytes) })
	taken := map[*planTopic]*option{}
	take := func(o *option) {
		step := p.step(o, taken[o.topic])
		plan.Steps, plan.FreedBytes, taken[o.topic] = append(plan.Steps, step), plan.FreedBytes+step.FreedBytes, o
	}
	for _, options := range mildest(harmless, wantedBytes) {
		if plan.FreedBytes < wantedBytes {
			take(firstEnough(options, nil, wantedBytes-plan.FreedBytes))
		}
	}
	for plan.FreedBytes < wantedBytes {
		i, o := cheapest(harmful, taken, wantedBytes-plan.FreedBytes)
		if o == nil {
			break
		}
		take(o)
		harmful[i] = nil
	}
	return plan
}

// mildest finds the smallest share of each topic that has to go for the topics to free enough together. It returns
// each topic's options up to that share, with the topic that frees most first.
func mildest(byTopic [][]*option, wantedBytes int64) [][]*option {
	all := slices.Concat(byTopic...)
	slices.SortStableFunc(all, func(a, b *option) int { return cmp.Compare(a.share, b.share) })
	allowed := map[*planTopic][]*option{}
	for _, o := range all {
		if wantedBytes > 0 {
			wantedBytes -= o.freedBytes - mostFreed(allowed[o.topic])
			allowed[o.topic] = append(allowed[o.topic], o)
		}
	}
	return slices.SortedFunc(maps.Values(allowed), func(a, b []*option) int {
		return cmp.Or(cmp.Compare(mostFreed(b), mostFreed(a)), cmp.Compare(a[0].topic.name, b[0].topic.name))
	})
}

// cheapest picks the topic, and its option, that costs the fewest unread records for each byte that is still wanted.
func cheapest(byTopic [][]*option, taken map[*planTopic]*option, wantedBytes int64) (index int, best *option) {
	var leastCost float64
	for i, options := range byTopic {
		if len(options) == 0 {
			continue
		}
		earlier := taken[options[0].topic]
		o := firstEnough(options, earlier, wantedBytes)
		if earlier != nil && o.freedBytes <= earlier.freedBytes {
			continue
		}
		cost := float64(o.unread()) / float64(min(o.beyond(earlier).freedBytes, wantedBytes))
		if best == nil || cost < leastCost {
			index, best, leastCost = i, o, cost
		}
	}
	return index, best
}

// step's undo always returns to the setting from before the plan.
func (p *Planner) step(o, earlier *option) api.PlanStep {
	command := func(flag, argument string) string {
		return shellescape.QuoteCommand(slices.Concat([]string{"kafka-configs.sh"}, p.Connection,
			[]string{"--alter", "--topic", o.topic.name, flag, argument}))
	}
	undo := command("--delete-config", o.key)
	if was := o.topic.settings.Setting(o.key); was.Source == config.SourceTopic {
		undo = command("--add-config", was.String())
	}
	more := o.beyond(earlier)
	return api.PlanStep{
		Topic: o.topic.name, Key: o.key, Value: o.value, FreedBytes: more.freedBytes, Records: more.records,
		Losses: o.losses, LossesUnknown: p.GroupsUnknown,
		Command: command("--add-config", fmt.Sprint(o.key, "=", o.value)), Undo: undo,
	}
}
