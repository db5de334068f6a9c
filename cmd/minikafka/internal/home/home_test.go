package home

import (
	"context"
	"errors"
	"os"
	"sync"
	"testing"
)

func TestABrokerIsFoundOnlyWhileItHoldsItsLocks(t *testing.T) {
	h := Home{Root: t.TempDir()}
	claim, err := h.Claim(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if _, err := h.Claim(t.Context()); !errors.Is(err, ErrTaken) {
		t.Errorf("a second claim gives %v", err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := h.Broker(ended); err == nil || errors.Is(err, ErrDown) {
		t.Errorf("a broker that is starting gives %v", err)
	}
	if err := claim.Publish(t.Context(), &Broker{HTTP: "here"}); err != nil {
		t.Fatal(err)
	}
	if b, err := h.Broker(t.Context()); err != nil || b.HTTP != "here" {
		t.Errorf("the broker is %+v: %v", b, err)
	}
	claim.Release()
	if _, err := h.Broker(t.Context()); !errors.Is(err, ErrDown) {
		t.Errorf("a broker that has gone gives %v", err)
	}
	if left, _ := os.ReadDir(h.Root); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestABrokerHearsAQuestionAndStopsWhenAskedOrWhenItsHomeIsGone(t *testing.T) {
	for name, end := range map[string]func(Home) error{
		"asked":   func(h Home) error { return h.Stop(t.Context()) },
		"deleted": func(h Home) error { return os.RemoveAll(h.Path("")) },
	} {
		h := Home{Root: t.TempDir()}
		claim, err := h.Claim(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if err := claim.Publish(t.Context(), &Broker{}); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		var broker sync.WaitGroup
		broker.Go(func() {
			Answer(ctx, h, func(_ context.Context, n int) (int, error) { return 2 * n, nil })
		})
		broker.Go(func() {
			if !claim.AwaitStop(ctx, true) {
				t.Errorf("%s: the broker was not told to stop", name)
			}
			cancel()
			claim.Release()
		})
		for n := range 3 {
			if got, err := Ask[int, int](ctx, h, n); got != 2*n || err != nil {
				t.Errorf("%s: the answer to %d is %d: %v", name, n, got, err)
			}
		}
		if err := end(h); err != nil {
			t.Fatal(err)
		}
		broker.Wait()
	}
}
