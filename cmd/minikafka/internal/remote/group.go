package remote

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign/reports"
	"github.com/minikafka/minikafka/internal/clock"
)

type groupCommands struct {
	List      groupListCommand      `cmd:"" help:"List the groups with their state and lag."`
	Describe  groupDescribeCommand  `cmd:"" help:"Show a group's members, and its position in each partition."`
	Delete    groupDeleteCommand    `cmd:"" help:"Delete a group that has no members, with its offsets."`
	Reset     groupResetCommand     `cmd:"" help:"Move the offsets of a group that has no members."`
	Evict     groupEvictCommand     `cmd:"" help:"Remove members as if their sessions had just expired."`
	Rebalance groupRebalanceCommand `cmd:"" help:"Force a rebalance."`
}

// groupPath is the route of a group, or of something under it.
func groupPath(group, rest string) string {
	if rest != "" {
		rest = "/" + rest
	}
	return "/v1/groups/" + pathSegment(group) + rest
}

type groupListCommand struct{ reportFlags }

// Run prints a line for each group.
func (c *groupListCommand) Run(ctx context.Context) error {
	read := func(r *reports.Reader) (*api.GroupList, error) { return r.Groups(ctx) }
	return showReport(ctx, &c.reportFlags, get("/v1/groups"), read, func(p *console.Printer, list *api.GroupList) {
		switch {
		case len(list.Groups) > 0:
			p.Row("GROUP", "STATE", "TYPE", "MEMBERS", "COORDINATOR", "LAG")
		case len(list.Unknown) > 0:
			p.Linef("No group is listed.")
		default:
			p.Linef("There are no groups.")
		}
		for _, g := range list.Groups {
			members := fmt.Sprint(len(g.Members))
			if g.MembersUnknown != "" {
				members = "unknown"
			}
			p.Row(g.ID, g.State, g.Type, members, fmt.Sprint(g.Coordinator), lagOf(g.Lag, g.LagReason))
		}
		printRemarks(p, api.Remarks{SilentNodes: list.SilentNodes, Unknown: list.Unknown})
	})
}

type groupDescribeCommand struct {
	Group string `arg:"" help:"The group."`
	reportFlags
}

// Run prints the group.
func (c *groupDescribeCommand) Run(ctx context.Context) error {
	return showReport(ctx, &c.reportFlags, get(groupPath(c.Group, "")),
		func(r *reports.Reader) (*api.Group, error) { return r.Group(ctx, c.Group) }, printGroup)
}

func printGroup(p *console.Printer, g *api.Group) {
	p.Linef("Group %s is %s (%s protocol, epoch %s, coordinator %d). Lag: %s.",
		g.ID, g.State, g.Type, orUnknown(int64(g.Epoch)), g.Coordinator, lagOf(g.Lag, g.LagReason))
	if g.Problem != "" {
		p.Linef("%s", g.Problem)
	}
	if g.MembersUnknown != "" {
		p.Linef("Its members are unknown, as %s.", g.MembersUnknown)
	}
	printDeadLetters(p, g.DeadLetters)
	if len(g.Members) > 0 {
		p.Linef("")
		p.Row("MEMBER", "CLIENT", "HOST", "LAST HEARTBEAT", "PARTITIONS")
	}
	for _, m := range g.Members {
		heard := "unknown"
		if m.SinceHeartbeatMs >= 0 {
			heard = clock.Span(time.Duration(m.SinceHeartbeatMs)*time.Millisecond) + " ago"
		}
		p.Row(m.ID, m.ClientID, m.Host, heard, fmt.Sprint(len(m.Assigned)))
	}
	if g.Type == "share" {
		printSharedPartitions(p, g)
		return
	}
	if len(g.Partitions) > 0 {
		p.Linef("")
		p.Row("PARTITION", "COMMITTED", "HIGH WATERMARK", "LAG", "READER")
	}
	for _, at := range g.Partitions {
		p.Row(fmt.Sprintf("%s-%d", at.Topic, at.Partition), numberOr(at.Committed, "-"),
			numberOr(at.HighWatermark, "unknown"), numberOr(at.Lag, "unknown"), cmp.Or(at.ClientID, at.Member, "-"))
	}
}

func printDeadLetters(p *console.Printer, queue *api.DeadLetterQueue) {
	switch {
	case queue == nil:
	case queue.Problem != "":
		p.Linef("Its dead letters are lost: %s.", queue.Problem)
	case queue.CopiesRecords:
		p.Linef("Its dead letters go to %s, with each record's key and value.", queue.Topic)
	default:
		p.Linef("Its dead letters go to %s, as headers without the record's key and value.", queue.Topic)
	}
}

