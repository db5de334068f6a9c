package audit

import (
	"encoding/binary"
	"hash/maphash"
	"slices"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol/record"
)

// A retry carries the records of an earlier batch, timestamps included, though a client may put them in a new batch.
// A record that is sent again on purpose has a new timestamp, or follows a reply that arrived. Only producers without
// idempotence are followed so: the log itself catches the retries of the others.

// writes are the batches of one partition that may yet be retried, and what was acknowledged.
type writes struct {
	inDoubt      []*batch // In the order of their arrival.
	lastFirst    uint64   // The first record of the batch that was last acknowledged.
	recordsUpTo  int64    // The offset after the last record that a consumer should get.
	acknowledged map[promise]int64
	tombstones   map[uint64]tombstone // By the hash of the key.
}

// batch is one partition's part of a Produce request.
type batch struct {
	sender
	partition *partition
	first     uint64 // The hash of its first record; 0 unless it is followed.
	firstTime int64
	repeats   []*batch // The earlier ones that it may be a retry of.

	offsets  span // Empty until it is stored.
	epoch    int32
	minISR   int
	answered bool

	copy       *batch   // Stored with the same records while this one was still unanswered.
	overtakers []*batch // Stored since this one was refused.
}

// promise is what a client was told of its writes in one leader epoch. The auditor keeps the offset that they reach.
type promise struct {
	client string
	epoch  int32
	acks   int16
	minISR int
}

const (
	maxRecordBytes = 64 << 20
	maxOvertakers  = 8
)

var seed = maphash.MakeSeed()

func hashOf(r *record.Record) uint64 {
	var h maphash.Hash
	h.SetSeed(seed)
	var stamp [16]byte
	binary.BigEndian.PutUint64(stamp[:], uint64(r.Timestamp))
	binary.BigEndian.PutUint64(stamp[8:], uint64(len(r.Key)))
	_, _ = h.Write(stamp[:]) // It never fails.
	_, _ = h.Write(r.Key)
	_, _ = h.Write(r.Value)
	for header := range r.Headers() {
		_, _ = h.WriteString(header.Key)
		_, _ = h.Write(header.Value)
	}
	return h.Sum64() | 1
}

// scan yields the records of a batch that has not been checked yet, up to any fault.
func scan(b record.Batch, yield func(*record.Record) bool) {
	s := b.Scan()
	defer s.Close()
	for s.Limit(maxRecordBytes); s.Next(); {
		if !yield(&s.Record) {
			return
		}
	}
}

// expect sees a batch before the broker does, which may refuse it, lose it or stamp it with its own time.
func (r *Request) expect(topic *metadata.Topic, index int32, data []byte) {
	records, err := record.Only(data)
	if err != nil {
		return
	}
	b := &batch{sender: r.sender}
	if records.ProducerID() == record.NoProducerID {
		scan(records, func(rec *record.Record) bool {
			hash := hashOf(rec)
			if b.first == 0 {
				b.first, b.firstTime = hash, rec.Timestamp
				return true
			} else if hash == b.first { // This application sends equal records.
				b.first = 0
			}
			return false
		})
	}
	a := r.auditor
	a.mu.Lock()
	defer a.mu.Unlock()
	b.partition = a.partition(topic, index)
	if b.partition != nil {
		r.batches = append(r.batches, b)
		if b.first != 0 {
			a.follow(b, records)
		}
	}
}

func (a *Auditor) follow(b *batch, records record.Batch) {
	p := b.partition
	mayRepeat := func(old *batch) bool { return old.client == b.client && (old.answered || old.conn != b.conn) }
	if slices.ContainsFunc(p.inDoubt, mayRepeat) {
		hashes := map[uint64]bool{}
		scan(records, func(r *record.Record) bool {
			hashes[hashOf(r)] = true
			return true
		})
		for _, old := range p.inDoubt {
			if mayRepeat(old) && hashes[old.first] {
				b.repeats = append(b.repeats, old)
			}
		}
	}
	if b.first == p.lastFirst {
		return
	}
	if !a.hasRoom(len(p.inDoubt), maxPerPartition, "unacknowledged batches of a partition") {
		p.inDoubt = slices.Delete(p.inDoubt, 0, 1)
	}
	p.inDoubt = append(p.inDoubt, b)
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
	p := a.partition(s.Topic, s.Partition)
	if p == nil {
		return
	}
	a.placeKeys(p, r.client, s, keys)
	if s.TransactionalID != nil {
		a.openTransaction(*s.TransactionalID, r.sender).wrote(p, span{s.From, s.To})
	} else {
		p.recordsUpTo = s.To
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

func (a *Auditor) checkRetry(b *batch) {
	p := b.partition
	for _, old := range b.repeats {
		switch {
		case !old.answered:
			old.copy = b
			continue
		case old.offsets.to > 0:
			a.checkDuplicate(old, b)
		default:
			a.checkOrder(old, b)
		}
		p.drop(old)
	}
	for _, old := range p.inDoubt {
		if old.answered && old.offsets.to == 0 && old.client == b.client && len(old.overtakers) < maxOvertakers &&
			b.first != 0 && b.firstTime >= old.firstTime && len(b.repeats) == 0 {
			old.overtakers = append(old.overtakers, b)
		}
	}
	b.repeats = nil
}

func (w *writes) drop(b *batch) {
	w.inDoubt = slices.DeleteFunc(w.inDoubt, func(other *batch) bool { return other == b })
}

// holds reports that a batch is still in the log, which a change of leader may have cut.
func (a *Auditor) holds(b *batch) bool {
	end, known := a.cluster.EpochEnd(b.partition.Partition, b.epoch)
	return known && end >= b.offsets.to
}

func (a *Auditor) checkDuplicate(lost, retry *batch) {
	if a.holds(lost) && a.holds(retry) {
		a.findings.add(subject{DuplicateWrite, lost.client, lost.partition.Topic},
			"sent %s %s again as %s, after its reply was lost. Set enable.idempotence=true.",
			lost.partition, lost.offsets.offsets(), retry.offsets)
	}
}

// checkOrder takes only a batch on the connection of the refused one, or of its retry, for the same producer's.
func (a *Auditor) checkOrder(refused, retry *batch) {
	for _, later := range refused.overtakers {
		if (later.conn == refused.conn || later.conn == retry.conn) && a.holds(later) {
			a.findings.add(subject{ReorderedWrite, retry.client, retry.partition.Topic},
				"retried a batch that failed, and it became %s %s, behind %s, which it had sent later. "+
					"Set enable.idempotence=true, or max.in.flight.requests.per.connection=1.",
				retry.partition, retry.offsets.offsets(), later.offsets.offsets())
			return
		}
	}
}

// answered sees the reply to a batch. A late one may have come after the client gave up.
func (a *Auditor) answered(b *batch, acknowledged, late bool, acks int16) {
	p := b.partition
	b.answered = true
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
	case acknowledged && !late:
		p.lastFirst = b.first
		p.drop(b)
	case b.copy != nil && b.offsets.to > 0:
		a.checkDuplicate(b, b.copy)
		p.drop(b)
	case b.copy != nil:
		p.drop(b)
	}
	b.copy = nil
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
