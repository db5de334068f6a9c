package controller

import (
	"fmt"
	"maps"
	"slices"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
)

// Replacement is a reset, the load of a snapshot, the load of fixtures, or several of them, as one change.
type Replacement struct {
	ID           uint64 // Names the logs that are staged for it on the brokers' disks.
	FromSnapshot bool   // Saved is the snapshot that the cluster was started with.

	// Reset removes every topic that is not spared, the quotas, and the settings that were made at run time. Groups and
	// transactions go with their topics. Users and ACLs stay, so that clients can still connect.
	Reset  bool
	Spared map[string]bool
	// Removed are topics that go even without Reset.
	Removed []string
	// Saved, unless it is nil, gives its topics, settings, users and ACLs. The brokers stay those of today.
	Saved *metadata.Image
	// Settings, unless it is nil, gives the dynamic settings and the quotas, and the settings of the topics that it has.
	Settings *metadata.Image
	// Created are new topics, with their ids and replicas chosen already.
	Created []*metadata.Topic
	// Starts empties topics: it gives the new log start of each of their partitions.
	Starts map[metadata.UUID][]int64
	// HasFixtures changes that mark of some topics, by name.
	HasFixtures map[string]bool
}

// Check refuses a replacement that a client's change to the topics has overtaken.
func (r *Replacement) Check(image *metadata.Image) error {
	for _, t := range r.Created {
		if image.Topics[t.Name] != nil && !r.removes(t.Name) {
			return fmt.Errorf("a client created the topic %s meanwhile; try again", t.Name)
		}
	}
	return nil
}

func (r *Replacement) removes(topic string) bool {
	return r.Reset && !r.Spared[topic] || slices.Contains(r.Removed, topic)
}

// Replace makes a replacement that has passed its Check.
func (d *Decision) Replace(r *Replacement) {
	settings := d.layers()
	before := map[metadata.UUID]*metadata.Topic{}
	for _, t := range d.SortedTopics() {
		if r.removes(t.Name) {
			before[t.ID] = t
			d.Edit(metadata.Edit{RemoveTopic: &t.ID})
		}
	}
	if r.Reset {
		d.replaceSettings(&metadata.Image{})
		d.notef("reset: removed the topics, the quotas and every dynamic setting")
	}
	if r.Settings != nil {
		d.replaceSettings(r.Settings)
		d.replaceTopicSettings(r.Settings)
	}
	origin := d.Origin
	origin.Replacement = r.ID
	origin.FromSnapshot = origin.FromSnapshot || r.FromSnapshot
	if r.Saved != nil {
		d.restore(r, before)
	}
	if r.Reset {
		d.keepRetention(r.Spared, settings)
		origin.FirstProducerID = d.NextProducerID
	}
	origin.LastDeleted = metadata.UUID{} // A snapshot may have brought back every topic that was deleted.
	if n := len(d.DeletedTopics); n > 0 {
		origin.LastDeleted = d.DeletedTopics[n-1].ID
	}
	d.SetOrigin(origin)
	for _, t := range r.Created {
		d.addReplacing(r.ID, t, nil)
		d.notef("created topic %s with %d partition(s) and %d replica(s)",
			t.Name, len(t.Partitions), len(t.Partitions[0].Replicas))
	}
	d.moveStarts(r.Starts)
	d.markFixtures(r.HasFixtures)
	for _, b := range d.SortedBrokers() {
		if b.Fenced {
			d.withdraw(b.ID, true, fmt.Sprintf("broker %d is not running", b.ID))
		}
	}
	d.applyEditedSettings() // A spared topic may have had its min.insync.replicas from the cluster.
}

func (d *Decision) restore(r *Replacement, before map[metadata.UUID]*metadata.Topic) {
	d.replaceSettings(r.Saved)
	d.replaceAccess(r.Saved)
	if r.Saved.NextProducerID > d.NextProducerID {
		d.Edit(metadata.Edit{NextProducerID: r.Saved.NextProducerID})
	}
	for _, t := range r.Saved.SortedTopics() {
		if d.Topics[t.Name] == nil && !r.Spared[t.Name] {
			d.addReplacing(r.ID, t, before[t.ID])
		}
	}
	d.notef("restored a snapshot of %d topics", len(r.Saved.Topics))
}

