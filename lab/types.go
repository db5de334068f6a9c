// Code generated from lab/internal/api by "go test ./lab/internal/api -update". DO NOT EDIT.

package lab

import (
	"time"

	"github.com/minikafka/minikafka/log"
)

// AuditOptions shape an audit's report.
type AuditOptions struct {
	// Final says that the application has ended, so a transaction that is still open is abandoned.
	Final bool
	// Waive are codes that do not count, beside those that were waived at the start.
	Waive []string
}

// Audit is what the brokers saw the application get wrong.
type Audit struct {
	Findings []Finding `json:"findings"` // They fail a run.
	Notes    []Finding `json:"notes"`    // They do not.
	Waived   []Finding `json:"waived"`
	// BlindSpots say where the audit reached a limit, and may have missed something.
	BlindSpots []string `json:"blindSpots"`
}

// Finding is one mistake of one client.
type Finding struct {
	Code     string `json:"code"` // Such as duplicate-write.
	ClientID string `json:"clientId"`
	Text     string `json:"text"`  // The first time that it was made: the offsets, the evidence and the remedy.
	Count    int    `json:"count"` // How often it was seen.
}

// ChaosOptions say how clients are to be shaken.
type ChaosOptions struct {
	// Seed decides the faults. Without one, a random one is chosen.
	Seed *int64 `json:"seed,omitempty"`
	// Kinds are some of lost-request, lost-reply, error, delay, move-leader, move-coordinator, rebalance and kill-node.
	// None means all.
	Kinds []string `json:"kinds,omitempty"`
	// Intensity is low, medium or high. The default is medium.
	Intensity string `json:"intensity,omitempty"`
}

// Chaos is the spell of chaos that is on, or else the last one.
type Chaos struct {
	Running   bool         `json:"running"`
	Seed      *int64       `json:"seed,omitempty"` // Absent if there has been none.
	Kinds     []string     `json:"kinds"`
	Intensity string       `json:"intensity"`
	Faults    []ChaosFault `json:"faults"` // The last 1,000, in order.
	Total     int          `json:"total"`
}

// ChaosFault is one thing that chaos did.
type ChaosFault struct {
	Kind     string `json:"kind"`
	API      string `json:"api"`     // Of the request that it hit, or that set it off.
	Request  int    `json:"request"` // That request's number among those of its API, since the start or the last reset.
	ClientID string `json:"clientId"`
	Node     int32  `json:"node"`
	Text     string `json:"text"`
}

// ClientList is who is connected, or lately was, in the order of their ids.
type ClientList struct {
	Clients []Client `json:"clients"`
	// SilentNodes are brokers that are stopped or did not answer. Their connections are missing.
	SilentNodes []int32 `json:"silentNodes,omitempty"`
}

// Client is the connections that share a client id and a host. Programs that keep their library's default id, and run
// on one host, are one Client.
type Client struct {
	ClientID    string       `json:"clientId"` // Empty if it sent none, or no Kafka request at all.
	Host        string       `json:"host"`
	Software    string       `json:"software"` // Empty if the client does not say, as older ones do not.
	Version     string       `json:"version"`
	Principal   string       `json:"principal"`   // Empty if it has not logged in.
	Connections int          `json:"connections"` // How many are open.
	LastSeenAt  time.Time    `json:"lastSeenAt"`
	Groups      []string     `json:"groups"`
	Reads       []string     `json:"reads"` // Topics, as are Writes.
	Writes      []string     `json:"writes"`
	LastError   *ClientError `json:"lastError,omitempty"`
	// Problems are what keeps it from getting through to the brokers.
	Problems []Reason `json:"problems"`
}

// ClientError is an error that a Client got.
type ClientError struct {
	At      time.Time `json:"at"`
	API     string    `json:"api"`
	Error   string    `json:"error"`
	Topic   string    `json:"topic,omitempty"`
	Group   string    `json:"group,omitempty"`
	Message string    `json:"message,omitempty"`
}

