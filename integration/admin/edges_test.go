//go:build unix

package admin

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

func TestATopicThatARequestNamesTwiceIsRefusedOnce(t *testing.T) {
	e := kit.Shared(t)
	name, existing := e.Name(), e.Topic(1, 1)
	created := kit.Do[*kmsg.CreateTopicsResponse](e, 1, createRequest(spec(name, 1, 1), spec(name, 2, 1))).Topics
	grown := kit.Do[*kmsg.CreatePartitionsResponse](e, 1, &kmsg.CreatePartitionsRequest{
		Version: 3, TimeoutMillis: 30_000, Topics: []kmsg.CreatePartitionsRequestTopic{{Topic: existing, Count: 2}, {Topic: existing, Count: 3}},
	}).Topics
	deleted := kit.Do[*kmsg.DeleteTopicsResponse](e, 1, &kmsg.DeleteTopicsRequest{
		Version: 6, TimeoutMillis: 30_000, Topics: []kmsg.DeleteTopicsRequestTopic{{Topic: &existing}, {TopicID: metadata(e, existing).TopicID}},
	}).Topics
	kit.Equal(t, "results", fmt.Sprint(len(created), len(grown), len(deleted)), "1 1 1")
	kit.Code(t, "create", created[0].ErrorCode, kerr.InvalidRequest)
	kit.Code(t, "grow", grown[0].ErrorCode, kerr.InvalidRequest)
	kit.Code(t, "delete", deleted[0].ErrorCode, kerr.InvalidRequest)
	settle(e)
	awaitPartitions(e, name, 0)
	awaitPartitions(e, existing, 1)
}

func TestTwoBillionPartitionsAreRefusedAtOnce(t *testing.T) {
	e := kit.Shared(t)
	kit.Code(t, "create", create(e, spec(e.Name(), math.MaxInt32, 1)).ErrorCode, kerr.PolicyViolation)
	kit.Code(t, "grow", grow(e, kmsg.CreatePartitionsRequestTopic{Topic: e.Topic(1, 1), Count: 20_000}, false), kerr.PolicyViolation)
}

func TestTopicsStayWhenDeletionIsDisabled(t *testing.T) {
	e := kit.Fresh(t, cluster.Options{Props: map[string]string{"delete.topic.enable": "false"}})
	name := e.Topic(1, 1)
	for version, want := range map[int16]*kerr.Error{2: kerr.InvalidRequest, 3: kerr.TopicDeletionDisabled} {
		req := &kmsg.DeleteTopicsRequest{Version: version, TimeoutMillis: 30_000, TopicNames: []string{name}}
		kit.Code(t, "delete", kit.Do[*kmsg.DeleteTopicsResponse](e, 1, req).Topics[0].ErrorCode, want)
	}
	awaitPartitions(e, name, 1)
}

func TestEveryVersionCreatesAndDeletesATopic(t *testing.T) {
	e := kit.Shared(t)
	for version := int16(2); version <= 7; version++ {
		name := e.Name()
		req := createRequest(spec(name, 1, 1))
		req.Version = version
		kit.Code(t, "create", kit.Do[*kmsg.CreateTopicsResponse](e, 1, req).Topics[0].ErrorCode, nil)
		deleted := kit.Do[*kmsg.DeleteTopicsResponse](e, 1, &kmsg.DeleteTopicsRequest{
			Version: version - 1, TimeoutMillis: 30_000, TopicNames: []string{name}, Topics: []kmsg.DeleteTopicsRequestTopic{{Topic: &name}},
		}).Topics[0]
		kit.Code(t, "delete", deleted.ErrorCode, nil)
		kit.Equal(t, "name", text(deleted.Topic), name)
	}
}

func TestMalformedAlterationsGetKafkasCodes(t *testing.T) {
	e := kit.Shared(t)
	topic, loggers := topicNamed(e.Topic(1, 1)), resource{kmsg.ConfigResourceTypeBrokerLogger, "1"}
	group := resource{kmsg.ConfigResourceTypeGroupConfig, e.Name()}
	for _, c := range []struct {
		resource resource
		op       kmsg.IncrementalAlterConfigOp
		settings string
		want     *kerr.Error
	}{
		{topic, opSet, "flush.ms=1 flush.ms=2", kerr.InvalidRequest},
		{topic, opSet, "flush.ms", kerr.InvalidRequest},
		{topic, opSet, "min.compaction.lag.ms=2 max.compaction.lag.ms=1", kerr.InvalidConfig},
		{topic, opSet, "remote.storage.enable=true", kerr.InvalidConfig},
		{topic, opSet, "cleanup.policy=", nil},
		{topic, opSet, "cleanup.policy=compact,compact", nil},
		{topic, opDelete, "no.such.key", nil},
		{topicNamed(""), opSet, "flush.ms=1", kerr.InvalidRequest},
		{topicNamed("a b"), opSet, "flush.ms=1", kerr.InvalidTopicException},
		{resource{kmsg.ConfigResourceTypeBroker, "2"}, opSet, "log.retention.ms=1", kerr.InvalidRequest},
		{resource{99, "x"}, opSet, "a=b", kerr.InvalidRequest},
		{thisBroker, opSet, "log.retention.hours=1", kerr.InvalidRequest},
		{thisBroker, opSet, "log.retention.ms=soon", kerr.InvalidRequest},
		{thisBroker, opSet, "min.insync.replicas=2", kerr.InvalidConfig},
		{clusterDefault, opSet, "ssl.client.auth=required", kerr.InvalidRequest},
		{loggers, opSet, "root=LOUD", kerr.InvalidConfig},
		{loggers, opSet, "no.such.logger=INFO", kerr.InvalidConfig},
		{loggers, opDelete, "root", kerr.InvalidRequest},
		{loggers, opAppend, "root=INFO", kerr.InvalidRequest},
		{group, opSet, "consumer.session.timeout.ms=1", kerr.InvalidConfig},
		{group, opSet, "session.timeout.ms=50000", kerr.InvalidConfig},
		{resource{kmsg.ConfigResourceTypeGroupConfig, ""}, opSet, "consumer.session.timeout.ms=50000", kerr.InvalidRequest},
	} {
		got := tryAlter(e, c.resource, c.op, strings.Fields(c.settings)...)
		kit.Equal(t, fmt.Sprint(c.resource, c.op, " ", c.settings, ": ", text(got.ErrorMessage)), kerr.TypedErrorForCode(got.ErrorCode), c.want)
	}
}

