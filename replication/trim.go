package replication

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/protocol/record"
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
	defer p.notify(false)
	return to, WithCode(p.log.AdvanceStart(to))
}

// AwaitTrim waits until every live replica starts at or after an offset, and returns the least of their starts.
// The next leader then cannot bring the records back.
func (p *Partition) AwaitTrim(ctx context.Context, to record.Offset) (lowWatermark record.Offset, err error) {
	p.countTrim(1)
	defer p.countTrim(-1)
	err = p.await(ctx, AnyEpoch, func() (bool, error) {
		lowWatermark = p.log.Offsets().Start
		for _, f := range p.leader.Followers {
			if p.image.IsLive(f.ID) {
				lowWatermark = min(lowWatermark, f.LogStart)
			}
		}
		return lowWatermark >= to, nil
	})
	return lowWatermark, err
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
