//go:build unix

package main

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const composeClusterID = "MkU3OEVBNTcwNTJENDM2Qk"

// In these, %[1]d is the port for clients on the host, and the other two are those for containers and the controller.
var composeEnvironments = map[string]string{
	"apache": `KAFKA_NODE_ID=1 KAFKA_PROCESS_ROLES=broker,controller CLUSTER_ID=%[4]s
		KAFKA_LISTENERS=CONTROLLER://:%[3]d,PLAINTEXT_HOST://:%[1]d,PLAINTEXT://:%[2]d
		KAFKA_ADVERTISED_LISTENERS=PLAINTEXT_HOST://localhost:%[1]d,PLAINTEXT://broker.invalid:%[2]d
		KAFKA_LISTENER_SECURITY_PROTOCOL_MAP=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,PLAINTEXT_HOST:PLAINTEXT
		KAFKA_CONTROLLER_QUORUM_VOTERS=1@broker.invalid:%[3]d KAFKA_CONTROLLER_LISTENER_NAMES=CONTROLLER
		KAFKA_INTER_BROKER_LISTENER_NAME=PLAINTEXT KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR=1
		KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS=0 KAFKA_LOG_DIRS=logs KAFKA_NUM_PARTITIONS=3`,
	"cp-kafka": `KAFKA_BROKER_ID=1 KAFKA_ZOOKEEPER_CONNECT=zookeeper.invalid:2181 CLUSTER_ID=%[4]s
		KAFKA_ADVERTISED_LISTENERS=PLAINTEXT://broker.invalid:%[2]d,PLAINTEXT_HOST://localhost:%[1]d
		KAFKA_LISTENER_SECURITY_PROTOCOL_MAP=PLAINTEXT:PLAINTEXT,PLAINTEXT_HOST:PLAINTEXT
		KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR=1 KAFKA_TRANSACTION_STATE_LOG_MIN_ISR=1 KAFKA_JMX_PORT=9101
		KAFKA_JMX_HOSTNAME=localhost KAFKA_CONFLUENT_LICENSE_TOPIC_REPLICATION_FACTOR=1 KAFKA_NUM_PARTITIONS=3`,
	"bitnami": `KAFKA_ENABLE_KRAFT=yes ALLOW_PLAINTEXT_LISTENER=yes KAFKA_KRAFT_CLUSTER_ID=%[4]s
		KAFKA_CFG_NODE_ID=0 KAFKA_CFG_PROCESS_ROLES=controller,broker
		KAFKA_CFG_LISTENERS=PLAINTEXT://:%[2]d,CONTROLLER://:%[3]d,EXTERNAL://:%[1]d
		KAFKA_CFG_ADVERTISED_LISTENERS=PLAINTEXT://kafka.invalid:%[2]d,EXTERNAL://localhost:%[1]d
		KAFKA_CFG_LISTENER_SECURITY_PROTOCOL_MAP=CONTROLLER:PLAINTEXT,EXTERNAL:PLAINTEXT,PLAINTEXT:PLAINTEXT
		KAFKA_CFG_CONTROLLER_QUORUM_VOTERS=0@kafka.invalid:%[3]d KAFKA_CFG_CONTROLLER_LISTENER_NAMES=CONTROLLER
		KAFKA_CFG_NUM_PARTITIONS=3`,
}

const notSettings = ` KAFKA_HOME=/opt/kafka KAFKA_OPTS=-Xmx1g KAFKA_BOOTSTRAP_SERVERS=kafka.invalid:9092
	KAFKA_PORT=tcp://kafka.invalid:9092 KAFKA_SERVICE_PORT=9092 KAFKA_PORT_9092_TCP_PROTO=tcp`

func TestTheEnvironmentOfAComposeFileServesAGroup(t *testing.T) {
	t.Parallel()
	for image, environment := range composeEnvironments {
		t.Run(image, func(t *testing.T) {
			s := newSandbox(t)
			port := freePorts(3)
			s.env = append(s.env, strings.Fields(fmt.Sprintf(environment, port, port+1, port+2, composeClusterID))...)
			s.env = append(s.env, strings.Fields(notSettings)...)
			p := s.serve("")
			host := fmt.Sprint("localhost:", port)
			s.has(s.advertised(host), composeClusterID+" "+host)
			s.has(s.advertised(fmt.Sprint("localhost:", port+1)), fmt.Sprint(".invalid:", port+1))

			client := s.client(host, kgo.AllowAutoTopicCreation(), kgo.ConsumeTopics("orders"), kgo.ConsumerGroup("shop"),
				kgo.MetadataMinAge(10*time.Millisecond))
			s.must(client.ProduceSync(s.ctx, &kgo.Record{Topic: "orders"}).FirstErr())
			s.must(client.PollFetches(s.ctx).Err())
			s.must(client.CommitUncommittedOffsets(s.ctx))
			s.has(p.call("status"), "orders-2")
		})
	}
}

func TestVariablesStandBelowFlagsAndAboveTheFile(t *testing.T) {
	s := newSandbox(t)
	s.write("server.properties", "num.partitions=2\nlog.retention.ms=222222\nlog.roll.ms=222222\n")
	s.env = append(s.env, "KAFKA_NUM_PARTITIONS=3", "KAFKA_LOG_RETENTION_MS=333333")
	p := s.serve("server.properties --port 0 --topic orders --override num.partitions=4")
	s.has(strings.Join(strings.Fields(p.call("topic list")+p.call("config orders")), " "),
		"orders 4 1", "retention.ms 333333", "segment.ms 222222")
}

func TestAWildcardListenerGivesEachClientTheAddressThatItReachedUntilToldAnother(t *testing.T) {
	s := newSandbox(t)
	p := s.serve("--ephemeral --override listeners=PLAINTEXT://:0")
	_, port, _ := net.SplitHostPort(p.addrs[0])
	for _, host := range loopbacks() {
		s.has(s.advertised(host+":"+port), " "+host+":"+port)
	}
	p.call("node advertise 1 mapped.invalid:32768")
	s.has(s.advertised(p.addrs[0]), " mapped.invalid:32768")
	p.call("topic create orders")
	p.call("produce orders --null")
}
