package metadata

import (
	"fmt"

	"github.com/minikafka/minikafka/internal/quota"
)

// Change is everything that one decision of the controller alters. It takes effect whole or not at all.
type Change struct {
	Base  uint64 `json:"base"` // The Index of the image that it was decided on.
	Edits []Edit `json:"edits"`
	// Origin, unless it is nil, replaces the image's.
	Origin *Origin `json:"origin,omitempty"`
}

// IsEmpty reports that the change alters nothing.
func (c Change) IsEmpty() bool { return len(c.Edits) == 0 && c.Origin == nil }

// Edit is one step of a change. Exactly one field is set.
type Edit struct {
	ClusterID      string         `json:"clusterId,omitempty"`
	Broker         *Broker        `json:"broker,omitempty"`
	RemoveBroker   *int32         `json:"removeBroker,omitempty"`
	Topic          *Topic         `json:"topic,omitempty"`
	RemoveTopic    *UUID          `json:"removeTopic,omitempty"`
	TopicSettings  *TopicSettings `json:"topicSettings,omitempty"`
	Partition      *PartitionEdit `json:"partition,omitempty"`
	BrokerConfigs  *NamedConfigs  `json:"brokerConfigs,omitempty"`
	GroupConfigs   *NamedConfigs  `json:"groupConfigs,omitempty"`
	NextProducerID int64          `json:"nextProducerId,omitempty"`
	AddACLs        []ACL          `json:"addAcls,omitempty"`
	RemoveACLs     []ACL          `json:"removeAcls,omitempty"`
	User           *User          `json:"user,omitempty"`
	Quota          *Quota         `json:"quota,omitempty"`
}

// TopicSettings replaces a topic's overrides and its resolved minimum ISR.
type TopicSettings struct {
	Topic   UUID              `json:"topic"`
	Configs map[string]string `json:"configs"`
	MinISR  int               `json:"minIsr"`
	// HasFixtures, unless it is nil, replaces the topic's.
	HasFixtures *bool `json:"hasFixtures,omitempty"`
}

// PartitionEdit replaces a partition, or adds the one after the last.
type PartitionEdit struct {
	Topic UUID  `json:"topic"`
	Index int32 `json:"index"`
	Partition
}

// NamedConfigs replaces the overrides of a broker or a group. No values remove them.
type NamedConfigs struct {
	Name   string            `json:"name"`
	Values map[string]string `json:"values"`
}

// User replaces a user's credentials. None remove the user.
type User struct {
	Name        string       `json:"name"`
	Credentials []Credential `json:"credentials"`
}

// Quota replaces the values of an entity. None remove the entity.
type Quota struct {
	Entity quota.Entity       `json:"entity"`
	Values map[string]float64 `json:"values"`
}

// Apply returns the image that follows a change committed at a Raft index.
//
// A change decided on another image returns the receiver itself. That happens when a controller loses its office
// and wins it back between deciding and proposing.
func (im *Image) Apply(index uint64, c Change) (*Image, error) {
	if c.Base != im.Index {
		return im, nil
	}
	d := im.Draft()
	for i, e := range c.Edits {
		if err := d.apply(e); err != nil {
			return nil, fmt.Errorf("metadata entry %d, edit %d: %w", index, i, err)
		}
	}
	if c.Origin != nil {
		d.SetOrigin(*c.Origin)
	}
	d.Index = index
	return d.Image, nil
}