func TestAGroupsSettingsAreKeptAndListed(t *testing.T) {
	e := kit.Shared(t)
	topic, group := e.Topic(1, 1), resource{kmsg.ConfigResourceTypeGroupConfig, e.Name()}
	awaitConfig(e, group, "consumer.session.timeout.ms", "45000", builtIn)
	alter(e, group, opSet, "consumer.session.timeout.ms=50000")
	awaitConfig(e, group, "consumer.session.timeout.ms", "50000", kmsg.ConfigSourceGroupConfig)

	var listed []resource
	for _, r := range kit.Do[*kmsg.ListConfigResourcesResponse](e, 1, &kmsg.ListConfigResourcesRequest{Version: 1}).ConfigResources {
		listed = append(listed, resource{kmsg.ConfigResourceType(r.Type), r.Name})
	}
	for _, want := range []resource{topicNamed(topic), group, thisBroker, {kmsg.ConfigResourceTypeBrokerLogger, "1"}} {
		kit.Equal(t, fmt.Sprint(want, " is listed"), slices.Contains(listed, want), true)
	}
	unknown := &kmsg.ListConfigResourcesRequest{Version: 1, ResourceTypes: []int8{99}}
	kit.Code(t, "an unknown type", kit.Do[*kmsg.ListConfigResourcesResponse](e, 1, unknown).ErrorCode, kerr.UnsupportedVersion)
}

func TestAWebConsoleIsToldThatThereAreNoACLsQuotasOrUsers(t *testing.T) {
	e := kit.Shared(t)
	kit.Code(t, "ACLs", kit.Do[*kmsg.DescribeACLsResponse](e, 1, &kmsg.DescribeACLsRequest{
		Version: 3, ResourceType: kmsg.ACLResourceTypeAny, ResourcePatternType: kmsg.ACLResourcePatternTypeAny,
		Operation: kmsg.ACLOperationAny, PermissionType: kmsg.ACLPermissionTypeAny,
	}).ErrorCode, kerr.SecurityDisabled)
	quotas := kit.Do[*kmsg.DescribeClientQuotasResponse](e, 1, &kmsg.DescribeClientQuotasRequest{Version: 1})
	kit.Code(t, "quotas", quotas.ErrorCode, nil)
	users := kit.Do[*kmsg.DescribeUserSCRAMCredentialsResponse](e, 1, &kmsg.DescribeUserSCRAMCredentialsRequest{})
	kit.Code(t, "users", users.ErrorCode, nil)
	metrics := kit.Do[*kmsg.ListConfigResourcesResponse](e, 1, &kmsg.ListConfigResourcesRequest{})
	kit.Code(t, "client metrics", metrics.ErrorCode, nil)
	kit.Equal(t, "entries", len(quotas.Entries)+len(users.Results)+len(metrics.ConfigResources), 0)
}

func TestDescribeTopicPartitionsNamesWhatIsWrongWithATopicOrACursor(t *testing.T) {
	e := kit.Shared(t)
	name := e.Topic(2, 1)
	ask := func(topic string, cursor *kmsg.DescribeTopicPartitionsRequestCursor) kmsg.DescribeTopicPartitionsResponseTopic {
		return kit.Do[*kmsg.DescribeTopicPartitionsResponse](e, 1, &kmsg.DescribeTopicPartitionsRequest{
			Topics: []kmsg.DescribeTopicPartitionsRequestTopic{{Topic: topic}}, Cursor: cursor, ResponsePartitionLimit: 10,
		}).Topics[0]
	}
	kit.Code(t, "unknown", ask(e.Name(), nil).ErrorCode, kerr.UnknownTopicOrPartition)
	kit.Code(t, "illegal", ask("a b", nil).ErrorCode, kerr.InvalidTopicException)
	kit.Code(t, "a cursor elsewhere", ask(name, &kmsg.DescribeTopicPartitionsRequestCursor{Topic: "a"}).ErrorCode, kerr.InvalidRequest)
	kit.Equal(t, "partitions after the cursor", len(ask(name, &kmsg.DescribeTopicPartitionsRequestCursor{Topic: name, Partition: 1}).Partitions), 1)
	kit.Equal(t, "operations", ask(name, nil).AuthorizedOperations, 0b1101_1111_1000)
}
