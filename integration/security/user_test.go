//go:build unix

package security

import (
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

// dial connects to a listener, through TLS if there is a config.
func (e *env) dial(listener string, config *tls.Config) *cluster.Conn {
	e.T.Helper()
	conn, err := cluster.Dial(e.addrs[listener])
	kit.Must(e.T, err)
	if config != nil {
		conn.Conn = tls.Client(conn.Conn, config)
	}
	e.T.Cleanup(func() { _ = conn.Close() })
	return conn
}

func withPlain(user, password string) sasl.Mechanism {
	return plain.Auth{User: user, Pass: password}.AsMechanism()
}

func withSCRAM(m kadm.ScramMechanism, user, password string) sasl.Mechanism {
	if m == kadm.ScramSha256 {
		return scram.Auth{User: user, Pass: password}.AsSha256Mechanism()
	}
	return scram.Auth{User: user, Pass: password}.AsSha512Mechanism()
}

// login runs a SASL exchange on a new connection. A refusal is returned as its Kafka error.
func (e *env) login(m sasl.Mechanism) (*cluster.Conn, error) {
	e.T.Helper()
	conn := e.dial(saslListener, nil)
	handshake, err := conn.Do(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: m.Name()})
	kit.Must(e.T, err)
	kit.Code(e.T, "SaslHandshake", handshake.(*kmsg.SASLHandshakeResponse).ErrorCode, nil)
	session, message, err := m.Authenticate(e.Ctx, e.addrs[saslListener])
	kit.Must(e.T, err)
	for done := false; !done; {
		resp, err := conn.Do(&kmsg.SASLAuthenticateRequest{Version: 2, SASLAuthBytes: message})
		kit.Must(e.T, err)
		answer := resp.(*kmsg.SASLAuthenticateResponse)
		if answer.ErrorCode != 0 {
			return conn, kerr.ErrorForCode(answer.ErrorCode)
		}
		done, message, err = session.Challenge(answer.SASLAuthBytes)
		kit.Must(e.T, err)
	}
	return conn, nil
}

// awaitLogin waits until logging in gives this outcome, since credentials reach the listeners after the response.
func (e *env) awaitLogin(m sasl.Mechanism, want error) (conn *cluster.Conn) {
	e.T.Helper()
	kit.Eventually(e.T, func() (err error) {
		if conn, err = e.login(m); !errors.Is(err, want) {
			return fmt.Errorf("%s login gives %w, want %w", m.Name(), err, want)
		}
		return nil
	})
	return conn
}

func (e *env) setSCRAM(m kadm.ScramMechanism, user, password string) {
	e.T.Helper()
	altered, err := e.Admin.AlterUserSCRAMs(e.Ctx, nil, []kadm.UpsertSCRAM{{User: user, Mechanism: m, Iterations: 4096, Password: password}})
	kit.Must(e.T, errors.Join(err, altered.Error()))
	e.awaitLogin(withSCRAM(m, user, password), nil)
}

func metadataRequest() *kmsg.MetadataRequest { return &kmsg.MetadataRequest{Version: 12} }

// mustHangUp fails the test unless the broker closes the connection and leaves the request unanswered.
func (e *env) mustHangUp(what string, conn *cluster.Conn, req kmsg.Request) {
	e.T.Helper()
	if _, err := conn.Do(req); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		e.T.Errorf("%s: the connection stayed open (%v)", what, err)
	}
}

// user is an authenticated connection.
type user struct {
	e         *env
	principal string
	conn      *cluster.Conn
}

var usersTaken atomic.Int64

// user logs in with PLAIN as someone who has no ACLs yet.
func (e *env) user() *user { e.T.Helper(); return e.named(fmt.Sprint("user", usersTaken.Add(1))) }

func (e *env) named(name string) *user {
	e.T.Helper()
	conn, err := e.login(withPlain(name, password(name)))
	kit.Must(e.T, err)
	return &user{e, "User:" + name, conn}
}

func do[Resp kmsg.Response](u *user, req kmsg.Request) Resp {
	u.e.T.Helper()
	resp, err := u.conn.Do(req)
	kit.Must(u.e.T, err)
	return resp.(Resp)
}

func (u *user) produce(topic string) int16 {
	u.e.T.Helper()
	return do[*kmsg.ProduceResponse](u, kit.ProduceRequest(topic, 0, -1, kit.Batch(kit.KV("k", "v")))).Topics[0].Partitions[0].ErrorCode
}

