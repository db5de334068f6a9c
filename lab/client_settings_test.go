package lab_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

func newClient(f labtest.Fixture, more ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(f.KgoOptions(more...)...)
	f.Must(err)
	f.T.Cleanup(client.Close)
	return client
}

func TestKgoOptionsLogInAndTrustTheCluster(t *testing.T) {
	f := labtest.Start(t, lab.Options{Users: map[string]string{"alice": `a"\`, "bob": "b"}, TLS: true}, "orders")
	asBob := kgo.SASL(scram.Auth{User: "bob", Pass: "b"}.AsSha256Mechanism())
	f.Must(f.Send(newClient(f, kgo.ClientID("bob"), asBob), "orders", "tea"))
	consumer := newClient(f, kgo.ClientID("alice"), kgo.ConsumerGroup("g"), kgo.ConsumeTopics("orders"))
	labtest.Same(t, "the record", string(f.Next(consumer).Value), "tea")
	clients := f.Clients(f.Ctx).Clients
	labtest.Same(t, "clients", len(clients), 2)
	for _, c := range clients {
		labtest.Same(t, "the login of "+c.ClientID, c.Principal, "User:"+c.ClientID)
	}

	settings, err := f.ClientSettings(lab.ClientOptions{Role: "producer"})
	f.Must(err)
	labtest.Same(t, "Java's properties", settings.Properties, map[string]string{
		"bootstrap.servers": f.Addrs()[0], "security.protocol": "SASL_SSL", "sasl.mechanism": "PLAIN",
		"sasl.jaas.config":    `org.apache.kafka.common.security.plain.PlainLoginModule required username="alice" password="a\"\\";`,
		"ssl.truststore.type": "PEM", "ssl.truststore.location": f.CAFile(), "reconnect.backoff.max.ms": "500",
	})
	f.Fails(labtest.ErrorOf(f.ClientSettings(lab.ClientOptions{User: "minikafka-node"})), lab.ErrNotFound, "--user")
	f.Fails(labtest.ErrorOf(f.ClientSettings(lab.ClientOptions{Role: "reader"})), lab.ErrInvalid, "consumer")
}

func TestAShareConsumersSettingsHaveNoKeyOfAConsumerGroup(t *testing.T) {
	f := labtest.Start(t, lab.Options{})
	settings, err := f.ClientSettings(lab.ClientOptions{GroupProtocol: "share"})
	f.Must(err)
	labtest.Same(t, "Java's properties", settings.Properties, map[string]string{
		"bootstrap.servers": f.Addrs()[0], "security.protocol": "PLAINTEXT", "reconnect.backoff.max.ms": "500",
		"fetch.max.wait.ms": "100", "metadata.max.age.ms": "500",
	})
}

func TestAWaitNamesTheHeartbeatThatARebalanceWaitsFor(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders:2")
	member := func(id string, heartbeat time.Duration) *kgo.Client {
		// With a cooperative balancer, franz-go would send its first heartbeat early.
		return newClient(f, kgo.ClientID(id), kgo.ConsumerGroup("g"), kgo.ConsumeTopics("orders"),
			kgo.Balancers(kgo.RangeBalancer()), kgo.HeartbeatInterval(heartbeat))
	}
	slow := member("slow", 40*time.Second)
	defer slow.Close() // The other cannot close while its join waits for this one.
	f.Must(f.Wait(f.Ctx, lab.Condition{Group: "g", Members: new(1)}))
	member("quick", 100*time.Millisecond)
	f.Explains("waiting-for-member")
	err := f.Wait(f.Ctx, lab.Condition{Group: "g", Members: new(2), Timeout: lab.Duration(3 * time.Second)})
	f.Fails(err, lab.ErrTimeout, `timer: heartbeat.interval.ms held group "g" up for`, `client "slow"`)
}
