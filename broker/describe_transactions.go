package broker

// DescribeTransactions, version 0.

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func (b *Broker) describeTransactions(r *request, req *kmsg.DescribeTransactionsRequest) kmsg.Response {
	resp := &kmsg.DescribeTransactionsResponse{}
	for _, id := range req.TransactionalIDs {
		d := kmsg.DescribeTransactionsResponseTransactionState{
			TransactionalID: id, ErrorCode: kerr.TransactionalIDAuthorizationFailed.Code,
		}
		if r.may(id) {
			d = b.coordinators.transactions.Describe(r.ctx, id)
		}
		d.Topics = slices.DeleteFunc(d.Topics, func(t kmsg.DescribeTransactionsResponseTransactionStateTopic) bool {
			return !r.mayDescribeTopic(t.Topic)
		})
		resp.TransactionStates = append(resp.TransactionStates, d)
	}
	return resp
}
