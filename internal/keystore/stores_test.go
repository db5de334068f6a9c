package keystore

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/network"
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
		identities, err := Identities(config.Security{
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

func TestTheCommonNameCountsOnlyWithoutDNSNames(t *testing.T) {
	named := x509.Certificate{Subject: pkix.Name{CommonName: "broker.test"}, DNSNames: []string{"a.test"}}
	mentions(t, "beside DNS names", VerifyName(named, "broker.test"), "not broker.test")
}

func FuzzJKSAndPEM(f *testing.F) {
	for _, name := range []string{"key.jks", "trust.jks"} {
		f.Add(must(os.ReadFile("testdata/" + name)))
	}
	f.Add([]byte(must(network.NewAuthority("ca")).CertificatePEM()))
	f.Fuzz(func(t *testing.T, data []byte) {
		found, err := storeFile{kind: "PEM", keyPassword: "key-password"}.parse(data)
		if err == nil && slices.Contains(found.certificates, nil) {
			t.Error("a certificate is nil")
		}
		_, _ = parseEachKey(data, "")
	})
}

func TestATrustStoreWithoutAMACLoadsWithAnyPassword(t *testing.T) {
	ca := must(network.NewAuthority("ca"))
	path := filepath.Join(t.TempDir(), "trust.p12")
	data := must(pkcs12.Passwordless.EncodeTrustStore([]*x509.Certificate{ca.Certificate}, ""))
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	want := x509.NewCertPool()
	want.AddCert(ca.Certificate)
	for _, password := range []string{"", "changeit"} {
		got, err := Authorities(config.Security{TruststoreLocation: path, TruststorePassword: password})
		if err != nil || !got.Equal(want) {
			t.Errorf("with the password %q: %v", password, err)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func mentions(t *testing.T, what string, got error, want string) {
	t.Helper()
	if got == nil || !strings.Contains(got.Error(), want) {
		t.Errorf("%s: got %v, want %q", what, got, want)
	}
}
