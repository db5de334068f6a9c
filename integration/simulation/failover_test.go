package simulation

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/minikafka/minikafka/internal/testkit/fake"
)

// until polls often enough to act between two heartbeats, and returns the simulated time that it took.
func (w *world) until(what string, done func() bool) time.Duration {
	w.t.Helper()
	began := time.Now()
	for ; !done(); time.Sleep(time.Millisecond) {
		if time.Since(began) > time.Minute {
			w.t.Fatalf("gave up waiting until %s", what)
		}
	}
	return time.Since(began)
}

// allSee reports that every running broker has so many live ones in its view, and that no more are running.
func (w *world) allSee(live int) bool {
	agreeing := 0
	w.forAll(func(id int32) {
		if b := w.broker(id); b != nil && len(b.View().LiveBrokers()) == live {
			agreeing++
		}
	})
	return agreeing == live
}

// A voter that has just come back may be elected before any broker has sent it a heartbeat.
func TestAKilledNodeIsFencedWithoutWaitingForItsSession(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, false)
		defer w.close(1)
		for round := range int32(30) {
			w.until("all nodes are live", func() bool { return w.allSee(nodeCount) })
			victim := 1 + round%nodeCount
			time.Sleep(10 * time.Millisecond) // For the last one to catch up with the Raft log.
			w.kill(victim)
			if took := w.until("it is fenced", func() bool { return w.allSee(nodeCount - 1) }); took > patience {
				t.Fatalf("round %d: node %d was fenced after %v", round, victim, took)
			}
			w.start(victim)
		}
	})
}

// Voters that stand by hear fewer heartbeats, which must be enough whenever one of them is elected.
func TestANewControllerFencesOnlyTheSilentOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, false)
		defer w.close(1)
		for round := range 10 {
			w.until("all nodes are live", func() bool { return w.allSee(nodeCount) })
			time.Sleep(2*time.Second + time.Duration(round)*50*time.Millisecond)
			w.until("a controller is known", func() bool { return w.broker(1).Member().Controller() > 0 })
			old := w.broker(1).Member().Controller()
			witness, other := old%nodeCount+1, (old+1)%nodeCount+1
			w.setLinks(old, fake.Link{Cut: true}, false)
			w.until("it is fenced", func() bool {
				view := w.broker(witness).View()
				if !view.IsLive(witness) || !view.IsLive(other) {
					t.Fatalf("round %d: a broker was fenced that never fell silent", round)
				}
				return !view.IsLive(old)
			})
			w.setLinks(old, fake.Link{}, false)
		}
	})
}
