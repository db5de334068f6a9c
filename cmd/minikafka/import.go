package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/importer"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/logging"
	"github.com/minikafka/minikafka/log"
)

const (
	// A line of progress is due after this long, or after this many bytes.
	progressInterval = 2 * time.Second
	progressBytes    = 128 << 20
)

type importCommand struct {
	Source []string `arg:"" sep:"none" help:"A data folder, one of log.dirs, or a partition folder. It is never changed."`

	Data   string `required:"" placeholder:"DIR" help:"The new data folder. It must be missing or empty."`
	NodeID int32  `default:"1" placeholder:"ID" help:"The node.id of the broker that is to serve it."`
	Config string `placeholder:"FILE" help:"The source's server.properties, for its retention and compaction settings."`
}

// Run imports, and says what the new folder holds.
func (c *importCommand) Run(ctx context.Context) error {
	if c.NodeID < 0 || c.Data == "" {
		return errors.New("--data must name a folder, and --node-id must be 0 or more")
	}
	ctx, stop := untilStopped(ctx)
	defer stop()
	result, err := importer.Run(ctx, importer.Options{
		Sources: c.Source, Dir: c.Data, NodeID: c.NodeID, Properties: c.Config,
		Logger: logging.New(os.Stderr, slog.LevelWarn), Progress: showProgress(),
	})
	if errors.Is(err, context.Canceled) {
		return fmt.Errorf("the import was interrupted, and %s is empty again", c.Data)
	}
	if err != nil {
		return err
	}
	p := console.NewPrinter(os.Stdout)
	c.print(p, result)
	return p.Flush()
}

func showProgress() func(copiedBytes, totalBytes int64) {
	shownAt, shownBytes := time.Now(), int64(0)
	return func(copied, total int64) {
		if copied-shownBytes >= max(progressBytes, total/100) || time.Since(shownAt) >= progressInterval {
			shownAt, shownBytes = time.Now(), copied
			fmt.Fprintf(os.Stderr, "copied %s of %s (%d%%)\n",
				disk.FormatSize(copied), disk.FormatSize(total), 100*copied/max(total, copied))
		}
	}
}

func (c *importCommand) print(p *console.Printer, r *importer.Result) {
	var held, unknown bool
	p.Row("TOPIC", "PARTITIONS", "RECORDS", "SIZE", "SETTINGS")
	for _, t := range r.Topics {
		settings := "unknown"
		if t.Held {
			settings = "the source's, on hold"
		}
		held, unknown = held || t.Held, unknown || !t.Held
		p.Row(t.Name, fmt.Sprint(t.Partitions), fmt.Sprint(t.Records), disk.FormatSize(t.SizeBytes), settings)
	}
	p.Linef("")
	p.Linef("Imported %d topic(s), and the offsets of %d group(s). Users and ACLs are not imported.",
		len(r.Topics), r.Groups)
	p.Linef("Nothing that was imported expires or is compacted until you say so.")
	if held && c.Config == "" {
		p.Linef("What the source's server.properties set is not on its disk, so Kafka's defaults stand in for it.")
		p.Linef("If it set retention or compaction, import again with --config FILE.")
	}
	if len(r.LeftOut) > 0 {
		p.Linef("These settings are of no use to the copy, and were left out: %s.", strings.Join(r.LeftOut, ", "))
	}
	if unknown {
		p.Linef("Where no metadata gave the settings, a topic has cleanup.policy=delete, retention.ms=-1 and")
		p.Linef("retention.bytes=-1. Its partitions were counted from their folders, so it may lack the last ones.")
	}
	p.Linef("")
	p.Linef("Serve it:          %s", c.serveCommand(r))
	if held {
		p.Linef("Ask why it stays:  minikafka explain TOPIC")
		p.Linef("See what would go: minikafka explain TOPIC --with %s=false", config.HoldKey)
		p.Linef("Let it go:         %s", log.HowToLiftHold("TOPIC"))
	}
	if unknown {
		p.Linef("Set a policy:      minikafka topic alter TOPIC --config retention.ms=604800000")
	}
}

func (c *importCommand) serveCommand(r *importer.Result) string {
	words := []string{"minikafka", "--data", c.Data}
	if c.NodeID != 1 {
		words = append(words, "--override", fmt.Sprint("node.id=", c.NodeID))
	}
	for _, setting := range r.Overrides {
		words = append(words, "--override", setting)
	}
	return shellescape.QuoteCommand(words)
}
