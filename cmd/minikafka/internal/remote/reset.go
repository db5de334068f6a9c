package remote

import (
	"context"
	"strings"

	"github.com/minikafka/minikafka/api"
)

type resetCommand struct {
	KeepTopics bool     `help:"Only empty the topics, without rewinding offsets, so that connected clients carry on."`
	Mend       bool     `help:"With --keep-topics, also clear the faults and bring every node back."`
	Except     []string `sep:"none" placeholder:"PATTERN" help:"Spare the topics that match, such as '_*'. Repeatable."`
	Schemas    bool     `help:"Clear the schema registry too. Clients that remember ids must then be restarted."`
	confirmFlags
}

// Run resets the cluster.
func (c *resetCommand) Run(ctx context.Context) error {
	done := "The cluster is as it started."
	if c.KeepTopics {
		done = "The topics have only the records that they started with."
	}
	if c.Except != nil {
		done = strings.TrimSuffix(done, ".") + ", but for " + strings.Join(c.Except, ", ") + "."
	}
	return c.confirmed(func(confirm bool) error {
		body := struct {
			api.ResetOptions
			Confirm bool `json:"confirm"`
		}{api.ResetOptions{KeepTopics: c.KeepTopics, Mend: c.Mend, Except: c.Except, Schemas: c.Schemas}, confirm}
		return show(ctx, &c.apiFlags, post("/v1/reset", body), say(done))
	})
}
