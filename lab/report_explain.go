package lab

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/log"
)

// ExplainOptions narrow or vary an explanation. The zero value explains a whole topic as it is.
type ExplainOptions struct {
	// Partitions are those to explain. None means all.
	Partitions []int32
	// With are topic settings to suppose, on top of those in force. Nothing is changed.
	With map[string]string
}

// Explanation says why each segment of a topic is still on the disk.
type Explanation struct {
	Topic    string               `json:"topic"`
	Replicas []ReplicaExplanation `json:"replicas"` // By partition, each with its leader first.
	Effect   *Effect              `json:"effect,omitempty"`
	Remarks
}

// ReplicaExplanation is one node's copy of a partition.
type ReplicaExplanation struct {
	Partition        int32     `json:"partition"`
	Node             int32     `json:"node"`
	Leader           bool      `json:"leader"`
	StartOffset      int64     `json:"startOffset"`
	LastStableOffset int64     `json:"lastStableOffset"`
	HighWatermark    int64     `json:"highWatermark"`
	EndOffset        int64     `json:"endOffset"`
	SizeBytes        int64     `json:"sizeBytes"`
	DueBelowOffset   int64     `json:"dueBelowOffset"` // Where the log will start after the next check.
	DueBytes         int64     `json:"dueBytes"`       // What that check will delete.
	Segments         []Segment `json:"segments"`       // Those that wait as .deleted come first.
}

// Segment is one segment file, and what keeps it.
type Segment struct {
	BaseOffset      int64 `json:"baseOffset"`
	NextOffset      int64 `json:"nextOffset"`
	SizeBytes       int64 `json:"sizeBytes"`
	NewestTimestamp int64 `json:"newestTimestamp"` // -1 if it is empty.
	AgeMs           int64 `json:"ageMs"`           // Of its newest record, with skipped time; negative in the future.
	Active          bool  `json:"active"`

	Reasons []log.Reason `json:"reasons"`
	Causes  []Cause      `json:"causes"` // One for each reason.
	// Next is what will happen to it if nothing more is written or changed, and By is when at the latest.
	Next log.Action `json:"next,omitempty"`
	By   time.Time  `json:"by,omitzero"`
}

// Cause is one reason as it applies to one segment.
type Cause struct {
	Reason  log.Reason `json:"reason"`
	Detail  string     `json:"detail"`
	Setting Setting    `json:"setting,omitzero"` // The one that decides.
	Sooner  string     `json:"sooner,omitempty"` // What would make the segment go sooner.
}

// Effect is what retention would delete at its next check under [ExplainOptions.With].
type Effect struct {
	With       map[string]string `json:"with"`
	FreedBytes int64             `json:"freedBytes"` // On all nodes together.
	Losses     []Loss            `json:"losses"`
}

// Loss is the offsets of one partition that a group has not read, and then never would.
type Loss struct {
	Group      string `json:"group"`
	Partition  int32  `json:"partition"`
	FromOffset int64  `json:"fromOffset"`
	Unread     int64  `json:"unread"`
}

type explainQuestion struct {
	Topic string
	ExplainOptions
}

var explainInquiry = inquiry[explainQuestion, []ReplicaExplanation]{"explain", explainReplicas}

// Explain says why each segment of a topic is still there, when it will go, and what would make it go sooner.
// It reports the decisions that retention and the cleaner act on.
func (c *Cluster) Explain(ctx context.Context, name string, o ExplainOptions) (*Explanation, error) {
	via, err := c.informant()
	if err != nil {
		return nil, err
	}
	view := via.View()
	topic, err := findTopic(view.Image, name)
	if err != nil {
		return nil, err
	}
	for _, index := range o.Partitions {
		if err := checkPartition(topic, index); err != nil {
			return nil, err
		}
	}
	if _, err := suppose(view.Layers, topic, o.With); err != nil {
		return nil, invalidf("%v", err)
	}
	answers, silent := explainInquiry.gather(ctx, c, via, explainQuestion{name, o})
	x := &Explanation{Topic: name, Replicas: append([]ReplicaExplanation{}, slices.Concat(answers...)...)}
	followsLeader := map[bool]int{false: 1}
	slices.SortStableFunc(x.Replicas, func(a, b ReplicaExplanation) int {
		return cmp.Or(cmp.Compare(a.Partition, b.Partition), followsLeader[a.Leader]-followsLeader[b.Leader])
	})
	nameTransactions(ctx, via, x)
	noticed := c.gatherNotices(ctx, via, name)
	x.Remarks = Remarks{Warnings: noticed.warnings(), SilentNodes: silent}
	if len(o.With) > 0 {
		x.Effect = effectOf(o.With, x.Replicas, noticed.Commits)
	}
	return x, nil
}

