package quorum

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestTheTimeoutsBackOffAfterADelayAndComeDownAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := newVoters(t, 1, 2, 3)
		v.start(1, 2, 3)
		v.count()
		want := func(when string, id int32, timeout time.Duration) {
			t.Helper()
			if got := v.get(id).raft.ReloadableConfig().HeartbeatTimeout; got != timeout {
				t.Errorf("%s, voter %d waits for %v, want %v", when, id, got, timeout)
			}
		}
		v.get(2).noteDelay(50 * time.Millisecond)
		want("after a short delay", 2, electionTimeout)
		v.get(2).noteDelay(time.Second)
		want("after a long delay", 2, 4*time.Second)
		v.get(2).noteDelay(time.Hour)
		want("after a sleep", 2, maxElectionTimeout)
		v.get(1).noteDelay(time.Second)
		want("as the leader", 1, electionTimeout)
		term := v.get(1).Status().Term
		time.Sleep(20 * time.Second)
		want("some time later", 2, electionTimeout)
		if got := v.get(1).Status().Term; got != term {
			t.Errorf("the term went from %d to %d", term, got)
		}

		v.get(1).noteDelay(time.Second)
		v.stop(2, 3)
		time.Sleep(3 * time.Second)
		if v.get(1).Status().Leading {
			t.Error("a leader that has backed off still leads without a majority")
		}
	})
}