// ConfigReport is the settings in force, for the brokers or for one topic. Brokers may have different defaults, so
// even a topic's are listed by node.
type ConfigReport struct {
	Topic string       `json:"topic,omitempty"`
	Nodes []NodeConfig `json:"nodes"`
	Remarks
}

// NodeConfig is the settings as one broker resolves them, by key.
type NodeConfig struct {
	Node   int32         `json:"node"`
	Values []ConfigValue `json:"values"`
}

// ConfigValue is one key. A secret has no value here, nor in its settings.
type ConfigValue struct {
	Key       string    `json:"key"`
	Value     string    `json:"value"` // In the key's own unit.
	Secret    bool      `json:"secret,omitempty"`
	NoEffect  bool      `json:"noEffect,omitempty"` // minikafka accepts the key and does nothing with it.
	Setting   Setting   `json:"setting"`            // What decides, as it was spelt.
	Overrides []Setting `json:"overrides"`          // What that beats, strongest first.
}

// Setting is one value in one layer of the configuration, under the key and in the unit that it was given in.
type Setting struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Source string `json:"source"` // topic, broker, cluster, static or default.
	From   string `json:"from"`   // The same for people, with the file and line: "server.properties:12".
}

// DiskReport is where the bytes are. Each list has its largest first, and sizes count segments but not their indexes.
type DiskReport struct {
	SizeBytes int64       `json:"sizeBytes"`
	Topics    []TopicDisk `json:"topics"`
	Nodes     []NodeDisk  `json:"nodes"`
	Remarks
}

// TopicDisk is one topic, with all its replicas.
type TopicDisk struct {
	Topic               string `json:"topic"`
	SizeBytes           int64  `json:"sizeBytes"`
	AwaitingUnlinkBytes int64  `json:"awaitingUnlinkBytes"` // In .deleted files, and not part of SizeBytes.
	// Skew is the largest partition over the average one: 1 if they are even, or empty.
	Skew float64 `json:"skew"`
	// MaxBytes is the most that it can grow to: retention.bytes plus a segment, for each replica of each partition.
	// It is -1 if no size limits the topic.
	MaxBytes   int64           `json:"maxBytes"`
	Partitions []PartitionDisk `json:"partitions"`
	// Incomplete says that a replica is on a silent node, so that the sizes are only those of the others.
	Incomplete bool `json:"incomplete,omitempty"`
}

// PartitionDisk is one partition, with all its replicas.
type PartitionDisk struct {
	Partition int32         `json:"partition"`
	SizeBytes int64         `json:"sizeBytes"`
	Replicas  []ReplicaDisk `json:"replicas"`
	// Incomplete says that a replica is on a silent node, so that the sizes are only those of the others.
	Incomplete bool `json:"incomplete,omitempty"`
}

// ReplicaDisk is one node's copy of a partition.
type ReplicaDisk struct {
	Node                int32 `json:"node"`
	SizeBytes           int64 `json:"sizeBytes"`
	AwaitingUnlinkBytes int64 `json:"awaitingUnlinkBytes"`
	Segments            int   `json:"segments"`
}

// NodeDisk is one broker.
type NodeDisk struct {
	Node       int32    `json:"node"`
	SizeBytes  int64    `json:"sizeBytes"`
	UsedBytes  int64    `json:"usedBytes"`  // With the .deleted files: what counts against MaxBytes.
	MaxBytes   int64    `json:"maxBytes"`   // minikafka.disk.max.bytes, or -1.
	FullPolicy string   `json:"fullPolicy"` // minikafka.disk.full.policy
	Folders    []Volume `json:"folders"`
	// SetAside are partition folders that the metadata does not know. They are neither served nor deleted.
	SetAside []SetAsideFolder `json:"setAside,omitempty"`
}

// SetAsideFolder is a partition folder that a broker has moved out of the way. minikafka import reads it.
type SetAsideFolder struct {
	Path      string `json:"path"`
	SizeBytes int64  `json:"sizeBytes"`
}

