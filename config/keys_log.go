package config

// logSections are the broker keys about logs. Those without a doc share that of their topic key.
var logSections = []section{
	{title: "Retention", keys: []key{
		{"log.cleanup.policy", TypeList, "delete", oneOf("compact", "delete"), live, ""},
		{"log.retention.ms", TypeLong, null, notZero, live, ""},
		{
			"log.retention.minutes", TypeInt, null, notZero, plain,
			"The retention time in minutes, unless log.retention.ms is set.",
		},
		{
			"log.retention.hours", TypeInt, "168", notZero, plain,
			"The retention time in hours, unless log.retention.ms or log.retention.minutes is set.",
		},
		{"log.retention.bytes", TypeLong, "-1", anything, live, ""},
		{"log.segment.delete.delay.ms", TypeLong, "60000", atLeast(0), live, ""},
		{
			"log.retention.check.interval.ms", TypeLong, "300000", atLeast(1), plain,
			"How often retention is checked. At its default, a short retention, a roll or a changed setting brings a " +
				"check forward.",
		},
		{
			"log.initial.task.delay.ms", TypeLong, "30000", atLeast(0), hidden,
			"How long after the start the first periodic retention check waits.",
		},
		{
			"minikafka.disk.max.bytes", TypeLong, "-1", notZero, live,
			"The most that this node's logs may hold in all. -1 is no limit.",
		},
		{
			"minikafka.disk.full.policy", TypeString, "reject", oneOf("reject", "delete-oldest"), live,
			"What happens at that limit or on a full disk: refuse writes, or delete the oldest segments of topics " +
				"whose policy includes delete.",
		},
	}},
	{title: "Segments", keys: []key{
		{"log.segment.bytes", TypeInt, "1073741824", atLeast(1024), live, ""},
		{"log.roll.ms", TypeLong, null, atLeast(1), live, ""},
		{"log.roll.hours", TypeInt, "168", atLeast(1), plain, "The roll time in hours, unless log.roll.ms is set."},
		{"log.roll.jitter.ms", TypeLong, null, atLeast(0), live, ""},
		{
			"log.roll.jitter.hours", TypeInt, "0", atLeast(0), plain,
			"The roll jitter in hours, unless log.roll.jitter.ms is set.",
		},
		{"log.index.size.max.bytes", TypeInt, "10485760", atLeast(4), live, ""},
		{"log.index.interval.bytes", TypeInt, "4096", atLeast(0), live, ""},
		{"log.preallocate", TypeBoolean, "false", anything, live | noEffect, ""},
	}},
	{title: "Compaction", keys: []key{
		{"log.cleaner.enable", TypeBoolean, "true", anything, plain, "Whether compacted topics are compacted at all."},
		{"log.cleaner.threads", TypeInt, "1", atLeast(0), live, "How many logs are compacted at once."},
		{
			"log.cleaner.backoff.ms", TypeLong, "15000", atLeast(0), live,
			"How long the cleaner rests when it finds nothing to do. At its default, a roll or a changed setting " +
				"wakes it.",
		},
		{
			"log.cleaner.dedupe.buffer.size", TypeLong, "134217728", atLeast(1), live,
			"The most memory that the key maps of all cleaner threads take together.",
		},
		{
			"log.cleaner.io.buffer.load.factor", TypeDouble, "0.9", loadFactor, live,
			"How full a key map may get. More keys than that take another pass.",
		},
		{
			"log.cleaner.io.max.bytes.per.second", TypeDouble, "1.7976931348623157E308", aboveZero, live,
			"The most that the cleaner reads and writes in a second.",
		},
		{
			"log.cleaner.io.buffer.size", TypeInt, "524288", atLeast(0), live | noEffect,
			"The cleaner sizes its own buffers.",
		},
		{"log.cleaner.min.cleanable.ratio", TypeDouble, "0.5", between(0, 1), live, ""},
		{"log.cleaner.min.compaction.lag.ms", TypeLong, "0", atLeast(0), live, ""},
		{"log.cleaner.max.compaction.lag.ms", TypeLong, maxLong, atLeast(1), live, ""},
		{"log.cleaner.delete.retention.ms", TypeLong, "86400000", atLeast(0), live, ""},
	}},
	{title: "Flushing", keys: []key{
		{"log.flush.interval.messages", TypeLong, maxLong, atLeast(1), live, ""},
		{"log.flush.interval.ms", TypeLong, null, atLeast(0), live, ""},
		{
			"log.flush.scheduler.interval.ms", TypeLong, maxLong, atLeast(1), plain,
			"How often logs are checked for a sync that is due. It also stands in for log.flush.interval.ms.",
		},
		{
			"log.flush.offset.checkpoint.interval.ms", TypeInt, "60000", atLeast(0), plain,
			"How often the offset up to which each log is synced is written down.",
		},
		{
			"log.flush.start.offset.checkpoint.interval.ms", TypeInt, "60000", atLeast(0), noEffect,
			"A log's start offset is written down when it moves.",
		},
	}},
	{title: "Records", keys: []key{
		{"message.max.bytes", TypeInt, "1048588", atLeast(0), live, ""},
		{"max.decompressed.message.bytes", TypeInt, "2147483639", between(1, 2147483639), live, ""},
		{
			"compression.type", TypeString, "producer",
			oneOf("uncompressed", "zstd", "lz4", "snappy", "gzip", "producer"), live, "",
		},
		{"compression.gzip.level", TypeInt, "-1", gzipLevel, live, ""},
		{"compression.lz4.level", TypeInt, "9", between(1, 17), live, ""},
		{"compression.zstd.level", TypeInt, "3", between(-131072, 22), live, ""},
		{"log.message.timestamp.type", TypeString, "CreateTime", oneOf("CreateTime", "LogAppendTime"), live, ""},
		{"log.message.timestamp.before.max.ms", TypeLong, maxLong, atLeast(0), live, ""},
		{"log.message.timestamp.after.max.ms", TypeLong, "3600000", atLeast(0), live, ""},
		{
			"producer.id.expiration.ms", TypeInt, "86400000", atLeast(1), live,
			"How long a partition remembers an idempotent producer that has stopped writing.",
		},
		{
			"producer.id.expiration.check.interval.ms", TypeInt, "600000", atLeast(1), hidden,
			"How often such producers are looked for.",
		},
	}},
	{title: "Replication", keys: []key{
		{"min.insync.replicas", TypeInt, "1", atLeast(1), live, ""},
		{"unclean.leader.election.enable", TypeBoolean, "false", anything, live, ""},
		{
			"replica.lag.time.max.ms", TypeLong, "30000", atLeast(1), plain,
			"A follower that has not caught up for this long leaves the ISR.",
		},
		{
			"replica.fetch.wait.max.ms", TypeInt, "500", atLeast(0), plain,
			"How long a follower's fetch waits for records, up to half of replica.lag.time.max.ms.",
		},
		{"replica.fetch.min.bytes", TypeInt, "1", anything, plain, "How many bytes a follower's fetch waits for."},
		{
			"replica.fetch.max.bytes", TypeInt, "1048576", atLeast(0), plain,
			"How much a follower fetches from one partition at a time.",
		},
		{
			"replica.fetch.response.max.bytes", TypeInt, "10485760", atLeast(0), plain,
			"How much a follower fetches from all partitions at a time.",
		},
		{
			"replica.fetch.backoff.ms", TypeInt, "1000", atLeast(0), plain,
			"How long a follower waits after a failed fetch.",
		},
		{
			"replica.socket.timeout.ms", TypeInt, "30000", atLeast(1), plain,
			"How long a follower waits for its leader's answer.",
		},
		{
			"replica.high.watermark.checkpoint.interval.ms", TypeLong, "5000", atLeast(1), plain,
			"How often high watermarks are written down.",
		},
		{
			"auto.leader.rebalance.enable", TypeBoolean, "true", anything, plain,
			"Whether leadership returns to each partition's first replica by itself.",
		},
		{"leader.imbalance.check.interval.seconds", TypeLong, "300", atLeast(1), plain, "How often that is checked."},
	}},
}
