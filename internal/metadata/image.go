// Package metadata is what the cluster agrees on through Raft: brokers, topics, leaders, settings, users and quotas.
//
//   - An Image never changes once it is published, so readers take no lock. Nobody may write to what it points at.
//   - A Change is one Raft entry. Applying the same changes in the same order gives the same Image everywhere.
//   - A Change names the Image that it was decided on, and applies to no other.
package metadata

import (
	"maps"
	"slices"

	"github.com/minikafka/minikafka/internal/quota"
)

// NoLeader is the leader of a partition that is offline.
const NoLeader int32 = -1

// Image is the cluster's metadata after one Raft entry. The zero value is a cluster about which nothing is known.
type Image struct {
	Index          uint64                       `json:"index"` // Of the last entry that changed anything.
	ClusterID      string                       `json:"clusterId"`
	Brokers        map[int32]*Broker            `json:"brokers"`
	Topics         map[string]*Topic            `json:"topics"`
	BrokerConfigs  map[string]map[string]string `json:"brokerConfigs"` // By decimal id; "" is the cluster default.
	GroupConfigs   map[string]map[string]string `json:"groupConfigs"`
	NextProducerID int64                        `json:"nextProducerId"`
	ACLs           []ACL                        `json:"acls"`
	Users          map[string][]Credential      `json:"users"`
	Quotas         quota.Table                  `json:"quotas,omitempty"`
	// DeletedTopics are the newest deletions, oldest first. A broker that was away removes a folder only on their word.
	DeletedTopics []DeletedTopic `json:"deletedTopics,omitempty"`
	Origin        Origin         `json:"origin,omitzero"`

	topicsByID map[UUID]*Topic
}

// Origin says where the cluster's contents came from: a reset, a snapshot or fixtures may have replaced them.
type Origin struct {
	// Replacement is the id of the last one. What is staged on the disks under that id is committed.
	Replacement uint64 `json:"replacement"`
	// FromSnapshot says that the snapshot which the cluster was started with has been loaded.
	FromSnapshot bool `json:"fromSnapshot,omitempty"`
	// FirstProducerID is the lowest that can have been given out since the last reset or load of a snapshot.
	FirstProducerID int64 `json:"firstProducerId,omitempty"`
	// LastDeleted is the newest of the DeletedTopics when the last replacement ended.
	LastDeleted UUID `json:"lastDeleted,omitzero"`
}

// DeletedTopic is a topic that the cluster once had.
type DeletedTopic struct {
	Name string `json:"name"`
	ID   UUID   `json:"id"`
}

// maxDeletedTopics bounds DeletedTopics. A broker that missed an older deletion sets the folders aside instead.
const maxDeletedTopics = 4096

// MayHaveForgottenDeletions reports that DeletedTopics is full, so that older ones may have been dropped from it.
func (im *Image) MayHaveForgottenDeletions() bool { return len(im.DeletedTopics) >= maxDeletedTopics }

// WasDeleted reports that a topic of this name has been deleted since the contents were last replaced.
func (im *Image) WasDeleted(name string) bool {
	for _, t := range slices.Backward(im.DeletedTopics) {
		if t.ID == im.Origin.LastDeleted {
			break
		}
		if t.Name == name {
			return true
		}
	}
	return false
}

// TopicByID returns nil for an unknown id.
func (im *Image) TopicByID(id UUID) *Topic { return im.topicsByID[id] }

// SortedTopics lists the topics by name.
func (im *Image) SortedTopics() []*Topic { return sortedValues(im.Topics) }

// SortedBrokers lists the registered brokers by id, fenced ones included.
func (im *Image) SortedBrokers() []*Broker { return sortedValues(im.Brokers) }

// LiveBrokers lists the brokers that are not fenced, by id.
func (im *Image) LiveBrokers() []*Broker {
	return slices.DeleteFunc(im.SortedBrokers(), func(b *Broker) bool { return b.Fenced })
}

