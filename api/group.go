package api

import "time"

// GroupList is every group whose coordinator answers, in the order of their ids.
type GroupList struct {
	Groups []Group `json:"groups"`
	// SilentNodes are brokers that are stopped or did not answer. The groups that they coordinate are missing.
	SilentNodes []int32 `json:"silentNodes,omitempty"`
	// Unknown is what another cluster did not tell.
	Unknown []Withheld `json:"unknown,omitempty"`
}

// Group is a group of any protocol, as its current coordinator has it. Another cluster tells no times and no history,
// and its lag counts offsets. A number that it does not tell is -1, and a time is the zero time.
type Group struct {
	ID           string `json:"id"`
	State        string `json:"state"` // As Kafka names it, such as Stable, Empty or PreparingRebalance.
	Type         string `json:"type"`  // classic, consumer, share or streams.
	ProtocolType string `json:"protocolType"`
	Assignor     string `json:"assignor"`
	Epoch        int32  `json:"epoch"`       // The generation of a classic group.
	Coordinator  int32  `json:"coordinator"` // A node's id.

	// Problem says why a streams group is NotReady.
	Problem string `json:"problem,omitempty"`

	// DeadLetters is absent unless a share group has a dead-letter queue.
	DeadLetters *DeadLetterQueue `json:"deadLetters,omitempty"`

	// Lag is the sum over Partitions. It is nil if any of theirs is, and LagReason then says why.
	Lag       *int64 `json:"lag"`
	LagReason string `json:"lagReason,omitempty"`
	// CaughtUp says that it has committed every record in Partitions, and that the output of its transactions is visible.
	CaughtUp bool `json:"caughtUp"`

	Members    []GroupMember    `json:"members"`
	Partitions []GroupPartition `json:"partitions"`
	// These are the latest under this coordinator, oldest first.
	Rebalances []Rebalance `json:"rebalances"`
	Departures []Departure `json:"departures"`
	// MembersUnknown says that another cluster did not describe the group, and why.
	MembersUnknown string `json:"membersUnknown,omitempty"`
}

// DeadLetterQueue is where a share group writes the records that are rejected or run out of deliveries.
type DeadLetterQueue struct {
	Topic string `json:"topic"`
	// CopiesRecords says that a dead letter has the record's key and value, and not only headers.
	CopiesRecords bool `json:"copiesRecords"`
	// Problem says which setting keeps dead letters from being written. The group then goes on without them.
	Problem string `json:"problem,omitempty"`
}

// The values of Group.Type for the groups of KIP-932 and KIP-1071.
const (
	ShareGroup   = "share"
	StreamsGroup = "streams"
)

// GroupMember is one consumer in a Group. Its times are no earlier than when the coordinator took the group over.
type GroupMember struct {
	ID               string           `json:"id"`
	InstanceID       string           `json:"instanceId,omitempty"`
	ClientID         string           `json:"clientId"`
	Host             string           `json:"host"`
	Topics           []string         `json:"topics"` // What it subscribes to, with the topics that Pattern matches.
	Pattern          string           `json:"pattern,omitempty"`
	Assigned         []TopicPartition `json:"assigned"`
	JoinedAt         time.Time        `json:"joinedAt"`
	AssignedAt       time.Time        `json:"assignedAt"`
	SinceHeartbeatMs int64            `json:"sinceHeartbeatMs"`
	// SessionEndsAt is when it is removed, unless it is heard before.
	SessionEndsAt time.Time `json:"sessionEndsAt,omitzero"`
	// AwaitedTo is what a rebalance waits for this member to do, such as "rejoin". It gives up at AwaitedUntil.
	AwaitedTo    string    `json:"awaitedTo,omitempty"`
	AwaitedUntil time.Time `json:"awaitedUntil,omitzero"`
}

// TopicPartition names a partition.
type TopicPartition struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
}

// GroupPartition is where a Group stands in one partition.
type GroupPartition struct {
	Topic       string    `json:"topic"`
	Partition   int32     `json:"partition"`
	Committed   *int64    `json:"committed"` // Nil if nothing was. In a share group, the first unfinished offset.
	CommittedAt time.Time `json:"committedAt,omitzero"`
	// These two are nil while the partition is unavailable.
	StartOffset   *int64 `json:"startOffset"`
	HighWatermark *int64 `json:"highWatermark"`
	// Lag counts the records from Committed on. Transaction markers and the gaps that compaction leaves are no records,
	// though in a long backlog the later ones are counted. It is nil if it is unknown, and LagReason then says why.
	Lag       *int64 `json:"lag"`
	LagReason string `json:"lagReason,omitempty"`
	// Member and ClientID name its reader. They are empty if it has none.
	Member   string `json:"member,omitempty"`
	ClientID string `json:"clientId,omitempty"`
	// In a share group, Locks are the records that members hold, and Exhausted the latest that ran out of deliveries.
	Locks     []RecordLock `json:"locks,omitempty"`
	Exhausted []Deliveries `json:"exhausted,omitempty"`
}

