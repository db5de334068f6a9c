//go:build unix

package packages

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

// imageRoot lays out the image's scripts as the Dockerfile does, under a folder of the test's own.
type imageRoot string

func newImageRoot(t *testing.T) imageRoot {
	root := imageRoot(t.TempDir())
	for from, to := range map[string]string{"run": "etc/kafka/docker", "confluent/*": "etc/confluent/docker", "bin/*": "bin"} {
		paths, err := filepath.Glob("../../docker/" + from)
		kit.Must(t, err)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			kit.Must(t, err)
			root.write(t, filepath.Join(to, filepath.Base(path)), string(text))
		}
	}
	return root
}

func (r imageRoot) write(t *testing.T, name, script string) string {
	path := filepath.Join(string(r), name)
	kit.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	kit.Must(t, os.WriteFile(path, []byte(strings.ReplaceAll(script, "/etc/", string(r)+"/etc/")), 0o755))
	return path
}

// The steps are those that the start scripts of Testcontainers' modules take in Confluent's images.
func TestTheStartsOfTestcontainersForConfluentsImages(t *testing.T) {
	const (
		at        = "/etc/confluent/docker/"
		zooKeeper = "echo clientPort=2181 > zookeeper.properties\nzookeeper-server-start zookeeper.properties &\n"
		format    = "sed -i /KAFKA_ZOOKEEPER_CONNECT/d " + at + "configure\n" +
			`echo 'kafka-storage format --ignore-formatted -t "$(kafka-storage random-uuid)" %s' >> ` + at + "configure\n"
		skipChecks = "echo '' > " + at + "ensure\n"
		inSteps    = ". " + at + "bash-config\n" + at + "configure\n" + at + "launch\n"
	)
	for name, c := range map[string]struct{ shell, script, ready string }{
		"Go":                  {"bash", fmt.Sprintf(format, "") + skipChecks + inSteps, kafkaIsReady},
		"Python":              {"sh", zooKeeper + inSteps, "[KafkaServer id=1] started"},
		"Python with KRaft":   {"sh", fmt.Sprintf(format, "") + inSteps, "Kafka Server started"},
		"Node":                {"bash", skipChecks + zooKeeper + at + "run\n", kafkaIsReady},
		"Node with SCRAM":     {"bash", fmt.Sprintf(format, `--add-scram "SCRAM-SHA-512=[name=ann,password=pw]"`) + at + "run\n", kafkaIsReady},
		"Java, for Confluent": {"bash", at + "run\n", kafkaIsReady},
	} {
		t.Run(name, func(t *testing.T) {
			root, clients, brokers := newImageRoot(t), cluster.FreeAddr(), cluster.FreeAddr()
			secure, other := cluster.FreeAddr(), cluster.FreeAddr()
			_, otherPort, _ := net.SplitHostPort(other)
			listeners := fmt.Sprintf("PLAINTEXT://%s,BROKER://%s,SECURE://%s", clients, brokers, secure)
			env := imageEnv(t, "KAFKA_BROKER_ID=1", "KAFKA_LOG_DIRS=.", "KAFKA_ADVERTISED_LISTENERS="+listeners,
				"KAFKA_INTER_BROKER_LISTENER_NAME=BROKER", "KAFKA_SASL_ENABLED_MECHANISMS=SCRAM-SHA-512",
				"KAFKA_LISTENER_SECURITY_PROTOCOL_MAP=BROKER:PLAINTEXT,SECURE:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT",
				"MINIKAFKA_HTTP_TOKEN=token")
			env[0] += ":" + string(root) + "/bin"
			if strings.Contains(c.script, zooKeeper) {
				env = append(env, "KAFKA_LISTENERS="+listeners, "KAFKA_ZOOKEEPER_CONNECT=localhost:"+otherPort)
			} else {
				env = append(env, "KAFKA_LISTENERS="+listeners+",CONTROLLER://"+other, "KAFKA_NODE_ID=1",
					"KAFKA_CONTROLLER_QUORUM_VOTERS=1@"+other, "KAFKA_CONTROLLER_LISTENER_NAMES=CONTROLLER")
			}
			_, await := start(t, env, c.shell, root.write(t, "start", "set -e\n"+c.script))
			await(c.ready)
			servesARecord(t, clients)
			conn, err := net.Dial("tcp", other) // Node's module waits for every port that it has exposed.
			kit.Must(t, err)
			kit.Must(t, conn.Close())

			client, err := kgo.NewClient(kgo.SeedBrokers(secure), kgo.RequestRetries(0),
				kgo.SASL(scram.Auth{User: "ann", Pass: "pw"}.AsSha512Mechanism()))
			kit.Must(t, err)
			defer client.Close()
			kit.Equal(t, "ann logs in", client.Ping(t.Context()) == nil, strings.Contains(c.script, "--add-scram"))
		})
	}
}
