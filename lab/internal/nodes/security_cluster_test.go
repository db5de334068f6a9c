package nodes_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/minikafka/minikafka/lab"
)

func TestUsersAndTLSSecureAClusterForEveryMechanism(t *testing.T) {
	t.Parallel()
	const user, password = `a=l,i "ce"`, `s\e"c;ret`
	users := map[string]string{user: password}
	c := lab.New(t, lab.Options{Brokers: 3, TLS: true, Users: users, Settings: map[string]string{
		"authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
		"super.users":           "User:" + user,
	}})
	connect := func(opts ...kgo.Opt) *kgo.Client {
		client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(c.Addrs()...), kgo.DialTLSConfig(c.TLSConfig()))...)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(client.Close)
		return client
	}
	login := scram.Auth{User: user, Pass: password}
	for i, m := range []sasl.Mechanism{
		plain.Auth{User: user, Pass: password}.AsMechanism(), login.AsSha256Mechanism(), login.AsSha512Mechanism(),
	} {
		client, topic := connect(kgo.SASL(m)), fmt.Sprint("t", i)
		allInSync := map[string]*string{"min.insync.replicas": new("3")}
		_, err := kadm.NewClient(client).CreateTopic(t.Context(), 1, 3, allInSync, topic)
		if err == nil {
			err = client.ProduceSync(t.Context(), &kgo.Record{Topic: topic}).FirstErr()
		}
		if err != nil {
			t.Errorf("%s: %v", m.Name(), err)
		}
	}
	wrong := connect(kgo.SASL(plain.Auth{User: user, Pass: "guess"}.AsMechanism()))
	if err := wrong.Ping(t.Context()); !errors.Is(err, kerr.SaslAuthenticationFailed) {
		t.Errorf("a wrong password gives %v", err)
	}

	if pem, err := os.ReadFile(c.CAFile()); err != nil || strings.Contains(string(pem), "KEY") {
		t.Errorf("the CA file holds %q, %v", pem, err)
	}
	if err := c.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(c.CAFile()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the CA file is left behind: %v", err)
	}
}

func TestUsersAreRefusedOnAListenerThatHasItsOwnSASL(t *testing.T) {
	t.Parallel()
	_, err := lab.Start(t.Context(), lab.Options{
		Users: map[string]string{"alice": "secret"}, Settings: map[string]string{"listeners": "SASL_PLAINTEXT://127.0.0.1:0"},
	})
	if err == nil || !strings.Contains(err.Error(), "is SASL_PLAINTEXT already") {
		t.Errorf("got %v", err)
	}
}

func TestVotersThatCouldNeverMeetDoNotStart(t *testing.T) {
	t.Parallel()
	_, err := lab.Start(t.Context(), lab.Options{Brokers: 3, Settings: map[string]string{
		"authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
	}})
	if err == nil || !strings.Contains(err.Error(), "User:ANONYMOUS") {
		t.Errorf("got %v", err)
	}
}
