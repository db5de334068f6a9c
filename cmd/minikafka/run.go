package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/handoff"
	"github.com/minikafka/minikafka/internal/traffic/chaos"
	"github.com/minikafka/minikafka/lab"
)

type runCommand struct {
	Command []string `arg:"" passthrough:"partial" help:"The command and its arguments, after --."`

	File      string `name:"config" placeholder:"FILE" help:"A server.properties. Its addresses and folders are replaced."`
	LogLevel  string `default:"warn" placeholder:"LEVEL" help:"How much to log to stderr: error, warn, info or debug."`
	Ephemeral bool   `hidden:"" help:"It always is."`
	searchFlags
	parentFlag
	clusterFlags
}

// runner runs a command as often as it is asked to, each time beside a new cluster.
type runner struct {
	command []string
	flags   []string // As they were typed.
	options lab.Options
	handed  handoff.Options // For the clusters that the command starts.
	signals <-chan os.Signal
	logsIn  bool // The clusters have secrets. It is known after the first attempt.
}

// Run starts a throwaway cluster, runs the command beside it, and exits as the command did.
func (r *runCommand) Run(ctx context.Context) error {
	if r.Command[0] == "--" {
		r.Command = r.Command[1:]
	}
	if len(r.Command) == 0 {
		return errors.New("there is no command to run; write minikafka run -- COMMAND")
	}
	signals := make(chan os.Signal, len(forwardedSignals()))
	signal.Notify(signals, forwardedSignals()...) // From here on, none can end this process before it has cleaned up.
	defer signal.Stop(signals)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // Nor can a log that nobody reads any more.
	r.onParentExit(ctx, func() { signals <- syscall.SIGTERM })
	if err := r.takeSeeds(&r.Chaos); err != nil {
		return err
	}
	o, logOutput, err := r.options(config.Sources{File: r.File, SharedEnviron: true}, &r.LogLevel, true)
	if err != nil {
		return err
	}
	defer logOutput.Close()
	if o.Config, err = o.Config.OnFreePorts("minikafka run"); err != nil {
		return err
	}
	o.Ephemeral, o.Settings = true, map[string]string{httpListenerKey: "127.0.0.1:0"}
	if o.Config.Broker().IsSet(registryListenerKey) {
		o.Settings[registryListenerKey] = "127.0.0.1:0"
	}
	if o.Chaos != nil && o.Chaos.Seed == nil { // Every cluster of the run must have the same.
		o.Chaos.Seed = new(chaos.RandomSeed())
	}
	run := &runner{command: r.Command, flags: os.Args[2 : len(os.Args)-len(r.Command)], options: o, signals: signals}
	if run.handed, err = r.handOver(o, run.flags); err != nil {
		return err
	}
	if r.isSearch() {
		return r.search(ctx, run)
	}
	a, err := run.attempt(ctx, o.Chaos, nil)
	if err != nil {
		return err
	}
	return run.verdict(a, os.Stderr)
}

// attempt runs the command once. Its output goes to the terminal, unless a file is given to take it.
func (r *runner) attempt(ctx context.Context, chaos *api.ChaosOptions, output *os.File) (*attempt, error) {
	o, handed := r.options, r.handed
	o.Chaos, handed.Chaos = chaos, chaos
	run, err := handoff.Create(handoff.Options{Flags: handed.Flags}) // The run's own cluster has its options already.
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(run.Dir)
	o.Run = run.Dir // The command may begin and end tests on it too.
	c, err := startUnlessSignalled(ctx, o, r.signals)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err := c.Close(); err != nil {
			o.Logger.Error(err.Error())
		}
	}()
	if err := run.Offer(handed); err != nil {
		return nil, err
	}
	r.logsIn = c.Token() != "" // Under run, logins bring a token with them.

	child := exec.Command(r.command[0], r.command[1:]...) //nolint:noctx // It ends by the signals that it is sent.
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	if output != nil {
		child.Stdin, child.Stdout, child.Stderr = nil, output, output
	}
	child.Env = slices.Concat(os.Environ(), describe(c).Variables(), []string{handoff.Variable + "=" + run.Dir})
	ctx, nodeFailure := untilNodeFails(ctx, c)
	a := &attempt{options: chaos}
	a.status, a.cutShort = r.execute(ctx, child)
	if err := nodeFailure(); err != nil {
		return nil, fmt.Errorf("a node has failed, so the command was stopped: %w", err)
	}
	return a, a.collect(c, run)
}

// untilNodeFails returns a context that ends when a node fails. The function ends the watch, and gives that failure.
func untilNodeFails(ctx context.Context, c *lab.Cluster) (context.Context, func() error) {
	ctx, cancel := context.WithCancel(ctx)
	failure := make(chan error, 1)
	go func() {
		defer cancel()
		select {
		case err := <-c.Failed():
			failure <- err
		case <-ctx.Done():
			failure <- nil
		}
	}()
	return ctx, func() error {
		cancel()
		return <-failure
	}
}

// killPatience is how long a command has to end once the time is up.
const killPatience = 5 * time.Second

// execute returns how the command ended, and whether it did not run to its own end.
func (r *runner) execute(ctx context.Context, child *exec.Cmd) (status console.ExitError, cutShort bool) {
	forwarder := newForwarder(child)
	defer forwarder.close()
	if err := child.Start(); err != nil {
		fmt.Fprintln(os.Stderr, "minikafka:", err)
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return 127, true // As a shell has it.
		}
		return 126, true
	}
	ended := make(chan struct{})
	go func() {
		_ = child.Wait() // The state tells how it ended.
		close(ended)
	}()
	timeUp := ctx.Done()
	var overdue <-chan time.Time
	for {
		select {
		case s := <-r.signals:
			forwarder.forward(s)
			cutShort = true
		case <-timeUp:
			forwarder.forward(syscall.SIGTERM)
			cutShort, timeUp, overdue = true, nil, time.After(killPatience)
		case <-overdue:
			_ = child.Process.Kill() // It may have just ended.
		case <-ended:
			return statusOf(child.ProcessState), cutShort
		}
	}
}
