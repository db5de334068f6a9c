package config

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// summary prints a node's place in its cluster.
func summary(s *Static) string {
	b := s.Broker()
	out := fmt.Sprintf("node %d broker=%v controller=%v voters=%v inter=%s dirs=%v",
		b.NodeID, b.IsBroker, b.IsController, b.Voters, b.InterBrokerListener, b.LogDirs)
	for _, l := range b.Listeners {
		out += fmt.Sprintf(" | %s %s %s as %s",
			l.Name, l.Protocol, l.Addr(), joinHostPort(l.AdvertisedHost, l.AdvertisedPort))
	}
	return out
}

func TestTypicalSetUpsGiveTheNodeThatKafkaWouldBe(t *testing.T) {
	for name, c := range map[string]struct {
		file, environ, want, warning string
	}{
		"nothing": {want: "node 1 broker=true controller=true voters=[{1 }] inter=PLAINTEXT dirs=[minikafka-data]" +
			" | PLAINTEXT PLAINTEXT localhost:9092 as localhost:9092"},
		"Kafka 4's stock file": {
			file: `process.roles=broker,controller
				node.id=1
				controller.quorum.bootstrap.servers=localhost:9093
				listeners=PLAINTEXT://:9092,CONTROLLER://:9093
				inter.broker.listener.name=PLAINTEXT
				advertised.listeners=PLAINTEXT://localhost:9092,CONTROLLER://localhost:9093
				controller.listener.names=CONTROLLER
				listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL
				num.network.threads=3
				share.coordinator.state.topic.min.isr=1
				log.dirs=/a, /b`,
			want: "node 1 broker=true controller=true voters=[{1 }] inter=PLAINTEXT dirs=[/a /b]" +
				" | PLAINTEXT PLAINTEXT :9092 as localhost:9092 | CONTROLLER PLAINTEXT :9093 as localhost:9093",
		},
		"the ZooKeeper era": {
			file: "broker.id=0\nlog.dir=/a\nzookeeper.connect=localhost:2181",
			want: "node 0 broker=true controller=true voters=[{0 }] inter=PLAINTEXT dirs=[/a]" +
				" | PLAINTEXT PLAINTEXT localhost:9092 as localhost:9092",
			warning: "server.properties:3: zookeeper.connect: unknown key, ignored; minikafka needs no ZooKeeper",
		},
		"apache/kafka": {
			environ: `KAFKA_NODE_ID=1 KAFKA_PROCESS_ROLES=broker,controller KAFKA_CONTROLLER_LISTENER_NAMES=CONTROLLER
				KAFKA_LISTENERS=PLAINTEXT://0.0.0.0:9092,CONTROLLER://:9093 KAFKA_CONTROLLER_QUORUM_VOTERS=1@kafka:9093
				KAFKA_HOME=/opt KAFKA_OPTS=-Dx KAFKA_PORT=tcp://10.0.0.1:9092 KAFKA_PORT_9092_TCP_PORT=9092
				KAFKA_BOOTSTRAP_SERVERS=a:1 KAFKA_SECURITY_PROTOCOL=SSL KAFKA_SASL_USERNAME=app KAFKA_NUM_PARTITIONS=`,
			want: "node 1 broker=true controller=true voters=[{1 kafka:9093}] inter=PLAINTEXT dirs=[minikafka-data]" +
				" | PLAINTEXT PLAINTEXT 0.0.0.0:9092 as :9092 | CONTROLLER PLAINTEXT :9093 as :9093",
		},
		"cp-kafka": {
			file: "node.id=1\nlisteners=PLAINTEXT://:9092",
			environ: `KAFKA_BROKER_ID=7 KAFKA_ZOOKEEPER_CONNECT=zk:2181 KAFKA_JMX_PORT=9101
				KAFKA_ADVERTISED_LISTENERS=PLAINTEXT://kafka:29092,PLAINTEXT_HOST://localhost:9092
				KAFKA_LISTENER_SECURITY_PROTOCOL_MAP=PLAINTEXT:PLAINTEXT,PLAINTEXT_HOST:PLAINTEXT`,
			want: "node 7 broker=true controller=true voters=[{7 }] inter=PLAINTEXT dirs=[minikafka-data]" +
				" | PLAINTEXT PLAINTEXT :29092 as kafka:29092 | PLAINTEXT_HOST PLAINTEXT :9092 as localhost:9092",
			warning: "KAFKA_ZOOKEEPER_CONNECT: zookeeper.connect: unknown key, ignored; minikafka needs no ZooKeeper",
		},
		"Bitnami": {
			environ: `KAFKA_CFG_NODE_ID=0 KAFKA_CFG_PROCESS_ROLES=controller,broker KAFKA_ENABLE_KRAFT=yes
				KAFKA_CFG_LISTENERS=PLAINTEXT://:9092,CONTROLLER://:9093 KAFKA_CFG_CONTROLLER_QUORUM_VOTERS=0@kafka:9093
				KAFKA_CFG_CONTROLLER_LISTENER_NAMES=CONTROLLER KAFKA_CFG_ADVERTISED_LISTENERS=PLAINTEXT://kafka:9092`,
			want: "node 0 broker=true controller=true voters=[{0 kafka:9093}] inter=PLAINTEXT dirs=[minikafka-data]" +
				" | PLAINTEXT PLAINTEXT :9092 as kafka:9092 | CONTROLLER PLAINTEXT :9093 as :9093",
		},
		"a broker that is no voter": {
			file: "node.id=4\ncontroller.quorum.voters=2@b:1,1@[::1]:1\ncontroller.listener.names=C\n" +
				"listeners=plaintext://[::]:0",
			want: "node 4 broker=true controller=false voters=[{1 [::1]:1} {2 b:1}] inter=PLAINTEXT dirs=[minikafka-data]" +
				" | PLAINTEXT PLAINTEXT [::]:0 as :0",
		},
	} {
		t.Run(name, func(t *testing.T) {
			static := load(t, c.file, strings.Fields(c.environ)...)
			equal(t, "node", summary(static), c.want)
			got := strings.Join(static.Warnings(), "\n")
			if !strings.HasSuffix(got, c.warning) || (got == "") != (c.warning == "") {
				t.Errorf("the warnings are %q, want %q", got, c.warning)
			}
		})
	}
}

