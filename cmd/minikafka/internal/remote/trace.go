package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/internal/network"
)

type traceCommand struct {
	Follow   bool   `short:"f" help:"Record every request, and print each as it comes. --json gives one on each line."`
	Errors   bool   `help:"Only refusals and injected faults."`
	ClientID string `name:"client-id" placeholder:"ID" help:"Only this client."`
	Topic    string `placeholder:"T" help:"Only requests that name this topic."`
	Group    string `placeholder:"G" help:"Only requests that name this group, which a Fetch does not."`
	API      string `name:"api" placeholder:"NAME" help:"Only this API, such as Produce, Fetch or JoinGroup."`
	apiFlags
}

// Run prints a line for each request.
func (c *traceCommand) Run(ctx context.Context) error {
	call := get("/v1/trace?" + url.Values{
		"follow": {strconv.FormatBool(c.Follow)}, "errors": {strconv.FormatBool(c.Errors)},
		"clientId": {c.ClientID}, "topic": {c.Topic}, "group": {c.Group}, "api": {c.API},
	}.Encode())
	if c.Follow {
		return c.follow(ctx, call)
	}
	return show(ctx, &c.apiFlags, call, func(p *console.Printer, t *api.Trace) {
		if len(t.Requests) == 0 {
			p.Linef("No request matches. Those that succeed are recorded only during trace -f, or with --trace on the broker.")
		}
		for i := range t.Requests {
			printRequest(p, &t.Requests[i])
		}
		printRemarks(p, api.Remarks{SilentNodes: t.SilentNodes})
	})
}

func (c *traceCommand) follow(ctx context.Context, call apiCall) error {
	body, err := c.open(ctx, call)
	if err != nil {
		return err
	}
	defer body.Close()
	fmt.Fprintln(os.Stderr, "Following the trace; Ctrl-C ends it.")
	lines, p := json.NewDecoder(body), console.NewPrinter(os.Stdout)
	for {
		var r api.Request
		if err := lines.Decode(&r); err != nil {
			return fmt.Errorf("the broker has stopped sending its trace: %w", network.ExplainEOF(err, "the next request"))
		}
		if c.JSON {
			_ = json.NewEncoder(p.Out).Encode(r) // flush has the error.
		} else {
			printRequest(p, &r)
		}
		if err := p.Flush(); err != nil {
			return err
		}
	}
}

func printRequest(p *console.Printer, r *api.Request) {
	if r.AfterGap {
		p.Linef("(requests are missing here: they came faster than they were read)")
	}
	var about []string
	for _, group := range r.Groups {
		about = append(about, "group "+group)
	}
	for _, part := range r.Partitions {
		about = append(about, describePart(part, len(r.Partitions) > 1))
	}
	if r.MorePartitions {
		about = append(about, "…")
	}
	outcome := cmp.Or(r.Error, "ok")
	if r.Message != "" && !strings.HasPrefix(r.Message, r.Error) {
		outcome += " (" + r.Message + ")"
	}
	switch {
	case r.Fault != "" && r.Error == "" && !strings.Contains(r.Fault, "dropped"):
		outcome += " (fault: " + r.Fault + ")"
	case r.Fault != "" && r.Error == "":
		outcome = "fault: " + r.Fault
	case r.Fault != "":
		outcome += fmt.Sprintf(" (%s: %s)", cmp.Or(r.InjectedBy, "fault"), r.Fault)
	case r.Routine:
		outcome += " (routine)"
	}
	remedy := ""
	if r.Remedy != "" && r.InjectedBy == "" {
		remedy = ". " + r.Remedy + "."
	}
	p.Linef("%s node %d %s %s -> %s, %.1fms%s", r.At.Format("15:04:05.000"), r.Node, cmp.Or(r.ClientID, r.Host),
		strings.TrimSpace(r.API+" "+strings.Join(about, ", ")), outcome, r.TookMs, remedy)
}

// describePart gives such as orders-0@5 for a position, and orders-0@5..9 for records.
func describePart(part api.RequestPartition, withError bool) string {
	text := part.Topic
	if part.Partition != nil {
		text += fmt.Sprint("-", *part.Partition)
	}
	if part.Offset != nil {
		text += fmt.Sprint("@", *part.Offset)
	}
	if part.LastOffset != nil {
		text += fmt.Sprint("..", *part.LastOffset)
	}
	if withError && part.Error != "" {
		text += " " + part.Error
	}
	return text
}