// IsLive reports whether a broker is registered and not fenced.
func (im *Image) IsLive(id int32) bool {
	b := im.Brokers[id]
	return b != nil && !b.Fenced
}

// IsElecting reports that a partition may have a leader as soon as its running replicas have reported their logs.
func (im *Image) IsElecting(p *Partition) bool {
	working := func(ids []int32) []int32 {
		return slices.DeleteFunc(slices.Clone(ids), func(id int32) bool { return slices.Contains(p.Offline, id) })
	}
	if p.Orphaned() {
		replicas := working(p.Replicas)
		return len(replicas) > 0 && !slices.ContainsFunc(replicas, func(id int32) bool { return !im.IsLive(id) })
	}
	return p.Leader == NoLeader && slices.ContainsFunc(working(p.Eligible), im.IsLive) &&
		slices.ContainsFunc(working(p.Replicas), func(id int32) bool { return im.IsLive(id) && !p.HasReported(id) })
}

// WantsBound reports that the partition's leader has yet to note a [Bound] for the replicas that are behind it.
func (im *Image) WantsBound(p *Partition, topicMinISR int) bool {
	frozen := p.BelowMinimum(topicMinISR)
	return p.Leader != NoLeader &&
		slices.ContainsFunc(p.Replicas, func(id int32) bool { return (frozen || !im.IsLive(id)) && !p.Bound.Covers(id) })
}

func sortedValues[K int32 | string, V any](m map[K]V) []V {
	values := make([]V, 0, len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		values = append(values, m[key])
	}
	return values
}

// Broker is one run of a broker, as it registered.
type Broker struct {
	ID          int32      `json:"id"`
	Epoch       int64      `json:"epoch"`       // Rises with each run, so that an earlier run's requests are refused.
	Incarnation UUID       `json:"incarnation"` // Random for each run; tells a retry from a restart.
	Directory   UUID       `json:"directory"`   // Random for each data folder; tells a restart from a stranger.
	BootID      string     `json:"bootId"`      // While it stays the same, the page cache has survived.
	Rack        string     `json:"rack,omitempty"`
	Endpoints   []Endpoint `json:"endpoints"`
	PeerAddr    string     `json:"peerAddr"` // Where other nodes reach it.
	// IgnoresCase says that Orders-0 and orders-0 would be one folder on its disk.
	IgnoresCase bool `json:"ignoresCase,omitempty"`

	Fenced  bool `json:"fenced,omitempty"`  // It may neither lead nor be in an ISR.
	Stopped bool `json:"stopped,omitempty"` // It said goodbye, so a late heartbeat does not bring it back.
}

// Endpoint is the advertised address of one listener. An empty host stands for whatever address the client dialled.
type Endpoint struct {
	Listener string `json:"listener"`
	Host     string `json:"host"`
	Port     int32  `json:"port"`
}

// Endpoint finds the address that clients of one listener are given.
func (b *Broker) Endpoint(listener string) (Endpoint, bool) {
	for _, e := range b.Endpoints {
		if e.Listener == listener {
			return e, true
		}
	}
	return Endpoint{}, false
}

// ACL is one access rule. The numbers are those of Kafka's protocol.
type ACL struct {
	ResourceType int8   `json:"resourceType"`
	ResourceName string `json:"resourceName"`
	PatternType  int8   `json:"patternType"`
	Principal    string `json:"principal"`
	Host         string `json:"host"`
	Operation    int8   `json:"operation"`
	Permission   int8   `json:"permission"`
}

// Credential is what a server keeps of a SCRAM password (RFC 5802).
type Credential struct {
	Mechanism  int8   `json:"mechanism"`
	Iterations int32  `json:"iterations"`
	Salt       []byte `json:"salt"`
	StoredKey  []byte `json:"storedKey"`
	ServerKey  []byte `json:"serverKey"`
}
