package config

const (
	maxInt  = "2147483647"
	maxLong = "9223372036854775807"
)

// topicSynonyms lists topic keys, each followed by the broker keys that give its default, strongest first.
var topicSynonyms = [][]string{
	{"cleanup.policy", "log.cleanup.policy"},
	{"compression.gzip.level", "compression.gzip.level"},
	{"compression.lz4.level", "compression.lz4.level"},
	{"compression.type", "compression.type"},
	{"compression.zstd.level", "compression.zstd.level"},
	{"delete.retention.ms", "log.cleaner.delete.retention.ms"},
	{"file.delete.delay.ms", "log.segment.delete.delay.ms"},
	{"flush.messages", "log.flush.interval.messages"},
	{"flush.ms", "log.flush.interval.ms", "log.flush.scheduler.interval.ms"},
	{"index.interval.bytes", "log.index.interval.bytes"},
	{"local.retention.bytes", "log.local.retention.bytes"},
	{"local.retention.ms", "log.local.retention.ms"},
	{"max.compaction.lag.ms", "log.cleaner.max.compaction.lag.ms"},
	{"max.decompressed.message.bytes", "max.decompressed.message.bytes"},
	{"max.message.bytes", "message.max.bytes"},
	{"message.timestamp.after.max.ms", "log.message.timestamp.after.max.ms"},
	{"message.timestamp.before.max.ms", "log.message.timestamp.before.max.ms"},
	{"message.timestamp.type", "log.message.timestamp.type"},
	{"min.cleanable.dirty.ratio", "log.cleaner.min.cleanable.ratio"},
	{"min.compaction.lag.ms", "log.cleaner.min.compaction.lag.ms"},
	{"min.insync.replicas", "min.insync.replicas"},
	{"preallocate", "log.preallocate"},
	{"remote.copy.lag.bytes", "log.remote.copy.lag.bytes"},
	{"remote.copy.lag.ms", "log.remote.copy.lag.ms"},
	{"retention.bytes", "log.retention.bytes"},
	{"retention.ms", "log.retention.ms", "log.retention.minutes", "log.retention.hours"},
	{"segment.bytes", "log.segment.bytes"},
	{"segment.index.bytes", "log.index.size.max.bytes"},
	{"segment.jitter.ms", "log.roll.jitter.ms", "log.roll.jitter.hours"},
	{"segment.ms", "log.roll.ms", "log.roll.hours"},
	{"unclean.leader.election.enable", "unclean.leader.election.enable"},
}

