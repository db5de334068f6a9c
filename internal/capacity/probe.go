package capacity

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
)

// maxEstimatedSegments bounds the work for one partition. Past it, the estimated segments are larger than the real.
const maxEstimatedSegments = 1000

// Probe is what Kafka's protocol shows of the leader of a partition.
type Probe struct {
	Offsets   log.Offsets
	SizeBytes int64  // -1 if it is unknown.
	Marks     []Mark // In any order.
	Runs      []Run  // In the order of their offsets, and without overlap.
}

// Mark is the answer to a lookup by time: every record before Offset is older than Asked.
type Mark struct {
	Asked     int64 // In Unix milliseconds. It is negative for a record that was found in another way.
	Offset    record.Offset
	Timestamp int64 // Of the record at Offset. It is negative if there is none, and Offset is the log's end.
}

// HistoryTimes are the lookups that History needs.
func HistoryTimes(now time.Time) []int64 {
	return []int64{0, now.Add(-day).UnixMilli(), now.Add(clockSkew).UnixMilli()}
}

// IsEmpty reports whether the partition has no offsets.
func (p *Probe) IsEmpty() bool { return p.Offsets.Start >= p.Offsets.HighWatermark }

// IsDated reports whether some record was found by its time.
func (p *Probe) IsDated() bool {
	return slices.ContainsFunc(p.Marks, func(m Mark) bool { return m.Timestamp >= 0 })
}

// Knows reports whether a lookup of some time would only repeat the answer to an earlier one.
func (p *Probe) Knows(unixMs int64) bool {
	return slices.ContainsFunc(p.Marks, func(m Mark) bool {
		return m.Asked >= 0 && m.Asked <= unixMs && (m.Timestamp < 0 || m.Timestamp >= unixMs)
	})
}

// markAt is the first record that is known to be from some time or later, or else the end of the log.
func (p *Probe) markAt(unixMs int64) Mark {
	found := Mark{math.MaxInt64, p.Offsets.HighWatermark, record.NoTimestamp}
	for _, m := range p.Marks {
		if m.Timestamp >= unixMs && m.Offset <= found.Offset {
			found = m
		}
	}
	return found
}

// History is for a replica of some size. It takes all records to be equally large, and returns nil if no timestamp can
// be believed.
func (p *Probe) History(sizeBytes int64, now time.Time) *History {
	if p.IsEmpty() {
		return &History{}
	}
	times := HistoryTimes(now)
	first, recent, future := p.markAt(times[0]), p.markAt(times[1]), p.markAt(times[2])
	oldest := ageAt(now, first.Timestamp)
	if first.Timestamp < 0 || oldest < -clockSkew {
		return nil
	}
	share := float64(p.Offsets.HighWatermark-recent.Offset) / float64(p.Offsets.HighWatermark-p.Offsets.Start)
	if recent.Timestamp >= times[2] { // A record from the future hides where the last day begins, so take the average.
		share = min(1, 1/days(max(oldest, day)))
	}
	return newHistory(max(share, 0)*float64(sizeBytes), oldest, p.Offsets.Start > 0, future.Timestamp >= 0)
}

// Outline estimates the segments, by closing one wherever the settings would have. It takes the settings to have been
// the same all along. The partition must be empty or dated, and its size known or sampled.
func (p *Probe) Outline(c *config.Topic, now time.Time) log.Outline {
	o := log.Outline{Offsets: p.Offsets}
	start, end := p.Offsets.Start, p.Offsets.HighWatermark
	if p.IsEmpty() {
		o.Segments = []log.SegmentOutline{{BaseOffset: end, NextOffset: end}}
		return o
	}
	bytes, times := p.bytes(), p.times(now)
	offsetAtBytes, offsetAtTime := bytes.inverse(), times.inverse()
	rising, newest := offsetAtTime.inverse(), offsetAtTime[len(offsetAtTime)-1].x
	rollAge := c.SegmentAge
	if c.Compact {
		rollAge = min(rollAge, c.MaxCompactionLag)
	}
	leastBytes := bytes.at(float64(end)) / maxEstimatedSegments
	for base := start; base < end; {
		before := bytes.at(float64(base))
		closes := offsetAtBytes.at(before + float64(c.SegmentBytes))
		if aged := rising.at(float64(base)) + float64(rollAge.Milliseconds()); aged < newest {
			closes = min(closes, math.Ceil(offsetAtTime.at(aged)))
		}
		closes = max(closes, offsetAtBytes.at(before+leastBytes))
		next := min(max(record.Offset(math.Round(closes)), base+1), end)
		o.Segments = append(o.Segments, log.SegmentOutline{
			BaseOffset: base, NextOffset: next, SizeBytes: int64(math.Round(bytes.at(float64(next))) - math.Round(before)),
			FirstTimestamp: int64(times.at(float64(base))), NewestTimestamp: p.newestIn(base, next, times),
		})
		base = next
	}
	return o
}

