package audit

import (
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol/record"
)

// A retry carries the records of an earlier batch, though a client may put them in a new batch. Most clients keep the
// timestamps too, while a record that is sent again on purpose has a new one; suspicions.go has the rest. The log
// itself catches the retries of an idempotent producer, as long as they go to the same partition.

// batch is one partition's part of a Produce request.
type batch struct {
	sender
	partition  *partition
	first      fingerprint // Of its first record.
	twins      bool        // Its second has the same.
	idempotent bool
	arrival    int64    // Counts the batches of the cluster.
	place      int64    // The arrival of its first attempt.
	repeats    []repeat // The earlier ones that it may be a retry of.

	writer   *writer  // Nil unless it is followed.
	contents []uint64 // Of all its records, if its client may restamp.

	offsets      span // Empty until it is stored.
	epoch        int32
	minISR       int
	answered     bool
	acknowledged bool
	cameAgain    bool

	copy       repeat   // Stored with the same records while this one was still unanswered.
	overtakers []*batch // Stored since this one was refused.
}

// fingerprint tells a record from others.
type fingerprint struct {
	content   uint64 // The hash of its key, value and headers, which is never 0.
	timestamp int64
}

// repeat is another batch with the same records.
type repeat struct {
	*batch
	restamped bool
}

const (
	maxRecordBytes = 64 << 20
	maxOvertakers  = 8
)

var seed = maphash.MakeSeed()

func fingerprintOf(r *record.Record) fingerprint {
	var h maphash.Hash
	h.SetSeed(seed)
	maphash.WriteComparable(&h, len(r.Key))
	_, _ = h.Write(r.Key) // It never fails.
	_, _ = h.Write(r.Value)
	for header := range r.Headers() {
		_, _ = h.WriteString(header.Key)
		_, _ = h.Write(header.Value)
	}
	return fingerprint{h.Sum64() | 1, r.Timestamp}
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
	b := &batch{sender: r.sender, idempotent: records.ProducerID() != record.NoProducerID}
	if !b.idempotent || b.library.restamps && !records.IsTransactional() {
		b.takeFingerprints(records)
	}
	a := r.auditor
	a.mu.Lock()
	defer a.mu.Unlock()
	b.partition = a.partition(topic, index)
	if b.partition == nil {
		return
	}
	r.batches = append(r.batches, b)
	a.arrivals++
	b.arrival, b.place = a.arrivals, a.arrivals
	if b.first.content != 0 {
		b.writer = a.writer(b.client, topic.ID)
	}
	if b.writer != nil {
		a.follow(b, records)
	}
}

func (b *batch) takeFingerprints(records record.Batch) {
	count := 0
	scan(records, func(r *record.Record) bool {
		current := fingerprintOf(r)
		count++
		switch count {
		case 1:
			b.first = current
		case 2:
			b.twins = current == b.first
		}
		if b.library.restamps {
			b.contents = append(b.contents, current.content)
		}
		return count < 2 || b.library.restamps
	})
}

func (a *Auditor) follow(b *batch, records record.Batch) {
	p := b.partition
	b.findRepeats(records)
	b.writer.unclear = b.writer.unclear || b.twins
	if b.idempotent {
		return
	}
	if !a.hasRoom(len(p.inDoubt), maxPerPartition, "unacknowledged batches of a partition") {
		p.inDoubt = slices.Delete(p.inDoubt, 0, 1)
	}
	p.inDoubt = append(p.inDoubt, b)
}