var topicSections = []section{
	{title: "Retention", keys: []key{
		{
			"cleanup.policy", TypeList, "delete", oneOf("compact", "delete"), plain,
			"What happens to old records: delete drops whole segments, compact keeps the newest record of each key.",
		},
		{
			"retention.ms", TypeLong, "604800000", atLeast(-1), plain,
			"A segment is deleted once its newest record is older than this. -1 keeps it for ever.",
		},
		{
			"retention.bytes", TypeLong, "-1", anything, plain,
			"A partition's oldest segment is deleted if at least this many bytes remain without it. -1 is no limit.",
		},
		{
			"file.delete.delay.ms", TypeLong, "60000", atLeast(0), plain,
			"How long a deleted segment stays on disk, renamed to .deleted, before its space is freed.",
		},
		{
			HoldKey, TypeBoolean, "false", anything, hidden,
			"While it is true, neither retention nor compaction removes anything. An import sets it.",
		},
	}},
	{title: "Segments", keys: []key{
		{
			"segment.bytes", TypeInt, "1073741824", atLeast(1024), plain,
			"A new segment is started when a batch would take the active one past this size.",
		},
		{
			"segment.ms", TypeLong, "604800000", atLeast(1), plain,
			"A new segment is started when a batch is this much newer than the active one's first.",
		},
		{
			"segment.jitter.ms", TypeLong, "0", atLeast(0), plain,
			"Each segment rolls sooner by a random time up to this, so that partitions do not all roll at once.",
		},
		{
			"segment.index.bytes", TypeInt, "10485760", atLeast(4), plain,
			"A new segment is started when one of its indexes reaches this size.",
		},
		{
			"index.interval.bytes", TypeInt, "4096", atLeast(0), plain,
			"How many bytes of batches lie between two index entries.",
		},
		{
			"internal.segment.bytes", TypeInt, null, atLeast(14), hidden,
			"Replaces segment.bytes, and may be smaller. Kafka's own tests use it.",
		},
		{"preallocate", TypeBoolean, "false", anything, noEffect, "Segment files grow as they are written."},
	}},
	{title: "Compaction", keys: []key{
		{
			"min.cleanable.dirty.ratio", TypeDouble, "0.5", between(0, 1), plain,
			"A log is compacted when more than this share of its bytes has not been compacted yet.",
		},
		{"min.compaction.lag.ms", TypeLong, "0", atLeast(0), plain, "Records younger than this are not compacted."},
		{
			"max.compaction.lag.ms", TypeLong, maxLong, atLeast(1), plain,
			"A record that has waited this long causes a compaction, whatever the dirty ratio.",
		},
		{
			"delete.retention.ms", TypeLong, "86400000", atLeast(0), plain,
			"How long a tombstone stays after the first compaction that saw it.",
		},
	}},
	{title: "Flushing", keys: []key{
		{
			"flush.messages", TypeLong, maxLong, atLeast(1), plain,
			"The log is synced to disk after this many records. With 1, an acknowledged record survives a power cut.",
		},
		{
			"flush.ms", TypeLong, maxLong, atLeast(0), plain,
			"The log is synced to disk when the last sync is this long ago.",
		},
	}},
	{title: "Records", keys: []key{
		{
			"max.message.bytes", TypeInt, "1048588", atLeast(0), plain,
			"The largest batch that is accepted, as it is stored.",
		},
		{
			"max.decompressed.message.bytes", TypeInt, "2147483639", between(1, 2147483639), plain,
			"The most that a compressed record may expand to.",
		},
		{
			"compression.type", TypeString, "producer",
			oneOf("uncompressed", "zstd", "lz4", "snappy", "gzip", "producer"), plain,
			"The codec that batches are stored in. With producer, each keeps the one that it came with.",
		},
		{
			"compression.gzip.level", TypeInt, "-1", gzipLevel, plain,
			"The level at which the broker compresses with gzip. -1 is the codec's default.",
		},
		{
			"compression.lz4.level", TypeInt, "9", between(1, 17), plain,
			"The level at which the broker compresses with lz4.",
		},
		{
			"compression.zstd.level", TypeInt, "3", between(-131072, 22), plain,
			"The level at which the broker compresses with zstd.",
		},
		{
			"message.timestamp.type", TypeString, "CreateTime", oneOf("CreateTime", "LogAppendTime"), plain,
			"Whose clock stamps a record: the producer's (CreateTime) or the broker's (LogAppendTime).",
		},
		{
			"message.timestamp.before.max.ms", TypeLong, maxLong, atLeast(0), plain,
			"With CreateTime, how far in the past a record's timestamp may be.",
		},
		{
			"message.timestamp.after.max.ms", TypeLong, "3600000", atLeast(0), plain,
			"With CreateTime, how far in the future a record's timestamp may be.",
		},
	}},
	{title: "Replication", keys: []key{
		{
			"min.insync.replicas", TypeInt, "1", atLeast(1), plain,
			"With fewer replicas in sync than this, acks=all is refused and the high watermark stands still.",
		},
		{
			"unclean.leader.election.enable", TypeBoolean, "false", anything, plain,
			"Whether a replica that is out of sync may lead when no other can, at the price of lost records.",
		},
	}},
	{title: "Throttling", keys: []key{
		{
			"follower.replication.throttled.replicas", TypeList, "", replicas, plain,
			"The replicas, as PARTITION:BROKER or *, that fetch at follower.replication.throttled.rate until they are in sync.",
		},
		{
			"leader.replication.throttled.replicas", TypeList, "", replicas, plain,
			"The replicas that, when they lead, send at leader.replication.throttled.rate to those that are not in sync.",
		},
	}},
	{title: "Dead-letter queues", keys: []key{
		{
			DeadLetterTopicKey, TypeBoolean, "false", anything, plain,
			"Whether share groups may use this topic as their dead-letter queue.",
		},
	}},
	{title: "Tiered storage", traits: noEffect, note: "There is no tiered storage.", keys: []key{
		{"local.retention.bytes", TypeLong, "-2", atLeast(-2), plain, ""},
		{"local.retention.ms", TypeLong, "-2", atLeast(-2), plain, ""},
		{"remote.copy.lag.bytes", TypeLong, "-1", atLeast(-1), plain, ""},
		{"remote.copy.lag.ms", TypeLong, "0", atLeast(-1), plain, ""},
		{"remote.log.copy.disable", TypeBoolean, "false", anything, plain, ""},
		{"remote.log.delete.on.disable", TypeBoolean, "false", anything, plain, ""},
		{"remote.storage.enable", TypeBoolean, "false", anything, plain, ""},
	}},
}
