package replication

import (
	"testing"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/log"
)

func TestAFolderIsDeletedOnlyOnEvidence(t *testing.T) {
	gone, live, unknown := metadata.UUID{1}, metadata.UUID{2}, metadata.UUID{3}
	partitions := []metadata.Partition{{Replicas: []int32{1}}, {Replicas: []int32{2}}, {Replicas: []int32{1, 2}}}
	d := (&metadata.Image{ClusterID: "ours"}).Draft()
	d.Edit(metadata.Edit{Topic: &metadata.Topic{Name: "t", ID: gone, Partitions: partitions}})
	d.Edit(metadata.Edit{RemoveTopic: &gone})
	d.Edit(metadata.Edit{Topic: &metadata.Topic{Name: "t", ID: live, Partitions: partitions}})
	for _, c := range []struct {
		id      log.ID
		cluster string
		want    fate
	}{
		{log.ID{Topic: "t", TopicID: live}, "ours", kept},
		{log.ID{Topic: "t"}, "ours", kept},
		{log.ID{Topic: "t", TopicID: gone}, "ours", deleted},
		{log.ID{Topic: "t", Partition: 1, TopicID: live}, "ours", deleted},
		{log.ID{Topic: "t", Partition: 1, TopicID: live}, "", setAside},
		{log.ID{Topic: "t", Partition: 1, TopicID: unknown}, "ours", setAside},
		{log.ID{Topic: "t", Partition: 2}, "ours", setAside},
		{log.ID{Topic: "t", Partition: 3, TopicID: live}, "ours", setAside},
		{log.ID{Topic: "other", TopicID: unknown}, "ours", setAside},
	} {
		if got, why := gatherEvidence(d.Image, 1, c.cluster).judge(c.id); got != c.want {
			t.Errorf("%v with id %v in cluster %q: got fate %d (%s), want %d", c.id, c.id.TopicID[0], c.cluster, got, why, c.want)
		}
	}
}
