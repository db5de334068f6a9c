package nodes

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
	"github.com/minikafka/minikafka/replication"
)

// Draft is the cluster as it will be after a replacement. Topics and records can be added to it.
type Draft struct {
	set     *Set
	voter   *replication.Voter
	archive *StagedArchive // May be nil.
	change  *replication.Replacement
	image   *metadata.Image
	skipped clock.Skipped
	emptied []*metadata.Topic
	plan    *plan
	spool   *spoolWriter // Nil until a record is added.
	// addedBytes is what each broker must store of the added records.
	addedBytes map[int32]int64
}

func (s *Set) newDraft(r Replacement) (*Draft, error) {
	controller := s.controller()
	if controller == nil || !s.hasQuorum() {
		return nil, refusal.Conflictf("the cluster has no controller; start a majority of the voters first, " +
			"with minikafka node start ID")
	}
	d := &Draft{
		set: s, voter: controller.Voter(), archive: r.Archive, skipped: s.clock.Skipped(), addedBytes: map[int32]int64{},
		change: &replication.Replacement{
			ID: newReplacementID(), Reset: r.Reset, Spared: r.Spared, Removed: r.Removed, HasFixtures: map[string]bool{},
		},
	}
	if r.Reset {
		d.skipped = clock.Skipped{}
	}
	if a := r.Archive; a != nil {
		d.change.ID, d.change.Saved, d.change.FromSnapshot = a.id, a.Image, a.FromStart
		d.skipped = a.SkipsAt(time.Now()).Exempting(slices.Collect(maps.Keys(r.Spared)))
	}
	d.plan = &plan{id: d.change.ID, AbortTransactions: r.Reset && len(r.Spared) > 0, Appends: map[string]*appends{}}
	if r.Empty {
		d.empty(r)
	}
	return d, d.Create(&kmsg.CreateTopicsRequest{})
}

func (d *Draft) empty(r Replacement) {
	var names []string
	for _, t := range d.set.Metadata().SortedTopics() {
		if !metadata.IsInternal(t.Name) && !r.Spared[t.Name] && !slices.Contains(r.Removed, t.Name) {
			d.emptied = append(d.emptied, t)
			d.change.HasFixtures[t.Name] = false
			names = append(names, t.Name)
		}
	}
	d.skipped = d.skipped.Exempting(names)
}

// Metadata is what the cluster will have.
func (d *Draft) Metadata() *metadata.Image { return d.image }

// Settings are those that the cluster will have.
func (d *Draft) Settings() *config.Layers {
	first := fmt.Sprint(d.set.nodes[0].id)
	return d.set.options.Config.Layers(d.image.BrokerConfigs[""], d.image.BrokerConfigs[first])
}

// Age is how old a record of a topic will be.
func (d *Draft) Age(topic string, stamp time.Time) time.Duration {
	return d.skipped.Since(topic, stamp)
}

// Create adds topics, which must be new.
func (d *Draft) Create(req *kmsg.CreateTopicsRequest) error {
	req.SetVersion(req.MaxVersion())
	image, resp, err := d.voter.Preview(d.change, req)
	if err != nil {
		return err
	}
	var names []string
	for _, t := range resp.Topics {
		if err := refusal.FromKafka(t.ErrorCode, t.ErrorMessage); err != nil {
			return fmt.Errorf("cannot create topic %q: %w", t.Topic, err)
		}
		d.change.Created = append(d.change.Created, image.Topics[t.Topic])
		names = append(names, t.Topic)
	}
	d.image = image
	d.skipped = d.skipped.Exempting(names)
	return nil
}

// MarkFixtures notes that a topic has its fixtures, and must not get them again. Call it before they are added.
func (d *Draft) MarkFixtures(topic string) {
	d.change.HasFixtures[topic] = true
	if d.holdsNothing(d.image.Topics[topic]) {
		d.skipped = d.skipped.Exempting([]string{topic})
	}
}

