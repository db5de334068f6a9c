package importer

import (
	"cmp"
	"slices"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
)

// candidate is a replica, and how far its log reaches.
type candidate struct {
	*replica
	epoch record.LeaderEpoch
	end   record.Offset
}

// standing is a replica's claim to lead, by the metadata.
type standing int

const (
	outOfSync standing = iota
	eligible
	inSync
)

func standingOf(node int32, state *metadata.Partition) standing {
	switch {
	case slices.Contains(state.ISR, node):
		return inSync
	case slices.Contains(state.Eligible, node):
		return eligible
	}
	return outOfSync
}

// elect picks the log that the cluster would serve, or nil if that is an empty one. state is blank if no metadata knows
// the partition, and present are the nodes whose data folders are among the sources.
func elect(replicas []*replica, state *metadata.Partition, present []int32) (*log.Source, error) {
	candidates, err := candidatesOf(replicas, state, present)
	if err != nil || len(candidates) == 0 {
		return nil, err
	}
	start, committed := record.Offset(state.Start), record.Offset(0)
	for _, c := range candidates {
		start = max(start, c.Start) // A replica that was away has missed the deletion.
		committed = max(committed, min(c.HighWatermark, c.end))
	}
	claim := func(c candidate) standing {
		if c.end < committed { // It has lost records since the metadata last heard of it.
			return outOfSync
		}
		return standingOf(c.node, state)
	}
	// The claim comes first: what a former leader holds beyond its successor's log was never committed.
	leader := slices.MaxFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(claim(a), claim(b)), cmp.Compare(a.epoch, b.epoch), cmp.Compare(a.end, b.end))
	})
	// Of logs that end alike, a smaller one may have lost a segment.
	differs := func(c candidate) bool { return c.epoch != leader.epoch || c.end != leader.end }
	alike := slices.DeleteFunc(candidates, differs)
	chosen := *slices.MaxFunc(alike, func(a, b candidate) int { return cmp.Compare(a.SizeBytes, b.SizeBytes) }).Source
	chosen.Start = start
	return &chosen, nil
}

// candidatesOf leaves out the replicas that an unclean election has overruled, if a node that it favoured is there.
func candidatesOf(replicas []*replica, state *metadata.Partition, present []int32) (all []candidate, _ error) {
	overruling := state.UncleanEpoch > 0 &&
		slices.ContainsFunc(present, func(node int32) bool { return standingOf(node, state) != outOfSync })
	for _, r := range replicas {
		epoch, end, err := r.Tail()
		if err != nil {
			return nil, err
		}
		overruled := overruling && r.node != unknownNode && standingOf(r.node, state) == outOfSync &&
			int32(epoch) < state.UncleanEpoch
		if !overruled {
			all = append(all, candidate{r, epoch, end})
		}
	}
	return all, nil
}
