package capacity

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
)

// simulated is a partition whose true segments the test knows.
type simulated struct {
	batches []record.Batch
	truth   log.Outline
}

// simulate writes phases that differ in their rate and in the size of their records, with pauses between.
func simulate(random *rand.Rand, c *config.Topic) *simulated {
	s, at := &simulated{}, now.Add(-30*day)
	for range 1 + random.IntN(4) {
		value, records := make([]byte, 100<<random.IntN(6)), 1+random.IntN(8)
		count, span := 100+random.IntN(400), time.Duration(random.Int64N(int64(5*day)))
		for range count {
			at = at.Add(span / time.Duration(count))
			var b record.Builder
			for range records {
				b.Add(at.UnixMilli(), nil, value)
			}
			s.append(b.Build(), c)
		}
		at = at.Add(time.Duration(random.Int64N(int64(2 * day))))
	}
	return s
}

func (s *simulated) append(b record.Batch, c *config.Topic) {
	o := &s.truth
	b.SetBaseOffset(o.Offsets.End)
	if last := len(o.Segments) - 1; last < 0 || o.Segments[last].SizeBytes+b.SizeBytes() > c.SegmentBytes ||
		b.MaxTimestamp()-o.Segments[last].FirstTimestamp > c.SegmentAge.Milliseconds() {
		o.Segments = append(o.Segments, log.SegmentOutline{BaseOffset: b.BaseOffset(), FirstTimestamp: b.MaxTimestamp()})
	}
	active := &o.Segments[len(o.Segments)-1]
	active.NextOffset, active.SizeBytes, active.NewestTimestamp = b.NextOffset(), active.SizeBytes+b.SizeBytes(), b.MaxTimestamp()
	o.Offsets.End, o.Offsets.HighWatermark, s.batches = b.NextOffset(), b.NextOffset(), append(s.batches, b)
}

// read stops before a batch that is over the limit, unless that is the first.
func (s *simulated) read(from record.Offset, maxBytes int) (data []byte, _ error) {
	for _, b := range s.batches {
		if b.NextOffset() <= from {
			continue
		}
		if len(data) > 0 && len(data)+len(b) > maxBytes {
			break
		}
		data = append(data, b...)
	}
	return data, nil
}

func (s *simulated) sample(runBytes int64) Sample {
	sample, _ := Sampler{runBytes, SampleBytes, s.read}.Take(0, s.truth.Offsets.End)
	return sample
}

func (s *simulated) probe(times []int64) *Probe {
	p := &Probe{Offsets: s.truth.Offsets, SizeBytes: s.truth.SizeBytes(), Runs: s.sample(ShortRunBytes).Runs}
	for _, asked := range slices.Sorted(slices.Values(times)) {
		mark := Mark{asked, p.Offsets.End, record.NoTimestamp}
		if i := slices.IndexFunc(s.batches, func(b record.Batch) bool { return b.MaxTimestamp() >= asked }); i >= 0 {
			mark.Offset, mark.Timestamp = s.batches[i].BaseOffset(), s.batches[i].MaxTimestamp()
		}
		if !p.Knows(asked) {
			p.Marks = append(p.Marks, mark)
		}
	}
	return p
}

func TestAnEstimateIsWithinATenthOrASegmentAndNeverUnderstatesALoss(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		inForce := settings("retention.ms=-1")
		inForce.SegmentBytes, inForce.SegmentAge = 128<<10<<random.IntN(4), time.Duration(1+random.IntN(7))*day
		s := simulate(random, inForce)
		byTime, bySize := *inForce, *inForce
		byTime.Retention = time.Duration(random.Int64N(int64(30 * day))).Truncate(time.Millisecond)
		bySize.RetentionBytes = random.Int64N(s.truth.SizeBytes())
		p := s.probe(append(PlanTimes(now), now.Add(-byTime.Retention).UnixMilli()))
		estimated := p.Outline(inForce, now)
		equal(t, fmt.Sprint("the size with seed ", seed), estimated.SizeBytes(), p.SizeBytes)
		for _, c := range []*config.Topic{&byTime, &bySize} {
			start, freed := s.truth.Due(c, now)
			_, estimate := estimated.Due(c, now)
			if max(freed-estimate, estimate-freed) > max(freed/10, c.SegmentBytes) {
				t.Errorf("seed %d, retention %v: %d bytes go, and the estimate is %d", seed, c.Retention, freed, estimate)
			}
			if below := p.MayLose(c, now).Below; int64(start) > below {
				t.Errorf("seed %d, retention %v: the log starts at %d, and no more than %d was to go", seed, c.Retention, start, below)
			}
		}
	}
}

func TestASampleOfASmallOrCompactedLogIsWholeAndHasNoBatchTwice(t *testing.T) {
	s := &simulated{}
	for i := range 200 {
		var b record.Builder
		b.Add(now.UnixMilli(), nil, make([]byte, 5000))
		s.truth.Offsets.End += record.Offset(i % 7 * 50) // A gap, as compaction leaves them.
		s.append(b.Build(), settings())
	}
	sample := s.sample(LongRunBytes)
	equal(t, "whole", sample.IsWhole(0, s.truth.Offsets.End), true)
	equal(t, "bytes", sample.Size().SizeBytes, s.truth.SizeBytes())
	equal(t, "a short one is whole", s.sample(ShortRunBytes).IsWhole(0, s.truth.Offsets.End), false)
}

func TestGrowthByOffsetsSurvivesARecordFromTheFuture(t *testing.T) {
	old, ahead := now.Add(-10*day).UnixMilli(), now.AddDate(1, 0, 0).UnixMilli()
	times := HistoryTimes(now)
	p := &Probe{Offsets: log.Offsets{HighWatermark: 1000}, Marks: []Mark{{0, 0, old}, {times[1], 750, times[1]}}}
	equal(t, "a quarter is new", *p.History(4*mib, now), History{BytesPerDay: mib})
	p.Marks[1] = Mark{times[1], 5, ahead}
	equal(t, "the average of ten days", *p.History(10*mib, now), History{mib, true})
}

func TestWhatARecordFromTheFutureHeldBackCountsAsLostOnceThatGoes(t *testing.T) {
	s, c := &simulated{}, settings()
	c.SegmentBytes = 64 << 10
	for i := range 1000 {
		at := now.Add(-20 * day / 1000 * time.Duration(1000-i))
		if i == 10 {
			at = now.AddDate(1, 0, 0)
		}
		var b record.Builder
		b.Add(at.UnixMilli(), nil, make([]byte, 1000))
		s.append(b.Build(), c)
	}
	p := s.probe(PlanTimes(now))
	equal(t, "at risk while it stays", p.MayLose(c, now), Range{0, 10})
	bySize := *c
	bySize.RetentionBytes = p.SizeBytes * 9 / 10
	start, _ := s.truth.Due(&bySize, now)
	if below := p.MayLose(&bySize, now).Below; start < 500 || below < int64(start) || below > 750 {
		t.Errorf("the log would start at %d, and up to %d was said to be at risk", start, below)
	}
}