// keepRetention gives spared topics, as settings of their own, the retention that they had from the cluster. Its new
// defaults might delete their records.
func (d *Decision) keepRetention(spared map[string]bool, before *config.Layers) {
	keys := []string{"cleanup.policy", "retention.bytes", "retention.ms"}
	for _, t := range d.SortedTopics() {
		if !spared[t.Name] {
			continue
		}
		kept := map[string]string{}
		now := d.layers().DescribeTopic(t.Configs)
		for i, was := range before.DescribeTopic(t.Configs) {
			if slices.Contains(keys, was.Key) && was.Value != now[i].Value {
				kept[was.Key] = was.Value
			}
		}
		if len(kept) > 0 {
			maps.Copy(kept, t.Configs)
			d.Edit(metadata.Edit{TopicSettings: &metadata.TopicSettings{Topic: t.ID, Configs: kept, MinISR: t.MinISR}})
		}
	}
}

// replaceSettings gives the cluster the dynamic settings and the quotas of another image.
func (d *Decision) replaceSettings(from *metadata.Image) {
	for _, name := range keysOfBoth(d.BrokerConfigs, from.BrokerConfigs) {
		d.Edit(metadata.Edit{BrokerConfigs: &metadata.NamedConfigs{Name: name, Values: from.BrokerConfigs[name]}})
	}
	for _, name := range keysOfBoth(d.GroupConfigs, from.GroupConfigs) {
		d.Edit(metadata.Edit{GroupConfigs: &metadata.NamedConfigs{Name: name, Values: from.GroupConfigs[name]}})
	}
	for _, entity := range keysOfBoth(d.Quotas, from.Quotas) {
		d.Edit(metadata.Edit{Quota: &metadata.Quota{Entity: entity, Values: from.Quotas[entity]}})
	}
}

func (d *Decision) replaceTopicSettings(from *metadata.Image) {
	for _, t := range d.SortedTopics() {
		if was := from.Topics[t.Name]; was != nil && !maps.Equal(was.Configs, t.Configs) {
			d.Edit(metadata.Edit{TopicSettings: &metadata.TopicSettings{Topic: t.ID, Configs: was.Configs, MinISR: t.MinISR}})
		}
	}
}

func (d *Decision) replaceAccess(from *metadata.Image) {
	if len(d.ACLs) > 0 {
		d.Edit(metadata.Edit{RemoveACLs: d.ACLs})
	}
	if len(from.ACLs) > 0 {
		d.Edit(metadata.Edit{AddACLs: from.ACLs})
	}
	for _, name := range keysOfBoth(d.Users, from.Users) {
		d.Edit(metadata.Edit{User: &metadata.User{Name: name, Credentials: from.Users[name]}})
	}
}

func keysOfBoth[K ~string, V any](a, b map[K]V) []K {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// addReplacing keeps the topic's id, which the coordinators' records name. last is the topic that had this id until
// now, or nil. Clients ignore a leader epoch below one that they have seen, so none falls below those of last. The
// partition epoch rises past it, so that no proposal made for last is accepted.
func (d *Decision) addReplacing(replacement uint64, topic, last *metadata.Topic) {
	t := *topic
	t.Partitions = slices.Clone(t.Partitions)
	t.Restored = replacement
	for i := range t.Partitions {
		p := &t.Partitions[i]
		p.LogEnds, p.Offline, p.Bound = nil, nil, nil
		if known := last.Partition(int32(i)); known != nil {
			p.LeaderEpoch = max(p.LeaderEpoch, known.LeaderEpoch)
			p.Epoch = max(p.Epoch, known.Epoch+1)
		}
	}
	d.Edit(metadata.Edit{Topic: &t})
}

func (d *Decision) moveStarts(starts map[metadata.UUID][]int64) {
	for _, t := range d.SortedTopics() {
		for i, start := range starts[t.ID] {
			r := d.revise(t, int32(i))
			r.Start = max(r.Start, start)
			r.commit("records were deleted")
		}
	}
}

func (d *Decision) markFixtures(marks map[string]bool) {
	for _, t := range d.SortedTopics() {
		if has, listed := marks[t.Name]; listed && has != t.HasFixtures {
			d.Edit(metadata.Edit{TopicSettings: &metadata.TopicSettings{
				Topic: t.ID, Configs: t.Configs, MinISR: t.MinISR, HasFixtures: &has,
			}})
		}
	}
}
