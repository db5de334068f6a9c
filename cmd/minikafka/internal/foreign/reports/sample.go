package reports

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/capacity"
	"github.com/minikafka/minikafka/protocol/record"
)

// maxSampleBytes is shared by all the partitions that one report samples.
const maxSampleBytes = 32 << 20

// toSample picks the largest of a topic's partitions.
func toSample(partitions []*partition, most int) []*partition {
	picked := slices.DeleteFunc(slices.Clone(partitions), func(p *partition) bool { return p.lost || p.probe.IsEmpty() })
	offsets := func(p *partition) record.Offset { return p.probe.Offsets.End - p.probe.Offsets.Start }
	slices.SortStableFunc(picked, func(a, b *partition) int {
		return cmp.Or(cmp.Compare(b.probe.SizeBytes, a.probe.SizeBytes), cmp.Compare(offsets(b), offsets(a)))
	})
	return picked[:min(len(picked), most)]
}

// sample reads some of a topic's partitions, and lends the sizes of their records to the others. It adds to a size.
func (r *Reader) sample(ctx context.Context, partitions, picked []*partition, sampler capacity.Sampler,
	size *api.Sample,
) []capacity.Sample {
	samples := make([]capacity.Sample, len(picked))
	var reading sync.WaitGroup
	for i, p := range picked {
		own := sampler
		own.Read = func(from record.Offset, maxBytes int) ([]byte, error) { return r.fetch(ctx, p, from, maxBytes) }
		reading.Go(func() {
			var err error
			if samples[i], err = own.Take(p.probe.Offsets.Start, p.probe.Offsets.End); err != nil {
				r.withholdOf(p.topic, "the sizes and contents of the records", why(err, "Read"))
			}
			p.probe.Runs = samples[i].Runs
		})
	}
	reading.Wait()
	for _, s := range samples {
		capacity.AddSample(size, s.Size())
	}
	for _, p := range partitions {
		if len(picked) > 0 && !slices.Contains(picked, p) {
			p.probe.Borrow(&picked[0].probe)
		}
	}
	return samples
}

// fetch reads one partition alone, since a broker sends a batch that is over the limit only for the first in a request.
func (r *Reader) fetch(ctx context.Context, p *partition, from record.Offset, maxBytes int) ([]byte, error) {
	one := kmsg.NewFetchRequestTopicPartition()
	one.Partition, one.FetchOffset, one.PartitionMaxBytes = p.Partition, int64(from), int32(maxBytes)
	request := kmsg.NewPtrFetchRequest()
	request.MaxBytes, request.SessionEpoch = int32(maxBytes), -1 // That epoch asks for no session.
	request.Topics = []kmsg.FetchRequestTopic{
		{Topic: p.topic.name, TopicID: p.topic.id, Partitions: []kmsg.FetchRequestTopicPartition{one}},
	}
	answer, err := ask[*kmsg.FetchResponse](ctx, r, p.Leader, request)
	if err != nil {
		return nil, err
	}
	if len(answer.Topics) == 0 || len(answer.Topics[0].Partitions) == 0 {
		return nil, kerr.ErrorForCode(answer.ErrorCode)
	}
	got := answer.Topics[0].Partitions[0]
	return got.RecordBatches, kerr.ErrorForCode(got.ErrorCode)
}
