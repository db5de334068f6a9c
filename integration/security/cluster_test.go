//go:build unix

package security

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/protocol"
)

// securedCluster has three processes with SASL_SSL on every listener. The nodes use SCRAM among themselves.
func securedCluster(t *testing.T) *env {
	if os.Getenv("BROKER") != "" {
		t.Skip("Kafka's controllers cannot start with SCRAM, and do not know minikafka's private requests")
	}
	t.Parallel()
	ca := issue("test CA", nil)
	server, escape := issue("broker", &ca), strings.NewReplacer("\n", `\n`)
	c, err := cluster.Prepare(cluster.Options{Nodes: 3, Props: map[string]string{
		"listener.security.protocol.map":       "PLAINTEXT:SASL_SSL,CONTROLLER:SASL_SSL",
		"inter.broker.listener.name":           "PLAINTEXT",
		"ssl.keystore.key":                     escape.Replace(keyPEM(server)),
		"ssl.keystore.certificate.chain":       escape.Replace(certificatePEM(server)),
		"ssl.truststore.certificates":          escape.Replace(certificatePEM(ca)),
		"sasl.enabled.mechanisms":              "PLAIN,SCRAM-SHA-512",
		"sasl.mechanism.inter.broker.protocol": "SCRAM-SHA-512",
		"sasl.mechanism.controller.protocol":   "SCRAM-SHA-512",
		"sasl.jaas.config": `org.apache.kafka.common.security.scram.ScramLoginModule required username="node" password="n"` +
			` user_admin="a" user_mallory="m";`,
		"authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
		"super.users":           "User:node;User:admin",
	}})
	kit.Must(t, err)
	t.Cleanup(c.Close)
	for _, n := range c.Nodes {
		kit.Must(t, n.Launch())
	}
	e := &env{kit.Attach(t, c), map[string]string{}, ca}
	e.Admin = kadm.NewClient(e.adminClient())
	kit.Eventually(t, func() error {
		brokers, err := e.Admin.ListBrokers(e.Ctx)
		if err == nil && len(brokers) < 3 {
			err = fmt.Errorf("%d brokers are up:\n%s", len(brokers), c.Node(1).LogTail())
		}
		return err
	})
	return e
}

func (e *env) adminClient(opts ...kgo.Opt) *kgo.Client {
	return e.Client(append(opts, kgo.DialTLSConfig(e.tlsConfig(nil)), kgo.SASL(withPlain("admin", "a")))...)
}

func TestAClusterWithSASLAndTLSEverywhereSurvivesTheLossOfEachNode(t *testing.T) {
	e := securedCluster(t)
	topic := e.Topic(3, 3, "min.insync.replicas=2")
	producer := e.adminClient(kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	written := 0
	for _, n := range e.Nodes { // Each leads a partition, and one of them is the controller.
		n.Kill()
		for partition := range int32(3) {
			kit.Must(t, producer.ProduceSync(e.Ctx, &kgo.Record{Partition: partition, Value: make([]byte, 300_000)}).FirstErr())
			written++
		}
		kit.Must(t, n.Launch())
		kit.Eventually(t, func() error {
			topics, err := kadm.NewClient(e.adminClient()).ListTopics(e.Ctx, topic)
			for _, p := range topics[topic].Partitions {
				if len(p.ISR) < 3 {
					return fmt.Errorf("partition %d has the ISR %v", p.Partition, p.ISR)
				}
			}
			return err
		})
	}
	consumer, read := e.adminClient(kgo.ConsumeTopics(topic)), 0
	for read < written {
		fetched := consumer.PollFetches(e.Ctx)
		kit.Must(t, fetched.Err())
		read += fetched.NumRecords()
	}
	kit.Equal(t, "records", read, written)
}

func TestNoPortLetsAnOrdinaryUserActAsANode(t *testing.T) {
	e := securedCluster(t)
	topic := e.Topic(1, 3)
	connect := func(addr string, loggedIn bool) *user {
		e.addrs[addr] = addr
		u := &user{e: e, principal: "User:mallory", conn: e.dial(addr, e.tlsConfig(nil))}
		if loggedIn {
			do[*kmsg.SASLHandshakeResponse](u, &kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "PLAIN"})
			login := &kmsg.SASLAuthenticateRequest{SASLAuthBytes: []byte("\x00mallory\x00m")}
			kit.Code(t, "login", do[*kmsg.SASLAuthenticateResponse](u, login).ErrorCode, nil)
		}
		return u
	}
	node := e.Node(1)
	refused := func(addr string, loggedIn bool, key kmsg.Key, cause string) {
		t.Helper()
		before, err := os.ReadFile(node.LogPath)
		kit.Must(t, err)
		e.mustHangUp(fmt.Sprint("private request ", key), connect(addr, loggedIn).conn, &protocol.Private{API: key, Body: []byte("{}")})
		kit.Eventually(t, func() error { // A malformed body would end the connection too.
			if after, _ := os.ReadFile(node.LogPath); !strings.Contains(string(after[len(before):]), cause) {
				return fmt.Errorf("the log does not say %q:\n%s", cause, node.LogTail())
			}
			return nil
		})
	}
	refused(node.ControllerAddr, false, protocol.KeyRaft, "before the SASL login")
	refused(node.ControllerAddr, true, protocol.KeyControl, "User:mallory may not act as a node")
	refused(node.Addr, true, protocol.KeyReport, "User:mallory may not act as a node")

	mallory := connect(node.Addr, true)
	grant := func(a acl) {
		resp, err := (&kmsg.CreateACLsRequest{Creations: []acl{a}}).RequestWith(e.Ctx, e.adminClient().Broker(1))
		kit.Must(t, err)
		kit.Code(t, "CreateAcls", resp.Results[0].ErrorCode, nil)
	}
	grant(mallory.allow(read, onTopic, topic))
	asFollower := kit.FetchRequest(topic, 0, 0)
	asFollower.ReplicaID = 2
	kit.Code(t, "a fetch as a follower", do[*kmsg.FetchResponse](mallory, asFollower).Topics[0].Partitions[0].ErrorCode, kerr.TopicAuthorizationFailed)

	grant(mallory.allow(kmsg.ACLOperationAll, onCluster, "kafka-cluster"))
	refused(node.ControllerAddr, true, protocol.KeyRaft, "User:mallory may not take part in Raft")
}
