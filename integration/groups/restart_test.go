//go:build unix

package groups

import (
	"testing"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestCommittedOffsetsSurviveRestartAndKill(t *testing.T) {
	g := newGroup(kit.Fresh(t, options), 2)
	req := g.commitRequest(0, 7)
	req.Topics[0].Partitions[0].Metadata, req.Topics[0].Partitions[0].LeaderEpoch = new("note"), 0
	kit.Code(t, "commit", g.sendCommit(req), nil)
	for round, kill := range []bool{false, true} {
		g.commit(1, 50)
		g.commit(1, int64(round)) // The last commit wins, not the highest.
		restart(kill, g)
		first := g.committed(0)
		kit.Equal(t, "offset", first.Offset, 7)
		kit.Equal(t, "metadata", text(first.Metadata), "note")
		kit.Equal(t, "leader epoch", first.LeaderEpoch, 0)
		kit.Equal(t, "overwritten offset", g.committed(1).Offset, int64(round))
	}
}

func TestDeletedGroupStaysGoneAfterRestart(t *testing.T) {
	gone := newGroup(kit.Fresh(t, options), 1)
	kept := newGroup(gone.Env, 1)
	kept.commit(0, 1)
	gone.commit(0, 2)
	kit.Code(t, "delete", gone.delete(), nil)
	restart(false, gone, kept)
	kit.Equal(t, "deleted group's listing", gone.listed(nil, nil), "absent")
	kit.Equal(t, "deleted group's offsets", gone.allCommitted(), "map[]")
	kit.Equal(t, "other group's offset", kept.committed(0).Offset, 1)
}

func TestStableGroupSurvivesRestartWithoutARebalance(t *testing.T) {
	g := newGroup(kit.Fresh(t, options), 1)
	a, b := g.member("a"), g.member("b")
	g.add(a, b)
	restart(false, g)
	for _, m := range g.members {
		kit.Code(t, m.name+"'s heartbeat", m.heartbeat(), nil)
		kit.Code(t, m.name+"'s commit", m.commit(1), nil)
		m.finishSync(m.startSync())
	}
	before := a.generation
	g.add(g.member("c"))
	kit.Equal(t, "next generation", a.generation, before+1)
}
