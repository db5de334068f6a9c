package lab

import (
	"context"

	"github.com/minikafka/minikafka/lab/internal/inspect"
)

// Wait returns as soon as a condition holds. At the condition's timeout it returns an ErrTimeout, whose message gives
// the reasons of ExplainGroup, so that a failed test says why. It logs each timer of a client that took over a second.
func (c *Cluster) Wait(ctx context.Context, until Condition) error {
	_, err := c.WaitAndReport(ctx, until)
	return err
}

// WaitAndReport is Wait, and also returns the clients' timers that it spent over a second on.
func (c *Cluster) WaitAndReport(ctx context.Context, until Condition) (*Waited, error) {
	return inspect.Waiter{Reports: c.inspector, Records: c.client}.Wait(ctx, until)
}
