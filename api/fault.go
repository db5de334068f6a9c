package api

import "fmt"

// What a Fault may drop.
const (
	DropRequest  = "request"  // The connection closes instead of the work.
	DropResponse = "response" // The work is done, and then the connection closes.
)

// Fault makes clients' requests of one API fail, wait or vanish. Traffic between nodes is spared.
type Fault struct {
	API string `json:"api"` // As Kafka names it: Produce, Fetch, OffsetCommit…

	// What happens. A delay may go with an error or a drop.
	Error string   `json:"error,omitempty"` // Such as NOT_LEADER_OR_FOLLOWER. It replaces the work on what matches.
	Delay Duration `json:"delay,omitempty"`
	// Drop closes the connection before the work, or after it.
	Drop string `json:"drop,omitempty" enum:"request,response"`

	// Which requests it hits. Each filter that is left out matches all.
	Node      *int32 `json:"node,omitempty"`
	Topic     string `json:"topic,omitempty"`
	Partition *int32 `json:"partition,omitempty"`
	Group     string `json:"group,omitempty"`
	ClientID  string `json:"clientId,omitempty"`
	Count     int    `json:"count,omitempty"` // How many; 0 is all, until the faults are cleared.

	// AddFault and Faults fill these in.
	ID   int `json:"id" request:"optional"`
	Hits int `json:"hits" request:"optional"`
}

// InForce reports whether it has requests left to hit.
func (f *Fault) InForce() bool { return f.Count == 0 || f.Hits < f.Count }

// Describe says what it does to which requests, such as "refuses Fetch for topic orders with REQUEST_TIMED_OUT".
func (f *Fault) Describe() string {
	requests := f.API
	if f.Topic != "" {
		requests += " for topic " + f.Topic
	}
	if f.Partition != nil {
		requests += fmt.Sprint(" in partition ", *f.Partition)
	}
	if f.Group != "" {
		requests += fmt.Sprintf(" for group %q", f.Group)
	}
	if f.ClientID != "" {
		requests += fmt.Sprintf(" of client %q", f.ClientID)
	}
	if f.Node != nil {
		requests += fmt.Sprint(" at node ", *f.Node)
	}
	switch {
	case f.Error != "":
		return fmt.Sprintf("refuses %s with %s", requests, f.Error)
	case f.Drop != "":
		return fmt.Sprintf("drops the %s of %s", f.Drop, requests)
	}
	return fmt.Sprintf("delays %s by %v", requests, f.Delay)
}
