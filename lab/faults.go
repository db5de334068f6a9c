package lab

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/internal/fault"
)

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
	Drop  string   `json:"drop,omitempty"`

	// Which requests it hits. Each filter that is left out matches all.
	Node      *int32 `json:"node,omitempty"`
	Topic     string `json:"topic,omitempty"`
	Partition *int32 `json:"partition,omitempty"`
	Group     string `json:"group,omitempty"`
	ClientID  string `json:"clientId,omitempty"`
	Count     int    `json:"count,omitempty"` // How many; 0 is all, until the faults are cleared.

	// AddFault and Faults fill these in.
	ID   int `json:"id"`
	Hits int `json:"hits"`
}

// AddFault puts a fault in force. A topic that it names must exist.
func (c *Cluster) AddFault(f Fault) (Fault, error) {
	rule, err := f.rule()
	if err != nil {
		return Fault{}, err
	}
	if f.Node != nil {
		_, err = c.node(*f.Node)
	} else {
		err = c.checkWhole("a fault without a node")
	}
	if err == nil && f.Topic != "" && rule.API != kmsg.CreateTopics {
		err = c.checkPartitionExists(f.Topic, f.Partition)
	}
	if err != nil {
		return Fault{}, err
	}
	entry, err := c.faults.Add(rule)
	if err != nil {
		return Fault{}, conflictf("%v", err)
	}
	return describeFault(entry), nil
}

func (c *Cluster) checkPartitionExists(topic string, partition *int32) error {
	t, err := findTopic(c.image(), topic)
	if err == nil && partition != nil {
		err = checkPartition(t, *partition)
	}
	return err
}

// Faults lists the faults with their hits, spent ones included.
func (c *Cluster) Faults() []Fault {
	faults := []Fault{}
	for _, entry := range c.faults.List() {
		faults = append(faults, describeFault(entry))
	}
	return faults
}

// ClearFaults removes every fault, and ends the delays that are under way.
func (c *Cluster) ClearFaults() { c.faults.Clear() }

func (f Fault) rule() (rule fault.Rule, err error) {
	rule = fault.Rule{
		ClientID: f.ClientID, Group: f.Group, Topic: f.Topic,
		Node: clonePointer(f.Node), Partition: clonePointer(f.Partition),
		Delay:       time.Duration(f.Delay),
		DropRequest: f.Drop == DropRequest, DropResponse: f.Drop == DropResponse, Count: f.Count,
	}
	if rule.API, err = choose("API", f.API, broker.APIs(), apiName); err != nil {
		return rule, err
	}
	if f.Error != "" {
		if rule.Error, err = kafkaError(f.Error); err != nil {
			return rule, err
		}
	}
	switch {
	case f.Drop != "" && !rule.DropRequest && !rule.DropResponse:
		return rule, invalidf("cannot drop %q; choose from %s, %s", f.Drop, DropRequest, DropResponse)
	case f.Drop != "" && f.Error != "":
		return rule, invalidf("a fault gives an error or drops, not both")
	case f.Count < 0 || f.Delay < 0:
		return rule, invalidf("the count and the delay of a fault cannot be negative")
	case f.Partition != nil && *f.Partition < 0:
		return rule, invalidf("there is no partition %d; they count from 0 up", *f.Partition)
	case f.Drop == "" && f.Error == "" && f.Delay == 0:
		return rule, invalidf("the fault does nothing; give it an error, a delay or a drop")
	}
	if err := rule.Check(); err != nil {
		return rule, invalidf("%v", err)
	}
	return rule, nil
}

func clonePointer(p *int32) *int32 {
	if p == nil {
		return nil
	}
	return new(*p)
}

func describeFault(e fault.Entry) Fault {
	f := Fault{
		API: apiName(e.API), Delay: Duration(e.Delay), Node: clonePointer(e.Node), Topic: e.Topic,
		Partition: clonePointer(e.Partition), Group: e.Group, ClientID: e.ClientID, Count: e.Count, ID: e.ID, Hits: e.Hits,
	}
	switch {
	case e.Error != nil:
		f.Error = errorName(e.Error)
	case e.DropRequest:
		f.Drop = DropRequest
	case e.DropResponse:
		f.Drop = DropResponse
	}
	return f
}

// apiName is Kafka's name for an API, where kmsg has another.
func apiName(key kmsg.Key) string {
	if key == kmsg.AlterPartitionAssignments {
		return "AlterPartitionReassignments"
	}
	return key.Name()
}

// errorName is Kafka's name for an error, where kerr keeps an older one.
func errorName(e *kerr.Error) string {
	if e.Code == kerr.NotLeaderForPartition.Code {
		return "NOT_LEADER_OR_FOLLOWER"
	}
	return e.Message
}

// kafkaError finds an error by Kafka's name for it, or by kerr's.
func kafkaError(name string) (*kerr.Error, error) {
	const maxCode = 200
	all := []*kerr.Error{kerr.UnknownServerError}
	for code := range int16(maxCode) {
		if e := kerr.TypedErrorForCode(code); e != nil && e.Code == code {
			if all = append(all, e); strings.EqualFold(e.Message, name) {
				return e, nil
			}
		}
	}
	return choose("error", name, all, errorName)
}

// choose finds a choice by its name, in any case, or lists them all.
func choose[T any](what, name string, choices []T, nameOf func(T) string) (choice T, err error) {
	if i := slices.IndexFunc(choices, func(c T) bool { return strings.EqualFold(nameOf(c), name) }); i >= 0 {
		return choices[i], nil
	}
	names := make([]string, len(choices))
	for i, c := range choices {
		names[i] = nameOf(c)
	}
	slices.SortFunc(names, cmp.Compare)
	return choice, invalidf("there is no %s %q; choose from %s", what, name, strings.Join(names, ", "))
}
