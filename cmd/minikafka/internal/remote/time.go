package remote

import (
	"context"
	"fmt"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/internal/disk"
)

type eventList struct{ Events []api.Event }

func printEvents(otherwise string) func(*console.Printer, *eventList) {
	return func(p *console.Printer, list *eventList) {
		if len(list.Events) == 0 {
			p.Linef("%s", otherwise)
			return
		}
		p.Row("ACTION", "PARTITION", "NODE", "OFFSETS", "SIZE", "REASON")
		for _, e := range list.Events {
			p.Row(e.Action, fmt.Sprint(e.Topic, "-", e.Partition), fmt.Sprint(e.Node),
				fmt.Sprint(e.BaseOffset, "-", max(e.BaseOffset, e.NextOffset-1)), disk.FormatSize(e.SizeBytes), e.Reason)
		}
	}
}

type advanceCommand struct {
	Duration api.Duration `arg:"" help:"How much older everything becomes, such as 90m or 8d."`
	confirmFlags
}

// Run skips time, and prints what was deleted or compacted.
func (c *advanceCommand) Run(ctx context.Context) error {
	return c.confirmed(func(confirm bool) error {
		body := struct {
			Duration api.Duration `json:"duration"`
			Confirm  bool         `json:"confirm"`
		}{c.Duration, confirm}
		return show(ctx, &c.apiFlags, post("/v1/advance", body), printEvents(
			fmt.Sprintf("Everything is %v older. Nothing became due; minikafka explain TOPIC says why.", c.Duration)))
	})
}

type rollCommand struct {
	Topic string `arg:"" help:"The topic."`
	apiFlags
}

// Run closes the active segments.
func (c *rollCommand) Run(ctx context.Context) error {
	return show(ctx, &c.apiFlags, post(topicPath(c.Topic, "roll"), nil),
		printEvents("The active segments are empty already."))
}

type compactCommand struct {
	Topic string `arg:"" help:"The topic."`
	apiFlags
}

// Run rolls and compacts.
func (c *compactCommand) Run(ctx context.Context) error {
	return show(ctx, &c.apiFlags, post(topicPath(c.Topic, "compact"), nil), printEvents("There was nothing to compact."))
}
