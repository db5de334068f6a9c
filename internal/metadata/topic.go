package metadata

import "slices"

// The topics in which the coordinators keep their state.
const (
	OffsetsTopic      = "__consumer_offsets"
	TransactionsTopic = "__transaction_state"
	ShareStateTopic   = "__share_group_state"
)

// IsInternal reports whether a topic belongs to a coordinator.
func IsInternal(topic string) bool {
	return topic == OffsetsTopic || topic == TransactionsTopic || topic == ShareStateTopic
}

// Topic is a topic with all its partitions. Names are reused after a deletion; ids are not.
type Topic struct {
	Name       string            `json:"name"`
	ID         UUID              `json:"id"`
	Configs    map[string]string `json:"configs,omitempty"` // Only the topic's own overrides.
	Partitions []Partition       `json:"partitions"`

	// MinISR is min.insync.replicas as the controller resolved it. Leaders use this value and not their own:
	// the eligible set is safe only while both agree on when the high watermark is frozen.
	MinISR int `json:"minIsr"`

	// Restored is the id of the replacement that brought the topic. So it differs after each load of a snapshot, which
	// keeps the topic's id and may take its offsets back.
	Restored uint64 `json:"restored,omitempty"`
	// HasFixtures says that the topic was given its fixtures, and must not get them again.
	HasFixtures bool `json:"hasFixtures,omitempty"`
}

// Partition returns nil for an index out of range, and for a nil topic.
func (t *Topic) Partition(index int32) *Partition {
	if t == nil || index < 0 || int(index) >= len(t.Partitions) {
		return nil
	}
	return &t.Partitions[index]
}

// Partition says where a partition lives and who may lead it.
type Partition struct {
	Replicas    []int32 `json:"replicas"` // The preferred leader comes first.
	ISR         []int32 `json:"isr"`
	Leader      int32   `json:"leader"`
	LeaderEpoch int32   `json:"leaderEpoch,omitempty"` // Rises when the leader changes or restarts.
	Epoch       int32   `json:"epoch,omitempty"`       // Rises with every change.

	// Eligible replicas left the ISR while the high watermark was frozen, so they hold all that is committed (KIP-966).
	Eligible []int32 `json:"eligible,omitempty"`
	// Restarted are the eligible replicas that have started without a clean stop since they were in sync, so their
	// files may be a copy. One that is elected stays here until the ISR reaches its minimum.
	Restarted []int32 `json:"restarted,omitempty"`
	// Left are the replicas that have left the ISR with their data, in the order in which they left.
	Left []int32 `json:"left,omitempty"`
	// Bound is the most that the absent replicas can hold, if a leader has noted that.
	Bound *Bound `json:"bound,omitempty"`
	// LogEnds are gathered from the replicas while the logs must be compared to find a leader.
	LogEnds []LogEnd `json:"logEnds,omitempty"`
	// Offline replicas are on brokers that run, but whose disks have failed them. A restart ends that.
	Offline []int32 `json:"offline,omitempty"`

	// UncleanEpoch is the leader epoch of the last unclean election. What was committed before it binds nobody.
	UncleanEpoch int32 `json:"uncleanEpoch,omitempty"`
	// Start is the offset below which a user has deleted the records. A replica that missed that learns it from here.
	Start int64 `json:"start,omitempty"`

	// During a reassignment, Replicas holds the old and the new ones.
	Adding   []int32 `json:"adding,omitempty"`
	Removing []int32 `json:"removing,omitempty"`
	// Former are the brokers from which a reassignment has taken the partition. Only they may delete their replica.
	Former []int32 `json:"former,omitempty"`
}

// LogEnd is how far one replica's log reaches.
type LogEnd struct {
	Replica   int32 `json:"replica"`
	LastEpoch int32 `json:"lastEpoch"`
	Offset    int64 `json:"offset"`

	HighWatermark int64 `json:"highWatermark,omitempty"`
	HasHoles      bool  `json:"hasHoles,omitempty"` // It has lost records before its end.
	// Earlier says where the last few epochs before LastEpoch end, newest first.
	Earlier []EpochEnd `json:"earlier,omitempty"`
}

// EpochEnd is the offset after the last record of a leader epoch.
type EpochEnd struct {
	Epoch  int32 `json:"epoch"`
	Offset int64 `json:"offset"`
}

// Bound is a place in a leader's log, past which some replicas hold no committed record. A replica that has restarted
// after a crash, and whose log reaches that place, need not wait for them.
type Bound struct {
	EpochEnd
	// Absent are the replicas that have been fenced since before the leader noted it.
	Absent []int32 `json:"absent,omitempty"`
	// Frozen says that it holds for every replica, because the ISR has been below its minimum ever since.
	Frozen bool `json:"frozen,omitempty"`
}

// Covers reports whether the bound holds for a replica. The bound may be nil.
func (b *Bound) Covers(replica int32) bool {
	return b != nil && (b.Frozen || slices.Contains(b.Absent, replica))
}

// HasReported reports whether LogEnds has the log of a replica.
func (p *Partition) HasReported(replica int32) bool {
	return slices.ContainsFunc(p.LogEnds, func(e LogEnd) bool { return e.Replica == replica })
}

// BelowMinimum reports that the ISR is too small for anything to be committed.
func (p *Partition) BelowMinimum(topicMinISR int) bool {
	return len(p.ISR) < p.EffectiveMinISR(topicMinISR)
}

// EffectiveMinISR caps a topic's minimum at the number of replicas.
func (p *Partition) EffectiveMinISR(topicMinISR int) int { return min(topicMinISR, len(p.Replicas)) }

// Orphaned reports that no replica is known to hold every committed record.
func (p *Partition) Orphaned() bool { return len(p.ISR) == 0 && len(p.Eligible) == 0 }

// WantsLogEnds reports that the partition has no leader, and that the replicas' logs may decide who is next.
func (p *Partition) WantsLogEnds() bool {
	return p.Orphaned() || p.Leader == NoLeader && len(p.Restarted) > 0
}

// Reassigning reports whether replicas are being moved.
func (p *Partition) Reassigning() bool { return len(p.Adding) > 0 || len(p.Removing) > 0 }
