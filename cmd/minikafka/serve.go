package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/remote"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/handoff"
	"github.com/minikafka/minikafka/internal/logging"
	"github.com/minikafka/minikafka/lab"
)

// clusterFlags describe the cluster to start.
type clusterFlags struct {
	Override []string `sep:"none" placeholder:"KEY=VALUE" help:"Set a key, above the file and KAFKA_*. Repeatable."`
	Brokers  *int     `placeholder:"N" help:"Run this many nodes in one process."`
	Topic    []string `sep:"none" placeholder:"NAME[:PARTITIONS[:RF[:KEY=VALUE...]]]" help:"Declare a topic. Repeatable."`
	Trace    bool     `help:"Record every request for minikafka trace, and not only the refused ones."`

	SchemaRegistry registryFlag `help:"Serve a schema registry too, on 127.0.0.1:8081 or, given =HOST:PORT, there."`

	Snapshot string `placeholder:"FILE" help:"Start from what snapshot save wrote, and return to it on every reset."`
	Fixtures string `placeholder:"DIR" help:"Load each TOPIC.jsonl of this folder, at the start and on every reset."`
	remote.PartitionerFlag
	ExitWithParent bool `help:"Stop and clean up when the process that started this one ends, however it ends."`
	chaosFlags
	securityFlags
	projectFlags
}

// options returns the lab's options, and the log's output for the caller to close.
// With freePorts, the addresses of the project's file are left to the project's own broker.
func (f *clusterFlags) options(
	sources config.Sources, logLevel string, freePorts bool,
) (lab.Options, io.Closer, error) {
	if err := f.takeProject(&logLevel); err != nil {
		return lab.Options{}, nil, err
	}
	if f.Brokers != nil && *f.Brokers < 1 {
		return lab.Options{}, nil, fmt.Errorf("--brokers is %d; it must be at least 1", *f.Brokers)
	}
	level, err := logging.ParseLevel(logLevel)
	if err != nil {
		return lab.Options{}, nil, err
	}
	users, err := f.users() // First: a password that lacks its colon passes for the file's name.
	if err != nil {
		return lab.Options{}, nil, err
	}
	sources.Environ, sources.Overrides = os.Environ(), f.Override
	load := f.file.Config
	if freePorts {
		load = f.file.ConfigOnFreePorts
	}
	static, err := load(sources)
	if err != nil {
		return lab.Options{}, nil, err
	}
	if static, err = f.SchemaRegistry.apply(static); err != nil {
		return lab.Options{}, nil, err
	}
	topics := make([]lab.Topic, len(f.Topic))
	for i, text := range f.Topic {
		if topics[i], err = lab.ParseTopic(text); err != nil {
			return lab.Options{}, nil, err
		}
	}
	o := lab.Options{
		Brokers: *cmp.Or(f.Brokers, new(0)), Topics: topics, Config: static, Fixtures: f.Fixtures, Partitioner: f.Partitioner,
		Snapshot: f.Snapshot, Progress: console.Terminal(), Trace: f.Trace, Users: users, TLS: f.TLS,
	}
	if err := cmp.Or(f.addTo(&o), f.addProjectTopics(&o)); err != nil {
		return lab.Options{}, nil, err
	}
	output, err := logging.Output(os.Stderr, os.Getenv("LOG_DIR"))
	if err != nil {
		return lab.Options{}, nil, err
	}
	o.Logger = logging.New(output, level)
	if err := addImageTopics(&o); err != nil {
		return lab.Options{}, nil, errors.Join(err, output.Close())
	}
	return o, output, nil
}

// parent is read at once, as the parent may end while the cluster starts.
var parent = os.Getppid()

// onParentExit calls stop when the parent ends, if the flag asks for that, unless ctx ends first.
func (f *clusterFlags) onParentExit(ctx context.Context, stop func()) {
	if f.ExitWithParent {
		go func() {
			if awaitParent(ctx, parent) {
				stop()
			}
		}()
	}
}

type serveCommand struct {
	File string `arg:"" optional:"" name:"server.properties" help:"Kafka's own configuration file."`

	Port          *int   `placeholder:"PORT" help:"Serve clients on this port instead of 9092. 0 picks a free one."`
	Data          string `placeholder:"DIR" xor:"folder" help:"Keep the data in this folder instead of minikafka-data."`
	Ephemeral     bool   `xor:"folder" help:"Use a temporary folder, skip syncs, and remove the folder on exit."`
	HTTP          string `name:"http" placeholder:"ADDR|off" help:"Serve HTTP here, not on 127.0.0.1:8092. Port 0 is any."`
	ExitWithStdin bool   `help:"Stop and clean up when stdin closes. On Windows, a program has no other way to ask that."`
	LogLevel      string `default:"info" placeholder:"LEVEL" help:"How much to log to stderr: error, warn, info or debug."`
	clusterFlags
}

// Run serves until a signal comes.
func (s *serveCommand) Run(ctx context.Context) error {
	ctx, stop := untilStopped(ctx)
	defer stop()
	s.onParentExit(ctx, stop)
	if s.ExitWithStdin {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin) // However it ends, nobody is there any more.
			stop()
		}()
	}
	o, logOutput, err := s.options(config.Sources{File: s.File}, s.LogLevel, s.Port != nil && *s.Port == 0)
	if err != nil {
		return err
	}
	defer logOutput.Close()
	fill(&s.Ephemeral, s.file.Ephemeral, s.given["ephemeral"] || s.given["data"])
	o.Dir, o.Ephemeral = s.Data, s.Ephemeral
	if s.Ephemeral { // As the test packages start it. Data that is kept is none of a run's business.
		o.Run = os.Getenv(handoff.Variable)
	}
	if s.Port != nil {
		if o.Config, err = o.Config.WithPort(*s.Port); err != nil {
			return err
		}
	}
	if s.HTTP != "" {
		if o.Config, err = o.Config.With("--http", map[string]string{"minikafka.http.listener": s.HTTP}); err != nil {
			return err
		}
	}
	c, err := lab.Start(ctx, o)
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		return nil
	}
	if err != nil {
		return err
	}
	fmt.Println(readyLine(c, o.Config))
	select {
	case <-ctx.Done():
		o.Logger.Info("stopping")
	case err = <-c.Failed():
	}
	return errors.Join(err, c.Close())
}

// readyLine is the first line on stdout, which scripts wait for and read.
func readyLine(c *lab.Cluster, given *config.Static) string {
	line := "ready bootstrap=" + strings.Join(c.Addrs(), ",")
	if c.URL() != "" {
		line += " http=" + c.URL()
	}
	if c.Token() != "" {
		if c.Token() != given.Broker().HTTPToken { // One that the user chose is never printed.
			line += " token=" + c.Token()
		}
		line += " page=" + c.PageURL()
	}
	if c.RegistryURL() != "" {
		line += " registry=" + c.RegistryURL()
	}
	if path := c.CAFile(); path != "" {
		line += " ca=" + path
	}
	return line
}
