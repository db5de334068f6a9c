package replication

import (
	"slices"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol/record"
	"github.com/minikafka/minikafka/replication/internal/controller"
)

// Replicas tell the controller how far their logs reach, so that it elects none that lacks committed records.
// The callers of these methods hold the partition's lock.

// reportedEpochs is how many earlier epochs a report describes.
const reportedEpochs = 16

// reportLogEnd helps the controller to choose a leader when no replica is sure to be complete.
func (p *Partition) reportLogEnd() {
	if p.state.WantsLogEnds() && !p.state.HasReported(p.member.id) && p.log.Offline() == nil {
		p.submitLogEnd()
	}
}

func (p *Partition) submitLogEnd() {
	end, lastEpoch := p.tail()
	hole, highWatermark := p.log.FirstHole(), p.log.Offsets().HighWatermark
	if p.missedUncleanElection() {
		highWatermark = 0
	}
	p.member.proposals.submit(p, controller.Proposal{
		LeaderEpoch: p.state.LeaderEpoch,
		LogEnd: &metadata.LogEnd{
			Replica: p.member.id, LastEpoch: int32(lastEpoch), Offset: int64(end), Earlier: p.epochsBefore(lastEpoch),
			HighWatermark: int64(highWatermark), HasHoles: hole != record.NoOffset && hole < end,
		},
	})
}

func (p *Partition) epochsBefore(epoch record.LeaderEpoch) (ends []metadata.EpochEnd) {
	for start := p.log.Offsets().Start; len(ends) < reportedEpochs; {
		earlier, end := p.log.EndOfEpoch(epoch - 1)
		if end <= start {
			break
		}
		ends = append(ends, metadata.EpochEnd{Epoch: int32(earlier), Offset: int64(end)})
		epoch = earlier
	}
	return ends
}

// reportBound notes the most that absent replicas can hold. Should this leader crash, it can then lead again without
// them, as long as its log still reaches that far.
func (p *Partition) reportBound(topicMinISR int) {
	if !p.image.WantsBound(&p.state, topicMinISR) {
		return
	}
	offsets := p.log.Offsets()
	bound, end := &metadata.Bound{Frozen: p.leader.BelowMinimum()}, offsets.End
	switch {
	case !bound.Frozen:
		bound.Absent = slices.DeleteFunc(slices.Clone(p.state.Replicas), p.image.IsLive)
	case offsets.HighWatermark >= p.leader.EpochStart: // Otherwise an earlier leader may have committed more.
		end = offsets.HighWatermark
	}
	bound.EpochEnd = metadata.EpochEnd{Epoch: int32(p.log.EpochAt(end - 1)), Offset: int64(end)}
	p.member.proposals.submit(p, controller.Proposal{Epoch: p.state.Epoch, Bound: bound})
}

// missedUncleanElection reports that this replica's high watermark may cover records that were given up on purpose.
func (p *Partition) missedUncleanElection() bool {
	_, lastEpoch := p.tail()
	return p.state.UncleanEpoch > 0 && int32(lastEpoch) < p.state.UncleanEpoch
}

// tail is the log end, and the epoch of the record before it.
func (p *Partition) tail() (record.Offset, record.LeaderEpoch) {
	end := p.log.Offsets().End
	return end, p.log.EpochAt(end - 1)
}
