package audit

import (
	"slices"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol/record"
)

// writes are the batches of one partition that may yet be retried, and what was acknowledged.
type writes struct {
	inDoubt      []*batch // In the order of their arrival.
	last         lastAcknowledged
	overtook     []*batch // Acknowledged ahead of the latest retry. franz-go sends those again too.
	acknowledged map[promise]int64
	tombstones   map[uint64]tombstone // By the hash of the key.

	records    spans // Those that a consumer should get: no markers, and none that were aborted.
	unseenUpTo int64 // Below it, the audit did not see the writes, or has forgotten them.
	epoch      int32 // Of the latest write.
}

// promise is what a client was told of its writes in one leader epoch. The auditor keeps the offset that they reach.
type promise struct {
	client string
	epoch  int32
	acks   int16
	minISR int
}

// Stored is a batch that a leader has appended.
type Stored struct {
	Topic           *metadata.Topic
	Partition       int32
	Compacted       bool
	Records         record.Batch
	From, To        int64
	LeaderEpoch     int32
	TransactionalID *string
}

// Stored is called while the records are still there, and not for a batch that the log already had.
func (r *Request) Stored(s Stored) {
	keys := keysOf(s)
	defer keys.release()
	a := r.auditor
	a.mu.Lock()
	defer a.mu.Unlock()
	p := a.partitionEvenInReset(s.Topic, s.Partition)
	if p == nil {
		return
	}
	p.inheritedUpTo, p.unseenUpTo = min(p.inheritedUpTo, s.From), min(p.unseenUpTo, s.From)
	if a.resetting && !r.operator { // A reset brings fixtures.
		return
	}
	if s.LeaderEpoch > p.epoch { // The new leader may lack what the old one wrote here.
		p.epoch = s.LeaderEpoch
		p.records.cut(s.From)
	}
	a.placeKeys(p, author{r.client, r.library, r.operator}, s, keys)
	if s.TransactionalID != nil {
		a.openTransaction(*s.TransactionalID, r.sender).wrote(p, span{s.From, s.To})
	} else {
		a.noteRecords(p, span{s.From, s.To})
	}
	if !r.operator {
		a.countRecords(r.sender, s.To-s.From)
	}
	if i := slices.IndexFunc(r.batches, func(b *batch) bool { return b.partition == p && b.offsets.to == 0 }); i >= 0 {
		b := r.batches[i]
		b.offsets, b.epoch = span{s.From, s.To}, s.LeaderEpoch
		b.minISR = s.Topic.Partition(s.Partition).EffectiveMinISR(s.Topic.MinISR)
		a.checkRetry(b)
	}
}

func (a *Auditor) noteRecords(p *partition, offsets span) {
	if a.hasRoom(a.recordRuns, maxRecordRuns, "runs of records between markers") {
		a.recordRuns -= len(p.records)
		p.records.add(offsets)
		a.recordRuns += len(p.records)
	}
}

// answered sees the reply to a batch. A late one may have come after the client gave up.
func (a *Auditor) answered(b *batch, acknowledged, late bool, acks int16) {
	p := b.partition
	b.answered, b.acknowledged = true, acknowledged && !late
	if acknowledged && b.offsets.to > 0 {
		if p.acknowledged == nil {
			p.acknowledged = map[promise]int64{}
		}
		told := promise{b.client, b.epoch, acks, b.minISR}
		if p.acknowledged[told] > 0 || a.hasRoom(len(p.acknowledged), maxPerPartition, "producers of a partition") {
			p.acknowledged[told] = max(p.acknowledged[told], b.offsets.to)
		}
	}
	switch {
	case b.writer == nil:
	case b.acknowledged:
		b.settle()
		a.noteAcknowledged(b)
	case b.copy.batch != nil:
		if b.offsets.to > 0 {
			a.checkDuplicate(b, b.copy)
		}
		b.settle()
	case !acknowledged:
		b.writer.noteFailed(b)
	}
	b.copy, b.repeats, b.contents = repeat{}, nil, nil
}

func (a *Auditor) checkAcknowledged(into *findings, p *partition) {
	for told, to := range p.acknowledged {
		end, known := a.cluster.EpochEnd(p.Partition, told.epoch)
		if !known || end >= to {
			continue
		}
		acks, remedy := "all", "Turn unclean.leader.election.enable off."
		if told.acks == 1 {
			acks, remedy = "1", "Set acks=all, with min.insync.replicas=2."
		} else if told.minISR < 2 {
			remedy = "Set min.insync.replicas=2 on the topic, with three replicas."
		}
		into.add(subject{AcknowledgedThenLost, told.client, p.Topic},
			"had writes to %s acknowledged up to offset %d, with acks=%s and min.insync.replicas=%d, "+
				"but the next leader did not have %s. %s", p, to-1, acks, told.minISR, span{end, to}.offsets(), remedy)
	}
}
