package capacity

import (
	"cmp"
	"slices"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
)

// SettingOf is a setting as a report has it.
func SettingOf(s config.Setting) api.Setting {
	return api.Setting{Key: s.Key, Value: s.Value, Source: s.Source.String(), From: s.From()}
}

// ConfigValueOf is an entry as a report has it. Its synonyms are the value in force, and then those that it overrides.
func ConfigValueOf(e *config.Entry) api.ConfigValue {
	v := api.ConfigValue{Key: e.Key, Value: e.Value, Secret: e.Sensitive, NoEffect: e.NoEffect, Overrides: []api.Setting{}}
	v.Setting = SettingOf(config.Setting{Key: e.Key, Value: e.Value, Source: e.Source})
	for i, s := range e.Synonyms {
		if i == 0 {
			v.Setting = SettingOf(s)
		} else {
			v.Overrides = append(v.Overrides, SettingOf(s))
		}
	}
	return v
}

// ReplicaOf is a log's explanation as a report has it. The caller says which replica it is.
func ReplicaOf(x log.Explanation) api.ReplicaExplanation {
	r := api.ReplicaExplanation{
		StartOffset: int64(x.Offsets.Start), LastStableOffset: int64(x.Offsets.LastStable),
		HighWatermark: int64(x.Offsets.HighWatermark), EndOffset: int64(x.Offsets.End), SizeBytes: x.SizeBytes,
		DueBelowOffset: int64(x.StartAfter), DueBytes: x.FreedBytes, Segments: make([]api.Segment, len(x.Segments)),
	}
	for i := range x.Segments {
		r.Segments[i] = segmentOf(&x.Segments[i])
	}
	return r
}

func segmentOf(x *log.SegmentExplanation) api.Segment {
	s := api.Segment{
		BaseOffset: int64(x.BaseOffset), NextOffset: int64(x.NextOffset), SizeBytes: x.SizeBytes,
		NewestTimestamp: x.NewestTimestamp, AgeMs: x.Age.Milliseconds(), Active: x.Active, Next: x.Next, By: x.By,
	}
	for _, c := range x.Causes {
		cause := api.Cause{Reason: c.Reason, Detail: c.Detail, Sooner: c.Sooner}
		if c.Setting.Key != "" {
			cause.Setting = SettingOf(c.Setting)
		}
		s.Reasons, s.Causes = append(s.Reasons, c.Reason), append(s.Causes, cause)
	}
	return s
}

// Explain is for the leader of a probed partition. Estimated segments that stay for the same reasons are joined, since
// where one ends is not known. The segments come from the settings in force, and the reasons from those supposed.
func (p *Probe) Explain(inForce, supposed *config.Topic, now time.Time) api.ReplicaExplanation {
	r := ReplicaOf(p.Outline(inForce, now).Explain(supposed, now))
	var joined []api.Segment
	for _, s := range r.Segments {
		if len(joined) == 0 || s.Active || !slices.Equal(joined[len(joined)-1].Reasons, s.Reasons) {
			s.Count = 1
			joined = append(joined, s)
			continue
		}
		last := &joined[len(joined)-1]
		last.NextOffset, last.SizeBytes, last.Count = s.NextOffset, last.SizeBytes+s.SizeBytes, last.Count+1
	}
	r.Segments = joined
	return r
}

// MayLose is the range of offsets that a check could delete now under some settings, wherever the segments end.
func (p *Probe) MayLose(c *config.Topic, now time.Time) Range {
	return Range{int64(p.Offsets.Start), int64(p.mayDeleteBelow(c, now))}
}

// Range is the offsets from From up to Below.
type Range struct{ From, Below int64 }

// Losses lists the groups that have yet to read some of a range, given for each partition of the commits' topic.
func Losses(commits []Commit, deleted map[int32]Range) []api.Loss {
	losses := []api.Loss{}
	for _, c := range commits {
		r := deleted[c.Partition]
		if from := max(c.Offset, r.From); from < r.Below {
			losses = append(losses, api.Loss{Group: c.Group, Partition: c.Partition, FromOffset: from, Unread: r.Below - from})
		}
	}
	slices.SortFunc(losses, func(a, b api.Loss) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Partition, b.Partition))
	})
	return losses
}

// Overtaken warns of a group whose commit lies below the start of the log.
func Overtaken(c Commit, start record.Offset) (api.Warning, bool) {
	w, is := log.CheckCommit(c.Group, log.ID{Topic: c.Topic, Partition: c.Partition}, record.Offset(c.Offset), start)
	return api.Warning{Code: w.Mistake, Topic: c.Topic, Group: c.Group, Message: w.Message}, is
}

// DistinctWarnings keeps the first warning of each kind for a topic and group.
func DistinctWarnings(warnings []api.Warning) []api.Warning {
	compare := func(a, b api.Warning) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Code, b.Code), cmp.Compare(a.Group, b.Group))
	}
	slices.SortStableFunc(warnings, compare)
	return slices.CompactFunc(warnings, func(a, b api.Warning) bool { return compare(a, b) == 0 })
}
