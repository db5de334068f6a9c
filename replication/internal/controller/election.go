package controller

import (
	"fmt"
	"slices"

	"github.com/minikafka/minikafka/internal/metadata"
)

// elect gives a leaderless partition the safest leader that is to be had, and says how it chose.
func (r *revision) elect(uncleanAllowed func() bool) string {
	if id, ok := r.firstLive(r.ISR); ok {
		r.Leader = id
		return "elected from the ISR"
	}
	if id, ok := r.firstLive(without(r.Eligible, r.Restarted...)); ok {
		r.leadAlone(id)
		return "elected from the eligible leader replicas"
	}
	r.dropShortReplicas()
	if _, ok := r.firstLive(r.Eligible); ok {
		return r.electRestarted(uncleanAllowed)
	}
	if len(r.Replicas) == 1 && r.d.IsLive(r.Replicas[0]) {
		r.leadAlone(r.Replicas[0])
		return "elected as the only replica"
	}
	if id, ok := r.longestLog(); ok && r.canServe(id) {
		r.leadAlone(id)
		return "elected for the longest log, as any replica may have lost data"
	}
	if id, ok := r.firstLive(r.Replicas); ok && uncleanAllowed() {
		return r.leadUncleanly(id)
	}
	if r.Orphaned() {
		return fmt.Sprintf("waiting to compare the logs of all of %v", r.Replicas)
	}
	return fmt.Sprintf("waiting for one of %v, which hold every committed record", r.Eligible)
}

// firstLive goes by the order of the assignment, so that the preferred leader wins when it can.
func (r *revision) firstLive(candidates []int32) (int32, bool) {
	for _, id := range r.Replicas {
		if slices.Contains(candidates, id) && r.canServe(id) {
			return id, true
		}
	}
	return metadata.NoLeader, false
}

func (r *revision) leadAlone(id int32) {
	for _, e := range r.LogEnds {
		r.passEpoch(e.LastEpoch)
	}
	r.setISR([]int32{id})
	r.Leader, r.LogEnds = id, nil
}

func (r *revision) leadUncleanly(id int32) string {
	r.Eligible, r.Restarted, r.Left, r.Bound = nil, nil, nil, nil // Their records are about to be cut off.
	r.UncleanEpoch = r.LeaderEpoch + 1
	r.leadAlone(id)
	return "elected uncleanly, so committed records may be lost"
}

// longestLog needs the report of every replica with a working disk: a missing one may hold the only copy of a
// committed record.
func (r *revision) longestLog() (int32, bool) {
	ends, complete := r.logEndsOf(without(r.Replicas, r.Offline...))
	if !r.Orphaned() || !complete || len(ends) == 0 {
		return metadata.NoLeader, false
	}
	committed := committedIn(ends)
	ends = slices.DeleteFunc(ends, func(e metadata.LogEnd) bool { return e.Offset < committed })
	return slices.MaxFunc(ends, compareLogs).Replica, true
}

// Rebalance returns each partition to its preferred leader, where that one is in sync.
func (d *Decision) Rebalance() {
	for r := range d.reviseAll(func(p *metadata.Partition) bool {
		return p.Leader != p.Replicas[0] && slices.Contains(p.ISR, p.Replicas[0])
	}) {
		r.Leader = r.Replicas[0]
		r.commit("returned to its preferred leader (auto.leader.rebalance.enable)")
	}
}

// applyEditedSettings follows an admin request, so that a setting and its consequences share one entry.
func (d *Decision) applyEditedSettings() {
	for _, e := range d.Change().Edits {
		switch {
		case e.BrokerConfigs != nil && e.BrokerConfigs.Name == "":
			d.applySettings(d.SortedTopics()...)
		case e.TopicSettings != nil:
			d.applySettings(d.TopicByID(e.TopicSettings.Topic))
		case e.Topic != nil:
			d.applySettings(d.TopicByID(e.Topic.ID))
		}
	}
}

// applySettings brings topics into line with min.insync.replicas and unclean.leader.election.enable.
func (d *Decision) applySettings(topics ...*metadata.Topic) {
	layers := d.layers()
	for _, t := range topics {
		minISR := layers.Topic(t.Configs).MinInsyncReplicas
		changed := minISR != t.MinISR
		if changed {
			d.Edit(metadata.Edit{TopicSettings: &metadata.TopicSettings{Topic: t.ID, Configs: t.Configs, MinISR: minISR}})
			t = d.TopicByID(t.ID)
		}
		for i, p := range t.Partitions {
			switch {
			case p.Leader == metadata.NoLeader:
				// The eligible set stays: with no leader, no minimum lets the high watermark pass it.
				d.revise(t, int32(i)).commit("its settings changed")
			case changed && (len(p.Eligible)+len(p.Restarted) > 0 || p.Bound != nil):
				r := d.revise(t, int32(i))
				r.Eligible, r.Restarted, r.Bound = nil, nil, nil // Under another minimum the high watermark may move past them.
				r.commit("min.insync.replicas changed")
			}
		}
	}
}
