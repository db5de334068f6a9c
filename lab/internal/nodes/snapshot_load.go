package nodes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/internal/traffic/fault"
	"github.com/minikafka/minikafka/lab/internal/snapshot"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
)

// StagedArchive is a snapshot that lies unpacked and checked beside the nodes' logs, ready for [Set.Replace].
type StagedArchive struct {
	*snapshot.Manifest
	// FromStart says that it is the snapshot which the cluster was started with.
	FromStart bool

	set        *Set
	id         uint64
	faults     []fault.Rule
	stages     map[int32]*log.Stage // By node.
	handedOver bool                 // The stages are, or may be, committed.
}

// Check refuses an archive whose manifest does not fit the cluster.
func (all Snapshots) Check(m *snapshot.Manifest) error {
	_, err := all.check(m)
	return err
}

// Stage unpacks an archive, but for the topics that are spared. It changes nothing that clients can see, and other
// verbs go on meanwhile. The caller must Close the result.
func (all Snapshots) Stage(archive *snapshot.Reader, spared Spared) (*StagedArchive, error) {
	s := all.set
	if err := s.CheckOneProcess("snapshot load"); err != nil {
		return nil, err
	}
	faults, err := all.check(archive.Manifest)
	if err != nil {
		return nil, err
	}
	a := &StagedArchive{
		Manifest: archive.Manifest, set: s, id: newReplacementID(), faults: faults, stages: map[int32]*log.Stage{},
	}
	if err := a.unpack(archive, spared); err != nil {
		a.Close()
		return nil, noRoom(err)
	}
	return a, nil
}

func (a *StagedArchive) unpack(archive *snapshot.Reader, spared Spared) error {
	s := a.set
	for _, n := range s.nodes {
		stage, err := n.Folders().BeginStage(a.id, log.Options{Config: n.Config(), Logger: s.logger.With("node", n.id)})
		if err != nil {
			return err
		}
		a.stages[n.id] = stage
	}
	for _, l := range a.Logs {
		var err error
		if spared[l.Topic] {
			err = archive.Skip(l)
		} else {
			id := log.ID{Topic: l.Topic, Partition: l.Partition, TopicID: a.Image.Topics[l.Topic].ID}
			err = a.stages[l.Node].Install(id, l, func(dir string) error { return archive.Unpack(l, s.folder.fs, dir) })
		}
		if err != nil {
			return err
		}
	}
	return archive.End()
}

// Batches yields what a read_committed consumer would get of a partition, if no transaction were open there.
// Call it before Replace.
func (a *StagedArchive) Batches(topic string, index int32) iter.Seq2[record.Batch, error] {
	var fullest *log.Copy
	for _, l := range a.Logs {
		if l.Topic == topic && l.Partition == index && (fullest == nil || l.HighWatermark > fullest.HighWatermark) {
			fullest = l
		}
	}
	return func(yield func(record.Batch, error) bool) {
		if fullest == nil {
			return
		}
		l := a.stages[fullest.Node].Find(topic, index)
		uncommitted := l.Uncommitted(0, l.Offsets().End)
		for b, err := range l.Batches(0, log.ToHighWatermark) {
			if err != nil {
				yield(nil, err)
				return
			}
			if aborted, open := uncommitted.Fate(b); !aborted && !open && !b.IsControl() && !yield(b, nil) {
				return
			}
		}
	}
}

// Start is the offset of a partition's first record that was not deleted.
func (a *StagedArchive) Start(topic string, index int32) (start int64) {
	for _, l := range a.Logs {
		if l.Topic == topic && l.Partition == index {
			start = max(start, l.Start)
		}
	}
	return start
}

func (a *StagedArchive) hasRecords(topic string) bool {
	return slices.ContainsFunc(a.Logs, func(l *log.Copy) bool { return l.Topic == topic && l.Start < l.HighWatermark })
}

// sizeBytesOn is how much of the archive, which may be nil, is staged on a node.
func (a *StagedArchive) sizeBytesOn(node int32) int64 {
	if a == nil {
		return 0
	}
	return a.stages[node].SizeBytes()
}

// brokenBrokers lists those that were not plainly running at the save. The archive may be nil.
func (a *StagedArchive) brokenBrokers() (ids []int32) {
	if a == nil {
		return nil
	}
	for _, n := range a.Nodes {
		if n.Broker != api.Running {
			ids = append(ids, n.ID)
		}
	}
	return ids
}

// lags reports whether a broker lagged at the save. The archive may be nil.
func (a *StagedArchive) lags(id int32) bool {
	return a != nil && a.Nodes[slices.Index(a.NodeIDs(), id)].Broker == api.Lagging
}

func (a *StagedArchive) seal() error {
	for _, stage := range a.stages {
		if err := stage.Seal(); err != nil {
			return noRoom(err)
		}
	}
	return nil
}

// Close removes the archive from the disks, unless the cluster has taken it.
func (a *StagedArchive) Close() {
	if a.handedOver {
		return
	}
	for _, stage := range a.stages {
		stage.Abandon()
	}
	for _, n := range a.set.nodes {
		if err := n.Folders().DiscardStage(a.id); err != nil {
			a.set.logger.Warn("cannot remove an unpacked snapshot, so the next start will: " + err.Error())
		}
	}
}

