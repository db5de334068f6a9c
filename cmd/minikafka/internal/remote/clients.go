package remote

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/internal/clock"
)

type clientsCommand struct{ apiFlags }

// Run prints a line for each client, and then their problems in words.
func (c *clientsCommand) Run(ctx context.Context) error {
	return show(ctx, &c.apiFlags, get("/v1/clients"), printClients)
}

func printClients(p *console.Printer, list *api.ClientList) {
	if len(list.Clients) == 0 {
		p.Linef("No client has connected.")
	} else {
		p.Row("CLIENT", "HOST", "SOFTWARE", "PRINCIPAL", "CONNECTIONS", "SEEN", "GROUPS", "READS", "WRITES", "LAST ERROR")
	}
	var problems []api.Reason
	var remedies []string
	for _, c := range list.Clients {
		lastError := "-"
		if e := c.LastError; e != nil {
			lastError = fmt.Sprintf("%s (%s, %s%s)", e.Error, e.API, ago(e.At), injectedBy(e.InjectedBy))
			if e.Remedy != "" && len(c.Problems) == 0 {
				remedies = append(remedies, fmt.Sprintf("Client %q got %s. %s.", c.ClientID, e.Error, e.Remedy))
			}
		}
		p.Row(cmp.Or(c.ClientID, "-"), c.Host, cmp.Or(strings.TrimSpace(c.Software+" "+c.Version), "unknown"),
			cmp.Or(c.Principal, "-"), fmt.Sprint(c.Connections), ago(c.LastSeenAt),
			firstFew(c.Groups), firstFew(c.Reads), firstFew(c.Writes), lastError)
		problems = append(problems, c.Problems...)
	}
	if len(problems)+len(remedies) > 0 {
		p.Linef("")
	}
	for _, remedy := range remedies {
		p.Linef("%s", remedy)
	}
	printReasons(p, problems)
	printRemarks(p, api.Remarks{SilentNodes: list.SilentNodes})
}

func injectedBy(source string) string {
	if source == "" {
		return ""
	}
	return ", injected by " + source
}

func ago(t time.Time) string { return clock.Span(max(time.Since(t), 0)) + " ago" }

func firstFew(names []string) string {
	const most = 3
	if len(names) > most {
		return fmt.Sprintf("%s,+%d", strings.Join(names[:most], ","), len(names)-most)
	}
	return cmp.Or(strings.Join(names, ","), "-")
}
