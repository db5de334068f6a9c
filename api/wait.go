package api

// Condition is what Wait waits for. If it asks for several things, they must all hold.
type Condition struct {
	Group string `json:"group,omitempty"`
	// CaughtUp wants the group to have committed every record that it could read, in every partition that it subscribes
	// to. A group that does not exist yet is not caught up.
	CaughtUp bool `json:"caughtUp,omitempty"`
	// Members wants the group to be stable with exactly this many members, and with its partitions assigned.
	Members *int `json:"members,omitempty"`

	Topic string `json:"topic,omitempty"`
	// Records wants the topic to hold at least this many records that a read_committed consumer would get.
	Records int `json:"records,omitempty"`

	Timeout Duration `json:"timeout,omitempty"` // 30s by default.
}
