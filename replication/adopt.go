package replication

import (
	"context"
	"errors"
	"slices"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/replication/internal/controller"
)

// fate is what becomes of a partition folder that a broker finds when it starts.
type fate int8

const (
	kept fate = iota
	deleted
	setAside
)

// evidence is what the metadata can say of a broker's folders.
type evidence struct {
	image        *metadata.Image
	broker       int32
	ownFolders   bool // Their meta.properties says that they are this broker's, in this cluster.
	deletedIDs   map[metadata.UUID]bool
	deletedNames map[string]bool
}

func gatherEvidence(image *metadata.Image, broker int32, foldersCluster string) evidence {
	e := evidence{image, broker, foldersCluster == image.ClusterID, map[metadata.UUID]bool{}, map[string]bool{}}
	for _, t := range image.DeletedTopics {
		e.deletedIDs[t.ID], e.deletedNames[t.Name] = true, true
	}
	return e
}

// judge deletes a folder only if the metadata shows that its topic was deleted or its replica moved. That the metadata
// does not know a folder may just as well mean that the metadata is old, or that somebody copied the folder here.
func (e evidence) judge(id log.ID) (_ fate, why string) {
	topic := e.image.Topics[id.Topic]
	state := topic.Partition(id.Partition)
	switch {
	case e.deletedIDs[id.TopicID]:
		return deleted, "its topic was deleted"
	case topic == nil:
		return setAside, "the cluster's metadata has no topic of that name, and no record of its deletion"
	case state == nil:
		return setAside, "the topic of that name has no such partition"
	case !slices.Contains(state.Replicas, e.broker) && topic.ID == id.TopicID && e.ownFolders:
		return deleted, "its replica was moved to another broker"
	case !slices.Contains(state.Replicas, e.broker):
		return setAside, "this broker is not among the partition's replicas"
	case id.TopicID == [16]byte{} && e.deletedNames[id.Topic] && len(state.Replicas) > 1:
		return setAside, "its partition.metadata is lost, and it may be left from an earlier topic of that name"
	}
	return kept, "" // The store still checks its topic id.
}

// adopt ties the data folders to the cluster, and clears away the logs that this broker is not to serve.
func (m *Member) adopt(image *metadata.Image) (err error) {
	store, folders := m.options.Store, m.options.Folders
	e := gatherEvidence(image, m.id, folders.ClusterID())
	if err := folders.SetClusterID(image.ClusterID); err != nil {
		return err
	}
	for _, l := range store.Logs() {
		switch fate, why := e.judge(l.ID()); fate {
		case deleted:
			m.options.Logger.Info("deleting "+l.ID().String()+": "+why, "partition", l.ID().String())
			err = errors.Join(err, store.Delete(l))
		case setAside:
			err = errors.Join(err, store.SetAside(l, why))
		case kept:
		}
	}
	return err
}

// endLastRun lets the broker of a sole voter come back with a new data folder. The controller would take its last run
// for a stranger that holds the node id, but that run shared a process with this very Raft log, so it is over.
func (m *Member) endLastRun(ctx context.Context) {
	v := m.options.SoleVoter
	if v == nil {
		return
	}
	select {
	case <-v.firstElected:
	case <-ctx.Done():
		return
	}
	_, _ = v.decide(ctx, func(d *controller.Decision) { // If this fails, the registration says why.
		if last := d.Brokers[m.id]; last != nil && last.Directory != m.options.Folders.DirectoryID() {
			d.Fence(m.id, last.Epoch, true, "has come back with another data folder")
		}
	})
}