func (b *batch) findRepeats(records record.Batch) {
	var earlier []*batch
	for _, old := range slices.Concat(b.partition.inDoubt, b.partition.overtook) {
		if old.client == b.client && (old.answered || old.conn != b.conn) {
			earlier = append(earlier, old)
		}
	}
	if b.library.restamps { // KafkaJS retries a record without a key on another partition.
		for _, old := range b.writer.failed {
			if old.partition != b.partition || old.idempotent {
				earlier = append(earlier, old)
			}
		}
	}
	if len(earlier) == 0 {
		return
	}
	prints := map[fingerprint]bool{}
	scan(records, func(r *record.Record) bool {
		prints[fingerprintOf(r)] = true
		return true
	})
	for _, old := range earlier {
		exact := prints[old.first] && old.partition == b.partition
		if !exact && !slices.Contains(b.contents, old.first.content) {
			continue
		}
		b.place = min(b.place, old.place)
		old.cameAgain = true
		if old.idempotent && old.partition == b.partition {
			old.settle()
		} else {
			b.repeats = append(b.repeats, repeat{old, !exact})
		}
	}
}

func without(all []*batch, b *batch) []*batch {
	return slices.DeleteFunc(all, func(other *batch) bool { return other == b })
}

func (a *Auditor) checkRetry(b *batch) {
	for _, old := range b.repeats {
		retry := repeat{b, old.restamped}
		switch {
		case !old.answered:
			old.copy = retry
			continue
		case old.offsets.to > 0:
			a.checkDuplicate(old.batch, retry)
		case old.partition == b.partition:
			a.checkOrder(old.batch, retry)
			if !b.library.restamps && len(old.overtakers) > 0 {
				b.partition.overtook = old.overtakers
			}
		}
		old.settle()
	}
	for _, old := range b.partition.inDoubt {
		if old.answered && old.offsets.to == 0 && len(old.overtakers) < maxOvertakers && b.follows(old) {
			old.overtakers = append(old.overtakers, b)
		}
	}
}

// follows reports that the same client first sent a batch after another.
func (b *batch) follows(old *batch) bool {
	return b.client == old.client && b.writer != nil && b.place > old.place &&
		(b.first.timestamp >= old.first.timestamp || b.library.restamps)
}

// settle ends the doubt about a batch.
func (b *batch) settle() {
	b.partition.inDoubt = without(b.partition.inDoubt, b)
	b.partition.overtook = without(b.partition.overtook, b)
	b.writer.failed = without(b.writer.failed, b)
}

// holds reports that a batch is still in the log, which a change of leader may have cut.
func (a *Auditor) holds(b *batch) bool {
	end, known := a.cluster.EpochEnd(b.partition.Partition, b.epoch)
	return known && end >= b.offsets.to
}

func (a *Auditor) checkDuplicate(lost *batch, retry repeat) {
	if !a.holds(lost) || !a.holds(retry.batch) {
		return
	}
	again := retry.offsets.String()
	if retry.partition != lost.partition {
		again = fmt.Sprint(retry.partition, " ", retry.offsets.offsets())
	}
	when := "after its reply was lost"
	if lost.acknowledged {
		when = "along with an earlier batch that had failed"
	}
	what := fmt.Sprintf("%s %s again as %s", lost.partition, lost.offsets.offsets(), again)
	if lost.first.content != retry.first.content || lost.offsets.length() != retry.offsets.length() { // A new batch.
		what = fmt.Sprintf("records from %s %s again, among %s", lost.partition, lost.offsets.offsets(), again)
	}
	retry.suspected().add(subject{DuplicateWrite, lost.client, lost.partition.Topic},
		"sent %s, %s. %s", what, when, lost.library.duplicates)
}

// checkOrder takes only a batch on the connection of the refused one, or of its retry, for the same producer's.
func (a *Auditor) checkOrder(refused *batch, retry repeat) {
	for _, later := range refused.overtakers {
		if (later.conn == refused.conn || later.conn == retry.conn) && a.holds(later) {
			retry.suspected().add(subject{ReorderedWrite, retry.client, retry.partition.Topic},
				"retried a batch that failed, and it became %s %s, behind %s, which it had sent later. %s",
				retry.partition, retry.offsets.offsets(), later.offsets.offsets(), retry.library.order)
			return
		}
	}
}
