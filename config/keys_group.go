package config

// A group key takes its default from the broker key of the same name with "group." before it.
var groupSections = []section{
	{title: "Consumer groups", keys: []key{
		{
			"consumer.session.timeout.ms", TypeInt, "45000", atLeast(1), plain,
			"A member that sends no heartbeat for this long is removed.",
		},
		{
			"consumer.heartbeat.interval.ms", TypeInt, "5000", atLeast(1), plain,
			"How often members are told to send a heartbeat. If neither this nor the broker's key is set, sooner.",
		},
		{
			"consumer.assignment.interval.ms", TypeInt, "1000", atLeast(0), noEffect,
			"A new assignment is computed as soon as it is needed.",
		},
		{
			"consumer.assignor.offload.enable", TypeBoolean, "true", anything, hidden | noEffect,
			"Assignments are computed by the coordinator itself.",
		},
	}},
	shareGroupKeys,
	streamsGroupKeys,
	{title: "Tuning of share and streams groups", traits: noEffect, note: groupTuningNote, keys: []key{
		{"share.assignment.interval.ms", TypeInt, "1000", atLeast(0), plain, ""},
		{"share.assignor.offload.enable", TypeBoolean, "true", anything, hidden, ""},
		{"streams.assignment.interval.ms", TypeInt, "1000", atLeast(0), plain, ""},
		{"streams.assignor.name", TypeString, null, anything, plain, ""},
		{"streams.assignor.offload.enable", TypeBoolean, "true", anything, hidden, ""},
		{"streams.num.warmup.replicas", TypeInt, "2", atLeast(0), hidden, ""},
		{"streams.rack.aware.assignment.tags", TypeList, "", anything, plain, ""},
	}},
}

const groupTuningNote = "The coordinators assign at once, with one assignor each."