// isLive reports whether a topic is one that the cluster has now, and keeps.
func (d *Draft) isLive(t *metadata.Topic) bool {
	now := d.set.Metadata().Topics[t.Name]
	return now != nil && now.ID == t.ID && now.Restored == t.Restored
}

func (d *Draft) holdsNothing(t *metadata.Topic) bool {
	if !d.isLive(t) {
		return d.archive == nil || !d.archive.hasRecords(t.Name)
	}
	for i := range t.Partitions {
		if p, err := d.set.leader(t, int32(i)); err != nil || p.Log().Offsets().Start < p.Log().Offsets().End {
			return false
		}
	}
	return true
}

// End is the offset that a partition would write next, or 0 if the replacement brings the partition.
func (d *Draft) End(topic string, index int32) (int64, error) {
	t := d.image.Topics[topic]
	if !d.isLive(t) {
		return 0, nil
	}
	p, err := d.set.leader(t, index)
	if err != nil {
		return 0, err
	}
	return int64(p.Log().Offsets().End), nil
}

// Append adds a batch to the end of a partition. The caller has checked that the partition will take it.
func (d *Draft) Append(topic string, index int32, b record.Batch) (err error) {
	t := d.image.Topics[topic]
	if d.spool == nil {
		if d.spool, err = d.set.createSpool(d.plan); err != nil {
			return noRoom(err)
		}
	}
	if d.plan.Appends[topic] == nil {
		d.plan.Appends[topic] = &appends{Topic: t.ID, From: map[int32]int64{}}
	}
	sizeBytes := b.SizeBytes()
	if _, begun := d.plan.Appends[topic].From[index]; !begun {
		if d.plan.Appends[topic].From[index], err = d.End(topic, index); err != nil {
			return err
		}
		sizeBytes += log.OverheadBytes
	}
	for _, broker := range t.Partition(index).Replicas {
		d.addedBytes[broker] += sizeBytes
	}
	return noRoom(d.spool.add(topic, index, b))
}

func noRoom(err error) error {
	if disk.IsFull(err) {
		return fmt.Errorf("the disk has no room for the new contents, so nothing was changed; delete a topic or free "+
			"space: %w", err)
	}
	return err
}

func (d *Draft) addsNothing() bool {
	return len(d.change.Created)+len(d.change.HasFixtures) == 0 && d.spool == nil
}

// seal makes the plan durable, once it is sure to fit.
func (d *Draft) seal() error {
	if d.spool != nil {
		if err := d.spool.close(); err != nil {
			return noRoom(err)
		}
		if err := d.checkRoom(); err != nil {
			return fmt.Errorf("there is no room for the fixtures, so nothing was changed: %w", err)
		}
	}
	d.skipped.Exempt = maps.Clone(d.skipped.Exempt)
	maps.DeleteFunc(d.skipped.Exempt, func(topic string, _ int) bool { return d.image.Topics[topic] == nil })
	if !reflect.DeepEqual(d.skipped, d.set.clock.Skipped()) {
		d.plan.skipped = &d.skipped
	}
	return noRoom(d.set.writePlan(d.plan))
}

// checkRoom counts on what the replacement deletes for the limit of each node, but not for the volume. That space comes
// free only some time after the commit.
func (d *Draft) checkRoom() error {
	var volumeBytes int64
	for _, sizeBytes := range d.addedBytes {
		volumeBytes += sizeBytes
	}
	for _, n := range d.set.nodes {
		b := n.Broker()
		if b == nil {
			continue
		}
		growthBytes := d.addedBytes[n.id]
		for _, l := range b.Store().Logs() {
			t := d.image.Topics[l.ID().Topic]
			if t == nil || !d.isLive(t) || slices.ContainsFunc(d.emptied, func(e *metadata.Topic) bool { return e.ID == t.ID }) {
				growthBytes -= l.SizeBytes()
			}
		}
		if err := b.Store().CheckRoom(volumeBytes, growthBytes); err != nil {
			return err
		}
	}
	return nil
}

func (d *Draft) discard() {
	if d.spool != nil {
		_ = d.spool.close() // It is about to be removed.
	}
	d.set.removePlan(planName(d.plan.id))
}
