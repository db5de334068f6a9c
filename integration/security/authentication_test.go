//go:build unix

package security

import (
	"crypto/tls"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestPlainAdmitsOnlyTheUsersAndPasswordsOfTheJAASConfig(t *testing.T) {
	e := shared(t)
	kit.Code(t, "write after logging in", e.named("admin").produce(e.Topic(1, 1)), nil)
	for _, wrong := range [][2]string{{"admin", "wrong"}, {"admin", password("user1")}, {"nobody", password("nobody")}} {
		conn, err := e.login(withPlain(wrong[0], wrong[1]))
		kit.Equal[error](t, fmt.Sprint("login as ", wrong), err, kerr.SaslAuthenticationFailed)
		e.mustHangUp("after a failed login", conn, metadataRequest())
	}
}

func TestOnlyApiVersionsAndTheHandshakeAreServedBeforeAuthentication(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1)
	anonymous := &user{e: e, conn: e.dial(saslListener, nil)}
	kit.Code(t, "ApiVersions", do[*kmsg.ApiVersionsResponse](anonymous, &kmsg.ApiVersionsRequest{}).ErrorCode, nil)
	handshake := do[*kmsg.SASLHandshakeResponse](anonymous, &kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "GSSAPI"})
	kit.Code(t, "a mechanism that is not enabled", handshake.ErrorCode, kerr.UnsupportedSaslMechanism)
	kit.Equal(t, "mechanisms offered", fmt.Sprint(slices.Sorted(slices.Values(handshake.SupportedMechanisms))), "[PLAIN SCRAM-SHA-256 SCRAM-SHA-512]")

	// A broker may hang up, or first answer with an error.
	for _, shakeHands := range []bool{false, true} {
		anonymous.conn = e.dial(saslListener, nil)
		if shakeHands {
			kit.Code(t, "SaslHandshake", do[*kmsg.SASLHandshakeResponse](anonymous, &kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "PLAIN"}).ErrorCode, nil)
		}
		if resp, err := anonymous.conn.Do(kit.ProduceRequest(topic, 0, -1, kit.Batch(kit.KV("k", "v")))); err == nil {
			kit.Code(t, "write before logging in", resp.(*kmsg.ProduceResponse).Topics[0].Partitions[0].ErrorCode, kerr.IllegalSaslState)
		}
		e.mustHangUp("after a write before logging in", anonymous.conn, metadataRequest())
	}
	kit.Equal(t, "records written", e.ListOffset(1, topic, -1).Offset, 0)
}

func TestSCRAMAdmitsUsersMadeAtRunTimeUnderTheirOwnMechanism(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1)
	for m, other := range map[kadm.ScramMechanism]kadm.ScramMechanism{kadm.ScramSha256: kadm.ScramSha512, kadm.ScramSha512: kadm.ScramSha256} {
		name := e.Name()
		e.setSCRAM(m, name, "right")
		u := &user{e, "User:" + name, e.awaitLogin(withSCRAM(m, name, "right"), nil)}
		e.addACLs(u.allow(write, onTopic, topic))
		kit.Code(t, "write as that user", u.produce(topic), nil)

		_, err := e.login(withSCRAM(m, name, "wrong"))
		kit.Equal[error](t, "wrong password", err, kerr.SaslAuthenticationFailed)
		_, err = e.login(withSCRAM(other, name, "right"))
		kit.Equal[error](t, "other mechanism", err, kerr.SaslAuthenticationFailed)

		described, err := e.Admin.DescribeUserSCRAMs(e.Ctx, name)
		kit.Must(t, err)
		kit.Equal(t, "credentials", fmt.Sprint(described[name].CredInfos), fmt.Sprint([]kadm.CredInfo{{Mechanism: m, Iterations: 4096}}))
	}
}

func TestClientsWorkOverTLSAndAreToldTheAddressOfTheirOwnListener(t *testing.T) {
	e := shared(t)
	for listener, opts := range map[string][]kgo.Opt{tlsListener: nil, saslTLSListener: {kgo.SASL(withPlain("admin", password("admin")))}} {
		topic, value := e.Topic(1, 1), strings.Repeat("many TLS records ", 20_000)
		client := e.Client(append(opts, kgo.SeedBrokers(e.addrs[listener]), kgo.DialTLSConfig(e.tlsConfig(nil)),
			kgo.ConsumeTopics(topic), kgo.ProducerBatchCompression(kgo.NoCompression()))...)
		brokers, err := kadm.NewClient(client).ListBrokers(e.Ctx)
		kit.Must(t, err)
		kit.Equal(t, "address told on "+listener, fmt.Sprint(brokers[0].Host, ":", brokers[0].Port), e.addrs[listener])

		kit.Must(t, client.ProduceSync(e.Ctx, &kgo.Record{Topic: topic, Value: []byte(value)}).FirstErr())
		fetched := client.PollFetches(e.Ctx)
		kit.Must(t, fetched.Err())
		kit.Equal(t, "the value came back on "+listener, string(fetched.Records()[0].Value) == value, true)
	}
}

func TestMutualTLSNeedsATrustedCertificateWhoseSubjectIsThePrincipal(t *testing.T) {
	e := shared(t)
	topic, name, otherCA := e.Topic(1, 1), e.Name(), issue("another CA", nil)
	for what, certificate := range map[string]*tls.Certificate{"no certificate": nil, "another authority's": new(issue(name, &otherCA))} {
		e.mustHangUp(what, e.dial(mutualListener, e.tlsConfig(certificate)), metadataRequest())
	}
	u := &user{e, "User:CN=" + name + ",O=Example", e.dial(mutualListener, e.tlsConfig(new(issue(name, &e.ca))))}
	kit.Code(t, "write with no ACL", u.produce(topic), kerr.TopicAuthorizationFailed)
	e.addACLs(u.allow(write, onTopic, topic))
	kit.Code(t, "write with an ACL for the subject", u.produce(topic), nil)
}

func TestDescribeConfigsNeverReturnsSecrets(t *testing.T) {
	e := shared(t)
	resource := do[*kmsg.DescribeConfigsResponse](e.named("admin"), &kmsg.DescribeConfigsRequest{
		Version: 4, IncludeSynonyms: true, Resources: []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeBroker, ResourceName: "1"}},
	}).Resources[0]
	kit.Code(t, "DescribeConfigs", resource.ErrorCode, nil)
	hidden := map[string]bool{}
	for _, c := range resource.Configs {
		hidden[c.Name] = c.IsSensitive && c.Value == nil
		values := []*string{c.Value}
		for _, synonym := range c.ConfigSynonyms {
			values = append(values, synonym.Value)
		}
		for _, value := range values {
			if value != nil && strings.Contains(*value, password("admin")) {
				t.Errorf("%s gives a password away", c.Name)
			}
		}
	}
	for _, key := range []string{"listener.name.sasl_plaintext.plain.sasl.jaas.config", "ssl.keystore.password", "ssl.keystore.key"} {
		kit.Equal(t, key+" is listed as sensitive, with a null value", hidden[key], true)
	}
}
