//go:build unix

package security

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestEverythingIsDeniedByDefaultExceptToSuperUsers(t *testing.T) {
	e := shared(t)
	topic, u, admin := e.Topic(1, 1), e.user(), e.named("admin")
	kit.Code(t, "write", u.produce(topic), kerr.TopicAuthorizationFailed)
	kit.Code(t, "read", u.fetch(topic), kerr.TopicAuthorizationFailed)
	kit.Code(t, "create a topic", u.createTopic(e.Name()), kerr.TopicAuthorizationFailed)
	deleted := do[*kmsg.DeleteTopicsResponse](u, &kmsg.DeleteTopicsRequest{Version: 5, TopicNames: []string{topic}, TimeoutMillis: 30_000})
	kit.Code(t, "delete a topic", deleted.Topics[0].ErrorCode, kerr.TopicAuthorizationFailed)
	configs := do[*kmsg.DescribeConfigsResponse](u, &kmsg.DescribeConfigsRequest{
		Version: 4, Resources: []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeBroker, ResourceName: "1"}},
	})
	kit.Code(t, "read broker settings", configs.Resources[0].ErrorCode, kerr.ClusterAuthorizationFailed)
	created := do[*kmsg.CreateACLsResponse](u, &kmsg.CreateACLsRequest{Version: 3, Creations: []acl{u.allow(write, onTopic, topic)}})
	kit.Code(t, "create an ACL", created.Results[0].ErrorCode, kerr.ClusterAuthorizationFailed)
	kit.Equal(t, "records written", e.ListOffset(1, topic, -1).Offset, 0)

	e.addACLs(denied(admin.allow(kmsg.ACLOperationAll, onTopic, topic)))
	kit.Code(t, "a super user's write, though an ACL denies it", admin.produce(topic), nil)
}

func TestACLsMatchByNamePrefixOrWildcardAndDenyBeatsAllow(t *testing.T) {
	e := shared(t)
	everyone := &user{principal: "User:*"}
	for _, c := range []struct {
		what    string
		acls    func(u *user, topic string) []acl
		allowed bool
	}{
		{"literal", func(u *user, topic string) []acl { return []acl{u.allow(write, onTopic, topic)} }, true},
		{"literal that is only a prefix", func(u *user, topic string) []acl { return []acl{u.allow(write, onTopic, topic[:9])} }, false},
		{"prefix", func(u *user, topic string) []acl { return []acl{prefixed(u.allow(write, onTopic, topic[:9]))} }, true},
		{"longer prefix", func(u *user, topic string) []acl { return []acl{prefixed(u.allow(write, onTopic, topic+"x"))} }, false},
		{"any topic", func(u *user, _ string) []acl { return []acl{u.allow(write, onTopic, "*")} }, true},
		{"any user", func(_ *user, topic string) []acl { return []acl{everyone.allow(write, onTopic, topic)} }, true},
		{"any operation", func(u *user, topic string) []acl { return []acl{u.allow(kmsg.ACLOperationAll, onTopic, topic)} }, true},
		{"another operation", func(u *user, topic string) []acl { return []acl{u.allow(read, onTopic, topic)} }, false},
		{"group of that name", func(u *user, topic string) []acl { return []acl{u.allow(kmsg.ACLOperationAll, onGroup, topic)} }, false},
		{"narrow deny, broad allow", func(u *user, topic string) []acl {
			return []acl{denied(u.allow(write, onTopic, topic)), u.allow(write, onTopic, "*")}
		}, false},
		{"narrow allow, broad deny", func(u *user, topic string) []acl {
			return []acl{u.allow(write, onTopic, topic), denied(prefixed(u.allow(write, onTopic, topic[:9])))}
		}, false},
	} {
		topic, u, want := e.Topic(1, 1), e.user(), kerr.TopicAuthorizationFailed
		if c.allowed {
			want = nil
		}
		e.addACLs(c.acls(u, topic)...)
		kit.Code(t, c.what, u.produce(topic), want)
	}
}

