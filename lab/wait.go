package lab

import (
	"context"

	"github.com/minikafka/minikafka/lab/internal/api"
	"github.com/minikafka/minikafka/lab/internal/mirror"
	"github.com/minikafka/minikafka/lab/internal/wait"
)

// Wait returns as soon as a condition holds. At the condition's timeout it returns an ErrTimeout, whose message gives
// the reasons of ExplainGroup, so that a failed test says why.
func (c *Cluster) Wait(ctx context.Context, until Condition) error {
	return c.waiter().Wait(ctx, mirror.Copy[api.Condition](until))
}

func (c *Cluster) waiter() wait.Waiter { return wait.Waiter{Reports: c.inspector, Records: c.client} }
