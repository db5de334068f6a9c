package controller

import (
	"fmt"
	"maps"
	"slices"

	"github.com/minikafka/minikafka/internal/metadata"
)

// Restore follows a Reset, and brings back what a saved image held. The brokers stay those of today, and so do the
// topics that the reset spared. before is the image from before the reset.
func (d *Decision) Restore(saved, before *metadata.Image) {
	for _, name := range slices.Sorted(maps.Keys(saved.BrokerConfigs)) {
		d.Edit(metadata.Edit{BrokerConfigs: &metadata.NamedConfigs{Name: name, Values: saved.BrokerConfigs[name]}})
	}
	for _, name := range slices.Sorted(maps.Keys(saved.GroupConfigs)) {
		d.Edit(metadata.Edit{GroupConfigs: &metadata.NamedConfigs{Name: name, Values: saved.GroupConfigs[name]}})
	}
	for _, entity := range slices.Sorted(maps.Keys(saved.Quotas)) {
		d.Edit(metadata.Edit{Quota: &metadata.Quota{Entity: entity, Values: saved.Quotas[entity]}})
	}
	d.restoreAccess(saved)
	if saved.NextProducerID > d.NextProducerID {
		d.Edit(metadata.Edit{NextProducerID: saved.NextProducerID})
	}
	for _, t := range saved.SortedTopics() {
		if d.Topics[t.Name] == nil {
			d.restoreTopic(t, before.TopicByID(t.ID))
		}
	}
	for _, b := range d.SortedBrokers() {
		if b.Fenced {
			d.withdraw(b.ID, true, fmt.Sprintf("broker %d is not running", b.ID))
		}
	}
	d.applyEditedSettings()
	d.notef("restored a snapshot of %d topics", len(saved.Topics))
}

func (d *Decision) restoreAccess(saved *metadata.Image) {
	if len(d.ACLs) > 0 {
		d.Edit(metadata.Edit{RemoveACLs: d.ACLs})
	}
	if len(saved.ACLs) > 0 {
		d.Edit(metadata.Edit{AddACLs: saved.ACLs})
	}
	for _, name := range slices.Sorted(maps.Keys(d.Users)) {
		d.Edit(metadata.Edit{User: &metadata.User{Name: name}})
	}
	for _, name := range slices.Sorted(maps.Keys(saved.Users)) {
		d.Edit(metadata.Edit{User: &metadata.User{Name: name, Credentials: saved.Users[name]}})
	}
}

// restoreTopic keeps the topic's id, which the coordinators' records name. Clients ignore an epoch below one that they
// have seen, so no epoch falls below that of the topic as it last was here.
func (d *Decision) restoreTopic(saved, last *metadata.Topic) {
	t := *saved
	t.Partitions, t.Restored = slices.Clone(t.Partitions), d.Index
	for i := range t.Partitions {
		p := &t.Partitions[i]
		if known := last.Partition(int32(i)); known != nil {
			p.LeaderEpoch = max(p.LeaderEpoch, known.LeaderEpoch)
		}
		p.LogEnds, p.Offline = nil, nil
	}
	d.Edit(metadata.Edit{Topic: &t})
}
