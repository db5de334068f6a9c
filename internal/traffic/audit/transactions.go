package audit

import (
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// transaction is a transactional id, with its open transaction if it has one.
type transaction struct {
	id      string
	timeout time.Duration // Zero if its producer began before the audit.
	open
}

type open struct {
	sender
	since   time.Time
	first   string // Where it first wrote.
	written map[*partition]spans
	commits map[commit]int64 // They count when the transaction commits. The keys have no offsets.
}

func (a *Auditor) transaction(id string) *transaction {
	if a.transactions[id] == nil {
		if !a.hasRoom(len(a.transactions), maxTransactions, "transactional ids") {
			return new(transaction)
		}
		a.transactions[id] = &transaction{id: id}
	}
	return a.transactions[id]
}

func (a *Auditor) openTransaction(id string, s sender) *transaction {
	t := a.transaction(id)
	if t.since.IsZero() {
		t.open = open{since: time.Now(), written: map[*partition]spans{}, commits: map[commit]int64{}}
	}
	t.sender = s
	return t
}

func (t *transaction) wrote(p *partition, offsets span) {
	if len(t.written[p]) < maxPerPartition {
		written := t.written[p]
		written.add(offsets)
		t.written[p] = written
	}
	if t.first == "" {
		t.first = fmt.Sprintf(" at %s offset %d", p, offsets.from)
	}
}

func (r *Request) leaveTransaction(o *Outcome) {
	a := r.auditor
	switch resp := o.Reply.(type) {
	case *kmsg.InitProducerIDResponse:
		if req := o.Body.(*kmsg.InitProducerIDRequest); req.TransactionalID != nil && resp.ErrorCode == 0 {
			t := a.transaction(*req.TransactionalID)
			a.checkAbandoned(&a.findings, t, func(Conn) bool { return false }) // A successor that aborts it in time is right.
			t.open, t.timeout = open{}, time.Duration(req.TransactionTimeoutMillis)*time.Millisecond
		}
	case *kmsg.AddPartitionsToTxnResponse:
		if len(resp.Topics) > 0 && len(resp.Topics[0].Partitions) > 0 && resp.Topics[0].Partitions[0].ErrorCode == 0 {
			a.openTransaction(o.Body.(*kmsg.AddPartitionsToTxnRequest).TransactionalID, r.sender)
		}
	case *kmsg.TxnOffsetCommitResponse:
		r.commitInTransaction(o.Body.(*kmsg.TxnOffsetCommitRequest), resp)
	case *kmsg.EndTxnResponse:
		req := o.Body.(*kmsg.EndTxnRequest)
		if resp.ErrorCode == 0 {
			a.endTransaction(a.transaction(req.TransactionalID), req.Commit)
		}
	}
}

func (r *Request) commitInTransaction(req *kmsg.TxnOffsetCommitRequest, resp *kmsg.TxnOffsetCommitResponse) {
	failed := func(p kmsg.TxnOffsetCommitResponseTopicPartition) bool { return p.ErrorCode != 0 }
	for _, t := range resp.Topics {
		if slices.ContainsFunc(t.Partitions, failed) {
			return // The client sends it again, or aborts.
		}
	}
	commits := r.auditor.openTransaction(req.TransactionalID, r.sender).commits
	for _, t := range req.Topics {
		for _, asked := range t.Partitions {
			if p := r.auditor.partition(r.topic(t.Topic, t.TopicID), asked.Partition); p != nil {
				commits[commit{partition: p, group: req.Group, client: r.client, member: true}] = asked.Offset
			}
		}
	}
}

func (a *Auditor) endTransaction(t *transaction, committed bool) {
	if committed {
		for p, written := range t.written {
			for _, offsets := range written {
				a.noteRecords(p, offsets)
			}
		}
		for c, offset := range t.commits {
			c.offset = offset
			a.committed(c)
		}
	}
	t.open = open{}
}

func (a *Auditor) checkAbandoned(into *findings, t *transaction, gone func(Conn) bool) {
	var until string
	switch {
	case t.since.IsZero():
		return
	case t.timeout > 0 && a.cluster.Since(t.since) > t.timeout:
		until = fmt.Sprint("its timeout of ", t.timeout)
	case gone(t.conn):
		until = "the end"
	default:
		return
	}
	remedy := "Commit or abort it on every path, errors included."
	if t.library.streams {
		remedy = "Call KafkaStreams.close() before the program ends."
	}
	into.add(subject{AbandonedTransaction, t.client, t.id},
		"left a transaction of %.200q open%s until %s, and read_committed consumers wait behind it. %s",
		t.id, t.first, until, remedy)
}