// Volume is a data folder, and the filesystem that holds it.
type Volume struct {
	Path       string `json:"path"`
	FreeBytes  int64  `json:"freeBytes"`
	TotalBytes int64  `json:"totalBytes"`
}

// Duration is a time.Duration that is written as text such as 500ms, 90m, 8d or 1w2d12h.
type Duration time.Duration

// Event is something that a verb had done to a run of segments, with the reason.
type Event struct {
	Node int32 `json:"node"`
	// Action is rolled, deleted, unlinked, compacted, or kept for a segment that a future timestamp spared.
	Action     string `json:"action"`
	Topic      string `json:"topic"`
	Partition  int32  `json:"partition"`
	BaseOffset int64  `json:"baseOffset"`
	NextOffset int64  `json:"nextOffset"`
	Segments   int    `json:"segments,omitempty"` // How many there were: one, unless they were compacted.
	SizeBytes  int64  `json:"sizeBytes"`
	Reason     string `json:"reason"`
}

// ExplainOptions narrow or vary an explanation. The zero value explains a whole topic as it is.
type ExplainOptions struct {
	// Partitions are those to explain. None means all.
	Partitions []int32
	// With are topic settings to suppose, on top of those in force. Nothing is changed.
	With map[string]string
}

// Explanation says why each segment of a topic is still on the disk.
type Explanation struct {
	Topic    string               `json:"topic"`
	Replicas []ReplicaExplanation `json:"replicas"` // By partition, each with its leader first.
	Effect   *Effect              `json:"effect,omitempty"`
	Remarks
}

// ReplicaExplanation is one node's copy of a partition.
type ReplicaExplanation struct {
	Partition        int32     `json:"partition"`
	Node             int32     `json:"node"`
	Leader           bool      `json:"leader"`
	StartOffset      int64     `json:"startOffset"`
	LastStableOffset int64     `json:"lastStableOffset"`
	HighWatermark    int64     `json:"highWatermark"`
	EndOffset        int64     `json:"endOffset"`
	SizeBytes        int64     `json:"sizeBytes"`
	DueBelowOffset   int64     `json:"dueBelowOffset"` // Where the log will start after the next check.
	DueBytes         int64     `json:"dueBytes"`       // What that check will delete.
	Segments         []Segment `json:"segments"`       // Those that wait as .deleted come first.
}

// Segment is one segment file, and what keeps it.
type Segment struct {
	BaseOffset      int64 `json:"baseOffset"`
	NextOffset      int64 `json:"nextOffset"`
	SizeBytes       int64 `json:"sizeBytes"`
	NewestTimestamp int64 `json:"newestTimestamp"` // -1 if it is empty.
	AgeMs           int64 `json:"ageMs"`           // Of its newest record, with skipped time; negative in the future.
	Active          bool  `json:"active"`

	Reasons []log.Reason `json:"reasons"`
	Causes  []Cause      `json:"causes"` // One for each reason.
	// Next is what will happen to it if nothing more is written or changed, and By is when at the latest.
	Next log.Action `json:"next,omitempty"`
	By   time.Time  `json:"by,omitzero"`
}

// Cause is one reason as it applies to one segment.
type Cause struct {
	Reason  log.Reason `json:"reason"`
	Detail  string     `json:"detail"`
	Setting Setting    `json:"setting,omitzero"` // The one that decides.
	Sooner  string     `json:"sooner,omitempty"` // What would make the segment go sooner.
}

// Effect is what retention would delete at its next check under [ExplainOptions.With].
type Effect struct {
	With       map[string]string `json:"with"`
	FreedBytes int64             `json:"freedBytes"` // On all nodes together.
	Losses     []Loss            `json:"losses"`
}

// Loss is the offsets of one partition that a group has not read, and then never would.
type Loss struct {
	Group      string `json:"group"`
	Partition  int32  `json:"partition"`
	FromOffset int64  `json:"fromOffset"`
	Unread     int64  `json:"unread"`
}

