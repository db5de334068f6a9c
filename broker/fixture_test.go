package broker

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/testkit/fake"
	"github.com/minikafka/minikafka/internal/traffic/fault"
	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/protocol/record"
	"github.com/minikafka/minikafka/replication"
)

// fixture is a cluster in a bubble, with a topic "t". Node 1 is the only voter.
type fixture struct {
	*testing.T
	network *fake.Network
	nodes   map[int32]*Node
	faults  *fault.Set
}

func fakeHost(id int32) netip.Addr { return netip.AddrFrom4([4]byte{127, 0, 0, byte(id)}) }

func inBubble(t *testing.T, brokers int32, settings map[string]string, test func(*fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t, fake.NewNetwork(), map[int32]*Node{}, new(fault.Set)}
		for id := int32(1); id <= brokers; id++ {
			values := map[string]string{
				"node.id": fmt.Sprint(id), "process.roles": "broker", "log.dirs": "/data",
				"listeners":                 "PLAINTEXT://" + netip.AddrPortFrom(fakeHost(id), 9092).String(),
				"controller.listener.names": "CONTROLLER", "controller.quorum.voters": "1@127.0.0.1:9093",
			}
			if id == 1 {
				values["process.roles"] += ",controller"
				values["listeners"] += ",CONTROLLER://127.0.0.1:9093"
			}
			maps.Copy(values, settings)
			node, err := Start(t.Context(), Options{
				Config: must(config.New(values)), FS: fake.NewDisk(), Network: f.network.Host(fakeHost(id)),
				Raft: replication.MemoryRaftStorage(), Logger: slog.New(bugWatch{t}), Faults: f.faults,
			})
			f.nodes[id] = must(node, err)
			t.Cleanup(func() { _ = node.Kill() })
		}
		test(f)
	})
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (f *fixture) dial(id int32) *protocol.Client { return f.dialAs(id, "test") }

func (f *fixture) dialAs(id int32, clientID string) *protocol.Client {
	conn := must(f.network.Host(fakeHost(100)).Dial(f.Context(), fmt.Sprint(fakeHost(id), ":9092")))
	f.Cleanup(func() { _ = conn.Close() })
	return protocol.NewClient(conn, clientID)
}

func do[Resp kmsg.Response](c *protocol.Client, req kmsg.Request) Resp {
	return must(c.Do(context.Background(), req)).(Resp)
}

// create makes the topic with one list of replicas for each partition.
func (f *fixture) create(replicas ...[]int32) {
	topic := kmsg.CreateTopicsRequestTopic{Topic: "t", NumPartitions: -1, ReplicationFactor: -1}
	for i, ids := range replicas {
		topic.ReplicaAssignment = append(topic.ReplicaAssignment,
			kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(i), Replicas: ids})
	}
	resp := do[*kmsg.CreateTopicsResponse](f.dial(1), &kmsg.CreateTopicsRequest{
		Version: 7, Topics: []kmsg.CreateTopicsRequestTopic{topic},
	})
	if code := resp.Topics[0].ErrorCode; code != 0 {
		f.Fatal("creating the topic: error ", code)
	}
	time.Sleep(100 * time.Millisecond)
}

func produceRequest(partition int32, valueBytes int) *kmsg.ProduceRequest {
	var batch record.Builder
	batch.Add(time.Now().UnixMilli(), nil, make([]byte, valueBytes))
	return &kmsg.ProduceRequest{Version: 11, Acks: acksAll, TimeoutMillis: 30_000, Topics: []kmsg.ProduceRequestTopic{{
		Topic: "t", Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: partition, Records: batch.Build()}},
	}}}
}

func (f *fixture) produce(id, partition int32, valueBytes int) kmsg.ProduceResponseTopicPartition {
	return do[*kmsg.ProduceResponse](f.dial(id), produceRequest(partition, valueBytes)).Topics[0].Partitions[0]
}

// fetchRequest takes pairs of a partition and an offset.
func fetchRequest(sessionID, epoch int32, positions ...int32) *kmsg.FetchRequest {
	req := kmsg.NewPtrFetchRequest()
	req.Version, req.ReplicaID, req.SessionID, req.SessionEpoch = 12, consumerReplica, sessionID, epoch
	req.MinBytes, req.MaxWaitMillis, req.Topics = 1, 500, []kmsg.FetchRequestTopic{{Topic: "t"}}
	for i := 0; i < len(positions); i += 2 {
		p := kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.FetchOffset, p.PartitionMaxBytes = positions[i], int64(positions[i+1]), 1<<20
		req.Topics[0].Partitions = append(req.Topics[0].Partitions, p)
	}
	return req
}
