package api

// Condition is what Wait waits for. If it asks for several things, they must all hold.
type Condition struct {
	Group string `json:"group,omitempty"`
	// CaughtUp wants the group to have committed every record that was written, and the output of the transactions that
	// committed them to be visible. That covers every partition of the topics that it subscribes to, did when its members
	// went, or commits in. A group that does not exist yet is not caught up.
	CaughtUp bool `json:"caughtUp,omitempty"`
	// Members wants the group to be stable with exactly this many members, and with its partitions assigned.
	Members *int `json:"members,omitempty"`

	// Idle wants every group that is at work to be caught up at the same moment, as at the end of a pipeline. A group
	// whose members have all left of their own accord does not count.
	Idle bool `json:"idle,omitempty"`

	// Topic is the one that Records counts in. Without Records, it is the only one that CaughtUp looks at.
	Topic string `json:"topic,omitempty"`
	// Partition narrows Topic to one of its partitions.
	Partition *int32 `json:"partition,omitempty"`
	// Records wants the topic to hold at least this many records that a read_committed consumer would get.
	Records int `json:"records,omitempty"`

	Timeout Duration `json:"timeout,omitempty"` // 30s by default.
}

// Waited is the result of a wait whose condition has come to hold.
type Waited struct {
	// Timers are those of clients on which the wait spent over a second at a stretch, the longest first.
	Timers []SlowTimer `json:"timers"`
}

// SlowTimer is a client's timer that has held a group up.
type SlowTimer struct {
	Group    string `json:"group"`
	ClientID string `json:"clientId"`
	Setting  string `json:"setting"` // As Java's client calls it, such as heartbeat.interval.ms.
	SpentMs  int64  `json:"spentMs"`
	Text     string `json:"text"`
}
