package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// Nodes that are stopped together end in any order, and start in any. If the node with the copy was the last in the ISR
// and is the first back, it is eligible to lead, and only the logs of the others show that it lacks a record.
func TestACopyOfARunningNodeLosesNoRecordInAnyOrderOfStops(t *testing.T) {
	t.Parallel()
	for _, stops := range [][nodeCount]int32{{1, 2, 3}, {1, 3, 2}, {2, 1, 3}, {2, 3, 1}, {3, 1, 2}, {3, 2, 1}} {
		for _, starts := range [][nodeCount]int32{{1, 2, 3}, {1, 3, 2}, {2, 3, 1}} {
			t.Run(fmt.Sprint(stops, starts), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { putBackFirstNode(t, stops, starts) })
			})
		}
	}
}

func putBackFirstNode(t *testing.T, stops, starts [nodeCount]int32) {
	w := newWorld(t, false)
	p := producer{client: w.newClient(t.Context(), rand.New(rand.NewPCG(1, 1))), history: w.history}
	defer w.close(0)
	defer p.close()
	eventually(t, "the cluster starts", w.recovered)
	must(t, p.create(topic, 1, nil))
	must(t, p.init())
	eventually(t, "all replicas are in sync", w.recovered)
	must(t, p.write(0, "before the copy"))
	backup := w.copyOf(1)
	must(t, p.write(0, "after the copy"))

	for _, id := range stops { // The voters go on, so that the controller sees each broker leave.
		must(t, w.node(id).StopBroker())
		w.until("it is fenced", func() bool { return !w.node(id).Voter().Image().IsLive(id) })
	}
	w.kill(1)
	w.machines[1].disk = backup
	for _, id := range starts {
		if id == 1 {
			w.start(id)
		} else {
			must(t, w.node(id).StartBroker(t.Context()))
		}
		time.Sleep(3 * time.Second)
	}

	eventually(t, "the cluster recovers", w.recovered)
	w.forAll(func(id int32) {
		stored, err := recordsOf(w.broker(id).Store().Find(topic, 0))
		must(t, err)
		if !slices.Equal(stored, w.history.acknowledged) {
			t.Errorf("%s: node %d holds %v, but %v were acknowledged", violation, id, stored, w.history.acknowledged)
		}
	})
}
