package client

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/refusal"
)

// AbortTransaction ends the open transaction of a transactional id, as the start of a new producer with that id does.
func (c *Client) AbortTransaction(ctx context.Context, id string) error {
	const transactionKey = 1
	ctx, cancel := context.WithTimeout(ctx, adminTimeoutMs*time.Millisecond)
	defer cancel()
	found, err := admin[*kmsg.FindCoordinatorResponse](ctx, c,
		&kmsg.FindCoordinatorRequest{CoordinatorType: transactionKey, CoordinatorKeys: []string{id}})
	if err != nil {
		return err
	}
	coordinator := found.Coordinators[0]
	if err := refusal.FromKafka(coordinator.ErrorCode, coordinator.ErrorMessage); err != nil {
		return err
	}
	req := kmsg.NewPtrInitProducerIDRequest()
	req.TransactionalID, req.TransactionTimeoutMillis = &id, 1
	for {
		resp, err := c.cluster.Send(ctx, coordinator.NodeID, req)
		if err != nil {
			return err
		}
		code := resp.(*kmsg.InitProducerIDResponse).ErrorCode
		if code != kerr.ConcurrentTransactions.Code || !clock.Sleep(ctx, time.Millisecond) {
			return refusal.FromKafka(code, nil)
		}
	}
}
