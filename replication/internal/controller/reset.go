package controller

import (
	"maps"
	"slices"

	"github.com/minikafka/minikafka/internal/metadata"
)

// Reset returns a cluster to how it was when new. Groups and transactions go with their topics.
// Users and ACLs stay, so that clients can still connect, and producer ids are never reused.
func (d *Decision) Reset() {
	for _, t := range d.SortedTopics() {
		d.Edit(metadata.Edit{RemoveTopic: &t.ID})
	}
	for _, name := range slices.Sorted(maps.Keys(d.BrokerConfigs)) {
		d.Edit(metadata.Edit{BrokerConfigs: &metadata.NamedConfigs{Name: name}})
	}
	for _, name := range slices.Sorted(maps.Keys(d.GroupConfigs)) {
		d.Edit(metadata.Edit{GroupConfigs: &metadata.NamedConfigs{Name: name}})
	}
	d.notef("reset: removed every topic and every dynamic setting")
}
