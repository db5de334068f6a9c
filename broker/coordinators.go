package broker

import (
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
	"github.com/minikafka/minikafka/replication"
)

// coordinators are the broker's group and transaction coordinators.
type coordinators struct{}

func (b *Broker) coordinatorAPIs() []api { return nil }

func newCoordinators(*Broker) *coordinators { return &coordinators{} }

// onView follows every change of the metadata, one call at a time. It must not wait for the controller.
func (*coordinators) onView(*replication.View) {}

func (*coordinators) close() {}

// verifyTransaction comes before the append of a transactional batch (KIP-890).
func (*coordinators) verifyTransaction(*request, string, *replication.Partition, record.Batch) (g log.Guard, err error) {
	return g, nil
}
