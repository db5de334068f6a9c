package auth

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/network"
)

func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

func mentions(t *testing.T, what string, got error, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("%s: got %v, want %q", what, got, want)
	}
}

// listener builds one that serves and dials, from "key=value" settings.
func listener(protocol config.Protocol, settings ...string) (*Listener, error) {
	values := map[string]string{"listeners": string(protocol) + "://:0"}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		values[key] = value
	}
	return NewListener(must(config.New(values)).Broker().Security(string(protocol)), Use{Serves: true, Dials: true})
}

type pki struct {
	t          *testing.T
	ca, server network.KeyPair
}

func newPKI(t *testing.T) pki {
	ca := must(network.NewAuthority("test"))
	return pki{t, ca, must(ca.Issue(pkix.Name{CommonName: "broker", Organization: []string{"Example"}}, "broker.test"))}
}

func (p pki) file(data []byte) string {
	path := filepath.Join(p.t.TempDir(), "store.jks")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		p.t.Fatal(err)
	}
	return path
}

func (p pki) inline(more ...string) []string {
	return append([]string{
		"ssl.keystore.key=" + p.server.KeyPEM(), "ssl.keystore.certificate.chain=" + p.server.CertificatePEM(),
		"ssl.truststore.certificates=" + p.ca.CertificatePEM(),
	}, more...)
}

// meet has one listener dial another over loopback, and returns who the server thinks called.
func meet(t *testing.T, client, server *Listener, host string) (string, error) {
	port := must(net.Listen("tcp", "127.0.0.1:0"))
	defer port.Close()
	near, far := must(net.Dial("tcp", port.Addr().String())), must(port.Accept())
	defer near.Close()
	dialled := make(chan error, 1)
	go func() {
		_, err := client.Connect(t.Context(), near, host+":1", nil)
		dialled <- err
	}()
	_, session, err := server.Accept(t.Context(), far, nil)
	_ = far.Close()
	if dialErr := <-dialled; dialErr != nil || err != nil {
		return "", fmt.Errorf("client: %w; server: %w", dialErr, err)
	}
	return session.Principal(), nil
}

func TestEveryKindOfStoreGivesTheSameIdentity(t *testing.T) {
	p := newPKI(t)
	encrypted := pem.EncodeToMemory(&pem.Block{
		Type: "ENCRYPTED PRIVATE KEY", Bytes: must(pkcs8.MarshalPrivateKey(p.server.Key, []byte("pw"), nil)),
	})
	chain := p.ca.CertificatePEM() + p.server.CertificatePEM() // The wrong way round.
	authorities := []*x509.Certificate{p.ca.Certificate}
	for name, settings := range map[string][]string{
		"inline":                       p.inline(),
		"inline, continued over lines": p.inline("ssl.keystore.key=" + strings.ReplaceAll(p.server.KeyPEM(), "\n", " ")),
		"PEM files, encrypted, with CRLF": {
			"ssl.keystore.type=PEM", "ssl.key.password=pw", "ssl.keystore.location=" + p.file(append(encrypted, chain...)),
			"ssl.truststore.type=pem",
			"ssl.truststore.location=" + p.file([]byte(strings.ReplaceAll(p.ca.CertificatePEM(), "\n", "\r\n"))),
		},
		"PKCS12 under the default type": {
			"ssl.keystore.password=pw", "ssl.truststore.password=other",
			"ssl.keystore.location=" + p.file(must(pkcs12.Modern.Encode(p.server.Key, p.server.Certificate, authorities, "pw"))),
			"ssl.truststore.location=" + p.file(must(pkcs12.Modern.EncodeTrustStore(authorities, "other"))),
		},
	} {
		l, err := listener(config.SSL, append(settings, "ssl.client.auth=required")...)
		principal := ""
		if err == nil {
			principal, err = meet(t, l, l, "broker.test")
		}
		if err != nil || principal != "User:CN=broker,O=Example" {
			t.Errorf("%s: got %q, %v", name, principal, err)
		}
	}
}

func TestANodeChecksTheChainAlwaysAndTheHostNameUnlessToldNotTo(t *testing.T) {
	p := newPKI(t)
	strict := must(listener(config.SSL, p.inline()...))
	lax := must(listener(config.SSL, p.inline("ssl.endpoint.identification.algorithm=")...))
	stranger := must(listener(config.SSL, newPKI(t).inline()...))

	_, err := meet(t, strict, strict, "other.test")
	mentions(t, "another name", err, "not other.test")
	_, err = meet(t, lax, stranger, "broker.test")
	mentions(t, "another authority", err, "unknown authority")
	if principal, err := meet(t, lax, strict, "other.test"); principal != Anonymous {
		t.Errorf("without the check of the name: got %q, %v", principal, err)
	}
}

