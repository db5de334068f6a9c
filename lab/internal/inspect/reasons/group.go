// Package reasons says why a group gets no records, and what keeps a client from getting through. It is pure: facts
// and the time go in, and reasons come out. Package inspect gathers the facts.
//
//   - A healthy group gets no reason but caught-up. Where the facts allow two readings, the harmless one is taken.
//   - A Fetch names no group, so a member's reads are those of the connections with its client id and host. A text that
//     rests on that says "probably".
package reasons

import (
	"fmt"
	"slices"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/traffic/activity"
)

const (
	// lately is how long a refusal or a rebalance stays evidence.
	lately = 5 * time.Minute
	// maxPerCode keeps a large group's explanation short.
	maxPerCode = 10
)

// Facts are all that is known of one group.
type Facts struct {
	Now        time.Time
	ID         string
	Group      *api.Group        // Nil if there is none.
	Partitions []Partition       // One for each of the group's.
	Share      config.ShareGroup // Its settings, if it is a share group.

	OtherGroups []string
	Topics      []string // All that exist, in order.
	// Unwritten are the group's topics that were made on first use and never written, with the clients that caused that.
	Unwritten map[string]activity.Who

	Connections []activity.Connection
	SomeUnseen  bool // A live broker did not answer, so Connections lacks some.

	Faults []api.Fault // Those in force.
	Chaos  bool        // It is on.
	// CommitsStalled says what keeps the internal topic with the group's progress from taking writes, if anything.
	CommitsStalled string
	// HiddenOutput says what hides the output of the group's committed transactions, if anything.
	HiddenOutput string
}

// Partition is what is known of a group's partition beside its api.GroupPartition.
type Partition struct {
	LastStable, End int64
	Lag             int64        // The records past the commit, or all without one.
	Unreplicated    bool         // Records wait above the high watermark.
	Stalled         string       // What keeps them there, if that is more than the moment which they need.
	OutOfSync       []int32      // Its replicas that are outside the ISR, if consumers may be sent to followers.
	Unread          int64        // The records past the commit that the reader could read now.
	MovedAt         time.Time    // When the committed offset last changed, if that is known.
	IsFirstCommit   bool         // It is still the first that a member committed.
	Transaction     *Transaction // The one that holds the last stable offset back.
}

// Transaction is an open one. Its ID is empty if no coordinator knows of it.
type Transaction struct {
	ID           string
	ProducerID   int64
	Age, Timeout time.Duration
}

// inquiry is one run of the rules.
type inquiry struct {
	*Facts
	byClient map[activity.Who][]*activity.Connection
	reasons  []api.Reason
	counts   map[api.ReasonCode]int
	blamed   map[int]bool // The faults that a reason has named, by id.
}

// Group gives the reasons, with those that keep a consumer out of the group first.
func Group(f *Facts) []api.Reason {
	q := &inquiry{
		Facts: f, byClient: byClient(f.Connections), reasons: []api.Reason{},
		counts: map[api.ReasonCode]int{}, blamed: map[int]bool{},
	}
	q.checkRefusals()
	q.checkAskers()
	if f.Group == nil {
		q.checkFaults()
		q.checkAbsence()
		return q.reasons
	}
	q.checkAnswers()
	q.checkFaults()
	q.checkMembership()
	q.checkSubscriptions()
	q.checkPartitions()
	q.checkLogs()
	if f.Group.Type == api.ShareGroup {
		q.checkSharing()
	} else {
		q.checkReaders()
	}
	q.checkRebalances()
	if len(q.reasons) == 0 && f.Group.CaughtUp {
		q.add(api.ReasonCaughtUp, "Group %q has committed every record that it can read in %s. If you expected more, "+
			"look at the producer with minikafka trace --errors, or read again with minikafka group reset.",
			f.ID, list(q.groupTopics()))
	}
	q.checkGivenUp()
	return q.reasons
}

func (q *inquiry) add(code api.ReasonCode, format string, args ...any) {
	reason := api.Reason{Code: code, Text: fmt.Sprintf(format, args...)}
	if q.counts[code] < maxPerCode && !slices.Contains(q.reasons, reason) {
		q.counts[code]++
		q.reasons = append(q.reasons, reason)
	}
}

func (q *inquiry) members() []api.GroupMember {
	if q.Group == nil {
		return nil
	}
	return q.Group.Members
}

func (q *inquiry) groupTopics() (topics []string) {
	for _, p := range q.Group.Partitions {
		topics = append(topics, p.Topic)
	}
	return slices.Compact(topics)
}

func (q *inquiry) topicExists(name string) bool {
	_, found := slices.BinarySearch(q.Topics, name)
	return found
}

func (q *inquiry) isRecent(t time.Time) bool { return q.Now.Sub(t) < lately }

func byClient(connections []activity.Connection) map[activity.Who][]*activity.Connection {
	clients := map[activity.Who][]*activity.Connection{}
	for i := range connections {
		clients[connections[i].Who] = append(clients[connections[i].Who], &connections[i])
	}
	return clients
}

func whoIs(m *api.GroupMember) activity.Who {
	return activity.Who{ClientID: activity.ClipName(m.ClientID), Host: m.Host}
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
