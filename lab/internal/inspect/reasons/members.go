package reasons

import (
	"fmt"
	"slices"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/refusal"
)

// This file has the rules that need only what the coordinator knows.

const (
	stateStable = "Stable"
	// handOverTime is how long a newcomer may be without partitions between the two rounds of a cooperative rebalance.
	handOverTime = 10 * time.Second
)

func (q *inquiry) consumes() bool { return q.Group.ProtocolType == "consumer" }

func (q *inquiry) checkMembership() {
	g := q.Group
	if len(g.Members) == 0 {
		evidence := "Its offsets were committed from outside it, or its members went before this coordinator started."
		if len(g.Departures) > 0 {
			last := g.Departures[len(g.Departures)-1]
			evidence = fmt.Sprintf("The last, client %q, went %s ago: it %s.", last.ClientID, since(q.Now, last.At), last.Why)
		}
		q.add(api.ReasonNoMembers, "Group %q has no members. %s Start a consumer with this group.id.", q.ID, evidence)
	}
	for i := range g.Members {
		m := &g.Members[i]
		if m.AwaitedTo != "" {
			q.add(api.ReasonWaitingForMember, "A rebalance waits for client %s to %s, for another %s, until %s UTC. "+
				"It was last heard %s ago. If it is gone, end the wait with minikafka group evict; if it is busy, poll more often.",
				nameMember(m), m.AwaitedTo, since(m.AwaitedUntil, q.Now), m.AwaitedUntil.UTC().Format(time.TimeOnly), silence(m))
		}
		if g.State == stateStable && q.consumes() && len(m.Assigned) == 0 {
			q.checkIdle(m)
		}
	}
}

func silence(m *api.GroupMember) string {
	return clock.Span(time.Duration(m.SinceHeartbeatMs) * time.Millisecond)
}

func (q *inquiry) checkIdle(m *api.GroupMember) {
	partitions := 0
	for _, p := range q.Group.Partitions {
		if slices.Contains(m.Topics, p.Topic) {
			partitions++
		}
	}
	switch members := len(q.Group.Members); {
	case partitions == 0: // Its subscription is to blame.
	case members > partitions:
		q.add(api.ReasonIdleMember, "Client %s has no partition: the group has more members (%d) than %s has "+
			"partitions (%d). Add partitions with minikafka topic alter, run fewer consumers, or give it a group.id of "+
			"its own.", nameMember(m), members, list(m.Topics), partitions)
	case q.Now.Sub(m.AssignedAt) > handOverTime:
		q.add(api.ReasonIdleMember, "Client %s has no partition, though its topics have %d: the assignor %q gave it none. "+
			"The range assignor shares out each topic by itself, so choose another, or add partitions.",
			nameMember(m), partitions, q.Group.Assignor)
	}
}

func (q *inquiry) checkSubscriptions() {
	if q.Group.Problem != "" { // Its members' topics include the internal ones, which nobody is to create by hand.
		q.add(api.ReasonNotReady, "The broker hands out no task of this application. %s The group goes on by itself "+
			"once that is mended.", q.Group.Problem)
		return
	}
	for i := range q.Group.Members {
		m := &q.Group.Members[i]
		if q.consumes() && len(m.Topics) == 0 && len(m.Assigned) == 0 {
			pattern := "a pattern that matches no topic, or to none that it can see"
			if m.Pattern != "" {
				pattern = fmt.Sprintf("the pattern %q, which matches no whole name of a topic", m.Pattern)
			}
			q.add(api.ReasonUnknownTopic, "Client %s subscribes to %s. Compare it with minikafka topic list.",
				nameMember(m), pattern)
		}
		for _, topic := range m.Topics {
			if maker, unwritten := q.Unwritten[topic]; unwritten {
				q.add(api.ReasonUnknownTopic, "Client %s subscribes to topic %q%s, which was made when client %q first asked "+
					"for it, and was never written. Correct the name, or start its producer.",
					nameMember(m), topic, refusal.Suggest(topic, q.Topics), maker.ClientID)
			} else if !q.topicExists(topic) {
				q.add(api.ReasonUnknownTopic, "Client %s subscribes to topic %q, and there is no such topic%s. "+
					"Correct the name, or create it with minikafka topic create.",
					nameMember(m), topic, refusal.Suggest(topic, q.Topics))
			}
		}
	}
}

// checkRebalances looks for a cause that recurs. Members that start one after another, or stop so, are no such cause.
func (q *inquiry) checkRebalances() {
	const oftenGone, oftenCaused = 3, 4
	g, lastChange := q.Group, time.Time{}
	returns := map[string][]api.Departure{} // By client id. Each joined after the one before it had gone.
	for _, d := range g.Departures {
		earlier := returns[d.ClientID]
		if q.isRecent(d.At) && (len(earlier) == 0 || !d.JoinedAt.Before(earlier[len(earlier)-1].At)) {
			returns[d.ClientID] = append(earlier, d)
		}
		lastChange = latest(lastChange, d.At)
	}
	for _, d := range g.Departures {
		if all := returns[d.ClientID]; len(all) >= oftenGone {
			last := all[len(all)-1]
			q.add(api.ReasonFrequentRebalances, "Client %q has joined and gone %d times in %s, and each time the group "+
				"rebalanced. The last time, as member %q, it %s. Keep one consumer open, poll within max.poll.interval.ms, "+
				"or give it a group.instance.id.", d.ClientID, len(all), since(q.Now, all[0].JoinedAt), last.Member, last.Why)
		}
	}
	for _, m := range g.Members {
		lastChange = latest(lastChange, m.JoinedAt)
	}
	causes := map[string]int{}
	for _, r := range g.Rebalances {
		if q.isRecent(r.At) && r.At.After(lastChange) {
			causes[r.Cause]++
		}
	}
	for _, r := range g.Rebalances {
		if causes[r.Cause] >= oftenCaused {
			q.add(api.ReasonFrequentRebalances, "The group has rebalanced %d times lately with the same members, each time "+
				"because %s. Subscribe once, and not in the loop that polls.", causes[r.Cause], r.Cause)
		}
	}
}
