package auth

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"os"
	"slices"
	"testing"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/minikafka/minikafka/config"
)

func TestTheStoresOfKeytoolAndOpenSSLGiveEachOfTheirKeys(t *testing.T) {
	for _, c := range []struct{ file, kind, password, keyPassword, want string }{
		{"key.jks", "JKS", "store-pw", "key-password", "[broker.test] <nil>"},
		{"key.jks", "JKS", "store-pw", "", "ssl.key.password is wrong"},
		{"key.jks", "JKS", "other", "key-password", "the store's password is wrong"},
		{"trust.jks", "JKS", "store-pw", "", "no private key"},
		{"two-keys.p12", "PKCS12", "store-pw", "", "[a.test b.test] <nil>"},
		{"two-keys.p12", "PKCS12", "other", "", "the store's password is wrong"},
		{"pbes1.pem", "PEM", "", "key-password", "[broker.test] <nil>"},
		{"pbes1.pem", "PEM", "", "other", "ssl.key.password does not open"},
	} {
		identities, err := loadKeystore(config.Security{
			KeystoreLocation: "testdata/" + c.file, KeystoreType: c.kind, KeystorePassword: c.password,
			KeyPassword: c.keyPassword,
		})
		var names []string
		for _, identity := range identities {
			names = append(names, identity.Leaf.Subject.CommonName)
		}
		slices.Sort(names)
		mentions(t, fmt.Sprint(c), fmt.Errorf("%v %v", names, err), c.want) //nolint:errorlint // It may be nil.
	}
}

func TestNodesMeetWithJKSStoresAndACertificateThatHasOnlyACommonName(t *testing.T) {
	l := must(listener(config.SSL, "ssl.keystore.location=testdata/key.jks", "ssl.keystore.password=store-pw",
		"ssl.key.password=key-password", "ssl.truststore.location=testdata/trust.jks", "ssl.client.auth=required"))
	if principal, err := meet(t, l, l, "Broker.test"); principal != "User:CN=broker.test" {
		t.Errorf("got %q, %v", principal, err)
	}
	_, err := meet(t, l, l, "other.test")
	mentions(t, "another name", err, `["broker.test"] and the addresses [], not other.test`)

	if !IsRefusal(err) {
		t.Errorf("%v does not count as a refusal", err)
	}

	named := x509.Certificate{Subject: pkix.Name{CommonName: "broker.test"}, DNSNames: []string{"a.test"}}
	mentions(t, "beside DNS names", verifyName(named, "broker.test"), "not broker.test")
}

func FuzzJKSAndPEM(f *testing.F) {
	for _, name := range []string{"key.jks", "trust.jks"} {
		f.Add(must(os.ReadFile("testdata/" + name)))
	}
	f.Add([]byte(newPKI(nil).ca.CertificatePEM()))
	f.Fuzz(func(t *testing.T, data []byte) {
		found, err := storeFile{kind: "PEM", keyPassword: "key-password"}.parse(data)
		if err == nil && slices.Contains(found.certificates, nil) {
			t.Error("a certificate is nil")
		}
		_, _ = parseEachKey(data, "")
	})
}

func TestATrustStoreWithoutAMACLoadsWithAnyPassword(t *testing.T) {
	p := newPKI(t)
	path := p.file(must(pkcs12.Passwordless.EncodeTrustStore([]*x509.Certificate{p.server.Certificate}, "")))
	want := x509.NewCertPool()
	want.AddCert(p.server.Certificate)
	for _, password := range []string{"", "changeit"} {
		got, err := loadTruststore(config.Security{TruststoreLocation: path, TruststorePassword: password})
		if err != nil || !got.Equal(want) {
			t.Errorf("with the password %q: %v", password, err)
		}
	}
}
