// Command minikafka is a Kafka-compatible broker for development, tests and learning. It is a thin caller of
// package lab: flags, signals and subcommands.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/alecthomas/kong"
)

const description = `A Kafka-compatible broker for local development, integration tests and learning.

With no arguments it serves localhost:9092 from the folder minikafka-data.
Kafka's own tools and clients work against it.

    minikafka [server.properties] [--override KEY=VALUE]... [--port PORT]
              [--data DIR | --ephemeral] [--brokers N] [--topic NAME:3:1]...
              [--user NAME:SECRET] [--tls] [--http ADDR] [--log-level LEVEL]

"minikafka serve --help" explains these flags.`

// commands is the command line.
type commands struct {
	Version kong.VersionFlag `help:"Print the version."`

	Serve serveCommand `cmd:"" default:"withargs" help:"Run a broker or a cluster. This is the default."`
	Run   runCommand   `cmd:"" help:"Run a command beside a throwaway broker: minikafka run -- pytest."`
	Wait  waitCommand  `cmd:"" help:"Wait until a broker's Kafka port answers."`

	Topic   topicCommands  `cmd:"" help:"Create, list, alter and delete topics."`
	Produce produceCommand `cmd:"" help:"Write the lines of stdin, or filler, to a topic."`
	Consume consumeCommand `cmd:"" help:"Print the records of a topic."`

	Explain explainCommand `cmd:"" help:"Say why each segment of a topic is still there, and when it will go."`
	Disk    diskCommand    `cmd:"" help:"Show the bytes stored by topic, partition and node."`
	Config  configCommand  `cmd:"" help:"Show each setting in force, its source, and what it overrides."`
	Status  statusCommand  `cmd:"" help:"Show the nodes, and each partition's leader, ISR, lag and troubles."`

	Advance advanceCommand `cmd:"" help:"Make everything older, and run retention and compaction."`
	Roll    rollCommand    `cmd:"" help:"Close a topic's active segments."`
	Compact compactCommand `cmd:"" help:"Roll and compact a topic now."`
	Node    nodeCommands   `cmd:"" help:"Kill, stop, start, pause, resume, isolate, lag or heal a node."`
	Fault   faultCommands  `cmd:"" help:"Make clients' requests fail, wait or vanish."`
	Reset   resetCommand   `cmd:"" help:"Return the cluster to how it started."`
}

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	parser := kong.Must(&commands{}, kong.Name("minikafka"), kong.Description(description), kong.Vars{"version": version()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}))
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "minikafka: %v; see minikafka --help\n", err)
		return 2
	}
	command.BindTo(context.Background(), (*context.Context)(nil))
	err = command.Run()
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "minikafka:", err)
		return 1
	}
	return 0
}

// release is set by the linker in a packaged build.
var release string

func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = &debug.BuildInfo{}
	}
	return fmt.Sprintf("minikafka %s, compatible with Apache Kafka 4.4, built with %s",
		cmp.Or(release, info.Main.Version), info.GoVersion)
}
