package keystore

import (
	"crypto/x509"
	"fmt"
)

// VerifyChain checks that one of the authorities vouches for a server's certificates. It does not look at the name.
func VerifyChain(chain []*x509.Certificate, authorities *x509.CertPool) error {
	_, err := chain[0].Verify(x509.VerifyOptions{Roots: authorities, Intermediates: PoolOf(chain[1:])})
	return err
}

// VerifyName matches as Java does: the common name stands in for the DNS names of a certificate that has none.
func VerifyName(leaf x509.Certificate, host string) error {
	if len(leaf.DNSNames) == 0 {
		leaf.DNSNames = []string{leaf.Subject.CommonName}
	}
	if leaf.VerifyHostname(host) != nil { // It matches an IP address only against IP addresses, as Java does.
		return fmt.Errorf("x509: the certificate is for the names %q and the addresses %v, not %s; issue one for that host, "+
			"or set ssl.endpoint.identification.algorithm to nothing", leaf.DNSNames, leaf.IPAddresses, host)
	}
	return nil
}

// PoolOf returns a pool of these certificates.
func PoolOf(certificates []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, c := range certificates {
		pool.AddCert(c)
	}
	return pool
}
