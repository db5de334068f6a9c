package lab

// AddFault puts a fault in force. A topic that it names must exist.
func (c *Cluster) AddFault(f Fault) (Fault, error) {
	return c.nodes.Faults().Add(f)
}

// Faults lists the faults with their hits, spent ones included.
func (c *Cluster) Faults() []Fault { return c.nodes.Faults().List() }

// ClearFaults removes every fault, and ends the delays that are under way.
func (c *Cluster) ClearFaults() { c.nodes.Faults().Clear() }
