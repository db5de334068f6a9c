// Package certs issues throwaway TLS certificates.
package certs

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"time"
)

// Pair is a key and its certificate.
type Pair struct {
	Key         *ecdsa.PrivateKey
	Certificate *x509.Certificate
}

// NewAuthority returns a self-signed pair that can issue others.
func NewAuthority(name string) (Pair, error) {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, IsCA: true, KeyUsage: x509.KeyUsageCertSign}
	return Pair{Certificate: template}.sign(template)
}

// Issue returns a pair for a client, or for a server with these host names and addresses.
func (p Pair) Issue(subject pkix.Name, hosts ...string) (Pair, error) {
	template := &x509.Certificate{
		Subject: subject, KeyUsage: x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return p.sign(template)
}

// sign makes a new key, and signs with that if p has none.
func (p Pair) sign(template *x509.Certificate) (Pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Pair{}, err
	}
	if p.Key == nil {
		p.Key = key
	}
	// An hour of slack lets in a client whose clock is behind, as a container's can be.
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	template.BasicConstraintsValid = true
	der, signErr := x509.CreateCertificate(rand.Reader, template, p.Certificate, &key.PublicKey, p.Key)
	certificate, err := x509.ParseCertificate(der)
	return Pair{key, certificate}, errors.Join(signErr, err)
}

// CertificatePEM returns the certificate as text.
func (p Pair) CertificatePEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.Certificate.Raw}))
}

// KeyPEM returns the key as unencrypted text.
func (p Pair) KeyPEM() string {
	der, _ := x509.MarshalPKCS8PrivateKey(p.Key) // It fails only for other kinds of key.
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

// Trust returns a client's settings that trust this authority alone.
func (p Pair) Trust() *tls.Config {
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AddCert(p.Certificate)
	return config
}
