package home

import (
	"context"
	"errors"
	"os"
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
