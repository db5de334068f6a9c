package audit

import (
	"fmt"
	"slices"

	"github.com/minikafka/minikafka/internal/metadata"
)

// One retry can look just like an equal record that is sent on purpose: its client may stamp each attempt anew, as
// KafkaJS, kafka-go and Sarama do, or may send equal records within one millisecond. What tells the two apart is the
// rest of what the client writes to the topic. So a finding that rests on a retry is only suspected, until the report.

// writer is what one client has written to one topic.
type writer struct {
	repeatsItself bool     // Equal records were acknowledged to it, which no retry explains.
	unclear       bool     // Equal records even had one timestamp, or lay next to what looked like a retry.
	failed        []*batch // No retry of them has been stored.
	acknowledged  int64    // The arrival of the latest batch that was.

	exact, restamped findings // Suspected, by how the retry matched.
}

type writerID struct {
	client string
	topic  metadata.UUID
}

// lastAcknowledged is a partition's latest such batch, by its first record.
type lastAcknowledged struct {
	fingerprint
	conn    Conn
	retried bool
}

type acknowledgement struct {
	to      *writer
	content uint64
}

// writer returns nil past the limit.
func (a *Auditor) writer(client string, topic metadata.UUID) *writer {
	id := writerID{client, topic}
	if a.writers[id] == nil && a.hasRoom(len(a.writers), maxWriters, "pairs of a producer and a topic") {
		a.writers[id] = new(writer)
	}
	return a.writers[id]
}

// noteAcknowledged looks for equal records in the batch before and, if the client restamps, in all that it has sent.
func (a *Auditor) noteAcknowledged(b *batch) {
	w, p := b.writer, b.partition
	w.acknowledged = max(w.acknowledged, b.arrival)
	retried := len(b.repeats) > 0
	if p.last.content == b.first.content {
		twins := p.last.fingerprint == b.first && p.last.conn == b.conn // On another, the reply may have gone unread.
		w.repeatsItself = true
		w.unclear = w.unclear || twins || retried || p.last.retried
	}
	p.last = lastAcknowledged{b.first, b.conn, retried}
	for _, content := range b.contents {
		seen := acknowledgement{w, content}
		if w.repeatsItself || a.contents[seen] || !a.hasRoom(len(a.contents), maxContents, "records' contents") {
			w.repeatsItself = true // Past the limit, it may do so unseen.
			return
		}
		a.contents[seen] = true
	}
}

func (w *writer) noteFailed(b *batch) {
	if len(w.failed) == maxPerPartition {
		w.failed = slices.Delete(w.failed, 0, 1)
	}
	w.failed = append(w.failed, b)
}

// givesUp reports that a failed batch never came again, though the client went on. It may not retry at all.
func (w *writer) givesUp() bool {
	return slices.ContainsFunc(w.failed, func(b *batch) bool { return !b.cameAgain && b.arrival < w.acknowledged })
}

// suspected is where a finding belongs that rests on this retry.
func (r repeat) suspected() *findings {
	if r.restamped {
		return &r.writer.restamped
	}
	return &r.writer.exact
}

func (w *writer) judge(into *findings) {
	givesUp := w.givesUp()
	confirm(into, &w.exact, w.unclear || w.repeatsItself && givesUp)
	confirm(into, &w.restamped, w.unclear || w.repeatsItself || givesUp)
}

func confirm(into, suspected *findings, mayBeOnPurpose bool) {
	for s, f := range suspected.all {
		if !mayBeOnPurpose {
			into.count(s, f)
			continue
		}
		text := fmt.Sprintf("Client %q sent equal records to %s, and the audit cannot tell whether some were retries. "+
			"It can if each record differs, and the client retries until it succeeds.", s.client, s.about)
		into.loseSight(text, text)
	}
}
