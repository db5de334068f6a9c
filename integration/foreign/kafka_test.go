//go:build unix && long

package foreign

import (
	"context"
	"crypto/x509/pkix"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/internal/network"
)

// The users. Each has the password NAME-secret.
const (
	admin  = "admin"
	reader = "reader" // It may describe everything, and read every topic.
	narrow = "narrow" // It may do nothing until a test allows it.
)

// kafka is the shared cluster. The embedded Env reaches it as a super user, past the tap.
type kafka struct {
	*kit.Env
	*running
}

type running struct {
	brokers *cluster.Cluster
	tap     cluster.Tap
	sasl    string // The address of a SASL_PLAINTEXT listener, behind the tap.
	tls     string // That of a SASL_SSL listener.
	ca      network.KeyPair
}

var (
	shared      running
	startShared = sync.OnceValue(shared.start)
)

func TestMain(m *testing.M) {
	m.Run()
	if shared.brokers != nil {
		shared.brokers.Close()
	}
}

// sharedKafka also checks, when the test ends, that the commands have sent nothing but reads.
func sharedKafka(t *testing.T) kafka {
	t.Helper()
	kit.Must(t, startShared())
	t.Cleanup(func() { wantOnlyReads(t, shared.tap.Seen()) })
	return kafka{kit.Attach(t, shared.brokers), &shared}
}

// reads is spelt out here, apart from the product's own list, so that a mistake in that list shows.
const reads = "ApiVersions SASLHandshake SASLAuthenticate Metadata DescribeCluster DescribeConfigs DescribeLogDirs " +
	"ListOffsets OffsetForLeaderEpoch Fetch ListGroups FindCoordinator OffsetFetch DescribeGroups ConsumerGroupDescribe " +
	"ShareGroupDescribe DescribeShareGroupOffsets StreamsGroupDescribe"

func wantOnlyReads(t *testing.T, seen map[string]int) {
	if seen["Metadata"] == 0 {
		t.Error("the tap has seen nothing")
	}
	for name, count := range seen {
		if !slices.Contains(strings.Fields(reads), name) {
			t.Errorf("minikafka sent %s %d times", name, count)
		}
	}
}

func (r *running) start() (err error) {
	if os.Getenv("KAFKA_HOME") == "" {
		return errors.New("set KAFKA_HOME to the folder that install-kafka prints")
	}
	if r.ca, err = network.NewAuthority("test CA"); err != nil {
		return err
	}
	identity, err := r.ca.Issue(pkix.Name{CommonName: "broker"}, "127.0.0.1")
	if err != nil {
		return err
	}
	props := map[string]string{
		"listener.security.protocol.map":  "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL:SASL_PLAINTEXT,TLS:SASL_SSL",
		"sasl.enabled.mechanisms":         "PLAIN,SCRAM-SHA-512",
		"ssl.keystore.type":               "PEM",
		"ssl.keystore.key":                strings.ReplaceAll(identity.KeyPEM(), "\n", `\n`),
		"ssl.keystore.certificate.chain":  strings.ReplaceAll(identity.CertificatePEM(), "\n", `\n`),
		"authorizer.class.name":           "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
		"super.users":                     "User:ANONYMOUS;User:" + admin,
		"log.retention.check.interval.ms": "300", "log.initial.task.delay.ms": "0", "log.segment.delete.delay.ms": "0",
		"log.retention.hours": "2400", "log.cleaner.dedupe.buffer.size": "4194304",
	}
	for _, prefix := range []string{"listener.name.sasl.", "listener.name.tls."} {
		props[prefix+"scram-sha-512.sasl.jaas.config"] = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
		props[prefix+"plain.sasl.jaas.config"] = `org.apache.kafka.common.security.plain.PlainLoginModule required ` +
			`user_admin="admin-secret" user_reader="reader-secret" user_narrow="narrow-secret";`
	}
	r.brokers, err = cluster.Prepare(cluster.Options{
		Nodes: 2, Voters: 1, Props: props, Command: filepath.Join(os.Getenv("KAFKA_HOME"), "bin", "kafka-broker"),
		Env: []string{"KAFKA_HEAP_OPTS=-Xmx384m"},
	})
	if err != nil {
		return err
	}
	for _, n := range r.brokers.Nodes {
		if err := errors.Join(r.addListeners(n), n.Launch()); err != nil {
			return err
		}
	}
	if err := r.brokers.WaitReady(); err != nil {
		return err
	}
	return r.allowReading()
}