func printSharedPartitions(p *console.Printer, g *api.Group) {
	var partitions, records [][]string
	for _, at := range g.Partitions {
		name := fmt.Sprintf("%s-%d", at.Topic, at.Partition)
		partitions = append(partitions, []string{
			name, numberOr(at.Committed, "-"), numberOr(at.HighWatermark, "unknown"), numberOr(at.Lag, "unknown"),
		})
		add := func(d api.Deliveries, state string) {
			offsets := fmt.Sprintf("%d-%d", d.FirstOffset, d.LastOffset)
			records = append(records, []string{name, offsets, fmt.Sprint(d.Count), state})
		}
		for _, d := range at.Exhausted {
			add(d, "ran out of deliveries")
		}
		for _, l := range at.Locks {
			add(l.Deliveries, fmt.Sprintf("locked by %s for another %s",
				cmp.Or(l.ClientID, l.Member), clock.Span(time.Duration(l.ExpiresInMs)*time.Millisecond)))
		}
	}
	table := func(rows [][]string, heading ...string) {
		if len(rows) > 0 {
			p.Linef("")
			p.Row(heading...)
		}
		for _, row := range rows {
			p.Row(row...)
		}
	}
	table(partitions, "PARTITION", "START", "HIGH WATERMARK", "LAG")
	table(records, "PARTITION", "OFFSETS", "DELIVERIES", "STATE")
}

func lagOf(lag *int64, reason string) string { return numberOr(lag, "unknown, as "+reason) }

func numberOr(n *int64, otherwise string) string {
	if n == nil {
		return otherwise
	}
	return fmt.Sprint(*n)
}

type groupDeleteCommand struct {
	Group string `arg:"" help:"The group."`
	apiFlags
}

// Run deletes the group.
func (c *groupDeleteCommand) Run(ctx context.Context) error {
	return show(ctx, &c.apiFlags, apiCall{method: http.MethodDelete, path: groupPath(c.Group, "")},
		say("Deleted group "+c.Group+"."))
}

type groupResetCommand struct {
	Group string      `arg:"" help:"The group."`
	To    resetTarget `required:"" placeholder:"earliest|latest|OFFSET|TIME|-1h" help:"TIME is RFC 3339 or Unix ms."`
	Topic []string    `help:"Only this topic, in which the group need have no offsets yet. Repeatable."`
	apiFlags
}

// resetTarget may begin with a dash, which would otherwise make it a flag.
type resetTarget string

// Decode implements kong.MapperValue.
func (t *resetTarget) Decode(ctx *kong.DecodeContext) error {
	if token := ctx.Scan.Pop(); !token.IsEOL() && !strings.HasPrefix(token.String(), "--") {
		*t = resetTarget(token.String())
	}
	return nil // The broker says what it takes.
}

// Run moves the offsets, and prints the group.
func (c *groupResetCommand) Run(ctx context.Context) error {
	to := api.GroupReset{To: string(c.To), Topics: c.Topic}
	return show(ctx, &c.apiFlags, post(groupPath(c.Group, "reset"), to), printGroup)
}

type groupEvictCommand struct {
	Group  string `arg:"" help:"The group."`
	Member string `arg:"" optional:"" help:"A member's id, instance id or client id. Without it, all members go."`
	apiFlags
}

// Run evicts, and prints the group.
func (c *groupEvictCommand) Run(ctx context.Context) error {
	return show(ctx, &c.apiFlags, post(groupPath(c.Group, "evict"), map[string]string{"member": c.Member}), printGroup)
}

type groupRebalanceCommand struct {
	Group string `arg:"" help:"The group."`
	apiFlags
}

// Run starts a rebalance, and prints the group.
func (c *groupRebalanceCommand) Run(ctx context.Context) error {
	return show(ctx, &c.apiFlags, post(groupPath(c.Group, "rebalance"), nil), printGroup)
}

func printGroupExplanation(p *console.Printer, x *api.GroupExplanation) {
	if len(x.Reasons) == 0 {
		p.Linef("Nothing is wrong with group %s. It is still at work; minikafka group describe shows how far it is.", x.Group)
	}
	printReasons(p, x.Reasons)
	printRemarks(p, api.Remarks{SilentNodes: x.SilentNodes})
}

func printReasons(p *console.Printer, reasons []api.Reason) {
	for _, r := range reasons {
		p.Linef("%s: %s", r.Code, r.Text)
	}
}
