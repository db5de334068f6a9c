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

// confluentStart is the start script of one of Testcontainers' modules, with the line that the module waits for.
type confluentStart struct{ shell, script, ready string }

// confluentStarts take the steps that those scripts take in Confluent's images.
func confluentStarts() map[string]confluentStart {
	const (
		at        = "/etc/confluent/docker/"
		zooKeeper = "echo clientPort=2181 > zookeeper.properties\nzookeeper-server-start zookeeper.properties &\n"
		format    = "sed -i /KAFKA_ZOOKEEPER_CONNECT/d " + at + "configure\n" +
			`echo 'kafka-storage format --ignore-formatted -t "$(kafka-storage random-uuid)" %s' >> ` + at + "configure\n"
		skipChecks = "echo '' > " + at + "ensure\n"
		inSteps    = ". " + at + "bash-config\n" + at + "configure\n" + at + "launch\n"
	)
	return map[string]confluentStart{
		"Go":                  {"bash", fmt.Sprintf(format, "") + skipChecks + inSteps, kafkaIsReady},
		"Python":              {"sh", zooKeeper + inSteps, "[KafkaServer id=1] started"},
		"Python with KRaft":   {"sh", fmt.Sprintf(format, "") + inSteps, "Kafka Server started"},
		"Node":                {"bash", skipChecks + zooKeeper + at + "run\n", kafkaIsReady},
		"Node with SCRAM":     {"bash", fmt.Sprintf(format, `--add-scram "SCRAM-SHA-512=[name=ann,password=pw]"`) + at + "run\n", kafkaIsReady},
		"Java, for Confluent": {"bash", at + "run\n", kafkaIsReady},
	}
}

// try has a function launch the script with the module's variables, and checks the broker that it starts.
func (c confluentStart) try(t *testing.T, launch func(env []string) (await func(string))) {
	clients, brokers, secure, other := cluster.FreeAddr(), cluster.FreeAddr(), cluster.FreeAddr(), cluster.FreeAddr()
	_, otherPort, _ := net.SplitHostPort(other)
	listeners := fmt.Sprintf("PLAINTEXT://%s,BROKER://%s,SECURE://%s", clients, brokers, secure)
	env := []string{
		"KAFKA_BROKER_ID=1", "KAFKA_ADVERTISED_LISTENERS=" + listeners, "MINIKAFKA_HTTP_TOKEN=token",
		"KAFKA_INTER_BROKER_LISTENER_NAME=BROKER", "KAFKA_SASL_ENABLED_MECHANISMS=SCRAM-SHA-512",
		"KAFKA_LISTENER_SECURITY_PROTOCOL_MAP=BROKER:PLAINTEXT,SECURE:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT",
	}
	if strings.Contains(c.script, "zookeeper-server-start") {
		env = append(env, "KAFKA_LISTENERS="+listeners, "KAFKA_ZOOKEEPER_CONNECT=localhost:"+otherPort)
	} else {
		env = append(env, "KAFKA_LISTENERS="+listeners+",CONTROLLER://"+other, "KAFKA_NODE_ID=1",
			"KAFKA_CONTROLLER_QUORUM_VOTERS=1@"+other, "KAFKA_CONTROLLER_LISTENER_NAMES=CONTROLLER")
	}
	await := launch(env)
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
}

func TestTheStartsOfTestcontainersForConfluentsImages(t *testing.T) {
	for name, c := range confluentStarts() {
		t.Run(name, func(t *testing.T) {
			c.try(t, func(env []string) func(string) {
				root := newImageRoot(t)
				env = imageEnv(t, append(env, "KAFKA_LOG_DIRS=.")...)
				env[0] += ":" + string(root) + "/bin"
				_, await := start(t, env, c.shell, root.write(t, "start", "set -e\n"+c.script))
				return await
			})
		})
	}
}
