package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/home"
)

const stopTimeout = time.Minute

type downCommand struct{}

// Run stops the broker of this folder or project, and returns once its ports and its data folder are free.
func (downCommand) Run(ctx context.Context) error {
	h, err := home.Find()
	if err != nil {
		return err
	}
	if h.WasUp() {
		done, err := takeTurn(ctx, h)
		if err != nil {
			return err
		}
		defer done()
	}
	if !h.Runs() {
		note("No broker of %s runs.", h.Root)
		return nil
	}
	if err := stopBroker(ctx, h); err != nil {
		return err
	}
	note("The broker of %s is down.", h.Root)
	return nil
}

func stopBroker(ctx context.Context, h home.Home) error {
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	err := h.Stop(ctx)
	if !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if broker, err := h.Broker(ctx); err == nil {
		return fmt.Errorf("the broker has not stopped within %v; it is process %d", stopTimeout, broker.PID)
	}
	return fmt.Errorf("the broker has not stopped within %v; see minikafka logs", stopTimeout)
}
