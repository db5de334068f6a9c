package reasons

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/traffic/activity"
)

// This file has the rules about what the broker answers to the group's clients. They come before any rule that blames
// a client for not reading or not committing.

var (
	readingAPIs = []string{"Fetch", "ShareFetch", "ListOffsets", "OffsetFetch", "OffsetForLeaderEpoch"}
	commitAPIs  = []string{"OffsetCommit", "ShareAcknowledge", "AddOffsetsToTxn", "TxnOffsetCommit"}
	// A producer that commits the group's offsets needs these too.
	transactionAPIs = []string{"InitProducerId", "AddPartitionsToTxn", "Produce", "EndTxn"}
	joiningAPIs     = []string{
		"Metadata", "FindCoordinator", "JoinGroup", "SyncGroup", "Heartbeat", "ConsumerGroupHeartbeat",
		"ShareGroupHeartbeat", "StreamsGroupHeartbeat",
	}
	// A client gets these until it has learnt of a new leader or coordinator.
	afterAMove = []string{
		"NOT_LEADER_OR_FOLLOWER", "FENCED_LEADER_EPOCH", "UNKNOWN_LEADER_EPOCH", "LEADER_NOT_AVAILABLE",
		"OFFSET_NOT_AVAILABLE", "NOT_COORDINATOR", "COORDINATOR_NOT_AVAILABLE",
	}
)

// checkAnswers names the errors that the group's clients have not got past.
func (q *inquiry) checkAnswers() {
	for _, who := range q.clients() {
		connections := q.byClient[who]
		reads := slices.ContainsFunc(connections, q.askedForGroup)
		commits := slices.ContainsFunc(connections, func(c *activity.Connection) bool {
			return slices.Contains(c.CommitsFor, activity.ClipName(q.ID))
		})
		for _, r := range q.recentRefusals(who, anyConnection) {
			named := r.Group == activity.ClipName(q.ID)
			ours := named || r.Group == "" && reads && (r.Topic == "" || slices.Contains(q.groupTopics(), r.Topic))
			switch {
			case !q.stands(who, &r):
			case ours && slices.Contains(readingAPIs, r.API) && !q.isStalledVerdict(&r):
				q.add(api.ReasonFetchRefused, "Client %s cannot read%s: its %s got %s",
					nameClient(who), inTopic(&r), r.API, q.describeRefusal(&r))
			case ours && (slices.Contains(commitAPIs, r.API) || q.isStalledVerdict(&r)),
				commits && slices.Contains(transactionAPIs, r.API):
				if q.CommitsStalled == "" || r.Injection != "" {
					q.add(api.ReasonCommitRefused, "Client %s cannot commit: its %s got %s",
						nameClient(who), r.API, q.describeRefusal(&r))
				} else {
					q.add(api.ReasonCommitRefused, "Client %s cannot commit: its %s got %s %s ago, because %s.",
						nameClient(who), r.API, r.Error, since(q.Now, r.At), q.CommitsStalled)
				}
			}
		}
	}
	if q.CommitsStalled != "" && q.counts[api.ReasonCommitRefused] == 0 && !q.Group.CaughtUp {
		q.add(api.ReasonCommitRefused, "The group's commits and rebalances cannot be stored, because %s.", q.CommitsStalled)
	}
}

// isStalledVerdict reports a ShareFetch that failed for the acknowledgements which it carried.
func (q *inquiry) isStalledVerdict(r *activity.Refusal) bool {
	return r.API == "ShareFetch" && r.Error == "COORDINATOR_NOT_AVAILABLE" && r.Injection == "" && q.CommitsStalled != ""
}

func inTopic(r *activity.Refusal) string {
	if r.Topic == "" {
		return ""
	}
	return " " + r.Topic
}

// stands reports whether a refusal still holds a client up. One that a client mends by itself must have come again and
// again.
func (q *inquiry) stands(who activity.Who, r *activity.Refusal) bool {
	const again, patience = 3, 2 * time.Second
	hasOwnRule := isDenial(r) || r.Error == "OFFSET_OUT_OF_RANGE"
	passing := activity.Remedy(r.Error) == "" && (r.Count < again || r.At.Sub(r.Since) < patience)
	causedByStall := q.CommitsStalled != "" && (!slices.Contains(readingAPIs, r.API) || q.isStalledVerdict(r))
	if r.Injection == "" && (hasOwnRule || passing && !causedByStall || activity.IsRoutine(r.API, r.Error)) {
		return false
	}
	if slices.Contains(slices.Concat(commitAPIs, transactionAPIs), r.API) && q.committedSince(r) {
		return false
	}
	connected := false
	for _, c := range q.byClient[who] {
		connected = connected || c.Open
		if c.SucceededAt[r.API].After(r.At) && r.API != "Produce" {
			return false
		}
		for _, read := range c.Reads {
			if r.API == "Fetch" && read.Topic == cmp.Or(r.Topic, read.Topic) && read.AnsweredAt.After(r.At) {
				return false
			}
		}
	}
	return connected || !q.Group.CaughtUp
}

