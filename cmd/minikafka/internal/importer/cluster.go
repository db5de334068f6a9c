package importer

import (
	"slices"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/replication"
)

// cluster is what a source's metadata says. A node that was stopped still has folders that the others have given up.
type cluster struct {
	id             string
	position       int64                      // In the metadata log. Of two nodes, the higher knows more.
	topics         map[string]*metadata.Topic // By name.
	deletedIDs     map[metadata.UUID]bool
	deletedNames   map[string]bool
	forgets        bool // It may have deleted topics that it no longer lists.
	nextProducerID int64
	brokerConfigs  map[string]map[string]string // By decimal id; "" is the default for all.
}

func newCluster(id string) *cluster {
	return &cluster{
		id: id, topics: map[string]*metadata.Topic{}, deletedIDs: map[metadata.UUID]bool{}, deletedNames: map[string]bool{},
		brokerConfigs: map[string]map[string]string{},
	}
}

// readCluster gives one without an id if the folder holds no metadata.
func readCluster(dir string, o owner) (*cluster, error) {
	if o.isKafka {
		return readKafkaMetadata(dir, o.clusterID)
	}
	image, err := replication.ReadMetadata(dir)
	if err != nil {
		return nil, err
	}
	c := newCluster(image.ClusterID)
	c.position, c.topics, c.nextProducerID = int64(image.Index), image.Topics, image.NextProducerID
	c.forgets, c.brokerConfigs = image.MayHaveForgottenDeletions(), image.BrokerConfigs
	for _, t := range image.DeletedTopics {
		c.deletedIDs[t.ID], c.deletedNames[t.Name] = true, true
	}
	return c, nil
}

// whyNotServed is empty for a folder that is to be imported. That includes one whose topic the metadata has never
// heard of, as after an older Raft log was put back, since nobody deleted it.
func (c *cluster) whyNotServed(r *replica) string {
	topic, id := c.topics[r.ID.Topic], metadata.UUID(r.ID.TopicID)
	state, lostItsID := topic.Partition(r.ID.Partition), id == metadata.UUID{}
	switch {
	case c.deletedIDs[id]:
		return "its topic was deleted"
	case topic == nil && (c.forgets || lostItsID && c.deletedNames[r.ID.Topic]):
		return "the cluster has no such topic, and may have deleted it"
	case topic != nil && id != topic.ID && !lostItsID:
		return "it belongs to another topic of that name"
	case state == nil:
		return ""
	case r.node != unknownNode && !slices.Contains(state.Replicas, r.node):
		return "its replica was moved to another broker"
	case lostItsID && c.deletedNames[r.ID.Topic] && len(state.Replicas) > 1:
		return "its partition.metadata is lost, and it may be left from an earlier topic of that name"
	}
	return ""
}
