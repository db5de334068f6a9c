package config

var shareGroupKeys = section{title: "Share groups", keys: []key{
	{
		"share.auto.offset.reset", TypeString, "latest", offsetReset, plain,
		"Where the group begins in a partition: latest, earliest, or by_duration:PT1H for an hour ago.",
	},
	{
		"share.isolation.level", TypeString, "read_uncommitted", oneOf("read_committed", "read_uncommitted"), plain,
		"With read_committed, records of open and aborted transactions are not delivered.",
	},
	{
		"share.record.lock.duration.ms", TypeInt, "30000", atLeast(1000), plain,
		"How long a member may hold a record before it is delivered again.",
	},
	{
		"share.delivery.count.limit", TypeInt, "5", atLeast(2), plain,
		"How often a record is delivered before the group gives up on it.",
	},
	{
		"share.partition.max.record.locks", TypeInt, "2000", atLeast(100), plain,
		"How far past its first unfinished record a group may read in a partition.",
	},
	{
		"share.renew.acknowledge.enable", TypeBoolean, "true", anything, plain,
		"Whether members may renew their locks.",
	},
	{
		"share.session.timeout.ms", TypeInt, "45000", atLeast(1), plain,
		"A member that sends no heartbeat for this long is removed.",
	},
	{
		"share.heartbeat.interval.ms", TypeInt, "5000", atLeast(1), plain,
		"How often members are told to send a heartbeat. If neither this nor the broker's key is set, sooner.",
	},
	{
		"errors.deadletterqueue.topic.name", TypeString, "", notInternal, plain,
		"The topic that is told of each record that is rejected or runs out of deliveries. By default, none.",
	},
	{
		"errors.deadletterqueue.copy.record.enable", TypeBoolean, "false", anything, plain,
		"Whether a dead letter has the record's key and value, beside the headers that say where it came from.",
	},
}}

var shareBrokerKeys = section{title: "Share groups", keys: []key{
	{
		"errors.deadletterqueue.auto.create.topics.enable", TypeBoolean, "false", anything, live,
		"Whether a group's dead-letter topic is made when it is first needed.",
	},
	{
		"errors.deadletterqueue.topic.name.prefix", TypeString, "dlq.", anything, live,
		"What the name of a dead-letter topic must begin with. Empty allows any name.",
	},
	{
		"group.share.record.lock.duration.ms", TypeInt, "30000", between(1000, 3600000), plain,
		"The default for a group that does not set share.record.lock.duration.ms.",
	},
	{
		"group.share.min.record.lock.duration.ms", TypeInt, "15000", between(1000, 30000), plain,
		"The least that a group may set.",
	},
	{
		"group.share.max.record.lock.duration.ms", TypeInt, "60000", between(30000, 3600000), plain,
		"The most that a group may set.",
	},
	{
		"group.share.delivery.count.limit", TypeInt, "5", between(2, 10), plain,
		"The default for a group that does not set share.delivery.count.limit.",
	},
	{
		"group.share.min.delivery.count.limit", TypeInt, "2", between(2, 5), plain,
		"The least that a group may set.",
	},
	{
		"group.share.max.delivery.count.limit", TypeInt, "10", between(5, 25), plain,
		"The most that a group may set.",
	},
	{
		"group.share.partition.max.record.locks", TypeInt, "2000", between(100, 10000), plain,
		"The default for a group that does not set share.partition.max.record.locks.",
	},
	{
		"group.share.min.partition.max.record.locks", TypeInt, "100", between(100, 2000), plain,
		"The least that a group may set.",
	},
	{
		"group.share.max.partition.max.record.locks", TypeInt, "4000", between(2000, 10000), plain,
		"The most that a group may set.",
	},
	{
		"group.share.session.timeout.ms", TypeInt, "45000", atLeast(1), plain,
		"The default for a group that does not set share.session.timeout.ms.",
	},
	{
		"group.share.min.session.timeout.ms", TypeInt, "45000", atLeast(1), plain,
		"The least that a group may set.",
	},
	{
		"group.share.max.session.timeout.ms", TypeInt, "60000", atLeast(1), plain,
		"The most that a group may set.",
	},
	{
		"group.share.heartbeat.interval.ms", TypeInt, "5000", atLeast(1), plain,
		"The default for a group that does not set share.heartbeat.interval.ms.",
	},
	{
		"group.share.min.heartbeat.interval.ms", TypeInt, "5000", atLeast(1), plain,
		"The least that a group may set.",
	},
	{
		"group.share.max.heartbeat.interval.ms", TypeInt, "15000", atLeast(1), plain,
		"The most that a group may set.",
	},
	{"group.share.max.size", TypeInt, "200", between(1, 1000), plain, "The most members of a share group."},
	{
		"group.share.max.share.sessions", TypeInt, "2000", atLeast(1), plain,
		"The most share consumers that read from one broker.",
	},
	{
		"share.coordinator.write.timeout.ms", TypeInt, "5000", atLeast(1), plain,
		"How long an acknowledgement waits to be stored.",
	},
	{
		"share.coordinator.state.topic.num.partitions", TypeInt, "50", atLeast(1), plain,
		"The partitions of __share_group_state.",
	},
	{
		"share.coordinator.state.topic.replication.factor", TypeShort, "3", atLeast(1), plain,
		"The replicas of __share_group_state. Unless set, no more than there are brokers.",
	},
	{
		"share.coordinator.state.topic.min.isr", TypeShort, "2", atLeast(1), plain,
		"The min.insync.replicas of __share_group_state, though no more than its replicas.",
	},
	{
		"share.coordinator.state.topic.segment.bytes", TypeInt, "104857600", atLeast(1), plain,
		"The segment size of __share_group_state.",
	},
}}
