package controller

import (
	"maps"
	"slices"

	"github.com/minikafka/minikafka/internal/metadata"
)

// Reset returns a cluster to how it was when new, but for some topics. Groups and transactions go with their topics.
// Users and ACLs stay, so that clients can still connect, and producer ids are never reused.
func (d *Decision) Reset(spared []string) {
	slices.Sort(spared)
	for _, t := range d.SortedTopics() {
		if _, found := slices.BinarySearch(spared, t.Name); !found {
			d.Edit(metadata.Edit{RemoveTopic: &t.ID})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.BrokerConfigs)) {
		d.Edit(metadata.Edit{BrokerConfigs: &metadata.NamedConfigs{Name: name}})
	}
	for _, name := range slices.Sorted(maps.Keys(d.GroupConfigs)) {
		d.Edit(metadata.Edit{GroupConfigs: &metadata.NamedConfigs{Name: name}})
	}
	for _, entity := range slices.Sorted(maps.Keys(d.Quotas)) {
		d.Edit(metadata.Edit{Quota: &metadata.Quota{Entity: entity}})
	}
	d.applyEditedSettings() // A spared topic may have had its min.insync.replicas from the cluster.
	d.notef("reset: removed the topics, the quotas and every dynamic setting")
}