// Deliveries is records of a share group that were delivered equally often.
type Deliveries struct {
	FirstOffset int64 `json:"firstOffset"`
	LastOffset  int64 `json:"lastOffset"`
	Count       int16 `json:"count"`
}

// RecordLock is records that one member of a share group holds.
type RecordLock struct {
	Deliveries  Deliveries `json:"deliveries"`
	Member      string     `json:"member"`
	ClientID    string     `json:"clientId,omitempty"` // Empty if the member has gone from the group.
	HeldMs      int64      `json:"heldMs"`
	ExpiresInMs int64      `json:"expiresInMs"`
}

// Rebalance is the start of one rebalance of a Group.
type Rebalance struct {
	At    time.Time `json:"at"`
	Epoch int32     `json:"epoch"` // The one that it leads to.
	Cause string    `json:"cause"`
}

// Departure is a member that has gone from a Group.
type Departure struct {
	Member   string    `json:"member"`
	ClientID string    `json:"clientId"`
	JoinedAt time.Time `json:"joinedAt"`
	At       time.Time `json:"at"`
	Why      string    `json:"why"` // Such as "left" or "sent no heartbeat for 45s".
}

// GroupReset says where to move the offsets of a Group.
type GroupReset struct {
	// To is earliest, latest, an offset, a time such as 2026-01-31T12:00:00Z or Unix milliseconds, or a time ago
	// such as -1h.
	To string `json:"to"`
	// Topics default to those in which the group has offsets.
	Topics []string `json:"topics,omitempty"`
}

// GroupExplanation says why a group gets no records.
type GroupExplanation struct {
	Group string `json:"group"`
	// Reasons is empty while nothing is wrong and the group still has records to read or to commit.
	Reasons []Reason `json:"reasons"`
	// SilentNodes are brokers that are stopped or did not answer. What they saw of the clients is missing.
	SilentNodes []int32 `json:"silentNodes,omitempty"`
}

// Reason is one finding about a group or a client. Its text names the client, the evidence and the remedy.
type Reason struct {
	Code ReasonCode `json:"code"`
	Text string     `json:"text"`
}

// ReasonCode is the kind of a Reason. docs/guides/consumer-gets-nothing.md describes each.
type ReasonCode string

// The reasons that are given for a group.
const (
	ReasonNoSuchGroup          ReasonCode = "no-such-group"
	ReasonNoMembers            ReasonCode = "no-members"
	ReasonJoinRefused          ReasonCode = "join-refused"
	ReasonUnknownTopic         ReasonCode = "unknown-topic"
	ReasonStartedAtLatest      ReasonCode = "started-at-latest"
	ReasonOpenTransaction      ReasonCode = "open-transaction"
	ReasonWaitingForMember     ReasonCode = "waiting-for-member"
	ReasonIdleMember           ReasonCode = "idle-member"
	ReasonNotFetching          ReasonCode = "not-fetching"
	ReasonNotCommitting        ReasonCode = "not-committing"
	ReasonOutOfRange           ReasonCode = "out-of-range"
	ReasonPartitionUnavailable ReasonCode = "partition-unavailable"
	ReasonDenied               ReasonCode = "denied"
	ReasonFrequentRebalances   ReasonCode = "frequent-rebalances"
	ReasonRecordsLocked        ReasonCode = "records-locked"
	ReasonOutOfDeliveries      ReasonCode = "out-of-deliveries"
	ReasonDeadLettersLost      ReasonCode = "dead-letters-lost"
	ReasonNotReady             ReasonCode = "not-ready"
	ReasonFetchRefused         ReasonCode = "fetch-refused"
	ReasonCommitRefused        ReasonCode = "commit-refused"
	ReasonFault                ReasonCode = "fault"
	ReasonNotReplicated        ReasonCode = "not-replicated"
	ReasonNoReader             ReasonCode = "no-reader"
	ReasonOutputHidden         ReasonCode = "output-hidden"
	ReasonCaughtUp             ReasonCode = "caught-up"
)

// The reasons that are given for a client. The first is also given for a group that the client has asked for.
const (
	ReasonUnreachableAddress ReasonCode = "unreachable-address"
	ReasonWrongProtocol      ReasonCode = "wrong-protocol"
	ReasonTLSFailed          ReasonCode = "tls-failed"
	ReasonLoginFailed        ReasonCode = "login-failed"
)
