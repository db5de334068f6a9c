package replication

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol/record"
)

var errStaleReply = errors.New("the partition changed while it was being fetched")

// fetchRequest asks for what follows this replica's last record, and names that record's epoch so that the leader
// can tell whether it has the same one.
func (p *Partition) fetchRequest(leaderEpoch int32, maxBytes int32) kmsg.FetchRequestTopicPartition {
	p.mu.Lock()
	defer p.mu.Unlock()
	end, lastEpoch := p.tail()
	req := kmsg.NewFetchRequestTopicPartition()
	req.Partition, req.CurrentLeaderEpoch, req.PartitionMaxBytes = p.log.ID().Partition, leaderEpoch, maxBytes
	req.FetchOffset, req.LastFetchedEpoch, req.LogStartOffset = int64(end), int32(lastEpoch), int64(p.log.Offsets().Start)
	return req
}

// replicate acts on the leader's reply to a fetch.
func (p *Partition) replicate(asked *kmsg.FetchRequestTopicPartition, got *kmsg.FetchResponseTopicPartition) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.state.LeaderEpoch != asked.CurrentLeaderEpoch || p.state.Replicas == nil ||
		p.log.Offsets().End != record.Offset(asked.FetchOffset) {
		return errStaleReply
	}
	defer p.notify(false) // Consumers may be reading from this replica.
	switch {
	case got.ErrorCode == kerr.OffsetOutOfRange.Code && got.LogStartOffset >= 0:
		p.member.options.Logger.Info(fmt.Sprintf("starting %s afresh at offset %d: its leader no longer has offset %d",
			p, got.LogStartOffset, asked.FetchOffset))
		return p.log.Restart(record.Offset(got.LogStartOffset))
	case got.ErrorCode != 0:
		return kerr.ErrorForCode(got.ErrorCode)
	case got.DivergingEpoch.EndOffset >= 0:
		return p.truncate(record.LeaderEpoch(got.DivergingEpoch.Epoch), record.Offset(got.DivergingEpoch.EndOffset))
	}
	if len(got.RecordBatches) > 0 {
		if err := p.log.AppendReplicated(got.RecordBatches); err != nil {
			return err
		}
	}
	p.log.SetHighWatermark(max(p.log.Offsets().HighWatermark, record.Offset(got.HighWatermark)))
	if offsets := p.log.Offsets(); record.Offset(got.LogStartOffset) > offsets.Start {
		return p.log.AdvanceStart(min(record.Offset(got.LogStartOffset), offsets.HighWatermark))
	}
	return nil
}

// truncate cuts the log where the last epoch that both logs share ends first (KIP-101, KIP-279). The high watermark
// would be the wrong place: a follower learns it a fetch late, so committed records may lie beyond it.
func (p *Partition) truncate(shared record.LeaderEpoch, leaderEnd record.Offset) error {
	end := p.log.Offsets().End
	to := min(leaderEnd, end)
	if _, ownEnd := p.log.EndOfEpoch(shared); ownEnd != record.NoOffset {
		to = min(to, ownEnd)
	}
	p.member.options.Logger.Info(fmt.Sprintf(
		"truncating %s from offset %d to %d: it differs from its leader after epoch %d", p, end, to, shared))
	return p.log.Truncate(to)
}
