package main

// This file starts the process of the broker in the background, and is that process's main.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/edit"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/home"
	"github.com/minikafka/minikafka/internal/logging"
	"github.com/minikafka/minikafka/lab"
)

// Files of the home.
const (
	logFile    = "server.log"
	stderrFile = "stderr.log" // Why the last broker ended, if it failed or crashed.
	caFile     = "ca.pem"
)

// slowStart is when up says what it is waiting for.
const slowStart = 2 * time.Second

// launch runs this command line again, apart from the terminal, and waits until that broker serves.
func (u *upCommand) launch(ctx context.Context) error {
	ctx, stop := untilStopped(ctx)
	defer stop()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	stderr, err := os.Create(u.home.Path(stderrFile))
	if err != nil {
		return err
	}
	defer stderr.Close()
	log := logReader{path: u.home.Path(logFile)}
	log.skipToEnd()
	broker := exec.Command(self, slices.Insert(os.Args[1:], 1, "--background")...) //nolint:noctx // It outlives up.
	broker.Stderr, broker.SysProcAttr = stderr, detached()
	if err := broker.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- broker.Wait() }()
	slow := time.After(slowStart)
	for !u.home.Serves() {
		select {
		case <-ended:
			return u.whyItEnded(broker.ProcessState)
		case <-slow:
			note("The broker is still starting; minikafka logs -f shows what it does.")
		case <-ctx.Done():
			return abandon(context.WithoutCancel(ctx), u.home, ended)
		case <-time.After(10 * time.Millisecond):
		}
	}
	return log.showWarnings()
}

// abandon stops a broker that is starting, and may not have claimed its home yet.
func abandon(ctx context.Context, h home.Home, ended <-chan error) error {
	for {
		if err := stopBroker(ctx, h); err != nil {
			return err
		}
		select {
		case <-ended:
			return errors.New("the start was interrupted, and the broker is down")
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (u *upCommand) whyItEnded(exit *os.ProcessState) error {
	text, _ := os.ReadFile(u.home.Path(stderrFile)) // Without it, the exit status is all there is.
	if reason := strings.TrimSpace(strings.TrimPrefix(string(text), "minikafka:")); reason != "" {
		return errors.New(reason)
	}
	return fmt.Errorf("the broker ended before it served, with %v; see minikafka logs", exit)
}

// serveInBackground is serve with a log on the disk, the addresses of the last start, and an ear for up.
func (u *upCommand) serveInBackground(ctx context.Context) error {
	ctx, stop := untilStopped(ctx)
	defer stop()
	claim, err := u.home.Claim(ctx)
	if err != nil {
		return err
	}
	defer claim.Release()
	go func() {
		if claim.AwaitStop(ctx, true) {
			stop()
		}
	}()
	log, err := logging.Output(io.Discard, u.home.Path(""))
	if err != nil {
		return err
	}
	defer log.Close()
	u.logTo = log
	o, logOutput, err := u.lastingOptions()
	if err != nil {
		return err
	}
	defer logOutput.Close()
	last, err := readLastStart(u.home)
	if err != nil {
		return err
	}
	this := lastStart{Settings: u.settings(&o, last), Policy: edit.PolicyOf(o.Config)}
	if err := last.keepAddresses(&o); err != nil {
		return err
	}
	o.CAFile = u.home.Path(caFile) // The certificate is new at each start, but clients keep its path.
	return serve(ctx, o, claim, func(c *lab.Cluster) error {
		this.Broker, this.Dirs = *describeLasting(c, &o), c.Dirs()
		this.Broker.Background = true
		if err := home.Write(u.home, lastStartFile, this); err != nil {
			return err
		}
		go home.Answer(ctx, u.home, func(ctx context.Context, r edit.Request) (*edit.Plan, error) {
			return edit.Handle(ctx, c, this.Policy, r)
		})
		return claim.Publish(ctx, &this.Broker)
	})
}