func TestVersionsAndSuitesThatAreNotListedAreRefused(t *testing.T) {
	p := newPKI(t)
	old := must(listener(config.SSL, p.inline("ssl.protocol=TLSv1.2")...))
	_, err := meet(t, old, must(listener(config.SSL, p.inline("ssl.enabled.protocols=TLSv1.3")...)), "broker.test")
	mentions(t, "TLS 1.2", err, "unsupported versions")

	suite := func(id uint16) *Listener {
		return must(listener(config.SSL, p.inline("ssl.cipher.suites="+tls.CipherSuiteName(id))...))
	}
	small, large := suite(tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256), suite(tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384)
	_, err = meet(t, small, large, "broker.test")
	mentions(t, "another suite", err, "no cipher suite")
	_, err = meet(t, large, large, "broker.test")
	mentions(t, "the same suite", err, "<nil>")
}

func TestASettingThatCannotBeHonouredIsAnErrorWithItsRemedy(t *testing.T) {
	p := newPKI(t)
	p12 := p.file(must(pkcs12.Modern.Encode(p.server.Key, p.server.Certificate, nil, "pw")))
	for want, settings := range map[string][]string{
		"set ssl.keystore.location":                nil,
		"keytool -importkeystore -srckeystore ":    {"ssl.keystore.location=" + p.file([]byte{0xfe, 0xed, 0xfe, 0xed, 0})},
		"password is wrong":                        {"ssl.keystore.location=" + p12, "ssl.keystore.password=hunter2"},
		"set the store's type to PEM":              {"ssl.keystore.location=" + p.file([]byte(p.server.KeyPEM()))},
		`"BCFKS" is not implemented`:               {"ssl.keystore.location=" + p12, "ssl.keystore.type=BCFKS"},
		"no certificate for its key":               p.inline("ssl.keystore.key=" + p.ca.KeyPEM()),
		"ssl.truststore.certificates: it holds no": p.inline("ssl.truststore.certificates=junk"),
		"must include TLSv1.2 or TLSv1.3":          p.inline("ssl.enabled.protocols=TLSv1"),
		"names no suite":                           p.inline("ssl.cipher.suites=SSL_RSA_WITH_RC4_128_MD5"),
		"ssl.principal.mapping.rules: expected":    p.inline("ssl.principal.mapping.rules=RULE:x"),
		`"GSSAPI" is not implemented`:              p.inline(),
		"PLAIN has no users":                       p.inline("sasl.enabled.mechanisms=PLAIN"),
		"expected one login module":                p.inline("sasl.enabled.mechanisms=PLAIN", plainJAAS+`user_a="hunter2"`),
		"only Kafka's PlainLoginModule": p.inline("sasl.enabled.mechanisms=PLAIN",
			"sasl.jaas.config=a.B required;"),
	} {
		_, err := listener(config.SASLSSL, settings...)
		mentions(t, "start", err, want)
		if strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%v shows a password", err)
		}
	}
}

func TestSubjectsArePrintedAsJavaPrintsThemAndThenMapped(t *testing.T) {
	ca := must(network.NewAuthority("test"))
	client := must(ca.Issue(pkix.Name{ExtraNames: []pkix.AttributeTypeAndValue{
		{Type: asn1.ObjectIdentifier{0, 9, 2342, 19200300, 100, 1, 25}, Value: "org"},
		{Type: asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 1},
			Value: asn1.RawValue{Tag: asn1.TagIA5String, Bytes: []byte("a")}},
		{Type: asn1.ObjectIdentifier{2, 5, 4, 3}, Value: "Duke"},
		{Type: asn1.ObjectIdentifier{2, 5, 4, 11}, Value: " A, B"},
	}}))
	for rules, want := range map[string]string{
		"DEFAULT": `OU=\ A\, B,CN=Duke,1.2.840.113549.1.9.1=#160161,DC=org`,
		`RULE:^CN=(.*)$/$1/, RULE:.*CN=(\w{1,9}),.*DC=(.*)/$1x\/$2/L, DEFAULT`: "dukex/org",
		"RULE:CN=Duke/partial/": "",
	} {
		got, err := must(parseMappingRules(rules)).userOf(client.Certificate)
		if got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v, want %q", rules, got, err, want)
		}
	}
}

func TestNodesMeetWithJKSStoresAndACertificateThatHasOnlyACommonName(t *testing.T) {
	const stores = "../../../internal/keystore/testdata/"
	l := must(listener(config.SSL, "ssl.keystore.location="+stores+"key.jks", "ssl.keystore.password=store-pw",
		"ssl.key.password=key-password", "ssl.truststore.location="+stores+"trust.jks", "ssl.client.auth=required"))
	if principal, err := meet(t, l, l, "Broker.test"); principal != "User:CN=broker.test" {
		t.Errorf("got %q, %v", principal, err)
	}
	_, err := meet(t, l, l, "other.test")
	mentions(t, "another name", err, `["broker.test"] and the addresses [], not other.test`)

	if !IsRefusal(err) {
		t.Errorf("%v does not count as a refusal", err)
	}
}
