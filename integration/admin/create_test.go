//go:build unix

package admin

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestCreateTopicsWithMinusOneUsesTheBrokerDefaults(t *testing.T) {
	e := kit.Shared(t)
	name := e.Name()
	created := create(e, spec(name, -1, -1))
	kit.Code(t, "create", created.ErrorCode, nil)
	kit.Equal(t, "partitions in the response", created.NumPartitions, 3)
	kit.Equal(t, "replication factor in the response", created.ReplicationFactor, 1)

	topic := awaitPartitions(e, name, 3)
	kit.Equal(t, "topic id", topic.TopicID, created.TopicID)
	kit.Equal(t, "topic id is set", created.TopicID != [16]byte{}, true)
	for _, p := range topic.Partitions {
		kit.Equal(t, "leader, replicas and ISR", fmt.Sprint(p.Leader, p.Replicas, p.ISR), "1 [1] [1]")
	}
}

func TestCreateTopicsWithValidateOnlyChecksAndCreatesNothing(t *testing.T) {
	e := kit.Shared(t)
	good, existing := e.Name(), e.Topic(1, 1)
	for _, c := range []struct {
		topic newTopic
		want  *kerr.Error
	}{
		{spec(good, 2, 1, "retention.ms=1000"), nil},
		{spec(existing, 1, 1), kerr.TopicAlreadyExists},
		{spec(e.Name(), 1, 2), kerr.InvalidReplicationFactor},
		{spec(e.Name(), 1, 1, "retention.ms=soon"), kerr.InvalidConfig},
	} {
		req := createRequest(c.topic)
		req.ValidateOnly = true
		kit.Code(t, c.topic.Topic, kit.Do[*kmsg.CreateTopicsResponse](e, 1, req).Topics[0].ErrorCode, c.want)
	}
	settle(e)
	kit.Code(t, "metadata", metadata(e, good).ErrorCode, kerr.UnknownTopicOrPartition)
}

func TestCreatingAnExistingTopicFailsAndChangesNothing(t *testing.T) {
	e := kit.Shared(t)
	name := e.Topic(1, 1, "retention.ms=3600000")
	kit.Code(t, "produce", e.Produce(1, name, kit.Batch(kit.KV("k", "v"))).ErrorCode, nil)
	kit.Code(t, "create", create(e, spec(name, 4, 1, "retention.ms=7200000")).ErrorCode, kerr.TopicAlreadyExists)
	settle(e)
	awaitPartitions(e, name, 1)
	awaitOverrides(e, name, "retention.ms=3600000")
	kit.Equal(t, "records", len(e.ReadAll(1, name)), 1)
}

func TestCreateTopicsAcceptsOnlyLegalNames(t *testing.T) {
	e := kit.Shared(t)
	for _, name := range []string{"", ".", "..", "a b", "a/b", "a:b", "a,b", "订单", strings.Repeat("x", 250)} {
		kit.Code(t, fmt.Sprintf("%.20q", name), create(e, spec(name, 1, 1)).ErrorCode, kerr.InvalidTopicException)
	}
	for _, name := range []string{e.Name() + ".A_b-9", "." + e.Name(), (e.Name() + strings.Repeat("x", 249))[:249]} {
		kit.Code(t, name, create(e, spec(name, 1, 1)).ErrorCode, nil)
		awaitPartitions(e, name, 1)
	}
}

func TestTopicNamesThatDifferOnlyByDotAndUnderscoreCollide(t *testing.T) {
	e := kit.Shared(t)
	prefix := e.Name()
	kit.Code(t, "first", create(e, spec(prefix+".a_b", 1, 1)).ErrorCode, nil)
	kit.Code(t, "swapped", create(e, spec(prefix+"_a.b", 1, 1)).ErrorCode, kerr.InvalidTopicException)
	kit.Code(t, "with hyphens", create(e, spec(prefix+"-a-b", 1, 1)).ErrorCode, nil)
}

func TestCreateTopicsRefusesImpossibleCounts(t *testing.T) {
	e := kit.Shared(t)
	name := e.Name()
	for _, c := range []struct {
		partitions int32
		replicas   int16
		want       *kerr.Error
	}{
		{0, 1, kerr.InvalidPartitions},
		{-2, 1, kerr.InvalidPartitions},
		{1, 0, kerr.InvalidReplicationFactor},
		{1, -2, kerr.InvalidReplicationFactor},
		{6, 3, kerr.InvalidReplicationFactor}, // There is one broker.
	} {
		what := fmt.Sprintf("%d partitions, %d replicas", c.partitions, c.replicas)
		kit.Code(t, what, create(e, spec(name, c.partitions, c.replicas)).ErrorCode, c.want)
	}
	kit.Code(t, "the name is still free", create(e, spec(name, 1, 1)).ErrorCode, nil)
}

