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
	// overheadBytes is what their files may take beyond that, on all brokers together.
	overheadBytes int64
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
			Settings: r.Settings,
		},
	}
	d.plan = &plan{Appends: map[string]*appends{}}
	if r.Reset {
		d.skipped = clock.Skipped{}
		if a := r.Archive; a != nil {
			d.change.ID, d.change.Saved, d.change.FromSnapshot = a.id, a.Image, a.FromStart
			d.skipped = a.SkipsAt(time.Now())
		}
		d.plan.Spared = slices.Sorted(maps.Keys(r.Spared))
		d.skipped = d.skipped.Sparing(d.plan.Spared, s.clock.Skipped())
	}
	d.plan.id = d.change.ID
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

// SetSkips replaces the time that will have been skipped.
func (d *Draft) SetSkips(skipped clock.Skipped) { d.skipped = skipped }

// Create adds topics, which must be new.
func (d *Draft) Create(req *kmsg.CreateTopicsRequest) error {
	req.SetVersion(req.MaxVersion())
	image, resp, err := d.voter.Preview(d.change, req, d.archive.brokenBrokers())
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
	replicas := t.Partition(index).Replicas
	if _, begun := d.plan.Appends[topic].From[index]; !begun {
		if err := d.checkFollowers(t, index); err != nil {
			return err
		}
		if d.plan.Appends[topic].From[index], err = d.End(topic, index); err != nil {
			return err
		}
		d.overheadBytes += log.OverheadBytes * int64(len(replicas))
	}
	for _, broker := range replicas {
		d.addedBytes[broker] += b.SizeBytes()
	}
	return noRoom(d.spool.add(topic, index, b))
}

// checkFollowers refuses a partition whose writes would wait for a replica that does not fetch.
func (d *Draft) checkFollowers(t *metadata.Topic, index int32) error {
	state := t.Partition(index)
	for _, id := range state.Replicas {
		if id == state.Leader {
			continue
		}
		if d.archive.lags(id) { // It would join the ISR of an empty partition.
			return refusal.Conflictf("broker %d lags in the snapshot, so writes to %s-%d would wait for it; leave that "+
				"topic out of the fixtures", id, t.Name, index)
		}
		if slices.Contains(state.ISR, id) && !d.set.fetching(id) {
			return refusal.Conflictf("broker %d is in the ISR of %s-%d and does not fetch, so no write would be "+
				"acknowledged; heal it first, or reset with --mend", id, t.Name, index)
		}
	}
	return nil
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
		err := d.checkRoom()
		if err != nil {
			d.set.reclaimSpace()
			err = d.checkRoom()
		}
		if err != nil {
			return fmt.Errorf("there is no room for the fixtures, so nothing was changed: %w", err)
		}
	}
	d.skipped = d.skipped.Without(func(topic string) bool { return d.image.Topics[topic] == nil })
	if !reflect.DeepEqual(d.skipped, d.set.clock.Skipped()) {
		d.plan.skipped = &d.skipped
	}
	return noRoom(d.set.writePlan(d.plan))
}

// checkRoom counts on the space of what the replacement deletes.
func (d *Draft) checkRoom() error {
	volumeBytes := d.overheadBytes
	growthBytes := map[*log.Store]int64{}
	for _, n := range d.set.nodes {
		volumeBytes += d.addedBytes[n.id]
		b := n.Broker()
		if b == nil {
			continue
		}
		deletedBytes := d.deletedBytes(b.Store())
		growthBytes[b.Store()] = d.addedBytes[n.id] + d.archive.sizeBytesOn(n.id) - deletedBytes
		if len(d.set.folder.dirs) == 1 { // Otherwise the space might come free on another volume.
			volumeBytes -= deletedBytes
		}
	}
	for store, growth := range growthBytes {
		if err := store.CheckRoom(volumeBytes, growth); err != nil {
			return err
		}
	}
	return nil
}

func (d *Draft) deletedBytes(store *log.Store) (sizeBytes int64) {
	for _, l := range store.Logs() {
		t := d.image.Topics[l.ID().Topic]
		if t == nil || !d.isLive(t) || slices.ContainsFunc(d.emptied, func(e *metadata.Topic) bool { return e.ID == t.ID }) {
			sizeBytes += l.SizeBytes()
		}
	}
	return sizeBytes
}

// reclaimSpace asks every broker, since they share their volumes.
func (s *Set) reclaimSpace() {
	for _, n := range s.nodes {
		if b := n.Broker(); b != nil {
			b.Store().Reclaim()
		}
	}
}

func (d *Draft) discard() {
	if d.spool != nil {
		_ = d.spool.close() // It is about to be removed.
	}
	d.set.removePlan(planName(d.plan.id))
}
