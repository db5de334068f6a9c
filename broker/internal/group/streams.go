package group

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/shard"
	"github.com/minikafka/minikafka/broker/internal/streams"
)

const stateNotReady = "NotReady"

type taskProgress = progressOf[streams.Tasks, streams.Task]

// streamsGroup is a group of KIP-1071. It moves as a consumerGroup does, but what it hands out are the tasks of a
// topology: see package streams.
type streamsGroup struct {
	*group
	epoch, targetEpoch int32
	topicsHash         int64
	topology           *streams.Topology
	members            map[string]*streamsMember

	// The rest is not stored.
	plan          streams.Plan
	topicsChecked uint64                            // The version of the catalog that the plan is for.
	holders       map[streams.Task][]*streamsMember // In any role, by the active task.
	standbys      int                               // How many the target has of each task.
	assignedAt    time.Time
	delay         shard.Timer // Holds back the first assignment, so that members that start together move no state.
	shutdownBy    string      // The member that has asked all to stop.
	endpointEpoch int32       // Changes with what members must know to query each other's state.
}

type streamsMember struct {
	id string
	streamsProfile
	taskProgress
	target                      streams.Tasks
	taskOffsets, taskEndOffsets []kmsg.TaskOffset
	timeline
	session, deadline shard.Timer
}

// streamsProfile is what a member says of itself.
type streamsProfile struct {
	instanceID, rackID, clientID, clientHost string
	rebalanceTimeoutMillis, topologyEpoch    int32
	processID                                string
	endpoint                                 *kmsg.StreamsGroupHeartbeatRequestUserEndpoint
	tags                                     []kmsg.StreamsGroupHeartbeatRequestClientTag
}

func newStreamsGroup(g *group) *streamsGroup {
	return &streamsGroup{
		group: g, epoch: firstEpoch, targetEpoch: firstEpoch, topology: &streams.Topology{},
		members: map[string]*streamsMember{}, holders: map[streams.Task][]*streamsMember{},
	}
}

func (g *streamsGroup) kind() string                      { return streamsKind }
func (g *streamsGroup) memberType() string                { return streamsKind }
func (g *streamsGroup) isEmpty() bool                     { return len(g.members) == 0 }
func (g *streamsGroup) expectsMembers() bool              { return false }
func (g *streamsGroup) offsetsAgeFrom() (time.Time, bool) { return time.Time{}, true }

func (g *streamsGroup) releaseMember(kmsg.LeaveGroupRequestMember) (string, error) {
	return "", kerr.UnknownMemberID
}

func (g *streamsGroup) topicsRead() (tally, bool) {
	topics := tally{}
	for i := 0; i < len(g.topology.Subtopologies) && !g.isEmpty(); i++ {
		for _, name := range streams.Inputs(&g.topology.Subtopologies[i]) {
			topics[name]++
		}
	}
	return topics, true
}

func (g *streamsGroup) currentState() string {
	switch {
	case g.isEmpty():
		return stateEmpty
	case g.plan.Problem != nil:
		return stateNotReady
	case g.epoch > g.targetEpoch:
		return stateAssigning
	}
	for _, m := range g.members {
		if m.phase != phaseStable || m.epoch != g.targetEpoch {
			return stateReconciling
		}
	}
	return stateStable
}

func (g *streamsGroup) start() {
	g.replan()
	g.standbys = g.Catalog().StreamsConfig(g.id).Standbys
	g.endpointEpoch = rand.Int32N(1 << 30) // No member must think that it has seen this one.
	for _, m := range g.members {
		m.timeline = newTimeline(g.Clock.Now())
		g.claim(m)
		g.renewSession(m)
		g.demandRevocation(m)
	}
}

func (g *streamsGroup) cancelTimers() {
	g.env.Cancel(&g.delay)
	for _, m := range g.members {
		g.env.Cancel(&m.session)
		g.env.Cancel(&m.deadline)
	}
}

func (g *streamsGroup) renewSession(m *streamsMember) {
	timeout := g.Catalog().StreamsConfig(g.id).SessionTimeout
	m.heardAt = g.Clock.Now()
	g.env.Schedule(&m.session, timeout, func() { g.expel(m.id, fmt.Sprintf("sent no heartbeat for %v", timeout)) })
}

func (g *streamsGroup) demandRevocation(m *streamsMember) {
	g.env.Cancel(&m.deadline)
	if m.phase == phaseUnrevoked {
		timeout := millis(m.rebalanceTimeoutMillis)
		g.env.Schedule(&m.deadline, timeout, func() {
			g.expel(m.id, fmt.Sprintf("did not give up its tasks within %v", timeout))
		})
	}
}

func (g *streamsGroup) claim(m *streamsMember) {
	for t := range m.held() {
		g.holders[t.As(streams.Active)] = append(g.holders[t.As(streams.Active)], m)
	}
}

func (g *streamsGroup) unclaim(m *streamsMember) {
	for t := range m.held() {
		t = t.As(streams.Active)
		g.holders[t] = slices.DeleteFunc(g.holders[t], func(holder *streamsMember) bool { return holder == m })
		if len(g.holders[t]) == 0 {
			delete(g.holders, t)
		}
	}
	if m.endpoint != nil {
		g.endpointEpoch++
	}
}

// isFree reports that nobody else runs an active task, and that no other thread of the member's process has its state.
func (g *streamsGroup) isFree(t streams.Task, m *streamsMember) bool {
	return !slices.ContainsFunc(g.holders[t.As(streams.Active)], func(other *streamsMember) bool {
		_, runs := other.heldSince(t.As(streams.Active))
		return other != m && (other.processID == m.processID || runs && t.Role == streams.Active)
	})
}