// addListeners relies on a key's last value being the one that counts.
func (r *running) addListeners(n *cluster.Node) (err error) {
	behindTap := cluster.FreeAddr()
	r.tls = cluster.FreeAddr()
	if r.sasl, err = r.tap.Before(behindTap); err != nil {
		return err
	}
	text, err := os.ReadFile(n.ConfigPath)
	if err != nil {
		return err
	}
	const form = "PLAINTEXT://%s,SASL://%s,TLS://%s"
	text = fmt.Appendf(text, "advertised.listeners="+form+"\n", n.Addr, r.sasl, r.tls)
	text = fmt.Appendf(text, "listeners="+form, n.Addr, behindTap, r.tls)
	if n.ID == 1 {
		text = fmt.Appendf(text, ",CONTROLLER://%s", n.ControllerAddr)
	}
	return os.WriteFile(n.ConfigPath, text, 0o644)
}

func (r *running) allowReading() error {
	client, err := kadm.NewOptClient(kgo.SeedBrokers(r.brokers.Addrs()...))
	if err != nil {
		return err
	}
	defer client.Close()
	for _, acl := range []*kadm.ACLBuilder{
		kadm.NewACLs().Clusters().Operations(kadm.OpDescribe, kadm.OpDescribeConfigs),
		kadm.NewACLs().Topics("*").Operations(kadm.OpDescribe, kadm.OpDescribeConfigs, kadm.OpRead),
		kadm.NewACLs().Groups("*").Operations(kadm.OpDescribe),
	} {
		if err := allow(client, reader, acl); err != nil {
			return err
		}
	}
	return nil
}

func allow(client *kadm.Client, user string, acl *kadm.ACLBuilder) error {
	results, err := client.CreateACLs(context.Background(), acl.Allow("User:"+user).ResourcePatternType(kadm.ACLPatternLiteral))
	for _, result := range results {
		err = errors.Join(err, result.Err)
	}
	return err
}

// login is a user's client properties. A later line replaces an earlier one of its key.
func login(user string, more ...string) string {
	return strings.Join(append([]string{
		"security.protocol=SASL_PLAINTEXT", "sasl.mechanism=PLAIN", fmt.Sprintf("sasl.jaas.config="+
			`org.apache.kafka.common.security.plain.PlainLoginModule required username=%q password="%[1]s-secret";`, user),
	}, more...), "\n") + "\n"
}

func (k kafka) file(text string) string {
	path := filepath.Join(k.T.TempDir(), "client.properties")
	kit.Must(k.T, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// run runs minikafka against an address, with the client properties in a file.
func (k kafka) run(address, properties string, args ...string) (output string, err error) {
	binary, err := cluster.Minikafka()
	kit.Must(k.T, err)
	cmd := exec.CommandContext(k.Ctx, binary, append(args, "--bootstrap-server", address, "--command-config", properties)...)
	cmd.Dir = k.T.TempDir()
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// as runs minikafka as a user, through the tap, and wants it to succeed.
func (k kafka) as(user string, args ...string) string {
	k.T.Helper()
	output, err := k.run(k.sasl, k.file(login(user)), args...)
	if err != nil {
		k.T.Fatalf("minikafka %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return output
}

func decode[T any](k kafka, output string) (report T) {
	k.T.Helper()
	kit.Must(k.T, json.Unmarshal([]byte(output), &report))
	return report
}

// says wants each phrase in an output, whatever the widths of its columns.
func (k kafka) says(output string, phrases ...string) {
	k.T.Helper()
	k.T.Log("\n" + output)
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(output), " "), phrase) {
			k.T.Errorf("the output lacks %q", phrase)
		}
	}
}
