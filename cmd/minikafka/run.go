package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/lab"
)

type runCommand struct {
	Command []string `arg:"" passthrough:"partial" help:"The command and its arguments, after --."`

	File      string `name:"config" placeholder:"FILE" help:"A server.properties. Its addresses and folders are replaced."`
	LogLevel  string `default:"warn" placeholder:"LEVEL" help:"How much to log to stderr: error, warn, info or debug."`
	Ephemeral bool   `hidden:"" help:"It always is."`
	clusterFlags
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
	o, logOutput, err := r.options(config.Sources{File: r.File, SharedEnviron: true}, r.LogLevel, true)
	if err != nil {
		return err
	}
	defer logOutput.Close()
	if o.Config, err = o.Config.OnFreePorts("minikafka run"); err != nil {
		return err
	}
	o.Ephemeral, o.Settings = true, map[string]string{"minikafka.http.listener": "127.0.0.1:0"}
	if o.Config.Broker().IsSet(registryListenerKey) {
		o.Settings[registryListenerKey] = "127.0.0.1:0"
	}
	c, err := lab.Start(ctx, o)
	if err != nil {
		return err
	}
	outcome := r.verdict(c, r.execute(c, signals), os.Args[1:], os.Stderr)
	if err := c.Close(); err != nil {
		o.Logger.Error(err.Error())
	}
	return outcome
}

func (r *runCommand) execute(c *lab.Cluster, signals <-chan os.Signal) error {
	child := exec.Command(r.Command[0], r.Command[1:]...) //nolint:noctx // It ends by the signals forwarded below.
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	child.Env = append(os.Environ(), "KAFKA_BOOTSTRAP_SERVERS="+strings.Join(c.Addrs(), ","),
		"MINIKAFKA_HTTP="+c.URL(), "MINIKAFKA_HTTP_TOKEN="+c.Token(), "MINIKAFKA_CA="+c.CAFile())
	if c.RegistryURL() != "" {
		child.Env = append(child.Env, "SCHEMA_REGISTRY_URL="+c.RegistryURL())
	}
	forwarder := newForwarder(child)
	defer forwarder.close()
	if err := child.Start(); err != nil {
		fmt.Fprintln(os.Stderr, "minikafka:", err)
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			return console.ExitError(127) // As a shell has it.
		}
		return console.ExitError(126)
	}
	ended := make(chan error, 1)
	go func() { ended <- child.Wait() }()
	for {
		select {
		case s := <-signals:
			forwarder.forward(s)
		case err := <-ended:
			if failed, ok := errors.AsType[*exec.ExitError](err); ok {
				return statusOf(failed.ProcessState)
			}
			return err
		}
	}
}
