// Command minikafka is a Kafka-compatible broker for development, tests and learning. It is a thin caller of
// package lab: flags, signals and subcommands.
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/minikafka/minikafka/internal/version"
)

const description = `A Kafka-compatible broker for local development, integration tests and learning.

With no arguments it serves localhost:9092 from the folder minikafka-data.
Kafka's own tools and clients work against it.

    minikafka [server.properties] [--override KEY=VALUE]... [--port PORT]
              [--data DIR | --ephemeral] [--brokers N] [--topic NAME:3:1]...
              [--user NAME:SECRET] [--tls] [--http ADDR] [--log-level LEVEL]

"minikafka serve --help" explains these flags.`

// subcommand is one entry of the command line. Its struct holds its flags, and has a Run method or subcommands.
type subcommand struct {
	name, help string
	grammar    func() any
}

func blank[T any]() any { return new(T) }

const defaultCommand = "serve"

var subcommands = []subcommand{
	{"serve", "Run a broker or a cluster. This is the default.", blank[serveCommand]},
	{"run", "Run a command beside a throwaway broker: minikafka run -- pytest.", blank[runCommand]},
	{"wait", "Wait until a broker answers, a group has caught up, or a topic has its records.", blank[waitCommand]},
	{"topic", "Create, list, describe, alter and delete topics.", blank[topicCommands]},
	{"produce", "Write lines, JSON lines or filler to a topic.", blank[produceCommand]},
	{"consume", "Print the records of a topic, or wait for those that match.", blank[consumeCommand]},
	{"schema", "List, show, register, check and delete the registry's schemas.", blank[schemaCommands]},
	{"group", "List, describe, delete, reset, evict from and rebalance consumer groups.", blank[groupCommands]},
	{"clients", "Show who is connected, what each reads and writes, and its last error.", blank[clientsCommand]},
	{"trace", "Print the requests of clients, with their outcomes.", blank[traceCommand]},
	{"explain", "Say why a topic's segments are still there, or why a --group gets no records.", blank[explainCommand]},
	{"disk", "Show the bytes stored by topic, partition and node.", blank[diskCommand]},
	{"config", "Show each setting in force, its source, and what it overrides.", blank[configCommand]},
	{"status", "Show the nodes, and each partition's leader, ISR, lag and troubles.", blank[statusCommand]},
	{"troubles", "Show the warnings, refused requests and stuck groups: why a test failed.", blank[troublesCommand]},
	{"advance", "Make everything older, and run retention and compaction.", blank[advanceCommand]},
	{"roll", "Close a topic's active segments.", blank[rollCommand]},
	{"compact", "Roll and compact a topic now.", blank[compactCommand]},
	{"node", "Kill, stop, start, pause, resume, isolate, lag or heal a node.", blank[nodeCommands]},
	{"fault", "Make clients' requests fail, wait or vanish.", blank[faultCommands]},
	{"chaos", "Start or stop shaking clients with what a real cluster does to them.", blank[chaosCommands]},
	{"audit", "Say what the brokers saw the application get wrong. It needs --audit at the start.", blank[auditCommand]},
	{"reset", "Return the cluster to how it started.", blank[resetCommand]},
	{"snapshot", "Save the whole cluster in a file, or return it to one.", blank[snapshotCommands]},
	{"completion", "Print what a shell needs to complete these commands: source <(minikafka completion bash).",
		blank[completionCommand]},
	{"import", "Copy the topics of a stopped minikafka or Apache Kafka into a new data folder.", blank[importCommand]},
}

func main() { os.Exit(run(os.Args[1:])) }

// parse builds the grammar of only the command that is asked for: all of them would take a third of a broker's start.
func parse(args []string) (*kong.Context, error) {
	first := ""
	if len(args) > 0 {
		first = args[0]
	}
	wanted := subcommands
	switch i := slices.IndexFunc(subcommands, func(s subcommand) bool { return s.name == first }); {
	case i >= 0:
		wanted = subcommands[i : i+1]
	case first == "help":
		return parse(append(slices.Clone(args[1:]), "--help"))
	case first != "--help" && first != "-h":
		if err := checkIsFile(first); err != nil {
			return nil, err
		}
		return parse(append([]string{defaultCommand}, args...))
	}
	if first == defaultCommand || first == "run" {
		go warmUp()
	}
	line, err := newParser(wanted).Parse(args)
	return line, listChoices(err)
}

func newParser(wanted []subcommand) *kong.Kong {
	options := []kong.Option{
		kong.Name("minikafka"), kong.Description(description),
		kong.Vars{"version": versionLine(), "chaosKinds": chaosKinds},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
	}
	for _, s := range wanted {
		options = append(options, kong.DynamicCommand(s.name, s.help, "", s.grammar()))
	}
	var root struct {
		Version kong.VersionFlag `help:"Print the version."`
	}
	return kong.Must(&root, options...)
}

// listChoices replaces kong's message about a missing or unknown verb, which names five choices at most.
func listChoices(err error) error {
	failure, ok := errors.AsType[*kong.ParseError](err)
	if !ok || failure.Context.Selected() == nil || failure.Context.Selected().Leaf() {
		return err
	}
	group := failure.Context.Selected()
	var names []string
	for _, verb := range group.Children {
		names = append(names, verb.Name)
	}
	return fmt.Errorf("%s must be followed by one of %s", group.Name, strings.Join(names, ", "))
}

// checkIsFile tells a mistyped command from a properties file, as the default command takes either for the file.
func checkIsFile(word string) error {
	if _, err := os.Stat(word); word == "" || strings.ContainsAny(word, `-./\`) || !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var names []string
	for _, s := range subcommands {
		names = append(names, s.name)
	}
	return fmt.Errorf("%q is neither a file nor a command; choose from %s", word, strings.Join(names, ", "))
}

func run(args []string) int {
	if os.Getenv("COMP_LINE") != "" {
		complete()
	}
	command, err := parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "minikafka: %v; see minikafka --help\n", err)
		return 2
	}
	command.BindTo(context.Background(), (*context.Context)(nil))
	err = command.Run()
	if status, ok := errors.AsType[exitError](err); ok {
		return int(status)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "minikafka:", err)
		return 1
	}
	return 0
}

func versionLine() string {
	return fmt.Sprintf("minikafka %s, compatible with Apache Kafka 4.4, built with %s", version.Number, runtime.Version())
}
