package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/lab"
)

// untilStopped returns a context that ends at Ctrl-C, at SIGTERM, or when the terminal closes, so that the command can
// clean up. A second Ctrl-C or SIGTERM ends the process at once.
func untilStopped(ctx context.Context) (context.Context, context.CancelFunc) {
	// A closing terminal may send SIGHUP twice, and takes with it whatever reads the log through a pipe.
	signal.Ignore(syscall.SIGPIPE)
	stopHangups := func() {}
	if !signal.Ignored(syscall.SIGHUP) { // It is under nohup, which is meant to outlive the terminal.
		ctx, stopHangups = signal.NotifyContext(ctx, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, func() {
		stop()
		stopHangups()
	}
}

// startUnlessSignalled starts a cluster. A signal ends the start, with the status that a shell gives.
func startUnlessSignalled(ctx context.Context, o lab.Options, signals <-chan os.Signal) (*lab.Cluster, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var c *lab.Cluster
	started := make(chan error)
	go func() {
		var err error
		c, err = lab.Start(ctx, o)
		started <- err
	}()
	select {
	case err := <-started:
		return c, err
	case s := <-signals:
		cancel()
		if <-started == nil {
			_ = c.Close() // It is a throwaway.
		}
		const signalled = 128
		number, _ := s.(syscall.Signal)
		return nil, console.ExitError(signalled + number)
	}
}
