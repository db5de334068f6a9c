package reports

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/capacity"
	"github.com/minikafka/minikafka/protocol/record"
)

// What ListOffsets takes in place of a time.
const (
	latest        = -1
	earliest      = -2
	newestRecord  = -3 // From Kafka 3.0 on.
	readCommitted = 1
)

type found = kmsg.ListOffsetsResponseTopicPartition

// lookUp asks each leader for one time in all of its partitions, which must be grouped by topic.
func (r *Reader) lookUp(ctx context.Context, partitions []*partition, unixMs int64, isolation int8,
	take func(*partition, found, error),
) {
	requests, asked := map[int32]kmsg.Request{}, map[int32][]*partition{}
	for _, p := range partitions {
		if !p.lost {
			asked[p.Leader] = append(asked[p.Leader], p)
		}
	}
	for leader, led := range asked {
		requests[leader] = lookUpRequest(led, unixMs, isolation)
	}
	askAll(ctx, r, requests, func(leader int32, answer *kmsg.ListOffsetsResponse, err error) {
		if leader < 0 {
			err = kerr.LeaderNotAvailable
		}
		answers := map[*partition]found{}
		if err == nil {
			for _, t := range answer.Topics {
				for _, f := range t.Partitions {
					answers[r.partition(t.Topic, f.Partition)] = f
				}
			}
			err = errSilent // For a partition that the answer leaves out.
		}
		for _, p := range asked[leader] {
			if f, answered := answers[p]; answered {
				take(p, f, kerr.ErrorForCode(f.ErrorCode))
			} else {
				take(p, f, err)
			}
		}
	})
}

func lookUpRequest(partitions []*partition, unixMs int64, isolation int8) *kmsg.ListOffsetsRequest {
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel = isolation
	for i, p := range partitions {
		if i == 0 || p.topic != partitions[i-1].topic {
			request.Topics = append(request.Topics, kmsg.ListOffsetsRequestTopic{Topic: p.topic.name})
		}
		one := kmsg.NewListOffsetsRequestTopicPartition()
		one.Partition, one.Timestamp = p.Partition, unixMs
		t := &request.Topics[len(request.Topics)-1]
		t.Partitions = append(t.Partitions, one)
	}
	return request
}

// orLose takes an answer, and gives up on a partition that has none.
func (r *Reader) orLose(take func(*partition, found)) func(*partition, found, error) {
	return func(p *partition, f found, err error) {
		if err != nil {
			p.lost = true
			r.withholdOf(p.topic, "the offsets", why(err, "Describe"))
			return
		}
		take(p, f)
	}
}

// loadRanges finds where each partition starts and ends. A client is told nothing past the high watermark.
func (r *Reader) loadRanges(ctx context.Context, partitions []*partition) {
	r.lookUp(ctx, partitions, earliest, 0, r.orLose(func(p *partition, f found) {
		p.probe.Offsets.Start = record.Offset(f.Offset)
	}))
	r.lookUp(ctx, partitions, latest, 0, r.orLose(func(p *partition, f found) {
		o := &p.probe.Offsets
		o.LastStable, o.HighWatermark, o.End = record.Offset(f.Offset), record.Offset(f.Offset), record.Offset(f.Offset)
	}))
}

// loadMarks looks up some times, oldest first. It passes over a partition whose last mark answers the next time too.
func (r *Reader) loadMarks(ctx context.Context, partitions []*partition, times []int64) {
	for _, unixMs := range slices.Compact(slices.Sorted(slices.Values(times))) {
		var needed []*partition
		for _, p := range partitions {
			if !p.probe.IsEmpty() && !p.probe.Knows(unixMs) {
				needed = append(needed, p)
			}
		}
		r.lookUp(ctx, needed, unixMs, 0, r.orLose(func(p *partition, f found) {
			mark := capacity.Mark{Asked: unixMs, Offset: record.Offset(f.Offset), Timestamp: f.Timestamp}
			if f.Offset < 0 {
				mark.Offset, mark.Timestamp = p.probe.Offsets.HighWatermark, record.NoTimestamp
			}
			p.probe.Marks = append(p.probe.Marks, mark)
		}))
	}
}

// loadNewest adds a mark for the newest record of each partition, where the cluster can tell it.
func (r *Reader) loadNewest(ctx context.Context, partitions []*partition) {
	written := slices.DeleteFunc(slices.Clone(partitions), func(p *partition) bool { return p.probe.IsEmpty() })
	r.lookUp(ctx, written, newestRecord, 0, func(p *partition, f found, err error) {
		if err == nil && f.Offset >= int64(p.probe.Offsets.Start) && f.Timestamp >= 0 {
			mark := capacity.Mark{Asked: newestRecord, Offset: record.Offset(f.Offset), Timestamp: f.Timestamp}
			p.probe.Marks = append(p.probe.Marks, mark)
		}
	})
}
