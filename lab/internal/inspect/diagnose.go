package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/metadata"
)

// health is the states of the nodes, against which a partition is judged.
type health struct {
	brokers, voters map[int32]api.State
	hasController   bool
}

func healthOf(s *api.Status) health {
	h := health{map[int32]api.State{}, map[int32]api.State{}, s.Controller >= 0}
	for _, n := range s.Nodes {
		h.brokers[n.ID] = n.Broker
		if n.Voter != "" {
			h.voters[n.ID] = n.Voter
		}
	}
	return h
}

// verbFor names what would bring back those of some nodes that are away.
func verbFor(states map[int32]api.State, ids ...int32) string {
	var verbs []string
	for _, id := range ids {
		switch states[id] {
		case api.Running, api.Lagging:
		case api.Paused:
			verbs = append(verbs, "resume")
		case api.Isolated:
			verbs = append(verbs, "heal")
		case api.Silent, api.Unknown: // It may be dead, or only frozen.
			verbs = append(verbs, "bring back")
		default:
			verbs = append(verbs, "start")
		}
	}
	slices.Sort(verbs)
	return cmp.Or(strings.Join(slices.Compact(verbs), " or "), "wait for")
}

func (h health) quorumRemedy() string {
	return verbFor(h.voters, slices.Collect(maps.Keys(h.voters))...) + " a majority of the voters"
}

// diagnose says why a partition is offline or refuses writes. silent means that its leader did not answer.
func (h health) diagnose(p *metadata.Partition, topicMinISR int, refusal string, silent bool) string {
	if why := h.whyOffline(p, silent); why != "" {
		return "offline: " + why
	}
	minISR := p.EffectiveMinISR(topicMinISR)
	switch {
	case refusal != "":
		return "the last write was refused with KAFKA_STORAGE_ERROR: " + refusal
	case len(p.Offline) > 0 && len(p.ISR) >= minISR:
		return fmt.Sprintf("the disks of the brokers %v have failed it; repair the folders and restart those brokers",
			p.Offline)
	case len(p.ISR) < minISR:
		missing := slices.DeleteFunc(slices.Clone(p.Replicas), func(id int32) bool { return slices.Contains(p.ISR, id) })
		return fmt.Sprintf("acks=all is refused with NOT_ENOUGH_REPLICAS, and other writes stay invisible: the ISR has %d "+
			"and min.insync.replicas is %d; bring back a replica of %v, or lower the setting", len(p.ISR), minISR, missing)
	case h.hasController:
		return ""
	}
	away := slices.DeleteFunc(slices.Clone(p.ISR), func(id int32) bool { return h.brokers[id] == api.Running })
	if len(away) == 0 {
		return ""
	}
	return fmt.Sprintf("acks=all may time out, and other writes stay invisible: the ISR still lists the brokers %v, "+
		"and there is no controller to take them out; %s", away, h.quorumRemedy())
}

func (h health) whyOffline(p *metadata.Partition, silent bool) string {
	const orLose = ", or accept a loss with unclean.leader.election.enable=true"
	leaderless := p.Leader == metadata.NoLeader
	isRunning := func(id int32) bool { return h.brokers[id] == api.Running }
	away := slices.DeleteFunc(slices.Clone(p.Replicas), isRunning)
	switch {
	case leaderless && len(p.Replicas) == 1:
		return fmt.Sprintf("its only replica is on broker %d; %s that", p.Replicas[0], verbFor(h.brokers, p.Replicas...))
	case leaderless && len(p.Offline) > 0:
		return fmt.Sprintf("the disks of the brokers %v have failed it, and no other replica that holds every "+
			"committed record is running; repair the folders and restart those brokers", p.Offline)
	case leaderless && p.Orphaned():
		return fmt.Sprintf("every replica may have lost data, so the controller waits for all of %v to compare "+
			"their logs; %s them", p.Replicas, verbFor(h.brokers, p.Replicas...)) + orLose
	case leaderless && len(p.LogEnds) > 0 && len(away) > 0 && slices.ContainsFunc(p.Eligible, isRunning):
		return fmt.Sprintf("after a crash, the brokers %v may hold committed records that the running ones lack; %s them",
			away, verbFor(h.brokers, away...)) + orLose
	case leaderless:
		return fmt.Sprintf("no replica that holds every committed record is running; %s one of %v",
			verbFor(h.brokers, p.Eligible...), p.Eligible) + orLose
	case h.brokers[p.Leader] == api.Paused:
		return fmt.Sprintf("its leader %d is paused; resume that", p.Leader)
	case silent && !h.hasController:
		return fmt.Sprintf("its leader %d does not answer, and there is no controller to elect another; %s",
			p.Leader, h.quorumRemedy())
	case silent:
		return fmt.Sprintf("its leader %d does not answer", p.Leader)
	}
	return ""
}
