package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/dustin/go-humanize/english"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign/clone"
	"github.com/minikafka/minikafka/internal/reading"
)

type cloneCommand struct {
	Dir    string        `arg:"" help:"The folder for the project. It is made if it is missing."`
	Source foreign.Flags `embed:""`

	Topic   []string     `placeholder:"PATTERN" help:"Only the topics that match, as in 'orders*'. Repeatable."`
	Last    int          `placeholder:"N" help:"Copy the newest N records of each topic too."`
	Since   api.Duration `placeholder:"1h" help:"Copy the records that are no older than this too."`
	Brokers int          `default:"1" placeholder:"N" help:"How many brokers the copy has; 1 by default."`
}

// Run writes the project, and says how to start it.
func (c *cloneCommand) Run(ctx context.Context) error {
	switch {
	case c.Dir == "":
		return errors.New("the folder's name is empty; write . for this one")
	case c.Last < 0 || c.Last > reading.MaxLast || c.Since < 0:
		return fmt.Errorf("--last takes up to %d records, and neither it nor --since can be negative", reading.MaxLast)
	case c.Brokers < 1 || c.Brokers > api.MaxBrokers:
		return fmt.Errorf("--brokers takes a number from 1 to %d", api.MaxBrokers)
	}
	ctx, stop := untilStopped(ctx)
	defer stop()
	result, err := clone.Run(ctx, clone.Options{
		Dir: c.Dir, Source: c.Source, Patterns: c.Topic, Brokers: c.Brokers, Last: c.Last, Since: time.Duration(c.Since),
		Log: os.Stderr, Terminal: console.Terminal(),
	})
	if err != nil && ctx.Err() != nil {
		return errors.New("interrupted; nothing was written")
	}
	if err != nil {
		return err
	}
	p := console.NewPrinter(os.Stdout)
	p.Linef("Copied %s, %s and %s, from a cluster with the APIs of Kafka %s.", english.Plural(result.Topics, "topic", ""),
		english.Plural(result.Schemas, "schema", ""), english.Plural(result.Records, "record", ""), result.Release)
	for _, note := range result.Notes {
		p.Linef("%s", note)
	}
	if result.Records > 0 {
		p.Linef("The fixtures hold the source's own data. Look through them before you commit or share them.")
	}
	dir := c.Dir
	if strings.HasPrefix(dir, "-") {
		dir = "./" + dir
	}
	p.Linef("Start it: cd %s && minikafka up", shellescape.Quote(dir))
	return p.Flush()
}
