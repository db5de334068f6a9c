package foreign

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/keystore"
)

// properties are the client's settings, under Java's names or librdkafka's. Keys that say nothing about how to
// connect are passed over, so that an application's own file will do.
type properties map[string]string

func readProperties(path string) (properties, error) {
	if path == "" {
		return properties{}, nil
	}
	return config.ReadClientProperties(path, os.Environ())
}

// security is how to reach the brokers.
type security struct {
	protocol  config.Protocol
	tls       *encryption    // Nil without TLS.
	mechanism sasl.Mechanism // Nil without SASL.
	user      string
}

func (p properties) security() (s security, err error) {
	s.protocol = config.Protocol(strings.ToUpper(cmp.Or(p["security.protocol"], "PLAINTEXT")))
	if s.protocol != config.Plaintext && !s.protocol.UsesTLS() && !s.protocol.UsesSASL() {
		return s, fmt.Errorf("security.protocol is %.40q; choose PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL", s.protocol)
	}
	if s.protocol.UsesTLS() {
		if s.tls, err = p.encryption(""); err != nil {
			return s, err
		}
	}
	if s.protocol.UsesSASL() {
		s.mechanism, s.user, err = p.mechanism()
	}
	return s, err
}

func (p properties) mechanism() (_ sasl.Mechanism, user string, _ error) {
	name := strings.ToUpper(cmp.Or(p["sasl.mechanism"], p["sasl.mechanisms"]))
	user, password, err := p.login()
	switch name {
	case "PLAIN":
		return plain.Auth{User: user, Pass: password}.AsMechanism(), user, err
	case "SCRAM-SHA-256", "SCRAM-SHA-512":
		login := scram.Auth{User: user, Pass: password}
		if name == "SCRAM-SHA-256" {
			return login.AsSha256Mechanism(), user, err
		}
		return login.AsSha512Mechanism(), user, err
	default:
		return nil, "", fmt.Errorf("sasl.mechanism is %.40q; minikafka logs in with PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512",
			name)
	}
}

func (p properties) login() (user, password string, _ error) {
	user, password = p["sasl.username"], p["sasl.password"]
	if text := p["sasl.jaas.config"]; text != "" {
		module, err := config.ParseJAAS(text)
		if err != nil {
			return "", "", errors.New(`sasl.jaas.config must be one line that ends in a semicolon, as in ` +
				config.PlainModule + ` required username="alice" password="secret";`)
		}
		user, password = module.Options["username"], module.Options["password"]
	}
	if user == "" || password == "" {
		return "", "", errors.New("SASL needs a username and a password: give both in sasl.jaas.config, " +
			"or set sasl.username and sasl.password")
	}
	return user, password, nil
}

// encryption holds the ssl.* settings.
type encryption struct {
	base       *tls.Config
	verifyName bool
}

// encryption reads the ssl.* keys that have a prefix, which is empty for the brokers.
func (p properties) encryption(prefix string) (*encryption, error) {
	get := func(key string) string { return p[prefix+"ssl."+key] }
	stores := config.Security{
		KeystoreType: get("keystore.type"), KeystoreLocation: get("keystore.location"),
		KeystorePassword: get("keystore.password"), KeyPassword: get("key.password"),
		Key: get("keystore.key"), CertificateChain: get("keystore.certificate.chain"),
		TruststoreType: get("truststore.type"), TruststoreLocation: get("truststore.location"),
		TruststorePassword: get("truststore.password"), TruststoreCertificates: get("truststore.certificates"),
	}
	for key, text := range map[string]*string{ // librdkafka names three PEM files.
		"ca.location": &stores.TruststoreCertificates, "certificate.location": &stores.CertificateChain,
		"key.location": &stores.Key,
	} {
		if get(key) == "" {
			continue
		}
		pem, err := os.ReadFile(get(key))
		if err != nil {
			return nil, fmt.Errorf("%sssl.%s: %w", prefix, key, err)
		}
		*text = string(pem)
	}
	identities, err := keystore.Identities(stores)
	if err != nil {
		return nil, fmt.Errorf("%s%w", prefix, err)
	}
	authorities, err := keystore.Authorities(stores)
	if err != nil {
		return nil, fmt.Errorf("%s%w", prefix, err)
	}
	algorithm, set := p[prefix+"ssl.endpoint.identification.algorithm"]
	return &encryption{
		base:       &tls.Config{Certificates: identities, RootCAs: authorities},
		verifyName: !set || algorithm != "" && !strings.EqualFold(algorithm, "none"),
	}, nil
}

// forHost checks the chain and the name in two steps, because Kafka's clients can turn off the second alone.
func (e *encryption) forHost(host string) *tls.Config {
	c := e.base.Clone()
	c.ServerName = host
	c.InsecureSkipVerify = true
	c.VerifyConnection = func(state tls.ConnectionState) error {
		if err := keystore.VerifyChain(state.PeerCertificates, c.RootCAs); err != nil || !e.verifyName {
			return err
		}
		return keystore.VerifyName(*state.PeerCertificates[0], host)
	}
	return c
}
