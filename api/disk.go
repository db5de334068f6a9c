package api

// DiskReport is where the bytes are. Each list has its largest first, and sizes count segments but not their indexes.
type DiskReport struct {
	SizeBytes int64       `json:"sizeBytes"`
	Topics    []TopicDisk `json:"topics"`
	Nodes     []NodeDisk  `json:"nodes"`
	Remarks
}

// TopicDisk is one topic, with all its replicas.
type TopicDisk struct {
	Topic               string `json:"topic"`
	SizeBytes           int64  `json:"sizeBytes"`
	AwaitingUnlinkBytes int64  `json:"awaitingUnlinkBytes"` // In .deleted files, and not part of SizeBytes.
	// Skew is the largest partition over the average one: 1 if they are even, or empty.
	Skew float64 `json:"skew"`
	// MaxBytes is the most that it can grow to: retention.bytes plus a segment, for each replica of each partition.
	// It is -1 if no size limits the topic.
	MaxBytes   int64           `json:"maxBytes"`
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

// ReplicaDisk is one node's copy of a partition.
type ReplicaDisk struct {
	Node                int32 `json:"node"`
	SizeBytes           int64 `json:"sizeBytes"`
	AwaitingUnlinkBytes int64 `json:"awaitingUnlinkBytes"`
	Segments            int   `json:"segments"`
}

// NodeDisk is one broker.
type NodeDisk struct {
	Node       int32    `json:"node"`
	SizeBytes  int64    `json:"sizeBytes"`
	UsedBytes  int64    `json:"usedBytes"`  // With the .deleted files: what counts against MaxBytes.
	MaxBytes   int64    `json:"maxBytes"`   // minikafka.disk.max.bytes, or -1.
	FullPolicy string   `json:"fullPolicy"` // minikafka.disk.full.policy
	Folders    []Volume `json:"folders"`
	// SetAside are partition folders that the metadata does not know. They are neither served nor deleted.
	SetAside []SetAsideFolder `json:"setAside,omitempty"`
}

// SetAsideFolder is a partition folder that a broker has moved out of the way. minikafka import reads it.
type SetAsideFolder struct {
	Path      string `json:"path"`
	SizeBytes int64  `json:"sizeBytes"`
}

// Volume is a data folder, and the filesystem that holds it.
type Volume struct {
	Path       string `json:"path"`
	FreeBytes  int64  `json:"freeBytes"`
	TotalBytes int64  `json:"totalBytes"`
}
