package lab

import (
	"github.com/minikafka/minikafka/lab/internal/api"
	"github.com/minikafka/minikafka/lab/internal/mirror"
)

// AddFault puts a fault in force. A topic that it names must exist.
func (c *Cluster) AddFault(f Fault) (Fault, error) {
	return mirror.Result[Fault](c.nodes.Faults().Add(mirror.Copy[api.Fault](f)))
}

// Faults lists the faults with their hits, spent ones included.
func (c *Cluster) Faults() []Fault { return mirror.Copy[[]Fault](c.nodes.Faults().List()) }

// ClearFaults removes every fault, and ends the delays that are under way.
func (c *Cluster) ClearFaults() { c.nodes.Faults().Clear() }