func TestMetadataHidesTopicsThatAUserMayNotDescribe(t *testing.T) {
	e := shared(t)
	visible, hidden, missing, u := e.Topic(1, 1), e.Topic(1, 1), e.Name(), e.user()
	e.addACLs(u.allow(read, onTopic, visible)) // Read implies Describe.
	listed := map[string]bool{}
	for _, topic := range do[*kmsg.MetadataResponse](u, metadataRequest()).Topics {
		listed[*topic.Topic] = true
	}
	kit.Equal(t, "the readable topic is listed", listed[visible], true)
	kit.Equal(t, "the other topic is listed", listed[hidden], false)
	kit.Equal(t, "operations on the readable topic", u.lookUp(visible).AuthorizedOperations, 1<<read|1<<kmsg.ACLOperationDescribe)

	// The answer does not say whether the topic exists.
	for _, topic := range []string{hidden, missing} {
		got := u.lookUp(topic)
		kit.Code(t, topic, got.ErrorCode, kerr.TopicAuthorizationFailed)
		kit.Equal(t, "partitions shown", len(got.Partitions), 0)
		kit.Equal(t, "topic id shown", got.TopicID, [16]byte{})
	}
	kit.Code(t, "creating the missing topic, which the look-up must not have done", e.named("admin").createTopic(missing), nil)
}

func TestGroupsAndTransactionalIDsNeedTheirOwnACLs(t *testing.T) {
	e := shared(t)
	topic, name, u := e.Topic(1, 1), e.Name(), e.user()
	// answer waits out the codes of a coordinator that is still being set up.
	answer := func(ask func() int16) (code int16) {
		kit.Eventually(t, func() error {
			code = ask()
			if kerr.IsRetriable(kerr.ErrorForCode(code)) {
				return kerr.ErrorForCode(code)
			}
			return nil
		})
		return code
	}
	find := func(kind int8) int16 {
		return answer(func() int16 {
			return do[*kmsg.FindCoordinatorResponse](u, &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorType: kind, CoordinatorKey: name}).ErrorCode
		})
	}
	commit := func() int16 {
		return do[*kmsg.OffsetCommitResponse](u, &kmsg.OffsetCommitRequest{Version: 8, Group: name, Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{
			{Topic: topic, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: 1}}},
		}}).Topics[0].Partitions[0].ErrorCode
	}
	join := func() int16 {
		return do[*kmsg.JoinGroupResponse](u, &kmsg.JoinGroupRequest{
			Version: 5, Group: name, SessionTimeoutMillis: 10_000, ProtocolType: "consumer", Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "range"}},
		}).ErrorCode
	}
	initTxn := func() int16 {
		req := &kmsg.InitProducerIDRequest{Version: 4, TransactionalID: &name, TransactionTimeoutMillis: 60_000, ProducerID: -1, ProducerEpoch: -1}
		return do[*kmsg.InitProducerIDResponse](u, req).ErrorCode
	}

	kit.Code(t, "find the group", find(0), kerr.GroupAuthorizationFailed)
	kit.Code(t, "join", join(), kerr.GroupAuthorizationFailed)
	kit.Code(t, "commit", commit(), kerr.GroupAuthorizationFailed)
	e.addACLs(u.allow(read, onGroup, name))
	kit.Code(t, "find the group with Read on it", find(0), nil)
	kit.Code(t, "commit with Read on the group alone", answer(commit), kerr.TopicAuthorizationFailed)
	e.addACLs(u.allow(read, onTopic, topic))
	kit.Code(t, "commit with Read on both", answer(commit), nil)
	kit.Code(t, "join with Read on the group", join(), kerr.MemberIDRequired)

	kit.Code(t, "find the transactional id", find(1), kerr.TransactionalIDAuthorizationFailed)
	kit.Code(t, "InitProducerId", initTxn(), kerr.TransactionalIDAuthorizationFailed)
	e.addACLs(u.allow(write, onTxnID, name))
	kit.Code(t, "find the transactional id with Write on it", find(1), nil)
	kit.Code(t, "InitProducerId with Write", answer(initTxn), nil)
}

func TestACLsAndSCRAMUsersSurviveRestart(t *testing.T) {
	e := fresh(t)
	topic, u := e.Topic(1, 1), &user{e: e, principal: "User:carol"}
	e.setSCRAM(kadm.ScramSha512, "carol", "right")
	e.addACLs(u.allow(kmsg.ACLOperationAll, onTopic, topic), denied(u.allow(read, onTopic, topic)))
	e.restart(false)

	u.conn = e.awaitLogin(withSCRAM(kadm.ScramSha512, "carol", "right"), nil)
	kit.Code(t, "denied read", u.fetch(topic), kerr.TopicAuthorizationFailed)
	kit.Eventually(t, func() error { return kerr.ErrorForCode(e.ListOffset(1, topic, -1).ErrorCode) })
	kit.Code(t, "allowed write", u.produce(topic), nil)
}