// suppose resolves a topic's settings with some changed. It returns nil if none are.
func suppose(layers *config.Layers, topic *metadata.Topic, with map[string]string) (settings *config.Topic, err error) {
	if len(with) > 0 {
		overrides := map[string]string{}
		maps.Copy(overrides, topic.Configs)
		maps.Copy(overrides, with)
		if err = layers.ValidateTopic(overrides); err == nil {
			settings = layers.Topic(overrides)
		}
	}
	return settings, err
}

func explainReplicas(_ context.Context, b *broker.Broker, q explainQuestion) ([]ReplicaExplanation, error) {
	view := b.View()
	topic, err := findTopic(view.Image, q.Topic)
	if err != nil {
		return nil, err
	}
	with, err := suppose(view.Layers, topic, q.With)
	if err != nil {
		return nil, err
	}
	var replicas []ReplicaExplanation
	for index := range int32(len(topic.Partitions)) {
		p, err := view.Local(topic, index)
		if err != nil || len(q.Partitions) > 0 && !slices.Contains(q.Partitions, index) {
			continue
		}
		x := p.Log().Explain(with)
		r := ReplicaExplanation{
			Partition: index, Node: view.Config.NodeID, Leader: topic.Partitions[index].Leader == view.Config.NodeID,
			StartOffset: int64(x.Offsets.Start), LastStableOffset: int64(x.Offsets.LastStable),
			HighWatermark: int64(x.Offsets.HighWatermark), EndOffset: int64(x.Offsets.End), SizeBytes: x.SizeBytes,
			DueBelowOffset: int64(x.StartAfter), DueBytes: x.FreedBytes, Segments: make([]Segment, len(x.Segments)),
		}
		for i := range x.Segments {
			r.Segments[i] = segmentOf(&x.Segments[i])
		}
		replicas = append(replicas, r)
	}
	return replicas, nil
}

func segmentOf(x *log.SegmentExplanation) Segment {
	s := Segment{
		BaseOffset: int64(x.BaseOffset), NextOffset: int64(x.NextOffset), SizeBytes: x.SizeBytes,
		NewestTimestamp: x.NewestTimestamp, AgeMs: x.Age.Milliseconds(), Active: x.Active, Next: x.Next, By: x.By,
	}
	for _, c := range x.Causes {
		cause := Cause{Reason: c.Reason, Detail: c.Detail, Sooner: c.Sooner}
		if c.Setting.Key != "" {
			cause.Setting = settingOf(c.Setting)
		}
		s.Reasons, s.Causes = append(s.Reasons, c.Reason), append(s.Causes, cause)
	}
	return s
}

func effectOf(with map[string]string, replicas []ReplicaExplanation, commits []commit) *Effect {
	effect := &Effect{With: with, Losses: []Loss{}}
	first := map[int32]*ReplicaExplanation{} // The leader, if it answered.
	for i, r := range slices.Backward(replicas) {
		effect.FreedBytes += r.DueBytes
		first[r.Partition] = &replicas[i]
	}
	for _, c := range commits {
		if r := first[c.Partition]; r != nil {
			if from := max(c.Offset, r.StartOffset); from < r.DueBelowOffset {
				effect.Losses = append(effect.Losses, Loss{c.Group, c.Partition, from, r.DueBelowOffset - from})
			}
		}
	}
	return effect
}
