package capacity

import (
	"cmp"
	"math"
	"slices"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/protocol/record"
)

// The size of a sample.
const (
	SampledPartitions = 8       // Of a topic: its largest.
	SampleBytes       = 4 << 20 // Of a partition. The last read may go past it by a batch.
	samplePlaces      = 24      // In a partition.

	// ShortRunBytes is enough to read at a place to see how large records are, and LongRunBytes to see what they hold.
	ShortRunBytes = 16 << 10
	LongRunBytes  = SampleBytes / samplePlaces
)

// Run is a range of offsets that was read.
type Run struct {
	From, Next    record.Offset
	SizeBytes     int64
	LastTimestamp int64 // The newest of its last batch.
}

func (r Run) bytesPerOffset() float64 { return float64(r.SizeBytes) / float64(r.Next-r.From) }

// Sample is batches from places all along a partition. Both lists are in the order of their offsets.
type Sample struct {
	Runs    []Run
	Batches []record.Batch
}

// Sampler says how to take a Sample.
type Sampler struct {
	RunBytes, MaxBytes int64
	// Read returns the batches from an offset on: up to maxBytes of them, but one at least. The last may be cut short.
	Read func(from record.Offset, maxBytes int) ([]byte, error)
}

// Take reads at both ends of a range of offsets, and then in whichever gap it knows least about. With an error, it
// returns what it has.
func (s Sampler) Take(start, end record.Offset) (sample Sample, err error) {
	var sizeBytes int64
	for place := 0; place < samplePlaces && sizeBytes < s.MaxBytes && err == nil; place++ {
		from, limit := nextPlace(sample.Runs, start, end)
		if from >= limit {
			break
		}
		var run Run
		var batches []record.Batch
		run, batches, err = s.readRun(from, limit)
		if run.Next == run.From {
			break
		}
		sample.Runs, sample.Batches = append(sample.Runs, run), append(sample.Batches, batches...)
		sizeBytes += run.SizeBytes
		slices.SortFunc(sample.Runs, func(a, b Run) int { return cmp.Compare(a.From, b.From) })
	}
	slices.SortFunc(sample.Batches, func(a, b record.Batch) int { return cmp.Compare(a.BaseOffset(), b.BaseOffset()) })
	return sample, err
}

// nextPlace returns where to read, and where the gap around that place ends. A gap counts for more if it is wide, and
// if the records on its two sides differ in size, since then the bytes in it are uncertain.
func nextPlace(runs []Run, start, end record.Offset) (from, limit record.Offset) {
	if len(runs) == 0 {
		return start, end
	}
	if last := runs[len(runs)-1]; len(runs) == 1 && last.Next < end {
		return max(last.Next, end-(last.Next-last.From)), end
	}
	var mostDoubt float64
	for i, before := range runs {
		after := Run{From: end, Next: end + 1, SizeBytes: int64(before.bytesPerOffset())}
		if i+1 < len(runs) {
			after = runs[i+1]
		}
		a, b, width := before.bytesPerOffset(), after.bytesPerOffset(), after.From-before.Next
		if doubt := float64(width) * (math.Abs(a-b) + (a+b)/20); doubt > mostDoubt {
			mostDoubt, from, limit = doubt, before.Next+width/2, after.From
			if width <= 2*(before.Next-before.From) { // Two reads may close it.
				from = before.Next
			}
		}
	}
	return from, limit
}

// readRun reads on after a short answer. That may have stopped before a huge batch, which would otherwise be missed.
func (s Sampler) readRun(from, limit record.Offset) (run Run, batches []record.Batch, _ error) {
	run = Run{From: from, Next: from, LastTimestamp: record.NoTimestamp}
	for run.SizeBytes < s.RunBytes/2 && run.Next < limit {
		data, err := s.Read(run.Next, int(s.RunBytes))
		if err != nil {
			return run, batches, err
		}
		had := len(batches)
		for b, err := range record.Batches(data) {
			if err != nil {
				return run, batches, err
			}
			if b.BaseOffset() >= limit {
				run.Next = max(run.Next, limit) // Compaction has left nothing before it.
			} else if b.NextOffset() > run.Next {
				run.From, run.Next = min(run.From, b.BaseOffset()), b.NextOffset()
				run.SizeBytes, run.LastTimestamp = run.SizeBytes+b.SizeBytes(), b.MaxTimestamp()
				batches = append(batches, b)
			}
		}
		if len(batches) == had {
			break
		}
	}
	return run, batches, nil
}

// IsWhole reports whether the sample left out nothing in a range of offsets.
func (s Sample) IsWhole(start, end record.Offset) bool {
	for _, r := range s.Runs {
		if r.From > start {
			return false
		}
		start = r.Next
	}
	return start >= end
}

// Size is for a report, which states how much was read.
func (s Sample) Size() api.Sample {
	size := api.Sample{Partitions: min(len(s.Batches), 1), Batches: int64(len(s.Batches))}
	for _, b := range s.Batches {
		size.Records, size.SizeBytes = size.Records+int64(b.Count()), size.SizeBytes+b.SizeBytes()
	}
	return size
}

// AddSample adds one size to another.
func AddSample(sum *api.Sample, more api.Sample) {
	sum.Partitions += more.Partitions
	sum.Batches += more.Batches
	sum.Records += more.Records
	sum.SizeBytes += more.SizeBytes
}
