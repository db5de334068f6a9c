package reasons

// This file has the rules that tell on which of its clients' timers a group is waiting.

import (
	"fmt"
	"slices"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/traffic/activity"
)

// Step is what a group waits for a client to do.
type Step int

// The steps that a client takes by a timer.
const (
	Heartbeat Step = iota
	MetadataRefresh
	Commit
)

// Hold says that a group cannot go on until one of a client's timers fires.
type Hold struct {
	Step     Step
	Setting  string
	ClientID string
	Since    time.Time // Zero if that is not known.
	Text     string    // What the group waits for, and the remedy.
}

const shortTimers = "The packages, lab and minikafka client-settings give a client's settings with short timers"

// Holds gives at most one hold for each step. It needs only the time, the group, the topics and the connections.
func Holds(f *Facts) (holds []Hold) {
	q := &inquiry{Facts: f, byClient: byClient(f.Connections)}
	for _, rule := range []func() (Hold, bool){q.awaitsHeartbeat, q.awaitsMetadata, q.awaitsCommit} {
		if hold, holdsUp := rule(); holdsUp {
			holds = append(holds, hold)
		}
	}
	return holds
}

// isClassic says that the clients set the group's pace. In the other protocols the broker does.
func (q *inquiry) isClassic() bool { return q.Group != nil && q.Group.Type == "classic" }

// awaitsHeartbeat looks for a member that seems dead, and then for one that has yet to hear of a rebalance.
func (q *inquiry) awaitsHeartbeat() (Hold, bool) {
	if !q.isClassic() {
		return Hold{}, false
	}
	heardAt := func(m *api.GroupMember) time.Time {
		return q.Now.Add(-time.Duration(m.SinceHeartbeatMs) * time.Millisecond)
	}
	for i := range q.Group.Members {
		m := &q.Group.Members[i]
		// A client sends three heartbeats or more in a session, so one that is silent for half of it has missed one.
		if !m.SessionEndsAt.IsZero() && q.Now.Sub(heardAt(m)) > m.SessionEndsAt.Sub(q.Now) {
			return Hold{Heartbeat, "session.timeout.ms", m.ClientID, heardAt(m), fmt.Sprintf(
				"client %s had gone silent, and kept its place until its session ended. Close a consumer before its "+
					"process ends, or remove it with minikafka group evict", nameClient(whoIs(m)))}, true
		}
	}
	if len(q.Group.Rebalances) == 0 {
		return Hold{}, false
	}
	began := q.Group.Rebalances[len(q.Group.Rebalances)-1].At
	for i := range q.Group.Members {
		m := &q.Group.Members[i]
		if m.AwaitedTo == "rejoin" && heardAt(m).Before(began) {
			return Hold{Heartbeat, "heartbeat.interval.ms", m.ClientID, began, fmt.Sprintf(
				"client %s learns of a rebalance only by its next heartbeat. %s", nameClient(whoIs(m)), shortTimers)}, true
		}
	}
	return Hold{}, false
}

// awaitsMetadata looks for a topic or a partition that exists, and that a client has not seen yet.
func (q *inquiry) awaitsMetadata() (Hold, bool) {
	who, unseen := q.unassignedPartition()
	if unseen == "" {
		who, unseen = q.topicMadeSinceAsked()
	}
	text := fmt.Sprintf("client %s learns of %s only when it next asks for metadata; librdkafka calls that timer "+
		"topic.metadata.refresh.interval.ms. Create topics before their consumers start. %s",
		nameClient(who), unseen, shortTimers)
	return Hold{Step: MetadataRefresh, Setting: "metadata.max.age.ms", ClientID: who.ClientID, Text: text}, unseen != ""
}

// unassignedPartition is one that a stable group has left out, as its leader did not know of it.
func (q *inquiry) unassignedPartition() (activity.Who, string) {
	if !q.isClassic() || q.Group.State != stateStable {
		return activity.Who{}, ""
	}
	for i := range q.Group.Partitions {
		p := &q.Group.Partitions[i]
		subscribes := func(m api.GroupMember) bool { return slices.Contains(m.Topics, p.Topic) }
		reader := slices.IndexFunc(q.Group.Members, subscribes)
		// One that has a commit was known before. It is between the two rounds of a cooperative rebalance.
		if p.Member == "" && p.Committed == nil && reader >= 0 {
			return whoIs(&q.Group.Members[reader]), "the partition " + namePartition(p)
		}
	}
	return activity.Who{}, ""
}

// topicMadeSinceAsked is for the libraries that do not join until they have seen their topic.
func (q *inquiry) topicMadeSinceAsked() (activity.Who, string) {
	if len(q.members()) > 0 {
		return activity.Who{}, ""
	}
	for _, who := range q.clients() {
		for _, r := range q.recentRefusals(who, func(c *activity.Connection) bool { return c.Open && q.askedForGroup(c) }) {
			askedSince := slices.ContainsFunc(q.byClient[who], func(c *activity.Connection) bool {
				return q.askedForGroup(c) && c.SucceededAt["Metadata"].After(r.At)
			})
			if r.API == "Metadata" && r.Error == "UNKNOWN_TOPIC_OR_PARTITION" && q.topicExists(r.Topic) && !askedSince {
				return who, fmt.Sprintf("the topic %q", r.Topic)
			}
		}
	}
	return activity.Who{}, ""
}

// awaitsCommit holds once the members have been sent all that the group has left. A commit that moves an offset begins
// a new hold, so a consumer that commits as it works is never held for long.
func (q *inquiry) awaitsCommit() (Hold, bool) {
	if q.Group == nil || q.Group.Type == api.ShareGroup || q.Group.State != stateStable {
		return Hold{}, false
	}
	readers := map[string]*reader{}
	for i := range q.Group.Members {
		m := &q.Group.Members[i]
		readers[m.ID] = newReader(m, q.byClient[whoIs(m)], q.Now)
	}
	var behind *reader
	var since time.Time
	for i := range q.Group.Partitions {
		p, detail := &q.Group.Partitions[i], &q.Partitions[i]
		since = latest(since, detail.MovedAt)
		if detail.Lag == 0 {
			continue
		}
		behind = readers[p.Member]
		if behind == nil || len(behind.readsOf(p)) == 0 || lastRead(behind.readsOf(p)).SentUpTo < detail.LastStable {
			return Hold{}, false
		}
		since = latest(since, lastRead(behind.readsOf(p)).LastSentAt)
	}
	if behind == nil || q.commitsAreRefused(behind, since) {
		return Hold{}, false
	}
	setting, remedy := "auto.commit.interval.ms", shortTimers
	if q.Group.Assignor == "stream" || q.Group.Type == api.StreamsGroup {
		setting, remedy = "commit.interval.ms", "Lower it in tests"
	}
	return Hold{Commit, setting, behind.ClientID, since, fmt.Sprintf("client %s had been sent every record, and had not "+
		"committed. Unless it was still at work on them, it was waiting for that timer. %s",
		nameClient(whoIs(behind.GroupMember)), remedy)}, true
}

func (q *inquiry) commitsAreRefused(r *reader, since time.Time) bool {
	return slices.ContainsFunc(q.recentRefusals(whoIs(r.GroupMember), anyConnection), func(refusal activity.Refusal) bool {
		return (refusal.API == "OffsetCommit" || refusal.API == "TxnOffsetCommit") && refusal.At.After(since)
	})
}
