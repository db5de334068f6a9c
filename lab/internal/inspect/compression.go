package inspect

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/capacity"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
)

// measureCompression samples the largest of some logs. It starts on no further one once half of a peer's time to answer
// has passed, since a slow codec would otherwise cost the whole answer.
func measureCompression(ctx context.Context, logs []*log.Log, codec record.Compression) (api.Compression, api.Sample) {
	var (
		sum  api.Compression
		size api.Sample
	)
	slices.SortFunc(logs, func(a, b *log.Log) int { return cmp.Compare(b.Stats().SizeBytes, a.Stats().SizeBytes) })
	began := time.Now()
	for _, l := range logs[:min(len(logs), capacity.SampledPartitions)] {
		if ctx.Err() != nil || time.Since(began) > peerTimeout/2 {
			break
		}
		read := func(from record.Offset, maxBytes int) ([]byte, error) {
			found, err := l.Read(from, maxBytes, true, log.ToHighWatermark)
			if err != nil {
				return nil, err
			}
			defer found.Release()
			return found.AppendTo(nil)
		}
		sampler := capacity.Sampler{RunBytes: capacity.LongRunBytes, MaxBytes: capacity.SampleBytes, Read: read}
		offsets := l.Offsets()
		sample, _ := sampler.Take(offsets.Start, offsets.HighWatermark) // The report says how much was read.
		capacity.MeasureCompression(&sum, sample.Batches, codec)
		capacity.AddSample(&size, sample.Size())
	}
	return sum, size
}

func sumCompression(codec record.Compression, answers []explainAnswer) (*api.Compression, *api.Sample) {
	var parts []api.Compression
	size := &api.Sample{}
	for _, a := range answers {
		parts = append(parts, a.Compression)
		capacity.AddSample(size, a.Sample)
	}
	return capacity.JudgeCompression(codec.Codec.String(), parts...), size
}