// bytes gives, for an offset, the bytes before it. Between two runs, records are as large as those of the two.
func (p *Probe) bytes() curve {
	start, end := float64(p.Offsets.Start), float64(p.Offsets.HighWatermark)
	c := curve{{start, 0}}
	extend := func(to, perOffset float64) {
		if last := c[len(c)-1]; min(to, end) > last.x {
			c = append(c, point{min(to, end), last.y + (min(to, end)-last.x)*perOffset})
		}
	}
	perOffset := 1.0
	for i, r := range p.Runs {
		perOffset = r.bytesPerOffset()
		extend(float64(r.From), (p.Runs[max(i-1, 0)].bytesPerOffset()+perOffset)/2)
		extend(float64(r.Next), perOffset)
	}
	extend(end, perOffset)
	if total := c[len(c)-1].y; p.SizeBytes >= 0 && total > 0 {
		scale := float64(p.SizeBytes) / total
		for i := range c {
			c[i].y *= scale
		}
	}
	return c
}

// times gives, for an offset, its likely timestamp. Those in the future say nothing of their neighbours.
func (p *Probe) times(now time.Time) curve {
	var c curve
	add := func(offset record.Offset, timestamp int64) {
		if timestamp >= 0 && ageAt(now, timestamp) >= -clockSkew {
			c = append(c, point{float64(offset), float64(timestamp)})
		}
	}
	for _, m := range p.Marks {
		add(m.Offset, m.Timestamp)
	}
	for _, r := range p.Runs {
		add(r.Next-1, r.LastTimestamp)
	}
	if len(c) == 0 {
		return curve{{0, float64(p.markAt(0).Timestamp)}}
	}
	slices.SortStableFunc(c, func(a, b point) int { return cmp.Compare(a.x, b.x) })
	return c
}

// newestIn estimates the newest timestamp in a range of offsets, and keeps to all that the marks prove.
func (p *Probe) newestIn(base, next record.Offset, times curve) int64 {
	newest := int64(times.at(float64(next - 1)))
	for _, r := range p.Runs {
		if base < r.Next && r.Next <= next {
			newest = max(newest, r.LastTimestamp)
		}
	}
	for _, m := range p.Marks {
		if base <= m.Offset && m.Offset < next {
			newest = max(newest, m.Timestamp)
		}
	}
	for _, m := range p.Marks {
		if next <= m.Offset && m.Asked > 0 {
			newest = min(newest, m.Asked-1)
		}
	}
	return newest
}

// mayDeleteBelow is the furthest that a check could move the log's start, wherever the segments really end. For a limit
// in time that is certain. For one in size it rests on the sample, so a tenth of the partition is added.
func (p *Probe) mayDeleteBelow(c *config.Topic, at time.Time) record.Offset {
	below := p.Offsets.Start
	if !c.Delete || c.Held || p.IsEmpty() {
		return below
	}
	bytes := p.bytes()
	if size := bytes[len(bytes)-1].y; c.RetentionBytes >= 0 && size > float64(c.RetentionBytes) {
		below = record.Offset(math.Ceil(bytes.inverse().at(size*1.1 - float64(c.RetentionBytes))))
	}
	if c.Retention < 0 {
		return below
	}
	cutoff := at.Add(-c.Retention).UnixMilli()
	young := p.markAt(cutoff)
	if young.Offset >= below || ageAt(at, young.Timestamp) >= -clockSkew {
		return max(below, young.Offset)
	}
	// The size limit takes a record from the future, and with it all the old ones that it was holding back.
	for _, r := range p.Runs {
		if r.Next > below && r.LastTimestamp >= cutoff {
			return r.Next - 1
		}
	}
	return p.Offsets.HighWatermark
}

// Borrow gives a partition that was not sampled the record sizes of one that was, at the same places along the log.
func (p *Probe) Borrow(from *Probe) {
	scale := float64(p.Offsets.HighWatermark-p.Offsets.Start) / float64(from.Offsets.HighWatermark-from.Offsets.Start)
	move := func(o record.Offset) record.Offset {
		return p.Offsets.Start + record.Offset(float64(o-from.Offsets.Start)*scale)
	}
	for _, r := range from.Runs {
		moved := Run{From: move(r.From), Next: move(r.Next), LastTimestamp: record.NoTimestamp}
		moved.SizeBytes = int64(r.bytesPerOffset() * float64(moved.Next-moved.From))
		if moved.SizeBytes > 0 {
			p.Runs = append(p.Runs, moved)
		}
	}
}