// What a Fault may drop.
const (
	DropRequest  = "request"  // The connection closes instead of the work.
	DropResponse = "response" // The work is done, and then the connection closes.
)

// Fault makes clients' requests of one API fail, wait or vanish. Traffic between nodes is spared.
type Fault struct {
	API string `json:"api"` // As Kafka names it: Produce, Fetch, OffsetCommit…

	// What happens. A delay may go with an error or a drop.
	Error string   `json:"error,omitempty"` // Such as NOT_LEADER_OR_FOLLOWER. It replaces the work on what matches.
	Delay Duration `json:"delay,omitempty"`
	Drop  string   `json:"drop,omitempty"`

	// Which requests it hits. Each filter that is left out matches all.
	Node      *int32 `json:"node,omitempty"`
	Topic     string `json:"topic,omitempty"`
	Partition *int32 `json:"partition,omitempty"`
	Group     string `json:"group,omitempty"`
	ClientID  string `json:"clientId,omitempty"`
	Count     int    `json:"count,omitempty"` // How many; 0 is all, until the faults are cleared.

	// AddFault and Faults fill these in.
	ID   int `json:"id"`
	Hits int `json:"hits"`
}

// GroupList is every group whose coordinator answers, in the order of their ids.
type GroupList struct {
	Groups []Group `json:"groups"`
	// SilentNodes are brokers that are stopped or did not answer. The groups that they coordinate are missing.
	SilentNodes []int32 `json:"silentNodes,omitempty"`
}

// Group is a group of any protocol, as its current coordinator has it.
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

	// Lag is the sum over Partitions. It is nil if any of theirs is, and LagReason then says why.
	Lag       *int64 `json:"lag"`
	LagReason string `json:"lagReason,omitempty"`
	// CaughtUp says that it has committed every record that it could read, in every topic that it subscribes to.
	CaughtUp bool `json:"caughtUp"`

	Members    []GroupMember    `json:"members"`
	Partitions []GroupPartition `json:"partitions"`
	// These are the latest under this coordinator, oldest first.
	Rebalances []Rebalance `json:"rebalances"`
	Departures []Departure `json:"departures"`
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
	// To is earliest, latest, an offset, a time such as 2026-01-31T12:00:00Z, or a time ago such as -1h.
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
	ReasonNotReady             ReasonCode = "not-ready"
	ReasonCaughtUp             ReasonCode = "caught-up"
)

// The reasons that are given for a client. The first is also given for a group that the client has asked for.
const (
	ReasonUnreachableAddress ReasonCode = "unreachable-address"
	ReasonWrongProtocol      ReasonCode = "wrong-protocol"
	ReasonTLSFailed          ReasonCode = "tls-failed"
	ReasonLoginFailed        ReasonCode = "login-failed"
)

// Record is one message. A nil Key or Value is null; a null value is a tombstone.
type Record struct {
	Key     Bytes    `json:"key"`
	Value   Bytes    `json:"value"`
	Headers []Header `json:"headers,omitempty"`
	// TimestampMs is in Unix milliseconds. Produce takes nil for now.
	TimestampMs *int64 `json:"timestampMs,omitempty"`
	// Partition is chosen by Produce if it is nil: by the key's hash, as Java's producer does, and in turn without one.
	Partition *int32 `json:"partition,omitempty"`
	// Offset is set by Consume.
	Offset int64 `json:"offset"`
	// Consume sets Aborted if the record's transaction was rolled back, and Uncommitted if that is still open.
	Aborted     bool `json:"aborted,omitempty"`
	Uncommitted bool `json:"uncommitted,omitempty"`
	// With Selection.Decode, these are the ids of the schemas by which Key and Value were turned into JSON.
	KeySchemaID   int32 `json:"keySchemaId,omitempty"`
	ValueSchemaID int32 `json:"valueSchemaId,omitempty"`
	// With Selection.Decode, these say why Key or Value was left as it is.
	KeyError   string `json:"keyError,omitempty"`
	ValueError string `json:"valueError,omitempty"`
	// Line is where in a file the record stood. Produce names it if the record does not fit a schema.
	Line int `json:"line,omitempty"`
}

