package replication

import (
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/protocol/record"
	"github.com/minikafka/minikafka/replication/internal/controller"
)

// Trim moves the leader's log start forward to an offset, or to the high watermark for -1, and returns that offset.
// The start is durable after the store's next checkpoint.
func (p *Partition) Trim(to record.Offset) (record.Offset, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.checkLeader(AnyEpoch); err != nil {
		return record.NoOffset, err
	}
	highWatermark := p.log.Offsets().HighWatermark
	if to == record.NoOffset {
		to = highWatermark
	}
	if to < 0 || to > highWatermark {
		return record.NoOffset, protocol.Errorf(kerr.OffsetOutOfRange,
			"offset %d of %s is not between 0 and its high watermark %d", to, p, highWatermark)
	}
	if len(p.leader.Followers) > 0 && int64(to) > p.state.Start {
		p.member.proposals.submit(p, controller.Proposal{LeaderEpoch: p.state.LeaderEpoch, Start: int64(to)})
	}
	defer p.notify(false)
	return to, WithCode(p.log.AdvanceStart(to))
}

// AwaitTrim waits until every live replica starts at or after an offset, and returns the least of their starts. If a
// replica is away, it also waits until the metadata has the offset. The next leader then cannot bring the records back.
func (p *Partition) AwaitTrim(ctx context.Context, to record.Offset) (lowWatermark record.Offset, err error) {
	p.countTrim(1)
	defer p.countTrim(-1)
	err = p.await(ctx, AnyEpoch, func() (bool, error) {
		lowWatermark = p.log.Offsets().Start
		allHere := true
		for _, f := range p.leader.Followers {
			if p.image.IsLive(f.ID) && !slices.Contains(p.state.Offline, f.ID) {
				lowWatermark = min(lowWatermark, f.LogStart)
			} else {
				allHere = false
			}
		}
		return lowWatermark >= to && (allHere || p.state.Start >= int64(to)), nil
	})
	return lowWatermark, err
}

// applyRecordedStart hides the records that a reset has deleted, or that were deleted before this replica led.
// Its followers then learn the start from it, as they always do.
func (p *Partition) applyRecordedStart() {
	start, offsets := record.Offset(p.state.Start), p.log.Offsets()
	var err error
	switch {
	case start <= offsets.Start:
	case start > offsets.End:
		err = p.log.Restart(start)
	default:
		p.log.SetHighWatermark(max(start, offsets.HighWatermark))
		err = p.log.AdvanceStart(start)
	}
	if err != nil {
		p.logger().Error(fmt.Sprintf("cannot delete the records of %s below offset %d: %v", p, start, err))
	}
}

// AnnounceStarts tells waiting fetches of the log starts that retention has moved. The followers of a quiet
// partition would otherwise not hear of it, and one of them could bring the records back as the next leader.
func (m *Member) AnnounceStarts() {
	for p := range m.View().Partitions() {
		p.mu.Lock()
		if start := p.log.Offsets().Start; start != p.announcedStart {
			p.announcedStart = start
			p.notify(false)
		}
		p.mu.Unlock()
	}
}

func (p *Partition) countTrim(n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.trimming += n
}
