package api

// Event is something that a verb had done to a run of segments, with the reason.
type Event struct {
	Node int32 `json:"node"`
	// Action is rolled, deleted, unlinked, compacted, or kept for a segment that a future timestamp or a hold spared.
	Action     string `json:"action"`
	Topic      string `json:"topic"`
	Partition  int32  `json:"partition"`
	BaseOffset int64  `json:"baseOffset"`
	NextOffset int64  `json:"nextOffset"`
	Segments   int    `json:"segments,omitempty"` // How many there were: one, unless they were compacted.
	SizeBytes  int64  `json:"sizeBytes"`
	Reason     string `json:"reason"`
}
