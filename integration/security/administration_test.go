//go:build unix

package security

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestACLFiltersMatchByPatternAndDeletingOneTakesItsRightAway(t *testing.T) {
	e := shared(t)
	topic, u := e.Topic(1, 1), e.user()
	literal := u.allow(write, onTopic, topic)
	e.addACLs(literal, literal, prefixed(u.allow(read, onTopic, topic[:9])), u.allow(read, onTopic, "*"), u.allow(read, onGroup, topic))
	for pattern, want := range map[kmsg.ACLResourcePatternType]int{
		kmsg.ACLResourcePatternTypeLiteral: 1, kmsg.ACLResourcePatternTypePrefixed: 0,
		kmsg.ACLResourcePatternTypeAny: 1, kmsg.ACLResourcePatternTypeMatch: 3,
	} {
		found := 0
		for _, r := range kit.Do[*kmsg.DescribeACLsResponse](e.Env, 1, &kmsg.DescribeACLsRequest{
			Version: 3, ResourceType: onTopic, ResourceName: &topic, ResourcePatternType: pattern, Principal: &u.principal,
			Operation: kmsg.ACLOperationAny, PermissionType: kmsg.ACLPermissionTypeAny,
		}).Resources {
			found += len(r.ACLs)
		}
		kit.Equal(t, pattern.String(), found, want)
	}
	kit.Code(t, "write", u.produce(topic), nil)
	e.removeACL(literal)
	kit.Code(t, "write once the ACL is gone", u.produce(topic), kerr.TopicAuthorizationFailed)
}

func TestAMalformedACLIsRefusedAndItsNeighbourIsCreated(t *testing.T) {
	e := shared(t)
	u, nameless := e.user(), &user{principal: "alice"}
	good := u.allow(read, onGroup, e.Name())
	results := kit.Do[*kmsg.CreateACLsResponse](e.Env, 1, &kmsg.CreateACLsRequest{Version: 3, Creations: []acl{
		u.allow(read, onTopic, ""), u.allow(kmsg.ACLOperationAlter, onCluster, "mine"), nameless.allow(read, onTopic, "t"), good,
	}}).Results
	for i, want := range []*kerr.Error{kerr.InvalidRequest, kerr.InvalidRequest, kerr.InvalidRequest, nil} {
		kit.Code(t, fmt.Sprint("creation ", i), results[i].ErrorCode, want)
	}
	e.awaitACL(good, 1)
}

func TestTopicAdministrationGoesByEachTopicsACLs(t *testing.T) {
	e := shared(t)
	mine, other, u := e.Name(), e.Topic(1, 1), e.user()
	e.addACLs(u.allow(kmsg.ACLOperationCreate, onTopic, mine), prefixed(u.allow(kmsg.ACLOperationDescribe, onTopic, other)))
	created := do[*kmsg.CreateTopicsResponse](u, &kmsg.CreateTopicsRequest{
		Version: 7, TimeoutMillis: 30_000, Topics: []kmsg.CreateTopicsRequestTopic{{Topic: mine, NumPartitions: 1, ReplicationFactor: 1}},
	}).Topics[0]
	kit.Code(t, "create", created.ErrorCode, nil)
	kit.Code(t, "its configs", created.ConfigErrorCode, kerr.TopicAuthorizationFailed)
	kit.Equal(t, "configs shown", len(created.Configs), 0)

	for topic, want := range map[string]*kerr.Error{
		other: kerr.TopicAuthorizationFailed, other + "-missing": kerr.UnknownTopicOrPartition, "hidden": kerr.TopicAuthorizationFailed,
	} {
		req := &kmsg.DeleteTopicsRequest{Version: 5, TopicNames: []string{topic}, TimeoutMillis: 30_000}
		kit.Code(t, "delete "+topic, do[*kmsg.DeleteTopicsResponse](u, req).Topics[0].ErrorCode, want)
	}
	var listed []string
	for _, topic := range do[*kmsg.DescribeTopicPartitionsResponse](u, &kmsg.DescribeTopicPartitionsRequest{ResponsePartitionLimit: 2000}).Topics {
		if strings.HasPrefix(*topic.Topic, "TestTopicAdministration") {
			listed = append(listed, *topic.Topic)
		}
	}
	kit.Equal(t, "topics listed", fmt.Sprint(listed), "["+other+"]")
}

func TestAnIdempotentProducerNeedsWriteOnAnyTopicEvenAMissingOne(t *testing.T) {
	e := fresh(t) // On the shared broker, other tests let every user write to their topics.
	u := e.user()
	initialise := func() int16 {
		return do[*kmsg.InitProducerIDResponse](u, &kmsg.InitProducerIDRequest{Version: 4, ProducerID: -1, ProducerEpoch: -1}).ErrorCode
	}
	kit.Code(t, "with no ACL", initialise(), kerr.ClusterAuthorizationFailed)
	e.addACLs(prefixed(u.allow(write, onTopic, "missing")))
	kit.Eventually(t, func() error { return kerr.ErrorForCode(initialise()) })
}

func TestSCRAMCredentialsAreCheckedAndCanBeDeleted(t *testing.T) {
	e := shared(t)
	name := e.Name()
	type (
		upsertions = []kmsg.AlterUserSCRAMCredentialsRequestUpsertion
		deletions  = []kmsg.AlterUserSCRAMCredentialsRequestDeletion
	)
	set := func(name string, mechanism int8, iterations int32) upsertions {
		return upsertions{{Name: name, Mechanism: mechanism, Iterations: iterations, Salt: []byte("salt"), SaltedPassword: make([]byte, 32)}}
	}
	e.setSCRAM(kadm.ScramSha256, name, "right")
	for _, c := range []struct {
		what   string
		remove deletions
		set    upsertions
		want   *kerr.Error
	}{
		{"too few iterations", nil, set(name, 1, 4095), kerr.UnacceptableCredential},
		{"too many iterations", nil, set(name, 1, 16385), kerr.UnacceptableCredential},
		{"no name", nil, set("", 1, 4096), kerr.UnacceptableCredential},
		{"an unknown mechanism", nil, set(name, 3, 4096), kerr.UnsupportedSaslMechanism},
		{"one user twice", deletions{{Name: name, Mechanism: 1}}, set(name, 2, 4096), kerr.DuplicateResource},
		{"deleting what is not there", deletions{{Name: name, Mechanism: 2}}, nil, kerr.ResourceNotFound},
		{"deleting", deletions{{Name: name, Mechanism: 1}}, nil, nil},
	} {
		req := &kmsg.AlterUserSCRAMCredentialsRequest{Deletions: c.remove, Upsertions: c.set}
		results := kit.Do[*kmsg.AlterUserSCRAMCredentialsResponse](e.Env, 1, req).Results
		kit.Equal(t, c.what+": results", len(results), 1)
		kit.Code(t, c.what, results[0].ErrorCode, c.want)
	}
	e.awaitLogin(withSCRAM(kadm.ScramSha256, name, "right"), kerr.SaslAuthenticationFailed)
	req := &kmsg.DescribeUserSCRAMCredentialsRequest{Users: []kmsg.DescribeUserSCRAMCredentialsRequestUser{{Name: name}}}
	kit.Code(t, "describe", kit.Do[*kmsg.DescribeUserSCRAMCredentialsResponse](e.Env, 1, req).Results[0].ErrorCode, kerr.ResourceNotFound)
}
