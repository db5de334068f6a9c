package broker

// DescribeTransactions, version 0.

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/shard"
)

// commitRaisedEpochTag is an empty tagged field of our own. If a request has it, so has each answer whose epoch was
// raised by a commit, which shows that the transaction of the epoch before it committed. See lost_markers.go.
const commitRaisedEpochTag = 0x6d6b10

func hasTag(tags *kmsg.Tags, wanted uint32) (found bool) {
	tags.Each(func(key uint32, _ []byte) { found = found || key == wanted })
	return found
}

func (b *Broker) describeTransactions(r *request, req *kmsg.DescribeTransactionsRequest) kmsg.Response {
	resp := &kmsg.DescribeTransactionsResponse{}
	for _, id := range req.TransactionalIDs {
		d := kmsg.DescribeTransactionsResponseTransactionState{
			TransactionalID: id, ErrorCode: kerr.TransactionalIDAuthorizationFailed.Code,
		}
		if r.may(id) {
			d = b.coordinators.transactions.Describe(r.ctx, id)
		}
		producer := shard.Producer{ID: d.ProducerID, Epoch: d.ProducerEpoch}
		if hasTag(&req.UnknownTags, commitRaisedEpochTag) && d.ErrorCode == 0 &&
			b.coordinators.transactions.RaisedByCommit(r.ctx, id, producer) {
			d.UnknownTags.Set(commitRaisedEpochTag, nil)
		}
		d.Topics = slices.DeleteFunc(d.Topics, func(t kmsg.DescribeTransactionsResponseTransactionStateTopic) bool {
			return !r.mayDescribeTopic(t.Topic)
		})
		resp.TransactionStates = append(resp.TransactionStates, d)
	}
	return resp
}