func TestCreateTopicsFollowsAManualAssignmentOnlyIfItIsSound(t *testing.T) {
	e := kit.Shared(t)
	type assignment = []kmsg.CreateTopicsRequestTopicReplicaAssignment
	on := func(partition int32, brokers ...int32) kmsg.CreateTopicsRequestTopicReplicaAssignment {
		return kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: partition, Replicas: brokers}
	}
	name := e.Name()
	for _, c := range []struct {
		what       string
		partitions int32
		assignment assignment
		want       *kerr.Error
	}{
		{"unknown broker", -1, assignment{on(0, 7)}, kerr.InvalidReplicaAssignment},
		{"one broker twice", -1, assignment{on(0, 1, 1)}, kerr.InvalidReplicaAssignment},
		{"no replicas", -1, assignment{on(0)}, kerr.InvalidReplicaAssignment},
		{"one partition twice", -1, assignment{on(0, 1), on(0, 1)}, kerr.InvalidReplicaAssignment},
		{"a partition missing", -1, assignment{on(0, 1), on(2, 1)}, kerr.InvalidReplicaAssignment},
		{"a count as well", 1, assignment{on(0, 1)}, kerr.InvalidRequest},
		{"sound", -1, assignment{on(0, 1), on(1, 1)}, nil},
	} {
		topic := spec(name, c.partitions, -1)
		topic.ReplicaAssignment = c.assignment
		kit.Code(t, c.what, create(e, topic).ErrorCode, c.want)
	}
	awaitPartitions(e, name, 2)
}

func TestCreateTopicsRefusesABadConfigAndNamesIt(t *testing.T) {
	e := kit.Shared(t)
	name := e.Name()
	for _, setting := range []string{
		"cleanup-policy=compact", // Misspelt.
		"log.retention.ms=1000",  // The broker's name for it.
		"retention.ms=7d",
		"cleanup.policy=archive",
		"retention.ms", // Null.
	} {
		resp := create(e, spec(name, 1, 1, "flush.ms=1000", setting))
		kit.Code(t, setting, resp.ErrorCode, kerr.InvalidConfig)
		if key, _ := split(setting); !strings.Contains(text(resp.ErrorMessage), key) {
			t.Errorf("%q does not name %s", text(resp.ErrorMessage), key)
		}
	}
	kit.Code(t, "the name is still free", create(e, spec(name, 1, 1)).ErrorCode, nil)
	awaitPartitions(e, name, 1)
	awaitOverrides(e, name)
}

func TestCreateTopicsAnswersWithTheEffectiveConfigs(t *testing.T) {
	e := kit.Shared(t)
	resp := create(e, spec(e.Name(), 1, 1, "cleanup.policy=compact", "min.compaction.lag.ms=3600000"))
	kit.Code(t, "create", resp.ErrorCode, nil)
	got := map[string]string{}
	for _, c := range resp.Configs {
		got[c.Name] = fmt.Sprint(text(c.Value), " ", kmsg.ConfigSource(c.Source))
	}
	kit.Equal(t, "cleanup.policy", got["cleanup.policy"], "compact DYNAMIC_TOPIC_CONFIG")
	kit.Equal(t, "min.compaction.lag.ms", got["min.compaction.lag.ms"], "3600000 DYNAMIC_TOPIC_CONFIG")
	kit.Equal(t, "retention.ms", got["retention.ms"], "604800000 DEFAULT_CONFIG")
	kit.Equal(t, "segment.bytes", got["segment.bytes"], "1073741824 DEFAULT_CONFIG")
}

func TestCreatePartitionsAddsEmptyPartitionsAndKeepsTheOldOnes(t *testing.T) {
	e := kit.Shared(t)
	name := e.Topic(1, 1)
	id := metadata(e, name).TopicID
	kit.Code(t, "produce", e.Produce(1, name, kit.Batch(kit.KV("k", "v"))).ErrorCode, nil)

	kit.Code(t, "grow", grow(e, kmsg.CreatePartitionsRequestTopic{Topic: name, Count: 3}, false), nil)
	kit.Equal(t, "topic id", awaitPartitions(e, name, 3).TopicID, id)
	kit.Equal(t, "records in partition 0", len(e.ReadAll(1, name)), 1)
	req := kit.ProduceRequest(name, 2, -1, kit.Batch(kit.KV("k", "v")))
	added := kit.Do[*kmsg.ProduceResponse](e, 1, req).Topics[0].Partitions[0]
	kit.Code(t, "produce to partition 2", added.ErrorCode, nil)
	kit.Equal(t, "its first offset", added.BaseOffset, 0)
}

func TestCreatePartitionsChangesNothingWhenRefusedOrOnlyValidated(t *testing.T) {
	e := kit.Shared(t)
	name := e.Topic(2, 1)
	type request = kmsg.CreatePartitionsRequestTopic
	on := func(broker int32) []kmsg.CreatePartitionsRequestTopicAssignment {
		return []kmsg.CreatePartitionsRequestTopicAssignment{{Replicas: []int32{broker}}}
	}
	kit.Code(t, "fewer", grow(e, request{Topic: name, Count: 1}, false), kerr.InvalidPartitions)
	kit.Code(t, "as many", grow(e, request{Topic: name, Count: 2}, false), kerr.InvalidPartitions)
	kit.Code(t, "unknown topic", grow(e, request{Topic: e.Name(), Count: 2}, false), kerr.UnknownTopicOrPartition)
	kit.Code(t, "unknown broker", grow(e, request{Topic: name, Count: 3, Assignment: on(7)}, false), kerr.InvalidReplicaAssignment)
	kit.Code(t, "too few assignments", grow(e, request{Topic: name, Count: 4, Assignment: on(1)}, false), kerr.InvalidReplicaAssignment)
	kit.Code(t, "validate only", grow(e, request{Topic: name, Count: 3, Assignment: on(1)}, true), nil)
	settle(e)
	kit.Equal(t, "partitions", len(metadata(e, name).Partitions), 2)
}
