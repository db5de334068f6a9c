package audit

import (
	"fmt"
	"slices"

	"github.com/minikafka/minikafka/internal/metadata"
)

// KafkaJS, kafka-go and Sarama stamp each attempt anew, so one retry of theirs looks just like an equal record that is
// sent on purpose. What tells the two apart is the rest of what the client writes to the topic. So a finding that rests
// on such a retry is only suspected, and is reported while both of these hold:
//
//   - No record was acknowledged to the client twice, which no retry explains.
//   - The client retries: it has not gone on to other records, and left a failed batch behind.

// writer is what a client that may restamp has written to one topic.
type writer struct {
	repeatsItself bool
	failed        []*batch // No retry of them has been stored.
	acknowledged  int64    // The arrival of the latest batch that was.
	suspected     findings
}

type writerID struct {
	client string
	topic  metadata.UUID
}

// writer returns nil past the limit.
func (a *Auditor) writer(client string, topic metadata.UUID) *writer {
	id := writerID{client, topic}
	if a.writers[id] == nil && a.hasRoom(len(a.writers), maxWriters, "pairs of a producer and a topic") {
		a.writers[id] = new(writer)
	}
	return a.writers[id]
}

// noteAcknowledged remembers a batch's records. Past the limit, repeats would go unseen, so it assumes that they occur.
func (a *Auditor) noteAcknowledged(b *batch) {
	w := b.writer
	w.acknowledged = max(w.acknowledged, b.arrival)
	for _, content := range b.contents {
		seen := acknowledgement{w, content}
		if w.repeatsItself || a.contents[seen] || !a.hasRoom(len(a.contents), maxContents, "records' contents") {
			w.repeatsItself = true
			return
		}
		a.contents[seen] = true
	}
}

type acknowledgement struct {
	to      *writer
	content uint64
}

func (w *writer) noteFailed(b *batch) {
	if len(w.failed) == maxPerPartition {
		w.failed = slices.Delete(w.failed, 0, 1)
	}
	w.failed = append(w.failed, b)
}

// givesUp reports that a failed batch never came again, though the client went on.
func (w *writer) givesUp() bool {
	return slices.ContainsFunc(w.failed, func(b *batch) bool { return !b.cameAgain && b.arrival < w.acknowledged })
}

func (w *writer) judge(into *findings) {
	for s, f := range w.suspected.all {
		if !w.repeatsItself && !w.givesUp() {
			into.count(s, f)
			continue
		}
		text := fmt.Sprintf("Client %q sent equal records to %s, and the audit cannot tell whether some were retries. "+
			"It can if each record differs, and the client retries until it succeeds.", s.client, s.about)
		into.loseSight(text, text)
	}
}