func (q *inquiry) committedSince(r *activity.Refusal) bool {
	return slices.ContainsFunc(q.Group.Partitions, func(p api.GroupPartition) bool { return p.CommittedAt.After(r.At) })
}

// describeRefusal also names the fault behind an injected error.
func (q *inquiry) describeRefusal(r *activity.Refusal) string {
	i := slices.IndexFunc(q.Faults, func(f api.Fault) bool {
		return f.API == r.API && f.Error == r.Error && cmp.Or(f.Topic, r.Topic) == r.Topic && f.Hits > 0
	})
	if r.Injection == "" && q.Chaos && slices.Contains(afterAMove, r.Error) {
		return fmt.Sprintf("%s %s ago, probably because chaos has moved a leader or killed a node. %s.",
			r.Error, since(q.Now, r.At), activity.RemedyFor(r.Error, activity.ByChaos))
	}
	if r.Injection != activity.ByFault || i < 0 {
		return describeRefusal(r, q.Now)
	}
	q.blamed[q.Faults[i].ID] = true
	return fmt.Sprintf("%s %s ago, from fault %d, which %s. Remove it with minikafka fault clear.",
		r.Error, since(q.Now, r.At), q.Faults[i].ID, q.Faults[i].Describe())
}

// checkFaults names those that hold the group up without an error that says so: they drop or delay its requests.
func (q *inquiry) checkFaults() {
	const noticeable = api.Duration(time.Second)
	if q.Group != nil && q.Group.CaughtUp {
		return
	}
	for _, f := range q.Faults {
		joins := slices.Contains(joiningAPIs, f.API)
		reads := slices.Contains(readingAPIs, f.API)
		commits := slices.Contains(commitAPIs, f.API) || f.API == "EndTxn" && q.hasTransactions()
		answered := f.Error != "" && (q.blamed[f.ID] || !joins || q.counts[api.ReasonJoinRefused] > 0)
		harmless := f.Error == "" && f.Drop == "" && f.Delay < noticeable
		if f.Hits == 0 || answered || harmless || !q.concerns(&f) || !joins && (q.Group == nil || !reads && !commits) {
			continue
		}
		q.add(api.ReasonFault, "Fault %d %s, and has hit %s. Remove it with minikafka fault clear.",
			f.ID, f.Describe(), english.Plural(f.Hits, "request", ""))
	}
}

func (q *inquiry) hasTransactions() bool {
	return slices.ContainsFunc(q.Connections, func(c activity.Connection) bool {
		return slices.Contains(c.CommitsFor, activity.ClipName(q.ID))
	})
}

// concerns reports whether a fault's filters let it hit the group.
func (q *inquiry) concerns(f *api.Fault) bool {
	byClient := f.ClientID == "" || slices.ContainsFunc(q.Connections, func(c activity.Connection) bool {
		return c.ClientID == f.ClientID && (q.askedForGroup(&c) || slices.Contains(c.CommitsFor, activity.ClipName(q.ID)))
	})
	byTopic := f.Topic == "" || q.Group != nil && slices.Contains(q.groupTopics(), f.Topic)
	return byClient && byTopic && cmp.Or(f.Group, q.ID) == q.ID
}

// isHeldUp reports whether the broker's answers explain why the group does not get on.
func (q *inquiry) isHeldUp() bool {
	return q.counts[api.ReasonFetchRefused]+q.counts[api.ReasonCommitRefused]+q.counts[api.ReasonFault] > 0
}

// checkLogs names the records that no member can be given.
func (q *inquiry) checkLogs() {
	var unread []string
	for i := range q.Group.Partitions {
		p, detail := &q.Group.Partitions[i], &q.Partitions[i]
		if detail.Stalled != "" {
			q.add(api.ReasonNotReplicated, "Records wait above the high watermark of %s, where no consumer can read them, "+
				"because %s.", namePartition(p), detail.Stalled)
		}
		subscribed := slices.ContainsFunc(q.Group.Members, func(m api.GroupMember) bool {
			return slices.Contains(m.Topics, p.Topic)
		})
		explained := len(q.Group.Members) == 0 && (p.Committed != nil || len(q.Group.Departures) > 0) // By no-members.
		if detail.Lag > 0 && !subscribed && p.Member == "" && !explained {
			unread = append(unread, namePartition(p))
		}
	}
	if len(unread) > 0 {
		q.add(api.ReasonNoReader, "No member reads the records in %s. They count because the group commits in that topic, "+
			"or a member that has gone subscribed to it. Start its consumer, or narrow a wait with --topic and --partition.",
			list(unread))
	}
	if q.HiddenOutput != "" {
		q.add(api.ReasonOutputHidden, "The group has committed its offsets in a transaction, but read_committed consumers "+
			"cannot see all its output: %s. minikafka status shows any replica that is missing.", q.HiddenOutput)
	}
}