func TestAFlagBeatsAVariableBeatsTheFile(t *testing.T) {
	static, err := Load(Sources{
		File:      file(t, "num.partitions=junk\nbroker.rack=file\nlog.retention.hours=1"),
		Environ:   []string{"KAFKA_NUM_PARTITIONS=2", "KAFKA_BROKER_RACK=variable", "CLUSTER_ID=abc"},
		Overrides: []string{"broker.rack=flag=1"},
	})
	must(t, err)
	b := static.Broker()
	equal(t, "values", fmt.Sprint(b.NumPartitions, " ", b.Rack, " ", b.ClusterID), "2 flag=1 abc")
	equal(t, "origin", b.Setting("num.partitions").From(), "KAFKA_NUM_PARTITIONS")
	mentions(t, static.Layers(nil, nil).Topic(nil).Setting("retention.ms").From(), "server.properties:3")
}

func TestAnUnknownKeyGetsAWarningWithWhatWasMeant(t *testing.T) {
	for line, want := range map[string]string{
		"log.cleanup.polict=compact":   "did you mean log.cleanup.policy?",
		"Log.Retention.Hours=1":        "did you mean log.retention.hours?",
		"log.cleanup.interval.mins=10": "Kafka replaced it with log.retention.check.interval.ms",
		"retention.ms=1":               "the broker's is log.retention.ms",
		"x\x1b[2J=1":                   `"x\x1b[2J": unknown key`,
	} {
		mentions(t, fmt.Sprint(load(t, "\n"+line).Warnings()), "server.properties:2: ", want)
	}
	mentions(t, fmt.Sprint(load(t, "", "KAFKA_NUM_PARTITION=3").Warnings()), "did you mean num.partitions?")
	equal(t, "no effect", fmt.Sprint(load(t, "num.io.threads=2\nnum.partitions=2").NoEffect()), "[num.io.threads]")
}

func TestABadSettingStopsTheStartWithItsPlaceAndWhatIsAllowed(t *testing.T) {
	for line, want := range map[string]string{
		"log.segment.bytes=1GB":                  "from 1024 to 2147483647 (digits only, with no unit or separator)",
		"log.segment.bytes=-1":                   "from 1024 to 2147483647",
		"log.retention.hours=168 # a week":       "a comment needs a line of its own",
		"log.retention.ms=0":                     "or -1 for no limit",
		`compression.type="gzip"`:                "gzip, producer (without quotes)",
		"log.cleanup.policy=compact,":            "a list out of compact, delete",
		"log.cleaner.enable=yes":                 "true or false",
		"log.cleaner.min.cleanable.ratio=NaN":    "a number from 0 to 1",
		"listeners=localhost:9092":               "NAME://HOST:PORT",
		"listeners=PLAINTEXT://:70000":           "NAME://HOST:PORT",
		"listeners=A://:1":                       "add A:PLAINTEXT",
		"listeners=SSL://:1,PLAINTEXT://h:1":     "two listeners have port 1",
		"advertised.listeners=SSL://h:1":         "SSL is not among listeners=",
		"inter.broker.listener.name=X":           "must name a listener",
		"process.roles=broker":                   "a broker needs a controller",
		"controller.quorum.voters=h:1":           "ID@HOST:PORT",
		"controller.quorum.voters=1@h:1,1@h:2":   "listed twice",
		"group.consumer.session.timeout.ms=1000": "must not be below group.consumer.min.session.timeout.ms=45000",
		"principal.builder.class=com.Mine":       "does not implement this security setting",
		"authorizer.class.name=com.Mine":         "StandardAuthorizer",
		"broker.id=2\nnode.id=3":                 "contradicts node.id=3",
	} {
		first, _, _ := strings.Cut(line, "\n")
		mentions(t, refusal(t, "#\n"+line), "server.properties:2: "+first+": ", want)
	}
	mentions(t, refusal(t, "num.partitions=0\nnode.id=-1"), "properties:1: num.partitions", "properties:2: node.id")
}

