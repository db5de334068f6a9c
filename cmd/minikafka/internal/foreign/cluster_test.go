package foreign_test

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign"
	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

func propertiesFile(t *testing.T, lines ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "client.properties")
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\r\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEachWayToLogInWorksAndEachMistakeGetsOneLine(t *testing.T) {
	f := labtest.Start(t, lab.Options{TLS: true, Users: map[string]string{"alice": "s3cret"}})
	ca := filepath.ToSlash(f.CAFile())
	good := []string{
		"security.protocol=SASL_SSL", "ssl.truststore.type=PEM", "ssl.truststore.location=" + ca, "sasl.mechanism=PLAIN",
		`sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username="alice" password="s3cret";`,
	}
	secret := filepath.ToSlash(propertiesFile(t, "password=s3cret"))
	for change, want := range map[string]string{
		"":                                  "",
		"sasl.mechanism=SCRAM-SHA-256":      "",
		"  sasl.mechanism = scram-sha-512 ": "",
		"ssl.truststore.location=\nssl.ca.location=" + ca + "\nsasl.jaas.config=\nsasl.username=alice\nsasl.password=s3cret": "",
		"config.providers=f\nconfig.providers.f.class=org.apache.kafka.common.config.provider.FileConfigProvider\n" +
			`sasl.jaas.config=M required username=alice password="${f:` + secret + `:password}";`: "",
		`sasl.jaas.config=M required username=alice password="s3cret2";`: `refused the login of "alice" by PLAIN`,
		`sasl.jaas.config=M required username=alice password="s3cret"`:   "ends in a semicolon",
		"sasl.jaas.config=":                "needs a username and a password",
		"sasl.mechanism=GSSAPI":            "logs in with PLAIN, SCRAM",
		"ssl.truststore.location=":         "authority that is not trusted",
		"ssl.truststore.location=none.pem": "ssl.truststore.location: open none.pem",
		"security.protocol=SSL":            "security.protocol in --command-config (SSL was tried)",
		"security.protocol=PLAINTEXT":      "security.protocol in --command-config (PLAINTEXT was tried)",
		"security.protocol=TLS":            "choose PLAINTEXT, SSL",
	} {
		flags := foreign.Flags{BootstrapServer: f.Addrs()[0], CommandConfig: propertiesFile(t, strings.Join(good, "\n"), change)}
		c, err := flags.Connect(f.Ctx)
		if err == nil {
			c.Close()
		}
		got := fmt.Sprint(err)
		if (err == nil) != (want == "") || !strings.Contains(got, want) || strings.Contains(got, "\n") || strings.Contains(got, "s3cret") {
			t.Errorf("with %q: got %s, want %q", change, got, want)
		}
	}
}

func TestOnlyTheFlagNamesTheCluster(t *testing.T) {
	f := labtest.Start(t, lab.Options{})
	hangsUp, err := net.Listen("tcp", "127.0.0.1:0")
	f.Must(err)
	defer hangsUp.Close()
	go func() {
		for conn, err := hangsUp.Accept(); err == nil; conn, err = hangsUp.Accept() {
			conn.Close()
		}
	}()
	for flags, want := range map[foreign.Flags]string{
		{CommandConfig: propertiesFile(t, "bootstrap.servers="+f.Addrs()[0])}: "name the other cluster with --bootstrap-server",
		{BootstrapServer: "kafka"}:                                                   "takes HOST:PORT",
		{BootstrapServer: hangsUp.Addr().String()}:                                   "closed the connection",
		{BootstrapServer: hangsUp.Addr().String() + ", PLAINTEXT://" + f.Addrs()[0]}: "<nil>",
	} {
		c, err := flags.Connect(f.Ctx)
		if err == nil {
			c.Close()
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%+v: got %v, want %q", flags, err, want)
		}
	}
}

func TestARequestThatWouldChangeSomethingIsHeldBack(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders")
	c, err := foreign.Flags{BootstrapServer: f.Addrs()[0]}.Connect(f.Ctx)
	f.Must(err)
	defer c.Close()
	for _, request := range []kmsg.Request{
		&kmsg.DeleteTopicsRequest{TopicNames: []string{"orders"}, Topics: []kmsg.DeleteTopicsRequestTopic{{Topic: new("orders")}}},
		&kmsg.MetadataRequest{AllowAutoTopicCreation: true, Topics: []kmsg.MetadataRequestTopic{{Topic: new("new")}}},
		&kmsg.JoinGroupRequest{Group: "g"},
		&kmsg.OffsetCommitRequest{Group: "g"},
		&kmsg.ProduceRequest{},
	} {
		if _, err := c.SeedBrokers()[0].Request(f.Ctx, request); !errors.Is(err, foreign.ErrNotReadOnly) {
			t.Errorf("%s: got %v", kmsg.NameForKey(request.Key()), err)
		}
	}
	topics, err := f.Admin().ListTopics(f.Ctx)
	f.Must(err)
	labtest.Same(t, "the topics", topics.Names(), []string{"orders"})
}

func TestTheRegistryGetsTheLoginAndOnlyReads(t *testing.T) {
	f := labtest.Start(t, lab.Options{})
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "key" || password != "a:b" {
			w.WriteHeader(http.StatusUnauthorized)
		} else if r.URL.Path == "/moved" {
			http.Redirect(w, r, elsewhere.URL, http.StatusFound)
		}
	}))
	defer registry.Close()
	for _, c := range []struct{ login, method, path, want string }{
		{"key:a:b", "GET", "/subjects", "<nil>"},
		{"key:other", "GET", "/subjects", "refused the login"},
		{"key:a:b", "DELETE", "/subjects/a", "only reads"},
		{"key:a:b", "GET", "/moved", "redirects"},
	} {
		cluster, err := foreign.Flags{
			BootstrapServer: f.Addrs()[0], SchemaRegistryURL: registry.URL + "/",
			CommandConfig: propertiesFile(t, "basic.auth.user.info="+c.login),
		}.Connect(f.Ctx)
		f.Must(err)
		cluster.Close()
		request, err := http.NewRequestWithContext(f.Ctx, c.method, cluster.Registry.URL+c.path, nil)
		f.Must(err)
		response, err := cluster.Registry.HTTP.Do(request)
		if err == nil {
			response.Body.Close()
		}
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
