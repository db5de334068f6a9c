package api

// DiskOptions add to a report of the disk.
type DiskOptions struct {
	// Free asks for a plan that would free this many bytes, on all nodes together. Nothing is changed.
	Free int64 `query:"free"`
}

// DiskReport is where the bytes are. Each list has its largest first, and sizes count segments but not their indexes.
type DiskReport struct {
	SizeBytes int64       `json:"sizeBytes"`
	Topics    []TopicDisk `json:"topics"`
	Nodes     []NodeDisk  `json:"nodes"`
	Plan      *Plan       `json:"plan,omitempty"`
	// Incomplete says that a node did not tell its sizes, so that SizeBytes is only that of the others.
	Incomplete bool `json:"incomplete,omitempty"`
	// OtherCluster says that the report was made over Kafka's protocol, which does not show files.
	OtherCluster bool `json:"otherCluster,omitempty"`
	Remarks
}

// TopicDisk is one topic, with all its replicas.
type TopicDisk struct {
	Topic               string `json:"topic"`
	SizeBytes           int64  `json:"sizeBytes"`
	AwaitingUnlinkBytes int64  `json:"awaitingUnlinkBytes"` // In .deleted files, and not part of SizeBytes.
	// OneCopyBytes is its size without replication: that of the largest replica of each partition.
	OneCopyBytes int64 `json:"oneCopyBytes"`
	// Skew is the largest partition over the average one: 1 if they are even, or empty.
	Skew float64 `json:"skew"`
	// MaxBytes is the most that it can grow to: retention.bytes plus a segment, for each replica of each partition.
	// It is -1 if no size limits the topic.
	MaxBytes int64 `json:"maxBytes"`
	// LimitUnknown says that another cluster did not tell the topic's settings, so that MaxBytes means nothing.
	LimitUnknown bool `json:"limitUnknown,omitempty"`
	// Outlook is absent if it is unknown how fast the topic is written.
	Outlook    *Outlook        `json:"outlook,omitempty"`
	Partitions []PartitionDisk `json:"partitions"`
	// Incomplete says that a replica is on a silent node, so that the sizes are only those of the others.
	Incomplete bool `json:"incomplete,omitempty"`
}

// PartitionDisk is one partition, with all its replicas.
type PartitionDisk struct {
	Partition int32         `json:"partition"`
	SizeBytes int64         `json:"sizeBytes"`
	Replicas  []ReplicaDisk `json:"replicas"`
	// Incomplete says that a replica is on a silent node, so that the sizes are only those of the others.
	Incomplete bool `json:"incomplete,omitempty"`
}

// ReplicaDisk is one node's copy of a partition. Another cluster tells only its size, and the other counts are -1.
type ReplicaDisk struct {
	Node                int32 `json:"node"`
	SizeBytes           int64 `json:"sizeBytes"`
	AwaitingUnlinkBytes int64 `json:"awaitingUnlinkBytes"`
	Segments            int   `json:"segments"`
}

// NodeDisk is one broker. In another cluster, UsedBytes and MaxBytes are -1.
type NodeDisk struct {
	Node       int32    `json:"node"`
	SizeBytes  int64    `json:"sizeBytes"`
	UsedBytes  int64    `json:"usedBytes"`  // With the .deleted files: what counts against MaxBytes.
	MaxBytes   int64    `json:"maxBytes"`   // minikafka.disk.max.bytes, or -1.
	FullPolicy string   `json:"fullPolicy"` // minikafka.disk.full.policy
	Folders    []Volume `json:"folders"`
	// Forecast says when the node reaches MaxBytes. It is absent without that limit.
	Forecast *Forecast `json:"forecast,omitempty"`
	// SetAside are partition folders that the metadata does not know. They are neither served nor deleted.
	SetAside []SetAsideFolder `json:"setAside,omitempty"`
}

// SetAsideFolder is a partition folder that a broker has moved out of the way. minikafka import reads it.
type SetAsideFolder struct {
	Path      string `json:"path"`
	SizeBytes int64  `json:"sizeBytes"`
}

// Volume is a data folder, and the filesystem that holds it. Both sizes are -1 if they are unknown.
type Volume struct {
	Path       string `json:"path"`
	FreeBytes  int64  `json:"freeBytes"`
	TotalBytes int64  `json:"totalBytes"`
	// Forecast counts all the data folders on the filesystem. It is absent if the free space is unknown.
	Forecast *Forecast `json:"forecast,omitempty"`
}

// Outlook is an estimate for a topic with all its replicas, if writes go on as in the last day.
type Outlook struct {
	WrittenPerDayBytes int64 `json:"writtenPerDayBytes"`
	// LevelBytes is the size at which retention deletes as much as is written. It is -1 if that never happens, and nil
	// if it is unknown, as it is for a topic that only compaction bounds.
	LevelBytes *int64 `json:"levelBytes"`
}

// Forecast is an estimate of when some space runs out, if writes go on as in the last day.
type Forecast struct {
	GrowthPerDayBytes int64 `json:"growthPerDayBytes"` // Of the replicas that have not levelled off yet.
	FullInMs          int64 `json:"fullInMs"`          // -1 if it is not within a year.
	// Incomplete says that the writes or the settings of some replica are unknown.
	Incomplete bool `json:"incomplete,omitempty"`
}

// Plan is the changes to retention that would free some space.
type Plan struct {
	WantedBytes int64 `json:"wantedBytes"`
	FreedBytes  int64 `json:"freedBytes"` // By all the steps. It is below WantedBytes if no more could be found.
	// Estimated says that the bytes are estimates, and that the unread records are the most that may go.
	Estimated bool       `json:"estimated,omitempty"`
	Steps     []PlanStep `json:"steps"`   // Those that cost no group a record come first.
	LeftOut   []LeftOut  `json:"leftOut"` // The largest first.
}

// PlanStep is one setting to change.
type PlanStep struct {
	Topic      string `json:"topic"`
	Key        string `json:"key"` // retention.ms or retention.bytes.
	Value      int64  `json:"value"`
	FreedBytes int64  `json:"freedBytes"` // On all nodes, besides what the steps before it free.
	Records    int64  `json:"records"`    // The offsets that go, besides those of the steps before it.
	Losses     []Loss `json:"losses"`
	// LossesUnknown says that some groups could not be seen, and may lose records too.
	LossesUnknown bool   `json:"lossesUnknown,omitempty"`
	Command       string `json:"command"`
	Undo          string `json:"undo"` // It brings back the setting, and not the records.
}

// LeftOut is a topic that a Plan does not touch, however much is wanted.
type LeftOut struct {
	Topic     string `json:"topic"`
	SizeBytes int64  `json:"sizeBytes"`
	Why       string `json:"why"`
}
