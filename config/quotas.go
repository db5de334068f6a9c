package config

import "time"

// Quotas are the settings that say how use is measured, and how fast replicas may be copied.
type Quotas struct {
	Windows            int           // quota.window.num
	WindowSize         time.Duration // quota.window.size.seconds
	MutationWindows    int           // controller.quota.window.num
	MutationWindowSize time.Duration // controller.quota.window.size.seconds

	// In bytes a second. The largest int64 is no limit.
	LeaderRate     int64 // leader.replication.throttled.rate
	FollowerRate   int64 // follower.replication.throttled.rate
	FolderMoveRate int64 // replica.alter.log.dirs.io.max.bytes.per.second
}

var quotaSections = []section{{title: "Quotas", keys: []key{
	{"quota.window.num", TypeInt, "11", atLeast(1), plain, "How many windows a client's rate is measured over."},
	{"quota.window.size.seconds", TypeInt, "1", atLeast(1), plain, "The length of each."},
	{"controller.quota.window.num", TypeInt, "11", atLeast(1), plain, "The same for controller_mutation_rate."},
	{"controller.quota.window.size.seconds", TypeInt, "1", atLeast(1), plain, "The length of each."},
	{
		"leader.replication.throttled.rate", TypeLong, maxLong, atLeast(0), live | hidden,
		"The bytes a second that a leader sends to throttled replicas that are not in sync.",
	},
	{
		"follower.replication.throttled.rate", TypeLong, maxLong, atLeast(0), live | hidden,
		"The bytes a second that a broker fetches for its throttled replicas that are not in sync.",
	},
	{
		"replica.alter.log.dirs.io.max.bytes.per.second", TypeLong, maxLong, atLeast(0), live | hidden,
		"The bytes a second at which a replica moves to another folder.",
	},
}}}
