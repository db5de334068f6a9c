//go:build unix

package wire

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

var unknownTopicID = [16]byte{0xde, 0xad, 15: 0x77}

func TestEveryMetadataVersionDescribesTheBrokerAndItsPartitions(t *testing.T) {
	e := shared(t)
	topic := e.Topic(3, 1)
	everyVersion(t, e, kmsg.Metadata, 0, func(t *testing.T, e *kit.Env, v int16) {
		req := metadataRequest(topic)
		req.Version = v
		resp := kit.Do[*kmsg.MetadataResponse](e, 1, req)
		if len(resp.Brokers) != 1 || len(resp.Topics) != 1 {
			t.Fatalf("got %d brokers and %d topics, want one of each", len(resp.Brokers), len(resp.Topics))
		}
		broker, got := resp.Brokers[0], resp.Topics[0]
		kit.Equal(t, "broker", fmt.Sprintf("%d@%s:%d", broker.NodeID, broker.Host, broker.Port), "1@"+e.Node(1).Addr)
		kit.Equal(t, "names the controller", resp.ControllerID == 1, v >= 1)
		kit.Equal(t, "has a cluster id", resp.ClusterID != nil && *resp.ClusterID != "", v >= 2)
		kit.Code(t, "topic", got.ErrorCode, nil)
		kit.Equal(t, "name", *got.Topic, topic)
		kit.Equal(t, "internal", got.IsInternal, false)
		kit.Equal(t, "has a topic id", got.TopicID != [16]byte{}, v >= 10)
		var partitions []int32
		for _, p := range got.Partitions {
			partitions = append(partitions, p.Partition)
			kit.Code(t, "partition", p.ErrorCode, nil)
			kit.Equal(t, "leader", p.Leader, 1)
			kit.Equal(t, "has a leader epoch", p.LeaderEpoch >= 0, v >= 7)
			equalSlices(t, "replicas", p.Replicas, 1)
			equalSlices(t, "in-sync replicas", p.ISR, 1)
			equalSlices(t, "offline replicas", p.OfflineReplicas)
		}
		slices.Sort(partitions)
		equalSlices(t, "partitions", partitions, 0, 1, 2)
	})
}

func TestMetadataReportsAnUnknownTopicAndDoesNotCreateItUnasked(t *testing.T) {
	e := shared(t)
	known, unknown := e.Topic(1, 1), e.Name()
	got := map[string]kmsg.MetadataResponseTopic{}
	for _, topic := range kit.Do[*kmsg.MetadataResponse](e, 1, metadataRequest(unknown, known)).Topics {
		got[*topic.Topic] = topic
	}
	kit.Code(t, "unknown topic", got[unknown].ErrorCode, kerr.UnknownTopicOrPartition)
	kit.Equal(t, "its partitions", len(got[unknown].Partitions), 0)
	kit.Equal(t, "partitions of the known topic", len(got[known].Partitions), 1)
	staysUnknown(e, unknown)
}

func TestMetadataCreatesATopicWhenTheRequestAllowsIt(t *testing.T) {
	e := shared(t)
	// Before version 4 there is no flag, and every request allows it.
	for _, v := range []int16{1, 12} {
		topic := e.Name()
		req := metadataRequest(topic)
		req.Version, req.AllowAutoTopicCreation = v, true
		first := kit.Do[*kmsg.MetadataResponse](e, 1, req).Topics[0]
		oneOf(t, "first answer", first.ErrorCode, nil, kerr.UnknownTopicOrPartition, kerr.LeaderNotAvailable)
		kit.Eventually(t, func() error { return kerr.ErrorForCode(e.ListOffset(1, topic, latest).ErrorCode) })
		kit.Equal(t, "partitions", len(describe(e, topic).Partitions), 1)
		kit.Equal(t, "first offset", write(e, topic, letters("a")), 0)
	}
}

// A topic's name becomes the name of a folder.
func TestMetadataRefusesToCreateATopicWithAnInvalidName(t *testing.T) {
	e := shared(t)
	for _, name := range []string{"", ".", "..", "a/b", "two words", "naïve", strings.Repeat("x", 250)} {
		req := metadataRequest(name)
		req.AllowAutoTopicCreation = true
		got := kit.Do[*kmsg.MetadataResponse](e, 1, req).Topics[0]
		kit.Code(t, fmt.Sprintf("topic %q", name), got.ErrorCode, kerr.InvalidTopicException)
		kit.Equal(t, "name in the answer", *got.Topic, name)
	}
}

func TestANullTopicListMeansAllTopicsAndAnEmptyOneMeansNone(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1)
	for _, c := range []struct {
		version   int16
		null, all bool
	}{
		{12, true, true}, {12, false, false}, {1, true, true}, {1, false, false},
		{0, false, true}, // Version 0 has no null list.
	} {
		req := metadataRequest()
		req.Version = c.version
		if c.null {
			req.Topics = nil
		}
		got := kit.Do[*kmsg.MetadataResponse](e, 1, req).Topics
		listed := slices.ContainsFunc(got, func(t kmsg.MetadataResponseTopic) bool { return *t.Topic == topic })
		if listed != c.all || !c.all && len(got) > 0 {
			t.Errorf("%+v: got %d topics; ours is among them: %v", c, len(got), listed)
		}
	}
}

func TestMetadataFindsATopicByItsID(t *testing.T) {
	e := shared(t)
	topic := e.Topic(2, 1)
	byID := func(id [16]byte) kmsg.MetadataResponseTopic {
		req := metadataRequest()
		req.Topics = []kmsg.MetadataRequestTopic{{TopicID: id}}
		got := kit.Do[*kmsg.MetadataResponse](e, 1, req).Topics[0]
		kit.Equal(t, "id in the answer", got.TopicID, id)
		return got
	}
	got := byID(describe(e, topic).TopicID)
	kit.Code(t, "known id", got.ErrorCode, nil)
	kit.Equal(t, "name", *got.Topic, topic)
	kit.Equal(t, "partitions", len(got.Partitions), 2)
	kit.Code(t, "unknown id", byID(unknownTopicID).ErrorCode, kerr.UnknownTopicID)
}
