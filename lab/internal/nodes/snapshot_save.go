package nodes

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/lab/internal/snapshot"
	"github.com/minikafka/minikafka/log"
)

// Snapshots saves the whole cluster, and returns it to what was saved.
type Snapshots struct{ set *Set }

// Snapshots returns the verbs that deal with snapshots.
func (s *Set) Snapshots() Snapshots { return Snapshots{s} }

// Save writes an archive of the cluster as it is at one instant. Clients notice nothing.
func (all Snapshots) Save(ctx context.Context, to io.Writer) error {
	var m *snapshot.Manifest
	err := all.set.onAllNodes(ctx, "snapshot save", func(ctx context.Context) (err error) {
		for {
			m, err = all.capture()
			if m.Image.Index == all.set.Metadata().Index || ctx.Err() != nil {
				return cmp.Or(err, ctx.Err())
			}
			log.CloseCopies(m.Logs) // A client has changed a topic meanwhile.
		}
	})
	if m != nil {
		defer log.CloseCopies(m.Logs)
	}
	if err != nil {
		return err
	}
	return snapshot.Write(to, m)
}

func (all Snapshots) capture() (*snapshot.Manifest, error) {
	s := all.set
	m := &snapshot.Manifest{
		Image: s.Metadata(), Nodes: s.States(), Settings: s.travellingSettings(), Skipped: s.clock.Skipped(),
		Faults: s.Faults().List(),
	}
	var running []*log.Log
	var owners []int32
	for _, n := range s.nodes {
		ids := replicasOn(m.Image, n.id)
		b := n.Broker()
		if b == nil {
			copies, err := n.Folders().Capture(ids)
			if err != nil {
				return m, err
			}
			for _, c := range copies {
				c.Node, m.Logs = n.id, append(m.Logs, c)
			}
			continue
		}
		for _, id := range ids {
			if l := b.Store().Find(id.Topic, id.Partition); l != nil && l.ID() == id {
				running, owners = append(running, l), append(owners, n.id)
			}
		}
	}
	copies, err := log.Capture(running)
	if err != nil {
		return m, err
	}
	for i, c := range copies {
		c.Node, m.Logs = owners[i], append(m.Logs, c)
	}
	m.Logs = slices.DeleteFunc(m.Logs, func(c *log.Copy) bool { return len(c.Segments) == 0 })
	m.SavedAt = time.Now().UTC()
	return m, nil
}

func replicasOn(image *metadata.Image, node int32) (ids []log.ID) {
	for _, t := range image.SortedTopics() {
		for i, p := range t.Partitions {
			if slices.Contains(p.Replicas, node) {
				ids = append(ids, log.ID{Topic: t.Name, Partition: int32(i), TopicID: t.ID})
			}
		}
	}
	return ids
}

// travellingSettings are those that the cluster was started with, and that mean the same on any machine.
func (s *Set) travellingSettings() map[string]string {
	settings := map[string]string{}
	for _, e := range s.options.Config.Layers(nil, nil).DescribeBroker() {
		if snapshot.Travels(e.Key) && s.Settings().IsSet(e.Key) && !e.Sensitive && !e.Null {
			settings[e.Key] = e.Value
		}
	}
	return settings
}
