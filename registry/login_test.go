package registry_test

import (
	"crypto/tls"
	"crypto/x509/pkix"
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

const standardAuthorizer = "org.apache.kafka.metadata.authorizer.StandardAuthorizer"

// guest is a caller of an HTTP port.
type guest struct {
	authorization string
	tls           *tls.Config
}

func basic(login string) guest {
	return guest{authorization: "Basic " + base64.StdEncoding.EncodeToString([]byte(login))}
}

func statusFor(f labtest.Fixture, g guest, method, url string) int {
	f.T.Helper()
	req, err := http.NewRequestWithContext(f.Ctx, method, url, strings.NewReader(`{"schema":"\"int\""}`))
	f.Must(err)
	req.Header.Set("Authorization", g.authorization)
	resp, err := (&http.Transport{TLSClientConfig: g.tls, DisableKeepAlives: true}).RoundTrip(req)
	f.Must(err)
	f.Must(resp.Body.Close())
	return resp.StatusCode
}

// registryAnswers checks the status of a read and of a change.
func registryAnswers(f labtest.Fixture, who string, g guest, read, change int) {
	f.T.Helper()
	labtest.Same(f.T, who+" reads", statusFor(f, g, "GET", f.RegistryURL()+"/subjects"), read)
	labtest.Same(f.T, who+" registers", statusFor(f, g, "POST", f.RegistryURL()+"/subjects/s/versions"), change)
}

func TestTheRegistryTakesTheLoginsAndACLsOfKafkaClients(t *testing.T) {
	f := labtest.Start(t, lab.Options{SchemaRegistry: true, Settings: map[string]string{
		"listeners": "SASL_PLAINTEXT://127.0.0.1:0", "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512,OAUTHBEARER",
		"listener.name.sasl_plaintext.plain.sasl.jaas.config": `org.apache.kafka.common.security.plain.PlainLoginModule ` +
			`required user_admin="secret";`,
		"authorizer.class.name": standardAuthorizer, "super.users": "User:admin",
		"connection.failed.authentication.delay.ms": "0",
	}})
	registryAnswers(f, "a stranger", guest{}, 401, 401)
	registryAnswers(f, "a guesser", basic("admin:guess"), 401, 401)
	registryAnswers(f, "an unknown user", basic("bob:"), 401, 401)
	registryAnswers(f, "the super user", basic("admin:secret"), 200, 200)

	admin := kadm.NewClient(f.Client(kgo.SASL(plain.Auth{User: "admin", Pass: "secret"}.AsMechanism())))
	allow := func(op kadm.ACLOperation) {
		acl := kadm.NewACLs().Allow("User:bob").Topics("_schemas").ResourcePatternType(kadm.ACLPatternLiteral)
		f.Must(labtest.ErrorOf(admin.CreateACLs(f.Ctx, acl.Operations(op))))
	}
	f.Must(labtest.ErrorOf(admin.AlterUserSCRAMs(f.Ctx, nil, []kadm.UpsertSCRAM{
		{User: "bob", Mechanism: kadm.ScramSha512, Iterations: 5000, Password: "own"},
	})))
	registryAnswers(f, "bob without an ACL", basic("bob:own"), 403, 403)
	allow(kadm.OpRead)
	registryAnswers(f, "bob with Read", basic("bob:own"), 200, 403)
	labtest.Same(t, "bob deletes", statusFor(f, basic("bob:own"), "DELETE", f.RegistryURL()+"/subjects/s"), 403)
	allow(kadm.OpWrite)
	registryAnswers(f, "bob with Write", basic("bob:own"), 200, 200)
	registryAnswers(f, "bob with a wrong password", basic("bob:other"), 401, 401)
	f.Must(labtest.ErrorOf(admin.AlterUserSCRAMs(f.Ctx, []kadm.DeleteSCRAM{{User: "bob", Mechanism: kadm.ScramSha512}}, nil)))
	registryAnswers(f, "bob, deleted", basic("bob:own"), 401, 401)

	bearer := func(claims string) guest {
		encode := base64.RawURLEncoding.EncodeToString
		return guest{authorization: "Bearer " + encode([]byte(`{"alg":"none"}`)) + "." + encode([]byte(claims)) + "."}
	}
	registryAnswers(f, "a token", bearer(`{"sub":"bob","exp":99999999999}`), 200, 200)
	registryAnswers(f, "an expired token", bearer(`{"sub":"bob","exp":1}`), 401, 401)
}

func TestWithoutLoginsTheRegistryIsAnonymousAndASettingOpensIt(t *testing.T) {
	t.Parallel()
	acls := map[string]string{"authorizer.class.name": standardAuthorizer}
	registryAnswers(labtest.Open(t, lab.Options{SchemaRegistry: true, Settings: acls}), "a stranger", guest{}, 403, 403)

	acls["minikafka.schema.registry.allow.anonymous"] = "true"
	opened := labtest.Open(t, lab.Options{SchemaRegistry: true, Settings: acls, Users: map[string]string{"alice": "secret"}})
	registryAnswers(opened, "a stranger", guest{}, 200, 200)
}

// withCertificates gives the settings of an SSL listener, and a function that issues certificates which it trusts.
func withCertificates(t *testing.T) (settings map[string]string, issue func(name string) *tls.Config) {
	f := labtest.Fixture{T: t}
	ca, err := network.NewAuthority("test")
	f.Must(err)
	server, err := ca.Issue(pkix.Name{CommonName: "broker"}, "127.0.0.1")
	f.Must(err)
	settings = map[string]string{
		"listeners": "SSL://127.0.0.1:0", "ssl.keystore.type": "PEM", "ssl.truststore.type": "PEM",
		"ssl.keystore.key": server.KeyPEM(), "ssl.keystore.certificate.chain": server.CertificatePEM(),
		"ssl.truststore.certificates": ca.CertificatePEM(),
	}
	return settings, func(name string) *tls.Config {
		pair, err := ca.Issue(pkix.Name{CommonName: name})
		f.Must(err)
		c := ca.Trust()
		c.Certificates = []tls.Certificate{{Certificate: [][]byte{pair.Certificate.Raw}, PrivateKey: pair.Key}}
		return c
	}
}

func TestTheRegistryTakesClientCertificates(t *testing.T) {
	settings, issue := withCertificates(t)
	settings["ssl.client.auth"] = "required"
	settings["authorizer.class.name"], settings["super.users"] = standardAuthorizer, "User:CN=admin"
	f := labtest.Start(t, lab.Options{SchemaRegistry: true, Settings: settings})
	registryAnswers(f, "the super user", guest{tls: issue("admin")}, 200, 200)
	registryAnswers(f, "bob", guest{tls: issue("bob")}, 403, 403)

	stranger := &tls.Config{RootCAs: issue("").RootCAs}
	registryAnswers(f, "a stranger", guest{tls: stranger}, 401, 401)
	_, issueElsewhere := withCertificates(t)
	stranger.Certificates = issueElsewhere("admin").Certificates
	registryAnswers(f, "another authority's admin", guest{tls: stranger}, 401, 401)
}

func TestALoginThatIsDemandedAtRunTimeClosesBothHTTPPorts(t *testing.T) {
	settings, issue := withCertificates(t)
	f := labtest.Start(t, lab.Options{SchemaRegistry: true, Settings: settings})
	registryAnswers(f, "a stranger", guest{}, 200, 200)
	labtest.Same(t, "the metrics", statusFor(f, guest{}, "GET", f.URL()+"/metrics"), 200)

	edit := []kadm.AlterConfig{{Name: "listener.name.ssl.ssl.client.auth", Value: new("required")}}
	answers, err := kadm.NewClient(f.Client(kgo.DialTLSConfig(issue("admin")))).AlterBrokerConfigs(f.Ctx, edit, 1)
	f.Must(err)
	f.Must(answers[0].Err)
	registryAnswers(f, "a stranger", guest{}, 401, 401)
	labtest.Same(t, "the metrics", statusFor(f, guest{}, "GET", f.URL()+"/metrics"), 403)
}
