package nodes

import (
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/internal/traffic/activity"
	"github.com/minikafka/minikafka/internal/traffic/fault"
)

// Faults makes the requests of clients fail, wait or vanish.
type Faults struct{ set *Set }

// Faults returns the verbs that deal with faults.
func (s *Set) Faults() Faults { return Faults{s} }

// Add puts a fault in force. A topic that it names must exist.
func (all Faults) Add(f api.Fault) (api.Fault, error) {
	rule, err := ruleOf(f)
	if err != nil {
		return api.Fault{}, err
	}
	if f.Node != nil {
		_, err = all.set.node(*f.Node)
	} else {
		err = all.set.CheckOneProcess("a fault without a node")
	}
	if err == nil && f.Topic != "" && rule.API != kmsg.CreateTopics {
		err = all.checkPartitionExists(f.Topic, f.Partition)
	}
	if err != nil {
		return api.Fault{}, err
	}
	entry, err := all.set.faults.Add(rule)
	if err != nil {
		return api.Fault{}, refusal.Conflictf("%v", err)
	}
	return describeFault(entry), nil
}

func (all Faults) checkPartitionExists(topic string, partition *int32) error {
	t, err := refusal.FindTopic(all.set.Metadata(), topic)
	if err == nil && partition != nil {
		err = refusal.CheckPartition(t, *partition)
	}
	return err
}

// EndWaits has each fetch that is waiting answered now. Only then does a broker see that its client has hung up.
func (all Faults) EndWaits() { all.set.faults.EndWaits() }

// List gives the faults with their hits, spent ones included.
func (all Faults) List() []api.Fault {
	faults := []api.Fault{}
	for _, entry := range all.set.faults.List() {
		faults = append(faults, describeFault(entry))
	}
	return faults
}

// Clear removes every fault, and ends the delays that are under way.
func (all Faults) Clear() { all.set.faults.Clear() }

func ruleOf(f api.Fault) (rule fault.Rule, err error) {
	rule = fault.Rule{
		ClientID: f.ClientID, Group: f.Group, Topic: f.Topic,
		Node: clonePointer(f.Node), Partition: clonePointer(f.Partition),
		Delay:       time.Duration(f.Delay),
		DropRequest: f.Drop == api.DropRequest, DropResponse: f.Drop == api.DropResponse, Count: f.Count,
	}
	if rule.API, err = refusal.Choose("API", f.API, broker.APIs(), activity.APIName); err != nil {
		return rule, err
	}
	if f.Error != "" {
		if rule.Error, err = kafkaError(f.Error); err != nil {
			return rule, err
		}
	}
	switch {
	case f.Drop != "" && !rule.DropRequest && !rule.DropResponse:
		return rule, refusal.Invalidf("cannot drop %q; choose from %s, %s", f.Drop, api.DropRequest, api.DropResponse)
	case f.Drop != "" && f.Error != "":
		return rule, refusal.Invalidf("a fault gives an error or drops, not both")
	case f.Count < 0 || f.Delay < 0:
		return rule, refusal.Invalidf("the count and the delay of a fault cannot be negative")
	case f.Partition != nil && *f.Partition < 0:
		return rule, refusal.Invalidf("there is no partition %d; they count from 0 up", *f.Partition)
	case f.Drop == "" && f.Error == "" && f.Delay == 0:
		return rule, refusal.Invalidf("the fault does nothing; give it an error, a delay or a drop")
	}
	if err := rule.Check(); err != nil {
		return rule, refusal.Invalidf("%v", err)
	}
	return rule, nil
}

func clonePointer(p *int32) *int32 {
	if p == nil {
		return nil
	}
	return new(*p)
}

func describeFault(e fault.Entry) api.Fault {
	f := api.Fault{
		API: activity.APIName(e.API), Delay: api.Duration(e.Delay), Node: clonePointer(e.Node), Topic: e.Topic,
		Partition: clonePointer(e.Partition), Group: e.Group, ClientID: e.ClientID, Count: e.Count, ID: e.ID, Hits: e.Hits,
	}
	switch {
	case e.Error != nil:
		f.Error = refusal.ErrorName(e.Error)
	case e.DropRequest:
		f.Drop = api.DropRequest
	case e.DropResponse:
		f.Drop = api.DropResponse
	}
	return f
}

// kafkaError finds an error by Kafka's name for it, or by kerr's.
func kafkaError(name string) (*kerr.Error, error) {
	const maxCode = 200
	all := []*kerr.Error{kerr.UnknownServerError}
	for code := range int16(maxCode) {
		if e := kerr.TypedErrorForCode(code); e != nil && e.Code == code {
			all = append(all, e)
			if strings.EqualFold(e.Message, name) {
				return e, nil
			}
		}
	}
	return refusal.Choose("error", name, all, refusal.ErrorName)
}
