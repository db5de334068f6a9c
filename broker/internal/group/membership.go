package group

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/shard"
	"github.com/minikafka/minikafka/protocol"
)

// The types of group, in Kafka's words.
const (
	classicKind  = "classic"
	consumerKind = "consumer"
	shareKind    = "share"
	streamsKind  = "streams"
)

// membership is the part of a group that its protocol decides: who the members are, and what each of them reads.
// Another protocol implements it, brings its own request for joining, and claims its kinds of record in replay.
type membership interface {
	kind() string
	// memberType is the protocol type that clients see, such as "consumer" or "connect".
	memberType() string
	currentState() string
	isEmpty() bool
	// expectsMembers reports that the group must be kept though it is empty, as when someone is to come back and join.
	expectsMembers() bool
	viewMembers(*View)

	// topicsRead holds the topics that the members subscribe to, if that can be known.
	topicsRead() (topics tally, known bool)
	// offsetsAgeFrom is the earliest time from which unused offsets count their age, if they may expire now.
	offsetsAgeFrom() (since time.Time, mayExpire bool)
	checkMemberCommit(Commit) error
	checkFetcher(kmsg.OffsetFetchRequestGroup) error

	// releaseMember removes one member, and returns its id if carryOnWithout must follow.
	releaseMember(kmsg.LeaveGroupRequestMember) (string, error)
	carryOnWithout(cause string)
	// evictMember removes a member as the end of its session would. carryOnWithout must follow.
	evictMember(id, why string)
	forceRebalance(cause string)

	// start follows the replay. It gives every member a fresh session in which to find this coordinator.
	start()
	// tombstones are the records that erase the membership, but not the group's offsets.
	tombstones() []shard.Record
	cancelTimers()
}

// classicHost is a membership that members of the classic protocol can be part of.
type classicHost interface {
	joinClassic(joinEvent) error
	syncClassic(*kmsg.SyncGroupRequest, chan<- *kmsg.SyncGroupResponse) error
	heartbeatClassic(Client, *kmsg.HeartbeatRequest) error
}

// membershipAs returns the membership of a group, which may be nil, if it is a T.
func membershipAs[T any](g *group) (m T, ok bool) {
	if g != nil {
		m, ok = g.membership.(T)
	}
	return m, ok
}

// eraseMembership drops the group's membership. The caller gives it another, or forgets the group.
func (g *group) eraseMembership() {
	g.recordAll(g.membership.tombstones())
	g.membership.cancelTimers()
	g.membership = nil
}

// expel removes a member, and lets the group go on without it.
func (g *group) expel(id, why string) {
	g.membership.evictMember(id, why)
	g.membership.carryOnWithout("member " + id + " " + why)
}

func errNoMember(memberID, groupID string) error {
	return protocol.Errorf(kerr.UnknownMemberID, "Member %s is not a member of group %s.", memberID, groupID)
}
