package broker

// ListTransactions, versions 0 to 2.

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func (b *Broker) listTransactions(r *request, req *kmsg.ListTransactionsRequest) kmsg.Response {
	resp := b.coordinators.transactions.List(r.ctx, req)
	resp.Version = req.Version
	resp.TransactionStates = slices.DeleteFunc(resp.TransactionStates,
		func(t kmsg.ListTransactionsResponseTransactionState) bool { return !r.may(t.TransactionalID) })
	return resp
}