// Header travels beside a record's key and value.
type Header struct {
	Key   string `json:"key"`
	Value Bytes  `json:"value"`
}

// Bytes is a key or a value. In JSON it is null, a string, or {"base64": "…"} if it is not UTF-8.
type Bytes []byte

// Written says where the records for one partition went.
type Written struct {
	Partition  int32 `json:"partition"`
	BaseOffset int64 `json:"baseOffset"`
	Count      int   `json:"count"`
	// PastRetention is how many of them are stamped so long ago that the next check may delete them.
	PastRetention int `json:"pastRetention,omitempty"`
}

// ProduceOptions vary how records are written.
type ProduceOptions struct {
	// Partitioner puts a key where a client would: murmur2 as Java and franz-go do, which is the default, crc32 as
	// librdkafka does, or fnv1a as Sarama does.
	Partitioner string `json:"partitioner,omitempty"`
	// Subject takes each value as JSON, and encodes it with that subject's latest schema. KeySubject does so for keys.
	Subject    string `json:"subject,omitempty"`
	KeySubject string `json:"keySubject,omitempty"`
}

// Remarks end every report.
type Remarks struct {
	Warnings []Warning `json:"warnings"`
	// SilentNodes are brokers that are stopped or did not answer, and whose part of the report is missing.
	SilentNodes []int32 `json:"silentNodes,omitempty"`
}

// Warning is one of the classic mistakes with retention, seen on a topic.
type Warning struct {
	Code    log.Mistake `json:"code"`
	Topic   string      `json:"topic"`
	Group   string      `json:"group,omitempty"`
	Message string      `json:"message"`
}

// ResetOptions say what a reset leaves. The zero value leaves only users, ACLs and schemas.
type ResetOptions struct {
	// KeepTopics deletes only records. Offsets are not rewound, so connected clients carry on.
	KeepTopics bool `json:"keepTopics,omitempty"`
	// Mend has KeepTopics also clear the faults and bring every node back, as a full reset always does.
	Mend bool `json:"mend,omitempty"`
	// Except are topics to leave with their records and settings: names, or patterns with * and ?, such as _*.
	Except []string `json:"except,omitempty"`
	// Schemas clears the schema registry too. It is otherwise kept, as clients remember the ids of schemas.
	Schemas bool `json:"schemas,omitempty"`
}

// Schema is one version of a subject in the schema registry.
type Schema struct {
	Subject    string            `json:"subject"`
	Version    int32             `json:"version"`
	ID         int32             `json:"id"`
	Type       string            `json:"type"` // AVRO, PROTOBUF or JSON.
	Text       string            `json:"text"`
	References []SchemaReference `json:"references,omitempty"`
	Metadata   string            `json:"metadata,omitempty"` // As JSON, in the form that the registry's own routes have.
	Rules      string            `json:"rules,omitempty"`    // Likewise. Clients run them on what they write and read.
}

// SchemaSource is a schema to register or to check.
type SchemaSource struct {
	Type       string            `json:"type,omitempty"` // AVRO, which is the default, PROTOBUF or JSON.
	Text       string            `json:"text"`
	References []SchemaReference `json:"references,omitempty"`
}

// SchemaReference lets a schema use another.
type SchemaReference struct {
	// Name is what the text calls it: an Avro type's full name, a Protobuf import, or a JSON Schema $ref.
	Name    string `json:"name"`
	Subject string `json:"subject"`
	Version int32  `json:"version"` // 0 or -1 is the latest at the time of the registration.
}

// Subject is a history of schemas.
type Subject struct {
	Name          string  `json:"name"`
	Type          string  `json:"type"` // Of the latest version.
	ID            int32   `json:"id"`   // Of the latest version.
	Versions      []int32 `json:"versions"`
	Compatibility string  `json:"compatibility"`
}

