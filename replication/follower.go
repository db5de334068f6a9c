package replication

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol/record"
	"github.com/minikafka/minikafka/replication/internal/controller"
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
	leaderStart := record.Offset(got.LogStartOffset)
	switch hole := p.log.FirstHole(); {
	case got.ErrorCode == kerr.OffsetOutOfRange.Code && leaderStart >= 0:
		return p.restart(leaderStart)
	case got.ErrorCode != 0:
		return kerr.ErrorForCode(got.ErrorCode)
	case got.DivergingEpoch.EndOffset >= 0:
		return p.truncate(record.LeaderEpoch(got.DivergingEpoch.Epoch), record.Offset(got.DivergingEpoch.EndOffset))
	case hole != record.NoOffset:
		return p.refill(hole)
	case p.mustCopyAfresh(got.RecordBatches):
		return p.copyAfresh(leaderStart)
	}
	if len(got.RecordBatches) > 0 {
		if err := p.log.AppendReplicated(got.RecordBatches); err != nil {
			p.checkDisk(err)
			// On a full disk, what the leader has deleted makes the room for the next try.
			p.followWatermark(got)
			return cmp.Or(err, p.followStart(leaderStart))
		}
	}
	p.followWatermark(got)
	if err := p.compactLikeLeader(got); err != nil {
		return err
	}
	return p.followStart(leaderStart)
}

func (p *Partition) followWatermark(got *kmsg.FetchResponseTopicPartition) {
	p.log.SetHighWatermark(max(p.log.Offsets().HighWatermark, record.Offset(got.HighWatermark)))
}

func (p *Partition) followStart(leaderStart record.Offset) error {
	if offsets := p.log.Offsets(); leaderStart > offsets.Start {
		return p.log.AdvanceStart(min(leaderStart, offsets.HighWatermark))
	}
	return nil
}

// mustCopyAfresh reports that compaction has left a gap in the fetched batches that this replica cannot safely skip.
// If the gap held a tombstone or a marker, the replica would keep the deleted key or the open transaction for ever.
//
// A leader removes neither while a replica is out of sync, but this replica may have come back with an older log than
// it left with. So gaps are safe only in a log that was copied from the present leader, from its first record on.
func (p *Partition) mustCopyAfresh(batches []byte) bool {
	offsets := p.log.Offsets()
	if offsets.Start == offsets.End {
		p.copiedFromStartIn = p.state.LeaderEpoch
	}
	if p.copiedFromStartIn == p.state.LeaderEpoch {
		return false
	}
	next := offsets.End
	for b, err := range record.Batches(batches) {
		if err != nil {
			break // The append refuses it.
		}
		next += record.Offset(b.Count())
		if next < b.NextOffset() {
			return true
		}
	}
	return false
}

func (p *Partition) copyAfresh(leaderStart record.Offset) error {
	if p.countsAsComplete() { // It is not: only committed records are compacted.
		p.member.proposals.submit(p, controller.Proposal{LostRecords: true})
		return errAwaitingController
	}
	p.logger().Info(fmt.Sprintf("copying %s afresh from offset %d: its leader has compacted records "+
		"that this replica has not seen, and they may have been tombstones or markers", p, leaderStart))
	return p.log.Restart(leaderStart)
}

// compactLikeLeader closes the active segment once this replica has caught up over tombstones or markers that the
// leader's cleaner has been through. Its own cleaner can then drop what the leader's drops, at about the same time.
func (p *Partition) compactLikeLeader(got *kmsg.FetchResponseTopicPartition) error {
	if !p.log.Config().Compact {
		return nil
	}
	for b, err := range record.Batches(got.RecordBatches) {
		if err == nil && !p.fetchedCleaned {
			_, p.fetchedCleaned = b.DeleteHorizon()
		}
	}
	if !p.fetchedCleaned || p.log.Offsets().End < record.Offset(got.HighWatermark) {
		return nil
	}
	p.fetchedCleaned = false
	_, err := p.log.Roll()
	return err
}

// restart drops a log that has nothing in common with the leader's, which begins at leaderStart.
func (p *Partition) restart(leaderStart record.Offset) error {
	end := p.log.Offsets().End
	why := fmt.Sprintf("starting %s afresh at offset %d: its leader no longer has offset %d", p, leaderStart, end)
	if err := p.announceCut(leaderStart, why); err != nil {
		return err
	}
	return p.log.Restart(leaderStart)
}

// announceCut logs that the records from an offset on are about to be dropped. If some are committed, the leader has
// lost them. While that leader can still be replaced, the follower tells the controller instead, and keeps them.
func (p *Partition) announceCut(from record.Offset, why string) error {
	offsets := p.log.Offsets()
	from = max(from, offsets.Start)
	switch {
	case from >= offsets.HighWatermark && from < offsets.End && int32(p.log.EpochAt(from)) < p.state.UncleanEpoch:
		// After a crash, this replica's high watermark may be behind the true one.
		p.logger().Warn(fmt.Sprintf("%s; offsets %d to %d may have been committed, as the leader of epoch "+
			"%d was not sure to hold every committed record", why, from, offsets.End-1, p.state.UncleanEpoch))
	case from >= offsets.HighWatermark:
		p.logger().Info(why)
	case slices.Contains(p.state.Restarted, p.state.Leader) && !p.missedUncleanElection():
		p.submitLogEnd()
		return errAwaitingController
	default:
		p.logger().Warn(fmt.Sprintf("%s; offsets %d to %d were committed and are lost, as broker %d "+
			"leads without them", why, from, offsets.HighWatermark-1, p.state.Leader))
		if !p.missedUncleanElection() { // Nobody has agreed to that loss.
			p.log.KeepCopy(from)
		}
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
	why := fmt.Sprintf("truncating %s from offset %d to %d: it differs from its leader after epoch %d", p, end, to, shared)
	firstLost := to
	if p.log.Config().Compact {
		// The leader may not know an epoch because compaction has left none of its records. Then they are not lost.
		firstLost = max(to, leaderEnd)
	}
	if err := p.announceCut(firstLost, why); err != nil {
		return err
	}
	return p.log.Truncate(to)
}
