package remote

import (
	"context"
	"fmt"
	"net/http"

	"github.com/alecthomas/kong"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
)

type nodeCommands struct {
	Kill      nodeCommand      `cmd:"" help:"Crash a broker, as kill -9 would."`
	Stop      nodeCommand      `cmd:"" help:"Shut a broker down cleanly."`
	Start     nodeCommand      `cmd:"" help:"Bring a node back on its own port."`
	Pause     nodeCommand      `cmd:"" help:"Freeze all of a broker's traffic."`
	Resume    nodeCommand      `cmd:"" help:"Undo pause."`
	Isolate   nodeCommand      `cmd:"" help:"Cut a broker off from the other nodes; clients still reach it."`
	Lag       nodeCommand      `cmd:"" help:"Stall a broker's replica fetches while its heartbeats go on."`
	Heal      nodeCommand      `cmd:"" help:"Undo isolate, lag and pause."`
	Advertise advertiseCommand `cmd:"" help:"Change the address that clients are given."`
}

type nodeCommand struct {
	ID         string `arg:"" help:"The node's id."`
	Controller bool   `help:"Do the same to the node's Raft voter, which may be the controller."`
	apiFlags
}

func nodePath(id, rest string) string { return "/v1/nodes/" + pathSegment(id) + "/" + rest }

// Run applies the verb that it was called by.
func (c *nodeCommand) Run(ctx context.Context, line *kong.Context) error {
	call := post(nodePath(c.ID, line.Selected().Name), map[string]bool{"controller": c.Controller})
	return show(ctx, &c.apiFlags, call, func(p *console.Printer, n *api.NodeStatus) {
		state := fmt.Sprintf("Broker %d is %s", n.ID, brokerState(n))
		if n.Voter != "" {
			state += fmt.Sprintf("; its Raft voter is %s", n.Voter)
		}
		p.Linef("%s.", state)
	})
}

type advertiseCommand struct {
	ID       string `arg:"" help:"The node's id."`
	Address  string `arg:"" help:"HOST:PORT."`
	Listener string `placeholder:"NAME" help:"The listener, if not the first for clients."`
	apiFlags
}

// Run changes the advertised address.
func (c *advertiseCommand) Run(ctx context.Context) error {
	body := map[string]string{"listener": c.Listener, "address": c.Address}
	call := apiCall{http.MethodPut, nodePath(c.ID, "advertised"), body}
	return show(ctx, &c.apiFlags, call, say(fmt.Sprintf("Broker %s is advertised as %s.", c.ID, c.Address)))
}
