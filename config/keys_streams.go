package config

var streamsGroupKeys = section{title: "Streams groups", keys: []key{
	{
		"streams.num.standby.replicas", TypeInt, "0", atLeast(0), plain,
		"How many other instances keep a copy of each task's state.",
	},
	{
		"streams.initial.rebalance.delay.ms", TypeInt, "3000", atLeast(0), plain,
		"How long a group that was empty waits for more members before it assigns.",
	},
	{
		"streams.session.timeout.ms", TypeInt, "45000", atLeast(1), plain,
		"A member that sends no heartbeat for this long is removed.",
	},
	{
		"streams.heartbeat.interval.ms", TypeInt, "5000", atLeast(1), plain,
		"How often members are told to send a heartbeat. If neither this nor the broker's key is set, sooner.",
	},
	{
		"streams.task.offset.interval.ms", TypeInt, "60000", atLeast(1), hidden,
		"How often members are told to report how far their state has come.",
	},
	{
		"streams.acceptable.recovery.lag", TypeLong, "10000", atLeast(0), hidden,
		"Members are told this as the lag at which a copy counts as caught up.",
	},
}}

var streamsBrokerKeys = section{title: "Streams groups", keys: []key{
	{
		"group.streams.num.standby.replicas", TypeInt, "0", atLeast(0), plain,
		"The default for a group that does not set streams.num.standby.replicas.",
	},
	{
		"group.streams.initial.rebalance.delay.ms", TypeInt, "3000", atLeast(0), plain,
		"The default for a group that does not set streams.initial.rebalance.delay.ms.",
	},
	{
		"group.streams.session.timeout.ms", TypeInt, "45000", atLeast(1), plain,
		"The default for a group that does not set streams.session.timeout.ms.",
	},
	{
		"group.streams.heartbeat.interval.ms", TypeInt, "5000", atLeast(1), plain,
		"The default for a group that does not set streams.heartbeat.interval.ms.",
	},
	{
		"group.streams.task.offset.interval.ms", TypeInt, "60000", atLeast(1), hidden,
		"The default for a group that does not set streams.task.offset.interval.ms.",
	},
	{
		"group.streams.acceptable.recovery.lag", TypeLong, "10000", atLeast(0), hidden,
		"The default for a group that does not set streams.acceptable.recovery.lag.",
	},
	{
		"group.streams.min.session.timeout.ms", TypeInt, "45000", atLeast(1), plain,
		"The least that a group may set.",
	},
	{
		"group.streams.min.heartbeat.interval.ms", TypeInt, "5000", atLeast(1), plain,
		"The least that a group may set.",
	},
	{
		"group.streams.min.task.offset.interval.ms", TypeInt, "15000", atLeast(1), hidden,
		"The least that a group may set.",
	},
	{
		"group.streams.max.session.timeout.ms", TypeInt, "60000", atLeast(1), plain,
		"The most that a group may set.",
	},
	{
		"group.streams.max.heartbeat.interval.ms", TypeInt, "15000", atLeast(1), plain,
		"The most that a group may set.",
	},
	{"group.streams.max.standby.replicas", TypeInt, "2", atLeast(0), plain, "The most that a group may set."},
	{
		"group.streams.max.size", TypeInt, maxInt, atLeast(1), plain,
		"The most members of a streams group. The default stands for 100,000.",
	},
}}
