package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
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