func (g *streamsGroup) reconcile(m *streamsMember, owned streams.Tasks) {
	if m.phase == phaseStable && m.epoch == g.targetEpoch && m.assigned.Equal(m.target) {
		return
	}
	to := step(m.taskProgress, m.target, owned, g.targetEpoch, func(t streams.Task) bool { return g.isFree(t, m) })
	if to.phase != m.phase || to.epoch != m.epoch || !to.assigned.Equal(m.assigned) {
		g.setProgress(m, to)
	}
}

func (g *streamsGroup) setProgress(m *streamsMember, to taskProgress) {
	g.unclaim(m)
	m.taskProgress, m.assignedAt = to, g.Clock.Now()
	g.claim(m)
	g.storeProgress(m)
	g.demandRevocation(m)
}

func (g *streamsGroup) remove(m *streamsMember) {
	g.env.Cancel(&m.session)
	g.env.Cancel(&m.deadline)
	g.unclaim(m)
	delete(g.members, m.id)
	g.recordAll(g.erasures(m.id, streamsProgressKey, streamsTargetKey, streamsProfileKey))
}

func (g *streamsGroup) evictMember(id, why string) {
	m := g.members[id]
	g.noteDeparture(Departure{MemberID: id, ClientID: m.clientID, JoinedAt: m.joinedAt, Why: why})
	g.remove(m)
}

func (g *streamsGroup) carryOnWithout(cause string) {
	g.bumpEpoch(cause)
	if g.isEmpty() { // No heartbeat will come to assign.
		g.shutdownBy = ""
		g.env.Cancel(&g.delay)
		g.computeTarget()
	}
}

func (g *streamsGroup) forceRebalance(cause string) {
	g.bumpEpoch(cause)
	g.computeTarget()
}

func (g *streamsGroup) bumpEpoch(cause string) {
	g.epoch++
	g.storeEpoch()
	g.noteRebalance(g.epoch, cause)
}

func (g *streamsGroup) replan() {
	catalog := g.Catalog()
	g.plan = streams.NewPlan(g.topology, func(name string) int32 {
		topic, _ := catalog.Topic(name)
		return topic.Partitions
	})
}

// refresh raises the group's epoch if there is a cause or its topics have changed, and lets the target follow.
func (g *streamsGroup) refresh(cause string) {
	if catalog := g.Catalog(); g.topicsChecked != catalog.Version() {
		g.topicsChecked = catalog.Version()
		used := tally{}
		for _, name := range streams.Topics(g.topology) {
			used[name]++
		}
		g.replan()
		if hash := hashTopics(used, catalog); hash != g.topicsHash {
			g.topicsHash, cause = hash, cmp.Or(cause, topicsChanged)
		}
		if standbys := catalog.StreamsConfig(g.id).Standbys; standbys != g.standbys {
			g.standbys, cause = standbys, cmp.Or(cause, "streams.num.standby.replicas has changed")
		}
	}
	if cause != "" {
		g.bumpEpoch(cause)
	}
	changes, work := int(g.epoch-g.targetEpoch), len(g.members)+len(g.holders)
	if changes > 0 && !g.delay.IsSet() &&
		(changes*workPerChange >= work || g.Clock.Since(g.assignedAt) >= assignmentInterval) {
		g.computeTarget()
	}
}

func (g *streamsGroup) computeTarget() {
	members := sortedValues(g.members)
	candidates := make([]streams.Candidate, len(members))
	for i, m := range members {
		candidates[i] = streams.Candidate{Process: m.processID, Current: m.target}
	}
	for i, target := range streams.Assign(g.plan.Parts, candidates, g.standbys) {
		if m := members[i]; !target.Equal(m.target) {
			m.target = target
			g.storeTarget(m)
		}
	}
	g.targetEpoch, g.assignedAt = g.epoch, g.Clock.Now()
	g.put(streamsTargetEpochKey, "", encodeEpoch(g.targetEpoch, g.assignedAt.UnixMilli()))
}

// checkMemberCommit lets a commit that has crossed a heartbeat pass, if the member has run its tasks ever since.
func (g *streamsGroup) checkMemberCommit(c Commit) error {
	m := g.members[c.MemberID]
	switch {
	case m == nil:
		return errNoMember(c.MemberID, g.id)
	case !c.KnowsEpochs && c.Producer == nil:
		return kerr.UnsupportedVersion
	case c.Generation == m.epoch:
		return nil
	}
	readers := map[string]string{}
	for _, part := range g.plan.Parts {
		for _, name := range part.Inputs {
			readers[name] = part.ID
		}
	}
	switch stale := c.Generation > m.epoch || slices.ContainsFunc(c.Offsets, func(o Offset) bool {
		since, held := m.heldSince(streams.Task{Subtopology: readers[o.Topic], Partition: o.Partition})
		return !held || c.Generation < since
	}); {
	case !stale:
		return nil
	case !c.KnowsEpochs:
		return kerr.IllegalGeneration
	}
	return kerr.StaleMemberEpoch
}

func (g *streamsGroup) checkFetcher(req kmsg.OffsetFetchRequestGroup) error {
	switch m := g.members[text(req.MemberID)]; {
	case req.MemberID == nil && req.MemberEpoch < 0:
		return nil
	case m == nil:
		return errNoMember(text(req.MemberID), g.id)
	case m.epoch != req.MemberEpoch:
		return kerr.StaleMemberEpoch
	}
	return nil
}
