// Command minikafka is a Kafka-compatible broker for development, tests and learning. This package starts and
// stops brokers. The subcommands that call a running broker are in package remote.
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/remote"
)

const description = `A Kafka-compatible broker for local development, integration tests and learning.

With no arguments it serves localhost:9092 from the folder minikafka-data.
Kafka's own tools and clients work against it.

    minikafka [server.properties] [--override KEY=VALUE]... [--port PORT]
              [--data DIR | --ephemeral] [--brokers N] [--topic NAME:3:1]...
              [--user NAME:SECRET] [--tls] [--http ADDR] [--log-level LEVEL]

"minikafka serve --help" explains these flags. A project keeps them in
minikafka.toml, and "minikafka up" starts its broker in the background.`

// commandLine is the grammar, in the groups that --help shows.
// Each command's struct holds its flags, and has a Run method or subcommands.
type commandLine struct {
	Version kong.VersionFlag `help:"Print the version."`

	Start struct {
		Serve  serveCommand  `cmd:"" help:"Run a broker or a cluster. This is the default."`
		Run    runCommand    `cmd:"" help:"Run a command beside a throwaway broker: minikafka run -- pytest."`
		Clone  cloneCommand  `cmd:"" help:"Write a project with the topics and schemas of a running Kafka."`
		Import importCommand `cmd:"" help:"Copy the topics of a stopped minikafka or Kafka into a new data folder."`
	} `embed:"" group:"Start a broker:"`

	Project struct {
		Up   upCommand   `cmd:"" help:"Start this folder's broker in the background, or apply an edited minikafka.toml."`
		Down downCommand `cmd:"" help:"Stop this folder's broker, and keep its data."`
		Logs logsCommand `cmd:"" help:"Print the log of this folder's broker."`
		Env  envCommand  `cmd:"" help:"Print the broker's addresses as variables, for a shell or .env."`
	} `embed:"" group:"Keep a broker up:"`

	remote.Commands

	Shell struct {
		Completion completionCommand `cmd:"" help:"Complete these commands in a shell: source <(minikafka completion bash)."`
	} `embed:"" group:"Set up a shell:"`
}

func main() { os.Exit(run(os.Args[1:])) }

func newParser() *kong.Kong {
	return kong.Must(&commandLine{}, kong.Name("minikafka"), kong.Description(description),
		kong.Vars{"version": versionLine(), "chaosKinds": remote.ChaosKinds},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}))
}

// parse takes a line that names no command for one of serve.
func parse(args []string) (*kong.Context, error) {
	if len(args) > 0 && args[0] == "help" {
		return parse(append(slices.Clone(args[1:]), "--help"))
	}
	parser := newParser()
	commands := commandNames(parser.Model.Node)
	switch {
	case len(args) == 0:
		args = []string{"serve"}
	case slices.Contains(commands, args[0]), args[0] == "--help", args[0] == "-h":
	case couldBeFileOrFlag(args[0]):
		args = append([]string{"serve"}, args...)
	default:
		return nil, fmt.Errorf("%q is neither a file nor a command; choose from %s", args[0], strings.Join(commands, ", "))
	}
	line, err := parser.Parse(args)
	if err != nil {
		return line, listChoices(refuseOtherCluster(err))
	}
	return line, refuseEmptyFlags(line)
}

// mayBeEmpty lists the flags for which an empty text has a meaning. The first three turn off what minikafka.toml sets.
var mayBeEmpty = []string{"chaos", "fixtures", "snapshot", "contains"}

// refuseEmptyFlags keeps a script's unset variable from passing for a flag that was left out. That would turn a report
// on production into one on the local broker, or a test against an older Kafka into one against the newest.
func refuseEmptyFlags(line *kong.Context) error {
	for _, step := range line.Path {
		f := step.Flag
		if f == nil || f.Target.Kind() != reflect.String || slices.Contains(mayBeEmpty, f.Name) {
			continue
		}
		if f.Target.IsZero() {
			return fmt.Errorf("--%s is empty; give it a value, as in --%s=%s", f.Name, f.Name, f.FormatPlaceHolder())
		}
	}
	return nil
}

func commandNames(parent *kong.Node) (names []string) {
	for _, command := range parent.Children {
		names = append(names, command.Name)
	}
	return names
}

// listChoices replaces kong's message about a missing or unknown verb, which names five choices at most.
func listChoices(err error) error {
	failure, ok := errors.AsType[*kong.ParseError](err)
	if !ok || failure.Context.Selected() == nil || failure.Context.Selected().Leaf() {
		return err
	}
	group := failure.Context.Selected()
	return fmt.Errorf("%s must be followed by one of %s", group.Name, strings.Join(commandNames(group), ", "))
}

// refuseOtherCluster replaces kong's "unknown flag" for a command that cannot be pointed at another cluster.
func refuseOtherCluster(err error) error {
	failure, ok := errors.AsType[*kong.ParseError](err)
	if !ok || failure.Context.Selected() == nil || !strings.Contains(err.Error(), "unknown flag --bootstrap-server") {
		return err
	}
	return foreign.Refusal(failure.Context.Selected().Path())
}

// couldBeFileOrFlag tells an argument of serve from a mistyped command.
func couldBeFileOrFlag(word string) bool {
	_, err := os.Stat(word)
	return word == "" || strings.ContainsAny(word, `-./\`) || !errors.Is(err, fs.ErrNotExist)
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
	if status, ok := errors.AsType[console.ExitError](err); ok {
		return int(status)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "minikafka:", err)
		return 1
	}
	return 0
}

func versionLine() string {
	return fmt.Sprintf("minikafka %s, compatible with Apache Kafka 4.4, built with %s", api.Version, runtime.Version())
}
