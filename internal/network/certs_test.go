package network

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"testing"
)

func TestAPairIsTrustedForItsHostsAndByItsAuthorityAlone(t *testing.T) {
	ours, oursErr := NewAuthority("test")
	other, otherErr := NewAuthority("test")
	if err := errors.Join(oursErr, otherErr); err != nil {
		t.Fatal(err)
	}
	issued, err := ours.Issue(pkix.Name{CommonName: "broker"}, "localhost", "::1")
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := tls.X509KeyPair([]byte(issued.CertificatePEM()), []byte(issued.KeyPEM()))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		authority KeyPair
		host      string
		trusted   bool
	}{{ours, "localhost", true}, {ours, "::1", true}, {ours, "127.0.0.1", false}, {other, "localhost", false}} {
		_, err := loaded.Leaf.Verify(x509.VerifyOptions{Roots: c.authority.Trust().RootCAs, DNSName: c.host})
		if (err == nil) != c.trusted {
			t.Errorf("%s: got %v, want trusted=%t", c.host, err, c.trusted)
		}
	}
}
