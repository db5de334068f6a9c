// Package seeds gives fuzz tests metadata to start from.
package seeds

import (
	"fmt"

	"github.com/minikafka/minikafka/internal/metadata"
)

// Metadata returns a snapshot at index 1, in which broker 2 leads a partition of the topic "t" and follows broker 3 in
// another, and an entry of each kind that applies to it.
func Metadata(topicID metadata.UUID) (snapshot []byte, entries [][]byte) {
	led := metadata.Partition{Replicas: []int32{2}, ISR: []int32{2}, Leader: 2, LeaderEpoch: 1, Epoch: 1}
	followed := metadata.Partition{Replicas: []int32{3, 2}, ISR: []int32{3}, Leader: 3, Eligible: []int32{2}}
	moving := led
	moving.Replicas, moving.Adding, moving.Removing = []int32{3, 2}, []int32{3}, []int32{2}
	orphaned := metadata.Partition{Replicas: []int32{2, 3}, Leader: metadata.NoLeader}
	orphaned.LogEnds = []metadata.LogEnd{{Replica: 2}}
	alone := []metadata.Partition{led}
	d := new(metadata.Image).Draft()
	for _, e := range []metadata.Edit{
		{ClusterID: metadata.UUID{1}.String()},
		{Broker: broker(2)},
		{Broker: broker(3)},
		{Topic: &metadata.Topic{Name: "t", ID: topicID, MinISR: 1, Partitions: []metadata.Partition{led, followed}}},
		{Topic: &metadata.Topic{Name: metadata.OffsetsTopic, ID: metadata.UUID{2}, MinISR: 1, Partitions: alone}},
	} {
		d.Edit(e)
	}
	d.Index = 1
	snapshot, _ = d.Encode() // Nothing in an image or a change can fail to encode.
	acls := []metadata.ACL{
		{ResourceType: 2, ResourceName: "t", PatternType: 3, Principal: "User:a", Host: "*", Operation: 3},
	}
	for _, e := range []metadata.Edit{
		{Broker: broker(4)},
		{RemoveBroker: new(int32(3))},
		{Topic: &metadata.Topic{Name: metadata.TransactionsTopic, ID: metadata.UUID{3}, Partitions: alone}},
		{RemoveTopic: &topicID},
		{TopicSettings: &metadata.TopicSettings{Topic: topicID, MinISR: 2, Configs: map[string]string{"segment.ms": "10"}}},
		{Partition: &metadata.PartitionEdit{Topic: topicID, Index: 0, Partition: moving}},
		{Partition: &metadata.PartitionEdit{Topic: topicID, Index: 2, Partition: orphaned}},
		{BrokerConfigs: &metadata.NamedConfigs{Name: "2", Values: map[string]string{"log.segment.bytes": "1048576"}}},
		{GroupConfigs: &metadata.NamedConfigs{Name: "g", Values: map[string]string{"consumer.session.timeout.ms": "50000"}}},
		{NextProducerID: 1000},
		{AddACLs: acls},
		{RemoveACLs: acls},
		{User: &metadata.User{Name: "a", Credentials: []metadata.Credential{{Mechanism: 1, Iterations: 4096}}}},
	} {
		entry, _ := metadata.Change{Base: 1, Edits: []metadata.Edit{e}}.Encode()
		entries = append(entries, entry)
	}
	return snapshot, entries
}

func broker(id int32) *metadata.Broker {
	host := fmt.Sprint("127.0.0.", id)
	return &metadata.Broker{
		ID: id, Epoch: 1, PeerAddr: host + ":9092",
		Endpoints: []metadata.Endpoint{{Listener: "PLAINTEXT", Host: host, Port: 9092}},
	}
}
