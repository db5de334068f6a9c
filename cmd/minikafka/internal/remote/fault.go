package remote

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
)

const faultsPath = "/v1/faults"

type faultCommands struct {
	Add   faultAddCommand   `cmd:"" help:"Make clients' requests fail, wait or vanish."`
	List  faultListCommand  `cmd:"" help:"List the faults with their hits."`
	Clear faultClearCommand `cmd:"" help:"Remove every fault."`
}

type faultAddCommand struct {
	API   string       `name:"api" required:"" placeholder:"NAME" help:"The API, such as Produce, Fetch or OffsetCommit."`
	Error string       `placeholder:"NAME" help:"Fail instead of doing the work, such as with NOT_LEADER_OR_FOLLOWER."`
	Delay api.Duration `placeholder:"2s" help:"Wait this long first."`
	Drop  string       `placeholder:"request|response" help:"Close the connection before the work, or after it."`
	Count int          `placeholder:"N" help:"Hit this many requests, not all."`

	Node      *int32 `placeholder:"ID" help:"Only on this node."`
	Topic     string `placeholder:"T" help:"Only this topic."`
	Partition *int32 `placeholder:"N" help:"Only this partition."`
	Group     string `placeholder:"G" help:"Only this group."`
	ClientID  string `name:"client-id" placeholder:"ID" help:"Only this client."`
	apiFlags
}

// Run adds the fault.
func (c *faultAddCommand) Run(ctx context.Context) error {
	f := api.Fault{
		API: c.API, Error: c.Error, Delay: c.Delay, Drop: c.Drop, Count: c.Count,
		Node: c.Node, Topic: c.Topic, Partition: c.Partition, Group: c.Group, ClientID: c.ClientID,
	}
	return show(ctx, &c.apiFlags, post(faultsPath, f), func(p *console.Printer, added *api.Fault) {
		printFaults(p, *added)
	})
}

func printFaults(p *console.Printer, faults ...api.Fault) {
	p.Row("ID", "API", "DOES", "ONLY", "HITS")
	for _, f := range faults {
		var does, only words
		does.add(f.Delay > 0, "delay", &f.Delay)
		does.add(f.Error != "", "error", f.Error)
		does.add(f.Drop != "", "drop", f.Drop)
		only.add(f.Node != nil, "node", *cmp.Or(f.Node, new(int32)))
		only.add(f.Topic != "", "topic", f.Topic)
		only.add(f.Partition != nil, "partition", *cmp.Or(f.Partition, new(int32)))
		only.add(f.Group != "", "group", f.Group)
		only.add(f.ClientID != "", "client", f.ClientID)
		hits := fmt.Sprint(f.Hits)
		if f.Count > 0 {
			hits += fmt.Sprint(" of ", f.Count)
		}
		p.Row(fmt.Sprint(f.ID), f.API, does.String(), only.String(), hits)
	}
}

type words []string

func (w *words) add(present bool, name string, value any) {
	if present {
		*w = append(*w, fmt.Sprint(name, " ", value))
	}
}

func (w *words) String() string { return cmp.Or(strings.Join(*w, ", "), "-") }

type faultListCommand struct{ apiFlags }

// Run lists the faults.
func (c *faultListCommand) Run(ctx context.Context) error {
	return show(ctx, &c.apiFlags, get(faultsPath), func(p *console.Printer, list *struct{ Faults []api.Fault }) {
		if len(list.Faults) == 0 {
			p.Linef("There are no faults.")
			return
		}
		printFaults(p, list.Faults...)
	})
}

type faultClearCommand struct{ apiFlags }

// Run removes the faults.
func (c *faultClearCommand) Run(ctx context.Context) error {
	return show(ctx, &c.apiFlags, apiCall{method: http.MethodDelete, path: faultsPath}, say("There are no faults."))
}
