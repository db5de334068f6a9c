//go:build unix

package admin

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestDescribeTopicPartitionsPagesThroughTopicsInNameOrder(t *testing.T) {
	e := kit.Shared(t)
	prefix := e.Name()
	req := &kmsg.DescribeTopicPartitionsRequest{ResponsePartitionLimit: 2}
	for _, topic := range []newTopic{spec(prefix+"c", 1, 1), spec(prefix+"a", 3, 1), spec(prefix+"b", 3, 1)} {
		kit.Code(t, "create", create(e, topic).ErrorCode, nil)
		awaitPartitions(e, topic.Topic, int(topic.NumPartitions))
		req.Topics = append(req.Topics, kmsg.DescribeTopicPartitionsRequestTopic{Topic: topic.Topic})
	}

	var pages [][]string
	for len(pages) < 10 {
		resp := kit.Do[*kmsg.DescribeTopicPartitionsResponse](e, 1, req)
		var page []string
		for _, topic := range resp.Topics {
			kit.Code(t, text(topic.Topic), topic.ErrorCode, nil)
			kit.Equal(t, "topic id", topic.TopicID, metadata(e, text(topic.Topic)).TopicID)
			for _, p := range topic.Partitions {
				kit.Equal(t, "leader, replicas and ISR", fmt.Sprint(p.LeaderID, p.Replicas, p.ISR), "1 [1] [1]")
				page = append(page, fmt.Sprint(strings.TrimPrefix(text(topic.Topic), prefix), p.Partition))
			}
		}
		pages = append(pages, page)
		if resp.NextCursor == nil {
			break
		}
		req.Cursor = &kmsg.DescribeTopicPartitionsRequestCursor{Topic: resp.NextCursor.Topic, Partition: resp.NextCursor.Partition}
	}
	kit.Equal(t, "pages", fmt.Sprint(pages), "[[a0 a1] [a2 b0] [b1 b2] [c0]]")
}

func TestDescribeClusterAgreesWithMetadata(t *testing.T) {
	e := kit.Shared(t)
	meta := kit.Do[*kmsg.MetadataResponse](e, 1, &kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{}})
	for version := range int16(3) {
		resp := kit.Do[*kmsg.DescribeClusterResponse](e, 1, &kmsg.DescribeClusterRequest{Version: version, EndpointType: 1})
		kit.Code(t, "describe", resp.ErrorCode, nil)
		kit.Equal(t, "has a cluster id", resp.ClusterID != "", true)
		kit.Equal(t, "cluster id", resp.ClusterID, text(meta.ClusterID))
		kit.Equal(t, "controller", resp.ControllerID, 1)
		var brokers []string
		for _, b := range resp.Brokers {
			brokers = append(brokers, fmt.Sprintf("%d@%s:%d", b.NodeID, b.Host, b.Port))
		}
		kit.Equal(t, "brokers", strings.Join(brokers, ","), "1@"+e.Node(1).Addr)
	}
}

func TestDescribeLogDirsReportsTheBytesOfEachPartition(t *testing.T) {
	e := kit.Shared(t)
	name := e.Topic(2, 1, "segment.bytes=1048576")
	batch := kit.Batch(kit.Record{Value: make([]byte, 400_000)})
	for range 5 {
		kit.Code(t, "produce", e.Produce(1, name, batch).ErrorCode, nil)
	}
	sizes := func(topics []kmsg.DescribeLogDirsRequestTopic) string {
		resp := kit.Do[*kmsg.DescribeLogDirsResponse](e, 1, &kmsg.DescribeLogDirsRequest{Version: 4, Topics: topics})
		kit.Code(t, "describe", resp.ErrorCode, nil)
		if len(resp.Dirs) != 1 {
			t.Fatalf("got %d folders, want 1", len(resp.Dirs))
		}
		kit.Code(t, "folder", resp.Dirs[0].ErrorCode, nil)
		kit.Equal(t, "folder", resp.Dirs[0].Dir, e.Node(1).DataDir)
		found := map[int32]int64{}
		for _, topic := range resp.Dirs[0].Topics {
			for _, p := range topic.Partitions {
				if topic.Topic == name {
					found[p.Partition] = p.Size
				}
			}
		}
		return fmt.Sprint(found)
	}
	// The size is that of the .log files of all segments. Indexes do not count.
	kit.Equal(t, "everything", sizes(nil), fmt.Sprintf("map[0:%d 1:0]", 5*len(batch)))
	kit.Equal(t, "one partition", sizes([]kmsg.DescribeLogDirsRequestTopic{{Topic: name, Partitions: []int32{1}}}), "map[1:0]")
}
