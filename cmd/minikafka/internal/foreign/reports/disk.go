package reports

import (
	"context"
	"slices"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/capacity"
	"github.com/minikafka/minikafka/log"
)

// plannedSamples is how many partitions a plan samples in each topic.
const plannedSamples = 3

// Disk reports what takes the space and how long it lasts, with a plan to free some bytes if they are above 0.
func (r *Reader) Disk(ctx context.Context, freeBytes int64) (*api.DiskReport, error) {
	if err := r.loadTopics(ctx); err != nil {
		return nil, err
	}
	described := r.sortedTopics()
	nodes := r.loadSizes(ctx, nil)
	r.loadSettings(ctx, described, everySetting, retentionKeys()...)
	partitions := partitionsOf(described)
	r.loadRanges(ctx, partitions)
	r.loadMarks(ctx, partitions, capacity.HistoryTimes(r.now))
	commits, allGroups := r.loadCommits(ctx)

	var stored []capacity.StoredTopic
	for _, t := range r.sortedTopics() {
		r.resolveSettings(t)
		stored = append(stored, r.storedTopic(t))
	}
	report := capacity.Disk(nodes, stored)
	report.OtherCluster = true
	var sample api.Sample
	if freeBytes > 0 {
		planner := r.planner(ctx, report.Topics, commits, &sample)
		planner.GroupsUnknown = !allGroups
		report.Plan = planner.Plan(freeBytes)
		report.Plan.Estimated = true
	}
	report.Remarks = r.remarks(r.warnings(described, commits))
	report.Sample = stated(sample)
	return report, nil
}

func stated(sample api.Sample) *api.Sample {
	if sample.Batches == 0 {
		return nil
	}
	return &sample
}

func (r *Reader) storedTopic(t *topic) capacity.StoredTopic {
	stored, limits := capacity.StoredTopic{Name: t.name}, capacity.LimitsOf(t.settings)
	for _, p := range t.partitions {
		for i := range p.copies {
			c := &p.copies[i]
			c.Limits = limits
			if p.lost || c.Silent || t.value(tieredKey) == "true" { // Its offsets count what is stored elsewhere too.
				continue
			}
			if c.History = p.probe.History(c.SizeBytes, r.now); c.History == nil {
				r.withholdOf(t, "the growth", "no record is left, or the oldest has no timestamp or a future one")
			}
		}
		stored.Partitions = append(stored.Partitions, p.copies)
	}
	return stored
}

// planner looks more closely at the topics that a plan may change.
func (r *Reader) planner(ctx context.Context, topics []api.TopicDisk, commits []capacity.Commit, sample *api.Sample,
) *capacity.Planner {
	names, leftOut := capacity.Candidates(topics, func(name string) *config.Topic { return r.topics[name].settings })
	p := &capacity.Planner{LeftOut: leftOut, Now: r.now}
	p.Connection = []string{"--bootstrap-server", r.flags.BootstrapServer}
	if r.flags.CommandConfig != "" {
		p.Connection = append(p.Connection, "--command-config", r.flags.CommandConfig)
	}
	var partitions []*partition
	for _, name := range names {
		partitions = append(partitions, r.topics[name].partitions...)
	}
	r.loadMarks(ctx, partitions, capacity.PlanTimes(r.now))
	r.loadNewest(ctx, partitions)
	for _, onDisk := range topics {
		if !slices.Contains(names, onDisk.Topic) {
			continue
		}
		t := r.topics[onDisk.Topic]
		share := min(maxSampleBytes/int64(len(names)*plannedSamples), capacity.SampleBytes)
		sampler := capacity.Sampler{RunBytes: capacity.ShortRunBytes, MaxBytes: share}
		r.sample(ctx, t.partitions, toSample(t.partitions, plannedSamples), sampler, sample)
		p.Add(onDisk, t.settings, commits, func(index int32) (log.Outline, *capacity.Probe, bool) {
			part := t.partitions[index]
			if !part.canBeEstimated() || part.probe.SizeBytes < 0 {
				return log.Outline{}, nil, false
			}
			return part.probe.Outline(t.settings, r.now), &part.probe, true
		})
	}
	return p
}

func (p *partition) canBeEstimated() bool {
	return !p.lost && p.topic.settings != nil &&
		(p.probe.IsEmpty() || p.probe.IsDated() && (p.probe.SizeBytes >= 0 || len(p.probe.Runs) > 0))
}

// warnings finds the classic mistakes in what has been loaded of some topics.
func (r *Reader) warnings(topics []*topic, commits []capacity.Commit) []api.Warning {
	warnings := []api.Warning{}
	for _, t := range topics {
		var seen log.Outline // Only its timestamps count.
		for _, p := range t.partitions {
			for _, m := range p.probe.Marks {
				seen.Segments = append(seen.Segments, log.SegmentOutline{NewestTimestamp: m.Timestamp})
			}
		}
		for _, w := range seen.Warnings(t.settings) {
			warnings = append(warnings, api.Warning{Code: w.Mistake, Topic: t.name, Message: w.Message})
		}
	}
	for _, c := range commits {
		if p := r.partition(c.Topic, c.Partition); p != nil && !p.lost {
			if w, overtaken := capacity.Overtaken(c, p.probe.Offsets.Start); overtaken {
				warnings = append(warnings, w)
			}
		}
	}
	return capacity.DistinctWarnings(warnings)
}
