package lab

import (
	"context"

	"github.com/minikafka/minikafka/lab/internal/inspect"
)

// Wait returns as soon as a condition holds. At the condition's timeout it returns an ErrTimeout, whose message gives
// the reasons of ExplainGroup, so that a failed test says why.
func (c *Cluster) Wait(ctx context.Context, until Condition) error {
	return inspect.Waiter{Reports: c.inspector, Records: c.client}.Wait(ctx, until)
}
