package nodes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/minikafka/minikafka/internal/fault"
	"github.com/minikafka/minikafka/internal/logcopy"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/lab/internal/api"
	"github.com/minikafka/minikafka/lab/internal/refusal"
	"github.com/minikafka/minikafka/lab/internal/snapshot"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/replication"
)

// stagingFolder is where, in each node's first data folder, an archive is unpacked.
const stagingFolder = "minikafka-loading"

// Load returns the cluster to an archive, but for the topics that are spared. It first unpacks and checks the whole
// archive, so one that is refused changes nothing. whole is called when the cluster has all that the archive held, and
// before any node is cut off or any fault applies again.
func (all Snapshots) Load(ctx context.Context, from io.Reader, spared Spared, whole func(context.Context) error,
) (err error) {
	s := all.set
	if err := s.CheckOneProcess("snapshot load"); err != nil {
		return err
	}
	archive, err := snapshot.Read(from)
	if err != nil {
		return err
	}
	faults, err := all.check(archive.Manifest)
	if err != nil {
		return err
	}
	if s.loading.Swap(true) {
		return refusal.Conflictf("another snapshot is being loaded; try again when that has ended")
	}
	defer s.loading.Store(false)
	dirs := map[int32]string{}
	for _, n := range s.nodes {
		dirs[n.id] = filepath.Join(n.Folders().Dirs()[0], stagingFolder)
		if err := s.folder.fs.RemoveAll(dirs[n.id]); err != nil { // A crash may have left one.
			return err
		}
		defer func() { err = errors.Join(err, s.folder.fs.RemoveAll(dirs[n.id])) }()
	}
	dirOf := func(l *logcopy.Log) string { return filepath.Join(dirs[l.Node], l.Folder()) }
	if err := archive.Unpack(s.folder.fs, dirOf); err != nil {
		return err
	}
	if ctx.Value(holdsTurn{}) != s {
		ctx = context.WithoutCancel(ctx) // Stopping halfway would leave neither the old cluster nor the saved one.
	}
	return s.Exclusively(ctx, func(ctx context.Context) error {
		before := s.Metadata()
		if err := s.Reset(ctx, spared); err != nil {
			return err
		}
		if err := all.install(archive.Manifest, dirOf); err != nil {
			return err
		}
		if err := all.restore(ctx, archive.Manifest, before); err != nil {
			return err
		}
		if err := whole(ctx); err != nil {
			return err
		}
		for _, rule := range faults {
			_, _ = s.faults.Add(rule) // The check has counted them.
		}
		all.warnOfSettings(archive.Manifest)
		return all.cutOff(ctx, archive.Nodes)
	})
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
		folded[strings.ToLower(t.Name)], partitions = true, partitions+len(t.Partitions)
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
			faults, err = append(faults, rule), cmp.Or(err, bad)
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

// install gives each broker its logs, which lie idle until the metadata names them.
func (all Snapshots) install(m *snapshot.Manifest, dirOf func(*logcopy.Log) string) error {
	spared := all.set.Metadata().Topics
	var installs errgroup.Group
	for _, n := range all.set.nodes {
		installs.Go(func() error {
			store := n.Broker().Store()
			for _, l := range m.Logs {
				if l.Node != n.id || spared[l.Topic] != nil {
					continue
				}
				id := log.ID{Topic: l.Topic, Partition: l.Partition, TopicID: m.Image.Topics[l.Topic].ID}
				if err := store.Install(id, dirOf(l), l); err != nil {
					return fmt.Errorf("node %d: %w", n.id, err)
				}
			}
			return store.CheckpointAll()
		})
	}
	return installs.Wait()
}

// restore commits the saved metadata. The brokers that were not copying from their leaders are stopped or stalled
// first, or they would catch up, and the ISRs would not be those that were saved.
func (all Snapshots) restore(ctx context.Context, m *snapshot.Manifest, before *metadata.Image) error {
	s := all.set
	for i, n := range s.nodes {
		switch m.Nodes[i].Broker {
		case api.Running:
		case api.Stopped, api.Starting:
			n.HandOver(ctx)
			if err := n.StopBroker(); err != nil {
				return err
			}
		default:
			n.setLagging(true)
		}
	}
	if err := cmp.Or(s.awaitStable(ctx), s.Time().setSkips(m.SkipsAt(time.Now()))); err != nil {
		return err
	}
	controller := s.controller()
	if controller == nil {
		return errors.New("the controller was lost during the load; load the snapshot again")
	}
	image, err := controller.Voter().Restore(ctx, m.Image, before)
	for _, n := range s.nodes {
		if b := n.Broker(); b != nil && err == nil {
			_, err = b.Member().Await(ctx, func(v *replication.View) bool { return v.Index >= image.Index })
			err = cmp.Or(err, b.Member().DropProducerIDs(ctx))
		}
	}
	return cmp.Or(err, s.awaitStable(ctx))
}

// cutOff pauses, isolates and stops what was so at the save. The voters come last, as the rest needs a controller.
func (all Snapshots) cutOff(ctx context.Context, states []api.NodeStatus) error {
	s := all.set
	for i, n := range s.nodes {
		n.brokerTap.SetPaused(states[i].Broker == api.Paused)
		n.brokerTap.SetIsolated(states[i].Broker == api.Isolated)
		n.setLagging(states[i].Broker == api.Lagging)
	}
	if err := s.awaitStable(ctx); err != nil {
		return err
	}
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
func (all Snapshots) warnOfSettings(m *snapshot.Manifest) {
	s, ours := all.set, all.set.travellingSettings()
	for _, key := range slices.Sorted(maps.Keys(m.Settings)) {
		if ours[key] != m.Settings[key] {
			s.logger.Warn(fmt.Sprintf("the snapshot's cluster was started with %s=%s, and this one was not",
				key, m.Settings[key]))
		}
	}
	if len(m.Image.ACLs) > 0 && !s.Settings().Access.Authorizer {
		s.logger.Warn("the snapshot has ACLs, which have no effect without authorizer.class.name")
	}
}
