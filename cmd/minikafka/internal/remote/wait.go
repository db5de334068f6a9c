package remote

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
)

type waitCommand struct {
	Address         string `arg:"" optional:"" help:"Ask these Kafka ports, as HOST:PORT,..."`
	BootstrapServer string `placeholder:"HOST:PORT,..." help:"The same as the argument."`

	Port    int          `placeholder:"PORT" help:"Ask this port of localhost."`
	TLS     bool         `name:"tls" help:"The listener uses TLS."`
	Timeout api.Duration `default:"30s" help:"Give up after this long, and say why."`

	Group     string `placeholder:"G" help:"Wait for this group, with --caught-up or --members."`
	CaughtUp  bool   `help:"Until it has committed every record, and its output is visible."`
	Members   *int   `placeholder:"N" help:"Until it is stable with this many members, and has its partitions."`
	Idle      bool   `help:"Until every group that is at work is caught up, as at the end of a pipeline."`
	Topic     string `placeholder:"T" help:"Wait for this topic, with --records. Or narrow --caught-up to it."`
	Partition *int32 `placeholder:"P" help:"Only this partition of the topic."`
	Records   int    `placeholder:"N" help:"Until it holds this many committed records."`
	apiFlags
}

// Run waits for what the flags name, or without any for the broker itself.
func (c *waitCommand) Run(ctx context.Context) error {
	until := api.Condition{
		Group: c.Group, CaughtUp: c.CaughtUp, Members: c.Members, Topic: c.Topic, Partition: c.Partition, Records: c.Records,
		Idle: c.Idle,
	}
	if until == (api.Condition{}) {
		return c.awaitBroker(ctx)
	}
	if c.Address != "" || c.Port != 0 || c.BootstrapServer != "" && c.givenAddress() == "" {
		return errors.New("a wait for a group or a topic asks the HTTP port; give that with --http, not the Kafka address")
	}
	until.Timeout = max(c.Timeout, 1) // Zero would be the default.
	return show(ctx, &c.apiFlags, post("/v1/wait", until), func(_ *console.Printer, waited *api.Waited) {
		for _, timer := range waited.Timers {
			fmt.Fprintln(os.Stderr, "timer: "+console.Printable(timer.Text))
		}
	})
}
