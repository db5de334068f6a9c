package config

import "time"

// Broker holds the settings in force for one node. The defaults that it gives to topics are in [Layers.Topic].
type Broker struct {
	Node

	Rack           string   // broker.rack
	ReadsByRack    bool     // replica.selector.class is the rack-aware one.
	LogDirs        []string // log.dirs, or log.dir; never empty.
	MetadataLogDir string   // metadata.log.dir, or the first of LogDirs.
	ClusterID      string   // minikafka.cluster.id; empty lets a new cluster make one up.
	Release        Release  // minikafka.kafka.version

	AutoCreateTopics         bool  // auto.create.topics.enable
	DeleteTopics             bool  // delete.topic.enable
	NumPartitions            int32 // num.partitions
	DefaultReplicationFactor int16 // default.replication.factor
	MaxPartitions            int   // minikafka.max.partitions

	Log          Log
	Cleaner      Cleaner
	Replication  Replication
	Network      Network
	Groups       Groups
	Transactions Transactions
	Access       Access
	Quotas       Quotas

	HTTPListener string // minikafka.http.listener: HOST:PORT, or "off".
	HTTPToken    string // minikafka.http.token

	SchemaRegistry         bool     // minikafka.schema.registry.enable
	SchemaRegistryListener string   // minikafka.schema.registry.listener: HOST:PORT
	SchemaRegistryOpen     bool     // minikafka.schema.registry.allow.anonymous
	SchemaRegistryLevel    string   // minikafka.schema.registry.compatibility.level, in upper case
	SchemaRegistryOrigins  []string // minikafka.schema.registry.allowed.origins
	SchemaRegistryMethods  []string // minikafka.schema.registry.allowed.methods

	view view
}

// Log holds the settings that all of a node's logs share.
type Log struct {
	RetentionCheckInterval time.Duration // log.retention.check.interval.ms
	InitialTaskDelay       time.Duration // log.initial.task.delay.ms
	FlushSchedulerInterval time.Duration // log.flush.scheduler.interval.ms
	CheckpointInterval     time.Duration // log.flush.offset.checkpoint.interval.ms

	DiskMaxBytes int64 // minikafka.disk.max.bytes; negative is unlimited.
	DeleteOldest bool  // minikafka.disk.full.policy is delete-oldest.

	ProducerIDExpiration              time.Duration // producer.id.expiration.ms
	ProducerIDExpirationCheckInterval time.Duration // producer.id.expiration.check.interval.ms
}

// Cleaner holds the log.cleaner.* settings that are not defaults for topics.
type Cleaner struct {
	Enable            bool          // log.cleaner.enable
	Threads           int           // log.cleaner.threads
	DedupeBufferBytes int64         // log.cleaner.dedupe.buffer.size
	LoadFactor        float64       // log.cleaner.io.buffer.load.factor
	MaxBytesPerSecond float64       // log.cleaner.io.max.bytes.per.second; math.MaxFloat64 by default.
	Backoff           time.Duration // log.cleaner.backoff.ms
}

// Replication holds the settings of followers, leaders and the controller.
type Replication struct {
	LagTimeMax                      time.Duration // replica.lag.time.max.ms
	FetchWaitMax                    time.Duration // replica.fetch.wait.max.ms
	FetchBackoff                    time.Duration // replica.fetch.backoff.ms
	FetchMinBytes                   int32         // replica.fetch.min.bytes
	FetchMaxBytes                   int32         // replica.fetch.max.bytes
	FetchResponseMaxBytes           int32         // replica.fetch.response.max.bytes
	SocketTimeout                   time.Duration // replica.socket.timeout.ms
	HighWatermarkCheckpointInterval time.Duration // replica.high.watermark.checkpoint.interval.ms

	HeartbeatInterval            time.Duration // broker.heartbeat.interval.ms
	SessionTimeout               time.Duration // broker.session.timeout.ms
	RegistrationTimeout          time.Duration // initial.broker.registration.timeout.ms
	ControlledShutdown           bool          // controlled.shutdown.enable
	AutoLeaderRebalance          bool          // auto.leader.rebalance.enable
	LeaderImbalanceCheckInterval time.Duration // leader.imbalance.check.interval.seconds
}

