package api

// Status is the state of the cluster's nodes and partitions.
type Status struct {
	ClusterID  string            `json:"clusterId"`
	Controller int32             `json:"controller"` // -1 if there is none.
	Skipped    Duration          `json:"skipped"`
	Nodes      []NodeStatus      `json:"nodes"`
	Partitions []PartitionStatus `json:"partitions"`
	// KafkaVersion is the release whose APIs and features clients get, if one was chosen.
	KafkaVersion string `json:"kafkaVersion,omitempty"`
	// Problems say which nodes cannot connect or log in to which, and which advertise the same address.
	Problems []string `json:"problems,omitempty"`
	// Faults are those that have been added and have requests left to hit.
	Faults []Fault `json:"faults,omitempty"`
	// Chaos says that chaos is on.
	Chaos bool `json:"chaos,omitempty"`
}

// State is what has become of a broker or a voter.
type State string

// The states. A node in another process is running or stopped, silent once the controller has fenced it, and unknown
// if it does not answer before that.
const (
	Running  State = "running"
	Stopped  State = "stopped"
	Starting State = "starting" // It waits for a quorum.
	Paused   State = "paused"
	Isolated State = "isolated"
	Lagging  State = "lagging"
	Silent   State = "silent"
	Unknown  State = "unknown"
)

// NodeStatus is one node. The state of a role that it lacks is empty.
type NodeStatus struct {
	ID      int32  `json:"id"`
	Address string `json:"address,omitempty"` // As advertised.
	// Broker is running, stopped, starting, paused, isolated, lagging, silent or unknown.
	Broker State `json:"broker,omitempty"`
	Fenced bool  `json:"fenced"` // The controller lets it neither lead nor be in an ISR.
	Voter  State `json:"voter,omitempty"`
}

// PartitionStatus is one partition. Its offsets are -1 if no leader could be asked.
type PartitionStatus struct {
	Topic       string  `json:"topic"`
	Partition   int32   `json:"partition"`
	Leader      int32   `json:"leader"` // -1 if it is offline.
	LeaderEpoch int32   `json:"leaderEpoch"`
	Replicas    []int32 `json:"replicas"`
	ISR         []int32 `json:"isr"`
	Eligible    []int32 `json:"eligible"`
	MinISR      int     `json:"minIsr"`

	StartOffset   int64 `json:"startOffset"`
	HighWatermark int64 `json:"highWatermark"`
	EndOffset     int64 `json:"endOffset"`
	// Lag is how many offsets each follower is behind, by node id. One that is away, or has not fetched from this
	// leader, is left out.
	Lag map[int32]int64 `json:"lag"`
	// Problem says why it is offline or refuses writes, and what would mend that.
	Problem string `json:"problem,omitempty"`
}

// MaxBrokers is how many nodes one process may run.
const MaxBrokers = 50
