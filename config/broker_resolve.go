package config

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"
)

func resolveBroker(v view, node Node) *Broker {
	dirs := v.list("log.dirs")
	if len(dirs) == 0 {
		dirs = v.list("log.dir")
	}
	return &Broker{
		Node: node,

		Rack:           resolveRack(v, node.NodeID),
		ReadsByRack:    v.text("replica.selector.class") == rackAwareSelector,
		LogDirs:        dirs,
		MetadataLogDir: cmp.Or(v.text("metadata.log.dir"), dirs[0]),
		ClusterID:      v.text("minikafka.cluster.id"),
		Release:        releaseOf(v.text("minikafka.kafka.version")),

		AutoCreateTopics:         v.bool("auto.create.topics.enable"),
		DeleteTopics:             v.bool("delete.topic.enable"),
		NumPartitions:            v.int32("num.partitions"),
		DefaultReplicationFactor: v.int16("default.replication.factor"),
		MaxPartitions:            v.int("minikafka.max.partitions"),

		Log:          resolveLog(v),
		Cleaner:      resolveCleaner(v),
		Replication:  resolveReplication(v),
		Network:      resolveNetwork(v),
		Groups:       resolveGroups(v),
		Transactions: resolveTransactions(v),
		Quotas:       resolveQuotas(v),
		Access: Access{
			Authorizer:      v.text("authorizer.class.name") != "",
			SuperUsers:      splitSuperUsers(v.text("super.users")),
			AllowWithoutACL: v.bool("allow.everyone.if.no.acl.found"),
		},

		HTTPListener: v.text("minikafka.http.listener"),
		HTTPToken:    v.text("minikafka.http.token"),

		SchemaRegistry:         v.bool("minikafka.schema.registry.enable"),
		SchemaRegistryListener: v.text("minikafka.schema.registry.listener"),
		SchemaRegistryOpen:     v.bool("minikafka.schema.registry.allow.anonymous"),
		SchemaRegistryLevel:    strings.ToUpper(v.text("minikafka.schema.registry.compatibility.level")),
		SchemaRegistryOrigins:  v.list("minikafka.schema.registry.allowed.origins"),
		SchemaRegistryMethods:  v.list("minikafka.schema.registry.allowed.methods"),

		view: v,
	}
}

func resolveLog(v view) Log {
	return Log{
		RetentionCheckInterval: v.millis("log.retention.check.interval.ms"),
		InitialTaskDelay:       v.millis("log.initial.task.delay.ms"),
		FlushSchedulerInterval: v.millis("log.flush.scheduler.interval.ms"),
		CheckpointInterval:     v.millis("log.flush.offset.checkpoint.interval.ms"),

		DiskMaxBytes: v.int64("minikafka.disk.max.bytes"),
		DeleteOldest: v.text("minikafka.disk.full.policy") == "delete-oldest",

		ProducerIDExpiration:              v.millis("producer.id.expiration.ms"),
		ProducerIDExpirationCheckInterval: v.millis("producer.id.expiration.check.interval.ms"),
	}
}

func resolveCleaner(v view) Cleaner {
	return Cleaner{
		Enable:            v.bool("log.cleaner.enable"),
		Threads:           v.int("log.cleaner.threads"),
		DedupeBufferBytes: v.int64("log.cleaner.dedupe.buffer.size"),
		LoadFactor:        v.float("log.cleaner.io.buffer.load.factor"),
		MaxBytesPerSecond: v.float("log.cleaner.io.max.bytes.per.second"),
		Backoff:           v.millis("log.cleaner.backoff.ms"),
	}
}

func resolveReplication(v view) Replication {
	r := Replication{
		LagTimeMax:                      v.millis("replica.lag.time.max.ms"),
		FetchWaitMax:                    v.millis("replica.fetch.wait.max.ms"),
		FetchBackoff:                    v.millis("replica.fetch.backoff.ms"),
		FetchMinBytes:                   v.int32("replica.fetch.min.bytes"),
		FetchMaxBytes:                   v.int32("replica.fetch.max.bytes"),
		FetchResponseMaxBytes:           v.int32("replica.fetch.response.max.bytes"),
		SocketTimeout:                   v.millis("replica.socket.timeout.ms"),
		HighWatermarkCheckpointInterval: v.millis("replica.high.watermark.checkpoint.interval.ms"),

		HeartbeatInterval:            v.millis("broker.heartbeat.interval.ms"),
		SessionTimeout:               v.millis("broker.session.timeout.ms"),
		RegistrationTimeout:          v.millis("initial.broker.registration.timeout.ms"),
		ControlledShutdown:           v.bool("controlled.shutdown.enable"),
		AutoLeaderRebalance:          v.bool("auto.leader.rebalance.enable"),
		LeaderImbalanceCheckInterval: v.duration("leader.imbalance.check.interval.seconds", time.Second),
	}
	// A file written for Kafka may set one of a pair, and count on Kafka's default for the other.
	const heartbeatsPerSession = 4
	switch {
	case !v.isSet("broker.session.timeout.ms"):
		r.SessionTimeout = max(r.SessionTimeout, heartbeatsPerSession*r.HeartbeatInterval)
	case !v.isSet("broker.heartbeat.interval.ms"):
		r.HeartbeatInterval = min(r.HeartbeatInterval, r.SessionTimeout/heartbeatsPerSession)
	}
	// An idle follower must fetch again before it counts as lagging.
	r.FetchWaitMax = min(r.FetchWaitMax, r.LagTimeMax/2)
	return r
}

