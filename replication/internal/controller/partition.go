package controller

import (
	"fmt"
	"iter"
	"log/slog"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
)

// revision is one partition under change. Its slices belong to the image, so they are replaced and never written to.
type revision struct {
	metadata.Partition
	d      *Decision
	topic  *metadata.Topic
	index  int32
	before metadata.Partition

	deposed bool // The leader's term ends, even if the same broker is elected again.
	touched bool // The epoch rises, even if nothing else changes.
}

func (d *Decision) revise(topic *metadata.Topic, index int32) *revision {
	p := topic.Partitions[index]
	return &revision{Partition: p, d: d, topic: topic, index: index, before: p}
}

// reviseByName is revise for a partition that a user named. It is no pointer, since a request may name very many.
func (d *Decision) reviseByName(topic string, index int32) (revision, error) {
	t := d.Topics[topic]
	if t.Partition(index) == nil {
		return revision{}, protocol.Errorf(kerr.UnknownTopicOrPartition, "there is no partition %d of topic %q", index, topic)
	}
	return *d.revise(t, index), nil
}

// reviseAll offers every partition that matches, in a fixed order.
func (d *Decision) reviseAll(match func(*metadata.Partition) bool) iter.Seq[*revision] {
	return func(yield func(*revision) bool) {
		for _, t := range d.SortedTopics() {
			for i := range t.Partitions {
				if match(&t.Partitions[i]) && !yield(d.revise(t, int32(i))) {
					return
				}
			}
		}
	}
}

// setISR keeps the eligible set in step. While the ISR is below its minimum the high watermark stands still, so a
// replica that leaves then misses nothing that is committed (KIP-966).
func (r *revision) setISR(isr []int32) {
	if len(isr) >= r.EffectiveMinISR(r.topic.MinISR) {
		r.Eligible, r.Restarted = nil, nil
	} else {
		r.Eligible = without(slices.Concat(r.Eligible, r.ISR), isr...)
	}
	r.Left = without(slices.Concat(r.Left, r.ISR), isr...)
	r.ISR = isr
	if r.Leader != metadata.NoLeader && !slices.Contains(isr, r.Leader) {
		r.Leader, r.deposed = metadata.NoLeader, true
	}
}

// commit completes what the revision has made possible, and adds it to the decision if anything changed.
func (r *revision) commit(cause string) {
	if r.finishReassignment() {
		cause += "; the reassignment is complete"
	}
	if r.Leader == metadata.NoLeader {
		cause += "; " + r.elect(func() bool { return r.d.layers().Topic(r.topic.Configs).UncleanLeaderElection })
	}
	r.Restarted = within(r.Restarted, slices.Concat(r.Eligible, r.ISR))
	r.trimBound()
	was := r.before
	visible := r.Leader != was.Leader || !slices.Equal(r.ISR, was.ISR) || !slices.Equal(r.Replicas, was.Replicas)
	if !visible && !r.deposed && !r.touched && r.sameBookkeeping() {
		return
	}
	r.Epoch++
	if r.deposed || r.Leader != was.Leader {
		r.LeaderEpoch++
	}
	r.d.Edit(metadata.Edit{Partition: &metadata.PartitionEdit{Topic: r.topic.ID, Index: r.index, Partition: r.Partition}})
	if visible {
		r.d.Notes = append(r.d.Notes, r.newNotef("%s has %s: %s", r.String(), r.describe(), cause))
	}
}

// String is the partition's name.
func (r *revision) String() string { return fmt.Sprintf("%s-%d", r.topic.Name, r.index) }

// newNotef makes a note about the partition.
func (r *revision) newNotef(format string, args ...any) Note {
	return Note{
		Text:    fmt.Sprintf(format, args...),
		Attrs:   []slog.Attr{slog.String("partition", r.String())},
		Routine: metadata.IsInternal(r.topic.Name),
	}
}

// sameBookkeeping reports that nothing has changed besides the leader, the ISR and the replicas.
func (r *revision) sameBookkeeping() bool {
	was := r.before
	sameReplica := func(a, b metadata.LogEnd) bool { return a.Replica == b.Replica } // A report never changes.
	return slices.Equal(r.Eligible, was.Eligible) && slices.Equal(r.Restarted, was.Restarted) &&
		slices.Equal(r.Left, was.Left) && r.Bound == was.Bound &&
		slices.EqualFunc(r.LogEnds, was.LogEnds, sameReplica) &&
		slices.Equal(r.Offline, was.Offline) && r.Start == was.Start &&
		slices.Equal(r.Adding, was.Adding) && slices.Equal(r.Removing, was.Removing)
}

// canServe reports that a replica's broker is live, and that its disk has not failed it.
func (r *revision) canServe(id int32) bool { return r.d.IsLive(id) && !slices.Contains(r.Offline, id) }

func (r *revision) describe() string {
	if r.Leader == metadata.NoLeader {
		return "no leader"
	}
	return fmt.Sprintf("leader %d and ISR %v", r.Leader, r.ISR)
}

// without returns a copy of ids that lacks the unwanted ones.
func without(ids []int32, unwanted ...int32) []int32 {
	return slices.DeleteFunc(slices.Clone(ids), func(id int32) bool { return slices.Contains(unwanted, id) })
}

// within returns those of ids that are also in set, in their order.
func within(ids, set []int32) []int32 {
	return slices.DeleteFunc(slices.Clone(ids), func(id int32) bool { return !slices.Contains(set, id) })
}
