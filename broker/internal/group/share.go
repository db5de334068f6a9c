package group

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/shard"
)

const shareAssignor = "simple"

// shareGroup is a group of KIP-932. Its members may read a partition together, so none has to give anything up, and
// each goes straight to its target. The partitions' leaders hand out the records: see package share.
type shareGroup struct {
	*group
	epoch, targetEpoch int32
	topicsHash         int64
	members            map[string]*shareMember
	// A partition is assigned only once it is initialized: once a share coordinator has a state for it.
	initializing, initialized partitionSet

	topicsChecked uint64
	retryAt       time.Time // Of an initialization that failed.
}

type shareMember struct {
	id                           string
	rackID, clientID, clientHost string
	topics                       []string // Sorted.
	epoch, previousEpoch         int32
	assigned, target             partitionSet
	timeline
	session shard.Timer
}

func newShareGroup(g *group) *shareGroup {
	return &shareGroup{
		group: g, epoch: firstEpoch, targetEpoch: firstEpoch, members: map[string]*shareMember{},
		initializing: partitionSet{}, initialized: partitionSet{},
	}
}

func (g *shareGroup) kind() string       { return shareKind }
func (g *shareGroup) memberType() string { return shareKind }
func (g *shareGroup) isEmpty() bool      { return len(g.members) == 0 }

// expectsMembers keeps the group from expiring: it has no offsets, but its progress must not be lost.
func (g *shareGroup) expectsMembers() bool              { return true }
func (g *shareGroup) offsetsAgeFrom() (time.Time, bool) { return time.Time{}, false }

func (g *shareGroup) checkMemberCommit(Commit) error                  { return errWrongKind(g.group, consumerKind) }
func (g *shareGroup) checkFetcher(kmsg.OffsetFetchRequestGroup) error { return nil }

func (g *shareGroup) releaseMember(kmsg.LeaveGroupRequestMember) (string, error) {
	return "", kerr.UnknownMemberID
}

func (g *shareGroup) currentState() string {
	if g.isEmpty() {
		return stateEmpty
	}
	return stateStable
}

func (g *shareGroup) topicsRead() (tally, bool) {
	topics := tally{}
	for _, m := range g.members {
		for _, name := range m.topics {
			topics[name]++
		}
	}
	return topics, true
}

func (g *shareGroup) start() {
	for _, m := range g.members {
		m.timeline = newTimeline(g.Clock.Now())
		g.renewSession(m)
	}
}

func (g *shareGroup) cancelTimers() {
	for _, m := range g.members {
		g.env.Cancel(&m.session)
	}
}

func (g *shareGroup) renewSession(m *shareMember) {
	timeout := g.Catalog().ShareConfig(g.id).SessionTimeout
	m.heardAt = g.Clock.Now()
	g.env.Schedule(&m.session, timeout, func() { g.expel(m.id, fmt.Sprintf("sent no heartbeat for %v", timeout)) })
}

func (g *shareGroup) evictMember(id, why string) {
	m := g.members[id]
	g.noteDeparture(Departure{MemberID: id, ClientID: m.clientID, JoinedAt: m.joinedAt, Why: why})
	g.rememberSubscription(m.topics, "")
	g.env.Cancel(&m.session)
	delete(g.members, id)
	g.recordAll(g.erasures(id, shareProgressKey, shareTargetKey, shareProfileKey))
}

func (g *shareGroup) carryOnWithout(cause string) { g.forceRebalance(cause) }

// forceRebalance raises the epoch, and assigns at once.
func (g *shareGroup) forceRebalance(cause string) {
	topics, _ := g.topicsRead()
	g.topicsHash = hashTopics(topics, g.Catalog())
	g.bumpEpoch()
	g.noteRebalance(g.epoch, cause)
	g.computeTarget()
}

// computeTarget deals each topic's partitions out to its subscribers, and goes round again until each has one.
func (g *shareGroup) computeTarget() {
	members := sortedValues(g.members)
	slices.SortStableFunc(members, func(a, b *shareMember) int { return a.joinedAt.Compare(b.joinedAt) })
	targets, dealt := map[*shareMember]partitionSet{}, 0
	for _, m := range members {
		targets[m] = partitionSet{}
	}
	for topic, indexes := range g.initialized.named(g.Catalog()) {
		subscribers := slices.DeleteFunc(slices.Clone(members), func(m *shareMember) bool {
			_, subscribes := slices.BinarySearch(m.topics, topic.Name)
			return !subscribes
		})
		for i := 0; len(subscribers) > 0 && i < max(len(subscribers), len(indexes)); i++ {
			targets[subscribers[(dealt+i)%len(subscribers)]][partition{topic.ID, indexes[i%len(indexes)]}] = 0
		}
		dealt += len(indexes)
	}
	for _, m := range members {
		if !targets[m].equal(m.target) {
			m.target = targets[m]
			g.put(shareTargetKey, m.id, appendTag(appendPartitions(newValue(), m.target, false), nil))
		}
	}
	g.targetEpoch = g.epoch
	g.put(shareTargetEpochKey, "", encodeEpoch(g.targetEpoch, g.Clock.Now().UnixMilli()))
}

// uninitialized holds the partitions that members subscribe to and that have no state yet.
func (g *shareGroup) uninitialized() partitionSet {
	missing := partitionSet{}
	topics, _ := g.topicsRead()
	for name := range topics {
		topic, _ := g.Catalog().Topic(name)
		for index := range topic.Partitions {
			if p := (partition{topic.ID, index}); !g.initialized.has(p) {
				missing[p] = 0
			}
		}
	}
	return missing
}

// withState holds the partitions that may have a state.
func (g *shareGroup) withState() partitionSet {
	all := maps.Clone(g.initialized)
	maps.Copy(all, g.initializing)
	return all
}

func (g *shareGroup) viewMembers(v *View) {
	v.Epoch, v.Assignor = g.epoch, shareAssignor
	for _, m := range sortedValues(g.members) {
		member := MemberView{ID: m.id, ClientID: m.clientID, ClientHost: m.clientHost, Topics: slices.Clone(m.topics)}
		member.setTimes(m.timeline, &m.session)
		for topic, indexes := range m.assigned.named(g.Catalog()) {
			member.add(topic.Name, indexes)
		}
		v.addMember(member)
	}
	var all MemberView
	for topic, indexes := range g.initialized.named(g.Catalog()) {
		all.add(topic.Name, indexes)
	}
	v.Shared = slices.SortedFunc(slices.Values(all.Assigned), compareTopicPartitions)
}

func (g *shareGroup) describe(d *kmsg.ShareGroupDescribeResponseGroup) {
	d.GroupState, d.GroupEpoch, d.AssignmentEpoch, d.Assignor = g.currentState(), g.epoch, g.targetEpoch, shareAssignor
	for _, m := range sortedValues(g.members) {
		member := kmsg.ShareGroupDescribeResponseGroupMember{
			MemberID: m.id, RackID: nullable(m.rackID), MemberEpoch: m.epoch,
			ClientID: m.clientID, ClientHost: m.clientHost, SubscribedTopicNames: m.topics,
		}
		for topic, indexes := range m.assigned.named(g.Catalog()) {
			member.Assignment.TopicPartitions = append(member.Assignment.TopicPartitions,
				kmsg.ShareGroupDescribeResponseGroupMemberAssignmentTopicPartition{
					TopicID: topic.ID, Topic: topic.Name, Partitions: indexes,
				})
		}
		d.Members = append(d.Members, member)
	}
}
