//go:build unix

package security

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

// step is an ACL that a request needs, and the error that it gets until then.
type step struct {
	op      kmsg.ACLOperation
	kind    kmsg.ACLResourceType
	refusal *kerr.Error
}

func TestEachCoordinatorRequestNeedsItsACLs(t *testing.T) {
	t.Parallel()
	e := fresh(t) // On the shared broker, other tests let every user write to their topics.
	topic, group, id := e.Topic(1, 1), e.Name(), e.Name()
	names := map[kmsg.ACLResourceType]string{onTopic: topic, onGroup: group, onTxnID: id, onCluster: "kafka-cluster"}
	for kind, key := range []string{group, id} {
		kit.Eventually(t, func() error {
			find := &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorType: int8(kind), CoordinatorKey: key}
			return kerr.ErrorForCode(kit.Do[*kmsg.FindCoordinatorResponse](e.Env, 1, find).ErrorCode)
		})
	}
	commit := &kmsg.OffsetCommitRequest{Version: 9, Group: group, Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{
		{Topic: topic, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{}}},
	}}
	kit.Eventually(t, func() error {
		return kerr.ErrorForCode(kit.Do[*kmsg.OffsetCommitResponse](e.Env, 1, commit).Topics[0].Partitions[0].ErrorCode)
	})
	const describe = kmsg.ACLOperationDescribe
	var (
		readGroup     = step{read, onGroup, kerr.GroupAuthorizationFailed}
		describeGroup = step{describe, onGroup, kerr.GroupAuthorizationFailed}
		deleteGroup   = step{kmsg.ACLOperationDelete, onGroup, kerr.GroupAuthorizationFailed}
		readTopic     = step{read, onTopic, kerr.TopicAuthorizationFailed}
		describeTopic = step{describe, onTopic, kerr.TopicAuthorizationFailed}
		writeID       = step{write, onTxnID, kerr.TransactionalIDAuthorizationFailed}
		describeID    = step{describe, onTxnID, kerr.TransactionalIDAuthorizationFailed}
		first         = []int32{0}
	)
	for _, c := range []struct {
		req   kmsg.Request
		steps []step
	}{
		{&kmsg.FindCoordinatorRequest{Version: 4, CoordinatorKeys: []string{group}}, []step{describeGroup}},
		{&kmsg.FindCoordinatorRequest{Version: 3, CoordinatorType: 1, CoordinatorKey: id}, []step{describeID}},
		{&kmsg.JoinGroupRequest{Version: 9, Group: group}, []step{readGroup}},
		{&kmsg.SyncGroupRequest{Version: 4, Group: group}, []step{readGroup}},
		{&kmsg.HeartbeatRequest{Version: 4, Group: group}, []step{readGroup}},
		{&kmsg.LeaveGroupRequest{Version: 5, Group: group}, []step{readGroup}},
		{&kmsg.ConsumerGroupHeartbeatRequest{Version: 1, Group: group, SubscribedTopicNames: []string{topic}}, []step{readGroup, describeTopic}},
		{&kmsg.ConsumerGroupDescribeRequest{Version: 1, Groups: []string{group}}, []step{describeGroup}},
		{&kmsg.DescribeGroupsRequest{Version: 5, Groups: []string{group}}, []step{describeGroup}},
		{&kmsg.ShareGroupHeartbeatRequest{Version: 1, GroupID: group, SubscribedTopicNames: []string{topic}}, []step{readGroup, describeTopic}},
		{&kmsg.ShareGroupDescribeRequest{Version: 1, GroupIDs: []string{group}}, []step{describeGroup}},
		{&kmsg.DescribeShareGroupOffsetsRequest{Groups: []kmsg.DescribeShareGroupOffsetsRequestGroup{{GroupID: group, Topics: []kmsg.DescribeShareGroupOffsetsRequestGroupTopic{{Topic: topic, Partitions: first}}}}}, []step{describeGroup, describeTopic}},
		{&kmsg.StreamsGroupHeartbeatRequest{Group: group, Topology: &kmsg.StreamsGroupHeartbeatRequestTopology{Subtopologies: []kmsg.StreamsGroupHeartbeatRequestTopologySubtopology{{SourceTopics: []string{topic}}}}}, []step{readGroup, describeTopic}},
		{&kmsg.StreamsGroupDescribeRequest{Groups: []string{group}}, []step{describeGroup}},
		{commit, []step{readGroup, readTopic}},
		{&kmsg.OffsetFetchRequest{Version: 1, Group: group, Topics: []kmsg.OffsetFetchRequestTopic{{Topic: topic, Partitions: first}}}, []step{describeGroup, describeTopic}},
		{&kmsg.OffsetDeleteRequest{Group: group, Topics: []kmsg.OffsetDeleteRequestTopic{{Topic: topic, Partitions: []kmsg.OffsetDeleteRequestTopicPartition{{}}}}}, []step{deleteGroup, readTopic}},
		{&kmsg.DeleteGroupsRequest{Version: 2, Groups: []string{group}}, []step{deleteGroup}},
		{&kmsg.InitProducerIDRequest{Version: 4, TransactionalID: &id}, []step{writeID}},
		{&kmsg.InitProducerIDRequest{Version: 4}, []step{{write, onTopic, kerr.ClusterAuthorizationFailed}}},
		{&kmsg.AddPartitionsToTxnRequest{Version: 3, TransactionalID: id, Topics: []kmsg.AddPartitionsToTxnRequestTopic{{Topic: topic, Partitions: first}}}, []step{writeID, {write, onTopic, kerr.TopicAuthorizationFailed}}},
		{&kmsg.AddPartitionsToTxnRequest{Version: 5, Transactions: []kmsg.AddPartitionsToTxnRequestTransaction{{TransactionalID: id, Topics: []kmsg.AddPartitionsToTxnRequestTransactionTopic{{Topic: topic, Partitions: first}}}}}, []step{{kmsg.ACLOperationClusterAction, onCluster, kerr.ClusterAuthorizationFailed}}},
		{&kmsg.AddOffsetsToTxnRequest{Version: 3, TransactionalID: id, Group: group}, []step{writeID, readGroup}},
		{&kmsg.TxnOffsetCommitRequest{Version: 3, TransactionalID: id, Group: group, Topics: []kmsg.TxnOffsetCommitRequestTopic{{Topic: topic, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{{}}}}}, []step{writeID, readGroup, readTopic}},
		{&kmsg.EndTxnRequest{Version: 5, TransactionalID: id}, []step{writeID}},
		{&kmsg.WriteTxnMarkersRequest{Version: 1, Markers: []kmsg.WriteTxnMarkersRequestMarker{{Topics: []kmsg.WriteTxnMarkersRequestMarkerTopic{{Topic: topic, Partitions: first}}}}}, []step{{kmsg.ACLOperationAlter, onCluster, kerr.ClusterAuthorizationFailed}}},
		{&kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{id}}, []step{describeID}},
		{&kmsg.DescribeProducersRequest{Topics: []kmsg.DescribeProducersRequestTopic{{Topic: topic, Partitions: first}}}, []step{readTopic}},
	} {
		u := e.user()
		for _, s := range c.steps {
			kit.Code(t, fmt.Sprintf("%T without %v on the %v", c.req, s.op, s.kind), refusalIn(do[kmsg.Response](u, c.req)), s.refusal)
			e.addACLs(u.allow(s.op, s.kind, names[s.kind]))
		}
		kit.Code(t, fmt.Sprintf("%T with its ACLs", c.req), refusalIn(do[kmsg.Response](u, c.req)), nil)
	}
}

// refusalIn finds an authorization error at any depth of a response.
func refusalIn(resp kmsg.Response) int16 {
	printed := fmt.Sprintf("%+v", resp)
	for _, e := range []*kerr.Error{
		kerr.TopicAuthorizationFailed, kerr.GroupAuthorizationFailed, kerr.ClusterAuthorizationFailed, kerr.TransactionalIDAuthorizationFailed,
	} {
		if regexp.MustCompile(fmt.Sprintf(`ErrorCode:%d\b`, e.Code)).MatchString(printed) {
			return e.Code
		}
	}
	return 0
}
