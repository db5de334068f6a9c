package reports

import (
	"context"
	"slices"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/capacity"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/protocol/record"
)

// Explain estimates why a topic's records are still there, and what other settings would do.
func (r *Reader) Explain(ctx context.Context, name string, o api.ExplainOptions) (*api.Explanation, error) {
	if err := config.CheckTopic(o.With); err != nil {
		return nil, refusal.Invalidf("%v", err)
	}
	t, err := r.loadTopic(ctx, name)
	if err != nil {
		return nil, err
	}
	partitions, err := r.choose(t, o.Partitions)
	if err != nil {
		return nil, err
	}
	r.loadSizes(ctx, t)
	r.loadSettings(ctx, []*topic{t}, everySetting)
	r.resolveSettings(t)
	supposed := config.DescribedTopic(t.entries, o.With)
	r.probe(ctx, partitions, supposed)
	commits, allGroups := r.loadCommits(ctx)
	commits = slices.DeleteFunc(commits, func(c capacity.Commit) bool { return c.Topic != name })

	codec, compresses := capacity.SupposedCodec(o.With, supposed)
	compacts := len(o.With) > 0 && supposed.Compact
	sampler := capacity.Sampler{RunBytes: capacity.ShortRunBytes, MaxBytes: capacity.SampleBytes}
	if compresses || compacts {
		sampler.RunBytes = capacity.LongRunBytes
	}
	var size api.Sample
	picked := toSample(partitions, capacity.SampledPartitions)
	samples := r.sample(ctx, partitions, picked, sampler, &size)

	x := &api.Explanation{Topic: name, Estimated: true, Replicas: []api.ReplicaExplanation{}}
	for _, p := range partitions {
		x.Replicas = append(x.Replicas, r.explainReplicas(p, supposed)...)
	}
	if len(o.With) > 0 {
		x.Effect = r.effect(partitions, supposed, x.Replicas, commits)
		x.Effect.With, x.Effect.LossesUnknown = o.With, x.Effect.LossesUnknown || !allGroups
	}
	if compresses {
		x.Effect.Compression = measureCompression(samples, codec)
	}
	if compacts {
		x.Effect.Compaction = countKeys(partitions, picked, samples)
		x.Effect.CompactionAdvice = capacity.AdviseCompaction(x.Effect.Compaction)
	}
	x.Remarks = r.remarks(r.warnings([]*topic{t}, commits))
	x.Sample = stated(size)
	return x, nil
}

// choose returns some of a topic's partitions, or with no indexes all.
func (r *Reader) choose(t *topic, indexes []int32) (chosen []*partition, _ error) {
	if len(indexes) == 0 {
		return t.partitions, nil
	}
	for _, index := range slices.Compact(slices.Sorted(slices.Values(indexes))) {
		p := r.partition(t.name, index)
		if p == nil {
			return nil, refusal.NotFoundf("topic %s has no partition %d; choose from 0 to %d",
				t.name, index, len(t.partitions)-1)
		}
		chosen = append(chosen, p)
	}
	return chosen, nil
}

// probe looks up the very time at which retention would cut, beside those that show the shape of the log.
func (r *Reader) probe(ctx context.Context, partitions []*partition, c *config.Topic) {
	r.loadRanges(ctx, partitions)
	r.lookUp(ctx, partitions, latest, readCommitted, r.orLose(func(p *partition, f found) {
		p.probe.Offsets.LastStable = min(record.Offset(f.Offset), p.probe.Offsets.HighWatermark)
	}))
	times := capacity.PlanTimes(r.now)
	if c.Retention >= 0 {
		times = append(times, max(r.now.Add(-c.Retention).UnixMilli(), 0))
	}
	r.loadMarks(ctx, partitions, times)
	r.loadNewest(ctx, partitions)
}

// explainReplicas gives the leader its estimated segments. A follower has only its size, and loses the same share.
func (r *Reader) explainReplicas(p *partition, supposed *config.Topic) []api.ReplicaExplanation {
	leader := api.ReplicaExplanation{
		StartOffset: -1, LastStableOffset: -1, HighWatermark: -1, SizeBytes: p.probe.SizeBytes,
		DueBelowOffset: -1, DueBytes: -1, Segments: []api.Segment{},
	}
	switch o := p.probe.Offsets; {
	case p.canBeEstimated():
		leader = p.probe.Explain(p.topic.settings, supposed, r.now)
		leader.SizeEstimated = p.probe.SizeBytes < 0
	case !p.lost:
		leader.StartOffset, leader.LastStableOffset = int64(o.Start), int64(o.LastStable)
		leader.HighWatermark = int64(o.HighWatermark)
		if !p.probe.IsEmpty() && !p.probe.IsDated() {
			r.withholdOf(p.topic, "the ages", "no record is left, or none has a timestamp")
		}
	}
	leader.Partition, leader.Node, leader.Leader, leader.EndOffset = p.Partition, p.Leader, true, -1
	replicas := []api.ReplicaExplanation{leader}
	for _, c := range p.copies {
		if c.Node == p.Leader {
			continue
		}
		follower := leader
		follower.Node, follower.Leader, follower.Segments = c.Node, false, []api.Segment{}
		follower.SizeEstimated = c.Silent && leader.SizeBytes >= 0
		if !c.Silent {
			follower.SizeBytes = c.SizeBytes
		}
		if leader.DueBytes > 0 {
			follower.DueBytes = int64(float64(leader.DueBytes) * (float64(follower.SizeBytes) / float64(leader.SizeBytes)))
		}
		replicas = append(replicas, follower)
	}
	return replicas
}

func (r *Reader) effect(partitions []*partition, supposed *config.Topic, replicas []api.ReplicaExplanation,
	commits []capacity.Commit,
) *api.Effect {
	effect, atRisk := &api.Effect{}, map[int32]capacity.Range{}
	for _, replica := range replicas {
		effect.FreedBytes += replica.DueBytes
	}
	for _, p := range partitions {
		if p.canBeEstimated() {
			atRisk[p.Partition] = p.probe.MayLose(supposed, r.now)
		} else {
			effect.FreedBytes, effect.LossesUnknown = -1, true
		}
	}
	effect.Losses = capacity.Losses(commits, atRisk)
	return effect
}

func measureCompression(samples []capacity.Sample, codec record.Compression) *api.Compression {
	var sum api.Compression
	for _, s := range samples {
		capacity.MeasureCompression(&sum, s.Batches, codec)
	}
	return capacity.JudgeCompression(codec.Codec.String(), sum)
}

// countKeys counts in the samples of the picked partitions.
func countKeys(partitions, picked []*partition, samples []capacity.Sample) *api.Compaction {
	var counts []api.Compaction
	for _, p := range partitions {
		if !p.lost && p.probe.IsEmpty() {
			counts = append(counts, api.Compaction{})
		}
	}
	for i, p := range picked {
		c, offsets := capacity.NewKeyCount(), p.probe.Offsets
		c.Partial = !samples[i].IsWhole(offsets.Start, offsets.End)
		for _, b := range samples[i].Batches {
			if c.Records >= capacity.MaxCountedRecords/int64(len(picked)) || c.Add(b, offsets.Start) != nil {
				c.Partial = true
				break
			}
		}
		counts = append(counts, c.Compaction)
	}
	return capacity.SumCompaction(len(partitions), counts...)
}
