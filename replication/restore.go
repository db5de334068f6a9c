package replication

import (
	"context"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/replication/internal/controller"
)

// Restore brings back the topics, settings, users and ACLs of a saved image, after a reset. The voter must be the
// controller, and the brokers must hold the topics' logs already. before is the image from before the reset.
func (v *Voter) Restore(ctx context.Context, saved, before *metadata.Image) (*metadata.Image, error) {
	return v.decide(ctx, func(d *controller.Decision) { d.Restore(saved, before) })
}

// DropProducerIDs gives up the broker's block of producer ids, some of which restored logs may know.
func (m *Member) DropProducerIDs(ctx context.Context) error {
	select {
	case m.producerIDs <- struct{}{}:
		m.nextID = m.blockEnd
		<-m.producerIDs
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
