//go:build unix && long

package replication

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/minikafka/minikafka/integration/replication/rig"
)

func TestAckedRecordsSurviveRandomKillsPausesAndRestarts(t *testing.T) {
	r := rig.ThreeVoters(t)
	type picker func(topic string, rng *rand.Rand) int32
	anyNode := func(_ string, rng *rand.Rand) int32 { return 1 + rng.Int32N(3) }
	leader := func(topic string, _ *rand.Rand) int32 { return r.Await(topic, rig.Anybody).Leader }
	start := func(id int32) { r.Start(id) }
	fault := func(name string, pick picker, inject, undo func(int32), least, most time.Duration) rig.Fault {
		return rig.Fault{Name: name, Inject: func(topic string, rng *rand.Rand) {
			id := pick(topic, rng)
			inject(id)
			rig.Linger(rng, least, most)
			undo(id)
		}}
	}
	const missed = rig.Detection + time.Second
	r.Chaos([][]int32{{1, 2, 3}, {2, 3, 1}, {3, 1, 2}},
		fault("kill a leader", leader, r.Kill, start, 0, missed),
		fault("kill any node", anyNode, r.Kill, start, 0, time.Second),
		fault("stop a leader", leader, r.Stop, start, 0, time.Second),
		fault("pause a leader until it is missed", leader, r.Pause, r.Resume, missed, 2*missed),
		fault("pause any node", anyNode, r.Pause, r.Resume, 100*time.Millisecond, missed),
	)
}