// SchemaVerdict says whether a subject would take a schema.
type SchemaVerdict struct {
	Compatible    bool     `json:"compatible"`
	Compatibility string   `json:"compatibility"` // The level that was applied, such as BACKWARD.
	Problems      []string `json:"problems"`
}

// SchemaDeletion says what to delete of a subject. The zero value hides every version.
type SchemaDeletion struct {
	Version int32 // Only this one.
	// Permanent also removes the schemas' ids, so that records which were written with them can no longer be read.
	Permanent bool
}

// Selection picks records of a topic. The zero value is all of them.
type Selection struct {
	Partition *int32
	Max       int // How many; 0 is no limit.

	// Where to begin. With several of these, a record must pass them all.
	Offset  int64         // In each partition, if it still has that offset.
	Since   time.Duration // Records no older than this, with skipped time.
	Last    int           // The newest this many of the matching records, over all partitions.
	FromEnd bool          // Only what is written after the read has begun. It goes with Timeout.

	// Decode turns keys and values that name a schema of the registry into JSON, before Match sees them.
	Decode bool
	// Match leaves out the records that do not fit it.
	Match *Match
	// Committed reads as a read_committed consumer does: no aborted records, and nothing past an open transaction.
	Committed bool
	// ByTime gives one order across partitions, by timestamp. Each partition's own order is kept.
	ByTime bool
	// Timeout waits this long for Max records, or without Max for one. The topic need not exist yet.
	Timeout time.Duration
}

// Match is what a record must have. Whatever is left out matches all.
type Match struct {
	Key      Bytes    // Exactly this key.
	Headers  []Header // Each of these.
	Contains string   // Somewhere in its value.
}

// Status is the state of the cluster's nodes and partitions.
type Status struct {
	ClusterID  string            `json:"clusterId"`
	Controller int32             `json:"controller"` // -1 if there is none.
	Skipped    Duration          `json:"skipped"`
	Nodes      []NodeStatus      `json:"nodes"`
	Partitions []PartitionStatus `json:"partitions"`
	// Problems say which nodes cannot connect or log in to which, and which advertise the same address.
	Problems []string `json:"problems,omitempty"`
}

// State is what has become of a broker or a voter.
type State string

// The states. A node in another process is running or stopped, silent once the controller has fenced it, and unknown
// if it does not answer before that.
const (
	Running  State = "running"
	Stopped  State = "stopped"
	Starting State = "starting" // It waits for a quorum.
	Paused   State = "paused"
	Isolated State = "isolated"
	Lagging  State = "lagging"
	Silent   State = "silent"
	Unknown  State = "unknown"
)

// NodeStatus is one node. The state of a role that it lacks is empty.
type NodeStatus struct {
	ID      int32  `json:"id"`
	Address string `json:"address,omitempty"` // As advertised.
	Broker  State  `json:"broker,omitempty"`
	Fenced  bool   `json:"fenced"` // The controller lets it neither lead nor be in an ISR.
	Voter   State  `json:"voter,omitempty"`
}

// PartitionStatus is one partition. Its offsets are -1 if no leader could be asked.
type PartitionStatus struct {
	Topic       string  `json:"topic"`
	Partition   int32   `json:"partition"`
	Leader      int32   `json:"leader"` // -1 if it is offline.
	LeaderEpoch int32   `json:"leaderEpoch"`
	Replicas    []int32 `json:"replicas"`
	ISR         []int32 `json:"isr"`
	Eligible    []int32 `json:"eligible"`
	MinISR      int     `json:"minIsr"`

	StartOffset   int64 `json:"startOffset"`
	HighWatermark int64 `json:"highWatermark"`
	EndOffset     int64 `json:"endOffset"`
	// Lag is how many offsets each follower is behind, by node id. One that has not fetched from this leader is left out.
	Lag map[int32]int64 `json:"lag"`
	// Problem says why it is offline or refuses writes, and what would mend that.
	Problem string `json:"problem,omitempty"`
}

