package network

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

// KeyPair is a key and its certificate.
type KeyPair struct {
	Key         *ecdsa.PrivateKey
	Certificate *x509.Certificate
}

// NewAuthority returns a self-signed pair that can issue others.
func NewAuthority(name string) (KeyPair, error) {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, IsCA: true, KeyUsage: x509.KeyUsageCertSign}
	return KeyPair{Certificate: template}.sign(template)
}

// Issue returns a pair for a client, or for a server with these host names and addresses.
func (p KeyPair) Issue(subject pkix.Name, hosts ...string) (KeyPair, error) {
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
func (p KeyPair) sign(template *x509.Certificate) (KeyPair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return KeyPair{}, err
	}
	if p.Key == nil {
		p.Key = key
	}
	// An hour of slack lets in a client whose clock is behind, as a container's can be.
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	template.BasicConstraintsValid = true
	der, signErr := x509.CreateCertificate(rand.Reader, template, p.Certificate, &key.PublicKey, p.Key)
	certificate, err := x509.ParseCertificate(der)
	return KeyPair{key, certificate}, errors.Join(signErr, err)
}

// CertificatePEM returns the certificate as text.
func (p KeyPair) CertificatePEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.Certificate.Raw}))
}

// KeyPEM returns the key as unencrypted text.
func (p KeyPair) KeyPEM() string {
	der, _ := x509.MarshalPKCS8PrivateKey(p.Key) // It fails only for other kinds of key.
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

// Trust returns a client's settings that trust this authority alone.
func (p KeyPair) Trust() *tls.Config {
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AddCert(p.Certificate)
	return config
}