func resolveNetwork(v view) Network {
	return Network{
		RequestMaxBytes:       v.int("socket.request.max.bytes"),
		QueuedMaxRequestBytes: v.int64("queued.max.request.bytes"),
		MaxConnections:        v.capacity("max.connections", 10_000),
		MaxConnectionsPerIP:   v.int("max.connections.per.ip"),
		MaxIdle:               v.millis("connections.max.idle.ms"),
		RequestTimeout:        v.millis("request.timeout.ms"),

		FetchMaxBytes:            v.int32("fetch.max.bytes"),
		FetchSessionSlots:        v.int("max.incremental.fetch.session.cache.slots"),
		MaxPartitionsPerResponse: v.int("max.request.partition.size.limit"),
	}
}

func resolveGroups(v view) Groups {
	migration := strings.ToLower(v.text("group.consumer.migration.policy"))
	return Groups{
		MaxGroups:       v.int("minikafka.max.groups"),
		ConsumerEnabled: slices.Contains(v.list("group.coordinator.rebalance.protocols"), "consumer"),

		InitialRebalanceDelay: v.millis("group.initial.rebalance.delay.ms"),
		MinSessionTimeout:     v.millis("group.min.session.timeout.ms"),
		MaxSessionTimeout:     v.millis("group.max.session.timeout.ms"),
		MaxSize:               v.capacity("group.max.size", 100_000),

		ConsumerAssignors:      assignorNames(v.list("group.consumer.assignors")),
		ConsumerMaxSize:        v.capacity("group.consumer.max.size", 100_000),
		ConsumerAllowUpgrade:   migration == "upgrade" || migration == "bidirectional",
		ConsumerAllowDowngrade: migration == "downgrade" || migration == "bidirectional",

		Share:   resolveShare(v),
		Streams: resolveStreams(v),

		OffsetMetadataMaxBytes:        v.int("offset.metadata.max.bytes"),
		OffsetsCommitTimeout:          v.millis("offsets.commit.timeout.ms"),
		OffsetsRetention:              v.duration("offsets.retention.minutes", time.Minute),
		OffsetsRetentionCheckInterval: v.millis("offsets.retention.check.interval.ms"),
		OffsetsTopicPartitions:        v.int32("offsets.topic.num.partitions"),
		OffsetsTopicReplicationFactor: v.int16("offsets.topic.replication.factor"),
		OffsetsTopicSegmentBytes:      v.int64("offsets.topic.segment.bytes"),
	}
}

// assignorNames turns the class names that Kafka also accepts, such as org.…UniformAssignor, into short names.
func assignorNames(names []string) []string {
	for i, name := range names {
		names[i] = strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(name, assignorPackage), "Assignor"))
	}
	return names
}

func resolveTransactions(v view) Transactions {
	return Transactions{
		MaxTimeout:            v.millis("transaction.max.timeout.ms"),
		IDExpiration:          v.millis("transactional.id.expiration.ms"),
		AbortTimedOutInterval: v.millis("transaction.abort.timed.out.transaction.cleanup.interval.ms"),
		RemoveExpiredInterval: v.millis("transaction.remove.expired.transaction.cleanup.interval.ms"),
		PartitionVerification: v.bool("transaction.partition.verification.enable"),

		TopicPartitions:        v.int32("transaction.state.log.num.partitions"),
		TopicReplicationFactor: v.int16("transaction.state.log.replication.factor"),
		TopicMinISR:            v.int("transaction.state.log.min.isr"),
		TopicSegmentBytes:      v.int64("transaction.state.log.segment.bytes"),
	}
}

func splitSuperUsers(value string) []string {
	var users []string
	for user := range strings.SplitSeq(value, ";") {
		user = strings.TrimSpace(user)
		if user != "" {
			users = append(users, user)
		}
	}
	return users
}

// capacity reads a key whose default in Kafka is the largest int, which is no limit at all.
func (v view) capacity(name string, inPlaceOfNone int) int {
	if n := v.int(name); n != math.MaxInt32 {
		return n
	}
	return inPlaceOfNone
}

func resolveQuotas(v view) Quotas {
	return Quotas{
		Windows:            v.int("quota.window.num"),
		WindowSize:         time.Duration(v.int("quota.window.size.seconds")) * time.Second,
		MutationWindows:    v.int("controller.quota.window.num"),
		MutationWindowSize: time.Duration(v.int("controller.quota.window.size.seconds")) * time.Second,

		LeaderRate:     v.int64("leader.replication.throttled.rate"),
		FollowerRate:   v.int64("follower.replication.throttled.rate"),
		FolderMoveRate: v.int64("replica.alter.log.dirs.io.max.bytes.per.second"),
	}
}
