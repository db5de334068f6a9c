package config

// coordinatorSections are the broker keys about groups and transactions.
var coordinatorSections = []section{
	{title: "Groups", keys: []key{
		{"minikafka.max.groups", TypeInt, "100000", atLeast(1), plain, "The most groups that one node coordinates."},
		{
			"group.coordinator.rebalance.protocols", TypeList, "classic,consumer,streams",
			oneOf("consumer", "classic", "share", "streams"), plain,
			"Consumer and streams groups are served only if they are in this list.",
		},
		{
			"group.initial.rebalance.delay.ms", TypeInt, "0", atLeast(0), plain,
			"How long a new classic group waits for more members. Kafka's default is 3000.",
		},
		{
			"group.min.session.timeout.ms", TypeInt, "6000", anything, plain,
			"The shortest session that a classic member may ask for.",
		},
		{
			"group.max.session.timeout.ms", TypeInt, "1800000", anything, plain,
			"The longest session that a classic member may ask for.",
		},
		{
			"group.max.size", TypeInt, maxInt, atLeast(1), plain,
			"The most members of a classic group. The default stands for 100,000.",
		},
		{
			"group.consumer.assignors", TypeList, "uniform,range", assignors, plain,
			"The assignors of consumer groups. The first is the default.",
		},
		{
			"group.consumer.session.timeout.ms", TypeInt, "45000", atLeast(1), plain,
			"A member of a consumer group that is silent for this long is removed.",
		},
		{
			"group.consumer.min.session.timeout.ms", TypeInt, "45000", atLeast(1), plain,
			"The shortest session that a group may set.",
		},
		{
			"group.consumer.max.session.timeout.ms", TypeInt, "60000", atLeast(1), plain,
			"The longest session that a group may set.",
		},
		{
			"group.consumer.heartbeat.interval.ms", TypeInt, "5000", atLeast(1), plain,
			"How often members of a consumer group send a heartbeat. Unless it is set, they are asked sooner.",
		},
		{
			"group.consumer.min.heartbeat.interval.ms", TypeInt, "5000", atLeast(1), plain,
			"The shortest interval that a group may set.",
		},
		{
			"group.consumer.max.heartbeat.interval.ms", TypeInt, "15000", atLeast(1), plain,
			"The longest interval that a group may set.",
		},
		{
			"group.consumer.max.size", TypeInt, maxInt, atLeast(1), plain,
			"The most members of a consumer group. The default stands for 100,000.",
		},
		{
			"group.consumer.migration.policy", TypeString, "bidirectional",
			anyCase("disabled", "downgrade", "upgrade", "bidirectional"), plain,
			"In which directions a group with members may change its protocol.",
		},
	}},
	shareBrokerKeys,
	streamsBrokerKeys,
	{title: "Committed offsets", keys: []key{
		{
			"offset.metadata.max.bytes", TypeInt, "4096", anything, plain,
			"The longest text that may be committed with an offset.",
		},
		{"offsets.commit.timeout.ms", TypeInt, "5000", atLeast(1), plain, "How long a commit waits to be replicated."},
		{
			"offsets.retention.minutes", TypeInt, "10080", atLeast(1), plain,
			"How long offsets are kept once their group is empty.",
		},
		{
			"offsets.retention.check.interval.ms", TypeLong, "600000", atLeast(1), plain,
			"How often expired offsets are looked for.",
		},
		{"offsets.topic.num.partitions", TypeInt, "50", atLeast(1), plain, "The partitions of __consumer_offsets."},
		{
			"offsets.topic.replication.factor", TypeShort, "3", atLeast(1), plain,
			"The replicas of __consumer_offsets. Unless set, no more than there are brokers.",
		},
		{
			"offsets.topic.segment.bytes", TypeInt, "104857600", atLeast(1024), plain,
			"The segment size of __consumer_offsets.",
		},
	}},
	{title: "Transactions", keys: []key{
		{
			"transaction.max.timeout.ms", TypeInt, "900000", atLeast(1), plain,
			"The longest timeout that a producer may ask for.",
		},
		{
			"transactional.id.expiration.ms", TypeInt, "604800000", atLeast(1), plain,
			"How long an unused transactional id is remembered.",
		},
		{
			"transaction.abort.timed.out.transaction.cleanup.interval.ms", TypeInt, "10000", atLeast(1), plain,
			"How often transactions that timed out are looked for.",
		},
		{
			"transaction.remove.expired.transaction.cleanup.interval.ms", TypeInt, "3600000", atLeast(1), plain,
			"How often expired transactional ids are looked for.",
		},
		{
			"transaction.partition.verification.enable", TypeBoolean, "true", anything, live,
			"Whether a leader asks the coordinator before a transaction's first write.",
		},
		{
			"transaction.state.log.num.partitions", TypeInt, "50", atLeast(1), plain,
			"The partitions of __transaction_state.",
		},
		{
			"transaction.state.log.replication.factor", TypeShort, "3", atLeast(1), plain,
			"The replicas of __transaction_state. Unless set, no more than there are brokers.",
		},
		{
			"transaction.state.log.min.isr", TypeInt, "2", atLeast(1), plain,
			"The min.insync.replicas of __transaction_state. Unless set, no more than its replicas.",
		},
		{
			"transaction.state.log.segment.bytes", TypeInt, "104857600", atLeast(1024), plain,
			"The segment size of __transaction_state.",
		},
	}},
}