// check refuses what this cluster cannot hold. It returns the faults that still have requests to hit.
func (all Snapshots) check(m *snapshot.Manifest) (faults []fault.Rule, err error) {
	s := all.set
	if saved := m.NodeIDs(); !slices.Equal(saved, s.IDs()) {
		return nil, refusal.Conflictf("the snapshot is of the nodes %v, and this cluster has %v; "+
			"start one from it with minikafka --ephemeral --snapshot FILE", saved, s.IDs())
	}
	layers, partitions, folded := s.options.Config.Layers(nil, nil), 0, map[string]bool{}
	for _, t := range m.Image.Topics {
		if name := strings.ToLower(t.Name); folded[name] && s.nodes[0].Folders().IgnoreCase() {
			return nil, refusal.Conflictf("the snapshot has two topics named like %s, which this disk cannot tell apart", t.Name)
		}
		folded[strings.ToLower(t.Name)] = true
		partitions += len(t.Partitions)
		err = cmp.Or(err, layers.ValidateTopic(t.Configs))
	}
	for name, values := range m.Image.BrokerConfigs {
		if name == "" {
			err = cmp.Or(err, layers.ValidateCluster(values))
		} else {
			err = cmp.Or(err, layers.ValidateBroker(values))
		}
	}
	for _, values := range m.Image.GroupConfigs {
		err = cmp.Or(err, layers.ValidateGroup(values))
	}
	for _, f := range m.Faults {
		if f.Count == 0 || f.Count > f.Hits {
			f.Count = max(f.Count-f.Hits, 0)
			rule, bad := ruleOf(f)
			faults = append(faults, rule)
			err = cmp.Or(err, bad)
		}
	}
	if partitions > s.Settings().MaxPartitions || len(faults) > fault.MaxRules || len(m.Skips) > maxSkips {
		err = errors.New("it has more partitions, faults or skips of time than this cluster allows")
	}
	if err != nil {
		return nil, refusal.Invalidf("the snapshot cannot be loaded here: %v", err)
	}
	return faults, nil
}

// restoreNodes follows the commit, and leaves the nodes as broken as they were at the save. Every broker's fetches are
// stalled when it is called. Those that were not copying from their leaders stay so, or the ISRs would not be the saved
// ones. finish and loaded are called while the cluster still has its controller.
func (a *StagedArchive) restoreNodes(ctx context.Context, finish func(context.Context) error,
	loaded func(context.Context),
) error {
	s := a.set
	if err := s.Exclusively(ctx, a.breakBrokers); err != nil {
		return err
	}
	if err := finish(ctx); err != nil {
		return err
	}
	if loaded != nil {
		loaded(ctx)
	}
	for _, rule := range a.faults {
		_, _ = s.faults.Add(rule) // The check has counted them.
	}
	a.warnOfSettings()
	return s.Exclusively(ctx, a.breakVoters)
}

// breakBrokers stops, pauses, isolates and stalls those that were so at the save.
func (a *StagedArchive) breakBrokers(ctx context.Context) (err error) {
	for i, n := range a.set.nodes {
		if state := a.Nodes[i].Broker; state == api.Stopped || state == api.Starting {
			n.HandOver(ctx)
			err = errors.Join(err, n.StopBroker())
			n.lagging.Store(false)
		}
	}
	for i, n := range a.set.nodes {
		state := a.Nodes[i].Broker
		n.brokerTap.SetPaused(state == api.Paused)
		n.brokerTap.SetIsolated(state == api.Isolated)
		n.setLagging(state == api.Lagging)
	}
	return err
}

// breakVoters comes last, as all else needs a controller.
func (a *StagedArchive) breakVoters(ctx context.Context) error {
	s, states := a.set, a.Nodes
	for i, n := range s.nodes {
		n.voterTap.SetPaused(states[i].Voter == api.Paused)
		n.voterTap.SetIsolated(states[i].Voter == api.Isolated)
		if states[i].Voter == api.Stopped {
			n.StopVoter()
		}
	}
	for i, n := range s.nodes {
		n.starting.Store(states[i].Broker == api.Starting)
	}
	return s.startWaitingBrokers(ctx)
}

// warnOfSettings names what a running cluster cannot take over from a snapshot.
func (a *StagedArchive) warnOfSettings() {
	s := a.set
	ours := s.travellingSettings()
	for _, key := range slices.Sorted(maps.Keys(a.Settings)) {
		if ours[key] != a.Settings[key] && !config.IsTopicDefault(key) {
			s.logger.Warn(fmt.Sprintf("the snapshot's cluster was started with %s=%s, and this one was not",
				key, a.Settings[key]))
		}
	}
	if len(a.Image.ACLs) > 0 && !s.Settings().Access.Authorizer {
		s.logger.Warn("the snapshot has ACLs, which have no effect without authorizer.class.name")
	}
}
