package lab

import (
	"context"

	"github.com/minikafka/minikafka/replication"
)

// awaitAgreement returns once every broker of this process lists them all.
func (c *Cluster) awaitAgreement(ctx context.Context) error {
	for _, n := range c.nodes {
		b := n.Broker()
		if b == nil {
			continue
		}
		if _, err := b.Member().Await(ctx, func(v *replication.View) bool {
			return len(v.LiveBrokers()) >= len(c.nodes)
		}); err != nil {
			return err
		}
	}
	return nil
}
