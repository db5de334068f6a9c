//go:build unix

// Package security tests SASL, TLS and ACLs, configured with Kafka's own settings.
package security

import (
	"crypto/tls"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

// The listeners beside PLAINTEXT, whose anonymous clients are super users.
const (
	saslListener    = "SASL_PLAINTEXT"
	saslTLSListener = "SASL_SSL"
	tlsListener     = "SSL"
	mutualListener  = "MUTUAL"
)

const plainUsers = 200 // user1 and on, besides admin. The broker's file gives each the password(name).

func password(user string) string { return user + "-secret" }

// broker is a one-node cluster with secured listeners and an authorizer.
type broker struct {
	*cluster.Cluster
	addrs map[string]string // By listener name.
	ca    tls.Certificate   // Signs the broker's certificate and those of trusted clients.
}

func startBroker(extra map[string]string) (*broker, error) {
	props := map[string]string{
		"listener.security.protocol.map":       "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL,MUTUAL:SSL",
		"inter.broker.listener.name":           "PLAINTEXT",
		"sasl.enabled.mechanisms":              "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
		"ssl.keystore.type":                    "PEM",
		"ssl.truststore.type":                  "PEM",
		"listener.name.mutual.ssl.client.auth": "required",
		"authorizer.class.name":                "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
		"super.users":                          "User:ANONYMOUS;User:admin",
	}
	jaas := `org.apache.kafka.common.security.plain.PlainLoginModule required user_admin="` + password("admin") + `"`
	for i := 1; i <= plainUsers; i++ {
		jaas += fmt.Sprintf(` user_user%d="%s"`, i, password(fmt.Sprint("user", i)))
	}
	for _, prefix := range []string{"listener.name.sasl_plaintext.", "listener.name.sasl_ssl."} {
		props[prefix+"plain.sasl.jaas.config"] = jaas + ";"
		props[prefix+"scram-sha-256.sasl.jaas.config"] = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
		props[prefix+"scram-sha-512.sasl.jaas.config"] = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
	}
	maps.Copy(props, extra)
	c, err := cluster.Prepare(cluster.Options{Props: props})
	if err != nil {
		return nil, err
	}
	b := &broker{Cluster: c, addrs: map[string]string{}, ca: issue("test CA", nil)}
	if err = b.configure(); err == nil {
		if err = c.Node(1).Launch(); err == nil {
			err = c.WaitReady()
		}
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return b, nil
}

// configure adds the settings that depend on the node's own folder and ports.
func (b *broker) configure() error {
	var listeners string
	for _, name := range []string{saslListener, saslTLSListener, tlsListener, mutualListener} {
		b.addrs[name] = cluster.FreeAddr()
		listeners += "," + name + "://" + b.addrs[name]
	}
	path, keystore, truststore := b.Node(1).ConfigPath, filepath.Join(b.Dir, "keystore.pem"), filepath.Join(b.Dir, "truststore.pem")
	prepared, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text := regexp.MustCompile(`(?m)^(advertised\.)?listeners=.*$`).ReplaceAllString(string(prepared), "${0}"+listeners)
	text += "ssl.keystore.location=" + keystore + "\nssl.truststore.location=" + truststore + "\n"
	server := issue("broker", &b.ca)
	for path, text := range map[string]string{path: text, keystore: keyPEM(server) + certificatePEM(server), truststore: certificatePEM(b.ca)} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

var (
	started      *broker
	sharedBroker = sync.OnceValues(func() (_ *broker, err error) {
		started, err = startBroker(nil)
		return started, err
	})
)

func TestMain(m *testing.M) {
	m.Run()
	if started != nil {
		started.Close()
	}
}

// env is a broker as one test sees it. What it has from kit.Env goes through PLAINTEXT, as a super user.
type env struct {
	*kit.Env
	addrs map[string]string
	ca    tls.Certificate
}

// shared makes the test parallel and returns the package's broker.
func shared(t *testing.T) *env {
	t.Parallel()
	b, err := sharedBroker()
	kit.Must(t, err)
	return &env{kit.Attach(t, b.Cluster), b.addrs, b.ca}
}

// fresh starts a broker for this test alone, with more "key=value" settings.
func fresh(t *testing.T, settings ...string) *env {
	extra := map[string]string{}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		extra[key] = value
	}
	b, err := startBroker(extra)
	kit.Must(t, err)
	t.Cleanup(b.Close)
	return &env{kit.Attach(t, b.Cluster), b.addrs, b.ca}
}

// restart stops the broker, with SIGKILL or SIGTERM, and waits until it serves again.
func (e *env) restart(kill bool) {
	e.T.Helper()
	if kill {
		e.Node(1).Kill()
	} else {
		kit.Must(e.T, e.Node(1).Stop())
	}
	kit.Must(e.T, e.Node(1).Launch())
	kit.Must(e.T, e.WaitReady())
}