// Network holds the limits on connections and requests.
type Network struct {
	RequestMaxBytes       int           // socket.request.max.bytes
	QueuedMaxRequestBytes int64         // queued.max.request.bytes; not positive leaves the budget to the broker.
	MaxConnections        int           // max.connections
	MaxConnectionsPerIP   int           // max.connections.per.ip
	MaxIdle               time.Duration // connections.max.idle.ms; negative is unlimited.
	RequestTimeout        time.Duration // request.timeout.ms

	FetchMaxBytes            int32 // fetch.max.bytes
	FetchSessionSlots        int   // max.incremental.fetch.session.cache.slots
	MaxPartitionsPerResponse int   // max.request.partition.size.limit
}

// Groups holds the settings of the group coordinator.
type Groups struct {
	MaxGroups       int  // minikafka.max.groups
	ConsumerEnabled bool // group.coordinator.rebalance.protocols includes consumer.

	InitialRebalanceDelay time.Duration // group.initial.rebalance.delay.ms
	MinSessionTimeout     time.Duration // group.min.session.timeout.ms
	MaxSessionTimeout     time.Duration // group.max.session.timeout.ms
	MaxSize               int           // group.max.size

	// The session timeout and the heartbeat interval are in [Layers.Group].
	ConsumerAssignors      []string // group.consumer.assignors; the first is the default.
	ConsumerMaxSize        int      // group.consumer.max.size
	ConsumerAllowUpgrade   bool     // group.consumer.migration.policy is upgrade or bidirectional.
	ConsumerAllowDowngrade bool     // group.consumer.migration.policy is downgrade or bidirectional.

	Share   Share
	Streams Streams

	OffsetMetadataMaxBytes        int           // offset.metadata.max.bytes
	OffsetsCommitTimeout          time.Duration // offsets.commit.timeout.ms
	OffsetsRetention              time.Duration // offsets.retention.minutes
	OffsetsRetentionCheckInterval time.Duration // offsets.retention.check.interval.ms
	OffsetsTopicPartitions        int32         // offsets.topic.num.partitions
	OffsetsTopicReplicationFactor int16         // offsets.topic.replication.factor; fit it to the cluster unless set.
	OffsetsTopicSegmentBytes      int64         // offsets.topic.segment.bytes
}

// Transactions holds the settings of the transaction coordinator.
type Transactions struct {
	MaxTimeout            time.Duration // transaction.max.timeout.ms
	IDExpiration          time.Duration // transactional.id.expiration.ms
	AbortTimedOutInterval time.Duration // transaction.abort.timed.out.transaction.cleanup.interval.ms
	RemoveExpiredInterval time.Duration // transaction.remove.expired.transaction.cleanup.interval.ms
	PartitionVerification bool          // transaction.partition.verification.enable

	TopicPartitions        int32 // transaction.state.log.num.partitions
	TopicReplicationFactor int16 // transaction.state.log.replication.factor; fit it to the cluster unless set.
	TopicMinISR            int   // transaction.state.log.min.isr; fit it to the cluster unless set.
	TopicSegmentBytes      int64 // transaction.state.log.segment.bytes
}

// IsSet reports whether any layer sets a broker key, even to its default value.
func (b *Broker) IsSet(key string) bool { return b.view.isSet(key) }

// Setting tells what decides a broker key, as the user spelt it.
func (b *Broker) Setting(key string) Setting { return b.view.setting(key) }

// Access holds the settings of the authorizer.
type Access struct {
	Authorizer      bool     // authorizer.class.name is set.
	SuperUsers      []string // super.users, each as User:NAME.
	AllowWithoutACL bool     // allow.everyone.if.no.acl.found
}
