package controller

import (
	"maps"
	"slices"

	"github.com/minikafka/minikafka/internal/metadata"
)

// Distrust is the first decision on a Raft log that was put back from a copy, and lacks its last entries. The
// partition folders are newer than the metadata, so it withdraws whatever could make a broker drop their records.
func (d *Decision) Distrust(forgottenEntries uint64) {
	d.warnf("the metadata has lost its last %d changes. Topics, settings, users and ACLs are as they were before those; "+
		"each partition waits for all its replicas, and takes the longest log", forgottenEntries)
	for _, b := range d.SortedBrokers() { // One that is still running has acted on the lost entries, and must restart.
		d.Edit(metadata.Edit{RemoveBroker: &b.ID})
	}
	for r := range d.reviseAll(func(*metadata.Partition) bool { return true }) {
		r.ISR, r.Leader = []int32{}, metadata.NoLeader
		r.Eligible, r.Restarted, r.Left, r.Former = nil, nil, nil, nil
		r.Bound, r.LogEnds, r.Offline = nil, nil, nil
		// Clients ignore an epoch below one that they have seen. An entry raises it at most once for each replica.
		r.LeaderEpoch += int32(forgottenEntries) * int32(len(r.Replicas))
		r.deposed = true
		r.commit("the metadata is an older copy")
	}
	for _, t := range d.SortedTopics() {
		d.suspendRetention(t)
	}
}

// suspendRetention keeps a limit that has been raised since from deleting records.
func (d *Decision) suspendRetention(t *metadata.Topic) {
	c := d.layers().Topic(t.Configs)
	if metadata.IsInternal(t.Name) || !c.Delete || c.Retention < 0 && c.RetentionBytes < 0 {
		return
	}
	configs := map[string]string{}
	maps.Copy(configs, t.Configs)
	configs["retention.ms"], configs["retention.bytes"] = "-1", "-1"
	d.Edit(metadata.Edit{TopicSettings: &metadata.TopicSettings{Topic: t.ID, Configs: configs, MinISR: t.MinISR}})
	d.warnf("topic %s now has retention.ms=-1 and retention.bytes=-1, as its limits may be out of date; set them again",
		t.Name)
}

// passEpoch starts a new leader epoch above one that a replica's log already holds. The metadata can be behind a log
// only if it is an older copy.
func (r *revision) passEpoch(inLog int32) {
	if inLog > r.LeaderEpoch {
		r.LeaderEpoch, r.deposed = inLog, true
	}
}

// noteFormer remembers the brokers that a reassignment relieves, which is their evidence for deleting the replica.
func (r *revision) noteFormer(replicas []int32) {
	r.Former = without(slices.Concat(r.Former, r.Replicas), replicas...)
}