func (u *user) fetch(topic string) int16 {
	u.e.T.Helper()
	return do[*kmsg.FetchResponse](u, kit.FetchRequest(topic, 0, 0)).Topics[0].Partitions[0].ErrorCode
}

// lookUp asks for one topic's metadata, and would have it created if it were missing.
func (u *user) lookUp(topic string) kmsg.MetadataResponseTopic {
	u.e.T.Helper()
	req := metadataRequest()
	req.Topics, req.AllowAutoTopicCreation, req.IncludeTopicAuthorizedOperations = []kmsg.MetadataRequestTopic{{Topic: &topic}}, true, true
	return do[*kmsg.MetadataResponse](u, req).Topics[0]
}

func (u *user) createTopic(name string) int16 {
	u.e.T.Helper()
	req := &kmsg.CreateTopicsRequest{Version: 7, TimeoutMillis: 30_000, Topics: []kmsg.CreateTopicsRequestTopic{{Topic: name, NumPartitions: 1, ReplicationFactor: 1}}}
	return do[*kmsg.CreateTopicsResponse](u, req).Topics[0].ErrorCode
}

type acl = kmsg.CreateACLsRequestCreation

const (
	onTopic, onGroup   = kmsg.ACLResourceTypeTopic, kmsg.ACLResourceTypeGroup
	onTxnID, onCluster = kmsg.ACLResourceTypeTransactionalId, kmsg.ACLResourceTypeCluster
	read, write        = kmsg.ACLOperationRead, kmsg.ACLOperationWrite
)

// allow is a literal ACL for any host.
func (u *user) allow(op kmsg.ACLOperation, kind kmsg.ACLResourceType, name string) acl {
	return acl{
		Principal: u.principal, Host: "*", Operation: op, PermissionType: kmsg.ACLPermissionTypeAllow,
		ResourceType: kind, ResourceName: name, ResourcePatternType: kmsg.ACLResourcePatternTypeLiteral,
	}
}

func denied(a acl) acl   { a.PermissionType = kmsg.ACLPermissionTypeDeny; return a }
func prefixed(a acl) acl { a.ResourcePatternType = kmsg.ACLResourcePatternTypePrefixed; return a }

// addACLs creates ACLs and waits until the broker has them.
func (e *env) addACLs(acls ...acl) {
	e.T.Helper()
	for _, a := range acls {
		resp := kit.Do[*kmsg.CreateACLsResponse](e.Env, 1, &kmsg.CreateACLsRequest{Version: 3, Creations: []acl{a}})
		kit.Code(e.T, "CreateAcls", resp.Results[0].ErrorCode, nil)
		e.awaitACL(a, 1)
	}
}

// removeACL deletes exactly one ACL and waits until the broker has dropped it.
func (e *env) removeACL(a acl) {
	e.T.Helper()
	result := kit.Do[*kmsg.DeleteACLsResponse](e.Env, 1, &kmsg.DeleteACLsRequest{Version: 3, Filters: []kmsg.DeleteACLsRequestFilter{{
		ResourceType: a.ResourceType, ResourceName: &a.ResourceName, ResourcePatternType: a.ResourcePatternType,
		Principal: &a.Principal, Host: &a.Host, Operation: a.Operation, PermissionType: a.PermissionType,
	}}}).Results[0]
	kit.Code(e.T, "DeleteAcls", result.ErrorCode, nil)
	kit.Equal(e.T, "ACLs deleted", len(result.MatchingACLs), 1)
	e.awaitACL(a, 0)
}

func (e *env) awaitACL(a acl, want int) {
	e.T.Helper()
	kit.Eventually(e.T, func() error {
		resp := kit.Do[*kmsg.DescribeACLsResponse](e.Env, 1, &kmsg.DescribeACLsRequest{
			Version: 3, ResourceType: a.ResourceType, ResourceName: &a.ResourceName, ResourcePatternType: a.ResourcePatternType,
			Principal: &a.Principal, Host: &a.Host, Operation: a.Operation, PermissionType: a.PermissionType,
		})
		if len(resp.Resources) != want {
			return fmt.Errorf("DescribeAcls finds %d resources for %+v, want %d", len(resp.Resources), a, want)
		}
		return nil
	})
}