// Topic describes a topic. When one is created, a zero count stands for the broker's default.
type Topic struct {
	Name              string            `json:"name"`
	Partitions        int32             `json:"partitions,omitempty"`
	ReplicationFactor int16             `json:"replicationFactor,omitempty"`
	Configs           map[string]string `json:"configs,omitempty"` // Its overrides, such as retention.ms.
}

// TopicDescription is a topic with the state of each of its partitions.
type TopicDescription struct {
	Topic
	States []PartitionStatus `json:"states"`
}

// TopicChange is a change to a topic. Whatever is left out stays as it is.
type TopicChange struct {
	Partitions int32             `json:"partitions,omitempty"` // The new number, which can only grow.
	Set        map[string]string `json:"set,omitempty"`
	Unset      []string          `json:"unset,omitempty"` // Overrides to remove.
}

// TraceFilter picks requests. A field that is empty picks all.
type TraceFilter struct {
	Errors   bool // Only refusals and injected faults.
	ClientID string
	Topic    string
	Group    string // A Fetch names no group.
	API      string // As Kafka names it, such as Produce.
}

// Trace is the requests that the brokers have kept, oldest first.
type Trace struct {
	Requests []Request `json:"requests"`
	// SilentNodes are brokers that are stopped or did not answer. Their requests are missing.
	SilentNodes []int32 `json:"silentNodes,omitempty"`
}

// Request is one request of a client, with its outcome. It never holds the contents of records.
type Request struct {
	At        time.Time `json:"at"` // Of the reply.
	Node      int32     `json:"node"`
	ClientID  string    `json:"clientId"`
	Host      string    `json:"host"`
	Principal string    `json:"principal,omitempty"`
	API       string    `json:"api"` // Connection stands for one that was closed for sending no valid request.
	Version   int16     `json:"version"`
	Groups    []string  `json:"groups,omitempty"`
	// Partitions lists up to 32, beginning with those that failed. MorePartitions says that some are left out.
	Partitions     []RequestPartition `json:"partitions,omitempty"`
	MorePartitions bool               `json:"morePartitions,omitempty"`

	Error   string  `json:"error"` // The name of the first, or empty.
	Message string  `json:"message,omitempty"`
	Fault   string  `json:"fault,omitempty"` // What an injected fault did to the request.
	TookMs  float64 `json:"tookMs"`
	// AfterGap tells a follower that it fell behind, and has missed requests before this one.
	AfterGap bool `json:"afterGap,omitempty"`
}

// RequestPartition is a partition, or a whole topic, that a Request was about.
type RequestPartition struct {
	Topic     string `json:"topic"`
	Partition *int32 `json:"partition,omitempty"`
	// Offset is the one that was asked for, found or committed, or else the first that was written.
	Offset     *int64 `json:"offset,omitempty"`
	LastOffset *int64 `json:"lastOffset,omitempty"` // Set if records were written or sent.
	Error      string `json:"error,omitempty"`
}

// Troubles is what a failed test should know.
type Troubles struct {
	// Text has a line for each warning, each kind of refused request, and each reason of a group that is stuck.
	// It is empty if there are none.
	Text string `json:"text"`
}

// Condition is what Wait waits for. If it asks for several things, they must all hold.
type Condition struct {
	Group string `json:"group,omitempty"`
	// CaughtUp wants the group to have committed every record that it could read, in every partition that it subscribes
	// to. A group that does not exist yet is not caught up.
	CaughtUp bool `json:"caughtUp,omitempty"`
	// Members wants the group to be stable with exactly this many members, and with its partitions assigned.
	Members *int `json:"members,omitempty"`

	Topic string `json:"topic,omitempty"`
	// Records wants the topic to hold at least this many records that a read_committed consumer would get.
	Records int `json:"records,omitempty"`

	Timeout Duration `json:"timeout,omitempty"` // 30s by default.
}
