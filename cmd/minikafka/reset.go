package main

import "context"

type resetCommand struct {
	KeepTopics bool `help:"Only empty the topics, without rewinding offsets, so that connected clients carry on."`
	confirmFlags
}

// Run resets the cluster.
func (c *resetCommand) Run(ctx context.Context) error {
	done := "The cluster is as it started."
	if c.KeepTopics {
		done = "The topics are empty."
	}
	return c.confirmed(func(confirm bool) error {
		body := map[string]bool{"keepTopics": c.KeepTopics, "confirm": confirm}
		return show(ctx, &c.apiFlags, post("/v1/reset", body), say(done))
	})
}
