package broker

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/traffic/fault"
	"github.com/minikafka/minikafka/replication"
)

// uncommitted is a write whose reply waits for the ISR.
type uncommitted struct {
	partition *replication.Partition
	receipt   replication.Receipt
	result    *kmsg.ProduceResponseTopicPartition // Its place in the reply.
}

// pendingWrites is a Produce request with acks=all, from its appends until the ISR has them.
type pendingWrites struct {
	request        request // A copy, since the connection moves on to the next.
	reply          *kmsg.ProduceResponse
	writes         []uncommitted
	deadline       time.Time
	refusedByFault kmsg.Response // It may be nil.
}

// stillWait reports whether await would block.
func (p *pendingWrites) stillWait() bool {
	return slices.ContainsFunc(p.writes, func(w uncommitted) bool {
		return w.partition.Log().Offsets().HighWatermark < w.receipt.NextOffset
	})
}

// await makes the reply final.
func (p *pendingWrites) await(ctx context.Context) {
	ctx, cancel := context.WithDeadline(ctx, p.deadline)
	defer cancel()
	for _, w := range p.writes {
		if err := w.partition.AwaitCommit(ctx, w.receipt.LeaderEpoch, w.receipt.NextOffset); err != nil {
			r := &p.request
			r.view = r.door.view()
			r.refuseWrite(p.reply, w.result, r.view.TopicByID(w.partition.Log().ID().TopicID), err)
		}
	}
	fault.Merge(p.reply, p.refusedByFault)
}
