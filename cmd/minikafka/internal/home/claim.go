package home

// This file is the broker's side.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/minikafka/minikafka/internal/disk"
)

// lockPatience outlasts the commands that hold a lock for a moment, to see whether it is free.
const lockPatience = 5 * time.Second

// ErrTaken says that the home has a broker.
var ErrTaken = errors.New("another broker runs here")

// Claim makes this process the home's broker.
type Claim struct {
	home           Home
	lives, serving *flock.Flock
}

// Claim fails with ErrTaken if the home has a broker. The caller must Release the claim.
func (h Home) Claim(ctx context.Context) (*Claim, error) {
	if err := h.create(); err != nil {
		return nil, err
	}
	lives, err := h.lock(ctx, brokerLock)
	if err != nil {
		return nil, err
	}
	c := &Claim{home: h, lives: lives}
	if err := h.remove(stopFile, questionFile); err != nil { // They were meant for an earlier broker.
		c.Release()
		return nil, err
	}
	return c, nil
}

func (h Home) lock(ctx context.Context, name string) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	lock := flock.New(h.Path(name))
	var locked bool
	var failure error
	err := await(ctx, time.Millisecond, func() bool {
		locked, failure = lock.TryLock()
		return locked || failure != nil || disk.IsLocked(h.Path(name))
	})
	switch {
	case locked:
		return lock, nil
	case err == nil && failure == nil:
		return nil, ErrTaken
	default:
		return nil, fmt.Errorf("locking %s: %w", h.Path(name), errors.Join(err, failure))
	}
}

// Publish lets the commands find the broker.
// The file is of no use after a loss of power, so it is not synced.
func (c *Claim) Publish(ctx context.Context, b *Broker) (err error) {
	if err := write(disk.OS{SkipSyncs: true}, c.home, brokerFile, b); err != nil {
		return err
	}
	c.serving, err = c.home.lock(ctx, servingLock)
	return err
}

// Withdraw undoes Publish. It comes before the broker gives up its ports, which another may then take.
func (c *Claim) Withdraw() {
	if c.serving != nil {
		_ = c.serving.Close() // The end of the process frees it anyway.
	}
}

// Release frees the home. Where up has never been, it leaves nothing behind.
func (c *Claim) Release() {
	c.Withdraw()
	_ = c.home.remove(brokerFile, stopFile) // What cannot be removed does no harm.
	_ = c.lives.Close()
	if !c.home.WasUp() && !c.home.Runs() {
		_ = c.home.remove(servingLock, brokerLock, ignoreFile, "")
	}
}

// AwaitStop returns true once down asks the broker to stop, and false if ctx ends first. A broker in the background
// also stops when its home is deleted, as nothing could find it again.
func (c *Claim) AwaitStop(ctx context.Context, background bool) bool {
	ours, _ := c.lives.Stat() // SameFile is false for a file that is missing.
	return c.home.awaitChange(ctx, func() bool {
		present, _ := os.Stat(c.home.Path(brokerLock))
		return c.home.has(stopFile) || background && !os.SameFile(ours, present)
	}) == nil
}

// Answer replies to each Ask, until ctx ends.
func Answer[Q, A any](ctx context.Context, h Home, answer func(context.Context, Q) (A, error)) {
	var last string
	_ = h.awaitChange(ctx, func() bool {
		question, err := Read[message[Q]](h, questionFile)
		if err != nil || question.ID == last {
			return false
		}
		last = question.ID
		reply := message[A]{ID: question.ID}
		if reply.Body, err = answer(ctx, question.Body); err != nil {
			reply.Error = err.Error()
		}
		_ = Write(h, answerFile, reply) // The asker gives up in the end.
		return false
	})
}
