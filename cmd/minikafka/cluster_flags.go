package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/remote"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/logging"
	"github.com/minikafka/minikafka/lab"
)

const (
	httpListenerKey     = "minikafka.http.listener"
	httpTokenKey        = "minikafka.http.token"
	registryListenerKey = "minikafka.schema.registry.listener"
)

// clusterFlags describe the cluster to start.
type clusterFlags struct {
	Override []string `sep:"none" placeholder:"KEY=VALUE" help:"Set a key, above the file and KAFKA_*. Repeatable."`
	Brokers  *int     `placeholder:"N" help:"Run this many nodes in one process."`
	Topic    []string `sep:"none" placeholder:"NAME[:PARTITIONS[:RF[:KEY=VALUE...]]]" help:"Declare a topic. Repeatable."`
	Trace    bool     `help:"Record every request for minikafka trace, and not only the refused ones."`

	SchemaRegistry registryFlag `help:"Serve a schema registry too: on 8081 (run takes a free port), or =HOST:PORT."`
	KafkaVersion   string       `placeholder:"X.Y" help:"Offer only the APIs and features of this Kafka, from 2.8 on."`

	Snapshot string `placeholder:"FILE" help:"Start from what snapshot save wrote, and return to it on every reset."`
	Fixtures string `placeholder:"DIR" help:"Load each TOPIC.jsonl of this folder, at the start and on every reset."`
	remote.PartitionerFlag
	chaosFlags
	securityFlags
	projectFlags

	logTo io.Writer // In place of stderr.
}

// options returns the lab's options, and the log's output for the caller to close.
// With freePorts, the addresses of the project's file are left to the project's own broker.
func (f *clusterFlags) options(
	sources config.Sources, logLevel *string, freePorts bool,
) (lab.Options, io.Closer, error) {
	if err := f.takeProject(logLevel); err != nil {
		return lab.Options{}, nil, err
	}
	if f.Brokers != nil && *f.Brokers < 1 {
		return lab.Options{}, nil, fmt.Errorf("--brokers is %d; it must be at least 1", *f.Brokers)
	}
	level, err := logging.ParseLevel(*logLevel)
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
	if f.KafkaVersion != "" {
		static, err = static.With("--kafka-version", map[string]string{config.ReleaseKey: f.KafkaVersion})
		if err != nil {
			return lab.Options{}, nil, err
		}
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
	output, err := logging.Output(cmp.Or[io.Writer](f.logTo, os.Stderr), os.Getenv("LOG_DIR"))
	if err != nil {
		return lab.Options{}, nil, err
	}
	o.Logger = logging.New(output, level)
	if err := addImageTopics(&o); err != nil {
		return lab.Options{}, nil, errors.Join(err, output.Close())
	}
	return o, output, nil
}

type parentFlag struct {
	ExitWithParent bool `help:"Stop and clean up when the process that started this one ends, however it ends."`
}

// parent is read at once, as the parent may end while the cluster starts.
var parent = os.Getppid()

// onParentExit calls stop when the parent ends, if the flag asks for that, unless ctx ends first.
func (f *parentFlag) onParentExit(ctx context.Context, stop func()) {
	if f.ExitWithParent {
		go func() {
			if awaitParent(ctx, parent) {
				stop()
			}
		}()
	}
}
