package broker

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/traffic/activity"
	"github.com/minikafka/minikafka/internal/traffic/audit"
	"github.com/minikafka/minikafka/protocol/record"
)

// This file tells the audit what passes the door. None of it runs while the audit is off.

// operatorAPIs are the requests of nodes that the audit must see, since the lab's verbs send them for a user.
var operatorAPIs = []kmsg.Key{kmsg.Produce, kmsg.OffsetCommit, kmsg.OffsetDelete, kmsg.DeleteGroups, kmsg.DeleteRecords}

func (d *door) auditArrival(r *request) {
	in := audit.Arrival{Client: r.ClientID, Conn: r.ctx.Done(), Body: r.body, Image: r.view.Image}
	in.Software, in.Operator = r.caller.software, !r.notes.watched
	if in.Operator {
		in.Client = ownClientID
	}
	if !in.Operator || slices.Contains(operatorAPIs, r.Key) {
		r.audited = d.auditor.Arrive(in)
	}
}

func (r *request) auditWrite(req *kmsg.ProduceRequest, topic *metadata.Topic, batch record.Batch, w *uncommitted) {
	stored := audit.Stored{
		Topic: topic, Partition: w.result.Partition, Compacted: w.partition.Log().Config().Compact, Records: batch,
		From: int64(w.receipt.BaseOffset), To: int64(w.receipt.NextOffset), LeaderEpoch: int32(w.receipt.LeaderEpoch),
	}
	if batch.IsTransactional() {
		stored.TransactionalID = req.TransactionID
	}
	if !w.receipt.Duplicate {
		r.audited.Stored(stored)
	}
}

func (r *request) auditOutcome(o *outcome, fetched []activity.Fetched, took time.Duration) {
	r.audited.Leave(&audit.Outcome{
		Body: r.body, Reply: o.reply, Fetched: fetched, Took: took, Lost: o.withheld || r.ctx.Err() != nil,
	})
}