func TestASecuritySettingIsNeverIgnoredAndItsValueNeverShown(t *testing.T) {
	for line, want := range map[string]string{
		"ssl.keystore.pasword=hunter2":                  "did you mean ssl.keystore.password?",
		"listener.name.typo.ssl.key.password=hunter2":   "no listener called typo",
		"listener.name.ssl.plain.sasl.jas.conf=hunter2": "never ignored",
		"Autorizer.class.name=hunter2":                  "did you mean authorizer.class.name?",
		"listener.name.ssl.super.users=User:a":          "cannot differ by listener",
		"config.providers=file":                         "does not implement",
		"delegation.token.secret.key=hunter2":           "does not implement",
	} {
		got := refusal(t, line)
		mentions(t, got, want)
		equal(t, got+" shows the secret", strings.Contains(got, "hunter2"), false)
	}
}

func TestWithPortMovesTheClientListenerAndAnAdvertisedPortThatEqualledIt(t *testing.T) {
	const head = "listeners=C://:9093,PLAINTEXT://:9092\ncontroller.listener.names=C\nadvertised.listeners=PLAINTEXT://"
	for advertised, want := range map[string]string{"h:9092": ":0 as h:0", "h:1234": ":0 as h:1234"} {
		moved, err := load(t, head+advertised).WithPort(0)
		must(t, err)
		mentions(t, summary(moved), "| C PLAINTEXT :9093 as :9093 | PLAINTEXT PLAINTEXT "+want)
	}
}

func TestTheHeartbeatAndTheSessionFitEachOtherUnlessBothAreSet(t *testing.T) {
	for text, want := range map[string][2]time.Duration{
		"":                                  {200 * time.Millisecond, time.Second},
		"broker.heartbeat.interval.ms=2000": {2 * time.Second, 8 * time.Second},
		"broker.session.timeout.ms=400":     {100 * time.Millisecond, 400 * time.Millisecond},
		"broker.session.timeout.ms=3\nbroker.heartbeat.interval.ms=2": {2 * time.Millisecond, 3 * time.Millisecond},
	} {
		r := load(t, text).Broker().Replication
		equal(t, text, [2]time.Duration{r.HeartbeatInterval, r.SessionTimeout}, want)
	}
}

func TestAListenersOwnSecurityKeysBeatThePlainOnes(t *testing.T) {
	b := load(t, `listeners=SSL://:1,SASL_SSL://:2
		ssl.client.auth=required
		ssl.keystore.location=all
		sasl.enabled.mechanisms=plain,SCRAM-SHA-256
		sasl.jaas.config=all
		listener.name.sasl_ssl.ssl.keystore.location=own
		listener.name.sasl_ssl.plain.sasl.jaas.config=own`).Broker()
	ssl, sasl := b.Security("SSL"), b.Security("SASL_SSL")
	equal(t, "SSL", ssl.KeystoreLocation+" "+ssl.ClientAuth, "all required")
	equal(t, "SASL_SSL", sasl.KeystoreLocation+" "+sasl.ClientAuth, "own none")
	equal(t, "mechanisms", fmt.Sprint(sasl.Mechanisms), "[{PLAIN own 0s} {SCRAM-SHA-256 all 0s}]")
}

func TestATextValueThatLooksMisreadGetsAWarning(t *testing.T) {
	mentions(t, fmt.Sprint(load(t, "log.dirs=/data # big disk").Warnings()), "a comment needs a line of its own")
	mentions(t, fmt.Sprint(load(t, `log.dirs="/data"`).Warnings()), "the quotes are part of the value")
	equal(t, "about a password", len(load(t, `ssl.key.password="a #b`).Warnings()), 0)
}

func TestTheControllersListenerBorrowsOnlyWhatItLacks(t *testing.T) {
	b := load(t, `listeners=SSL://:1,C://:2
		controller.listener.names=C
		listener.security.protocol.map=C:SSL
		ssl.truststore.location=all
		listener.name.SSL.ssl.truststore.location=brokers
		listener.name.ssl.ssl.keystore.location=brokers`).Broker()
	equal(t, "brokers", b.Security("SSL").TruststoreLocation, "brokers")
	equal(t, "controller", b.Security("C").TruststoreLocation+" "+b.Security("C").KeystoreLocation, "all brokers")
}
