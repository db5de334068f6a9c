// Package keystore reads the key stores and trust stores that Kafka's ssl.* settings name, in JKS, PKCS12 or PEM, and
// checks a server's certificate as Java does. Listeners and clients share it.
package keystore

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/youmark/pkcs8"

	"github.com/minikafka/minikafka/config"
)

// store is what a key store or a trust store holds.
type store struct {
	keys         []crypto.PrivateKey
	certificates []*x509.Certificate
}

// storeFile is where a store is, and how to open it.
type storeFile struct {
	path, kind            string
	password, keyPassword string
	trust                 bool // Only its certificates are wanted.
}

// Identities returns an identity for each key, and nil if no store is set. TLS picks the first that suits the peer.
func Identities(s config.Security) ([]tls.Certificate, error) {
	var (
		found store
		err   error
		key   = "ssl.keystore.location"
	)
	switch inline := s.Key != "" || s.CertificateChain != ""; {
	case inline && s.KeystoreLocation != "":
		return nil, errors.New("set either ssl.keystore.location or ssl.keystore.key, not both")
	case inline:
		key = "ssl.keystore.key and ssl.keystore.certificate.chain"
		found, err = parsePEM(s.Key+s.CertificateChain, s.KeyPassword)
	case s.KeystoreLocation == "":
		return nil, nil
	default:
		found, err = storeFile{
			path: s.KeystoreLocation, kind: s.KeystoreType, password: s.KeystorePassword, keyPassword: s.KeyPassword,
		}.read()
	}
	if err == nil && len(found.keys) == 0 {
		err = errors.New("it holds no private key")
	}
	identities := make([]tls.Certificate, len(found.keys))
	for i := 0; i < len(identities) && err == nil; i++ {
		identities[i], err = found.identity(found.keys[i])
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	return identities, nil
}

// Authorities returns nil, which stands for the system's authorities, if none is set.
func Authorities(s config.Security) (*x509.CertPool, error) {
	var (
		found store
		err   error
		key   = "ssl.truststore.location"
	)
	switch {
	case s.TruststoreCertificates != "" && s.TruststoreLocation != "":
		return nil, errors.New("set either ssl.truststore.location or ssl.truststore.certificates, not both")
	case s.TruststoreCertificates != "":
		key = "ssl.truststore.certificates"
		found, err = parsePEM(s.TruststoreCertificates, "")
	case s.TruststoreLocation == "":
		return nil, nil
	default:
		found, err = storeFile{
			path: s.TruststoreLocation, kind: s.TruststoreType, password: s.TruststorePassword, trust: true,
		}.read()
	}
	if err == nil && len(found.certificates) == 0 {
		err = errors.New("it holds no certificate")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	return PoolOf(found.certificates), nil
}

func (f storeFile) read() (store, error) {
	data, err := os.ReadFile(f.path)
	if err != nil {
		return store{}, err
	}
	found, err := f.parse(data)
	if err != nil {
		return store{}, fmt.Errorf("%s: %w", f.path, err)
	}
	return found, nil
}

func (f storeFile) parse(data []byte) (store, error) {
	switch kind := strings.ToUpper(cmp.Or(f.kind, "JKS")); {
	case isJavaStore(data):
		return f.parseJKS(data)
	case kind == "PEM":
		return parsePEM(string(data), f.keyPassword)
	case kind != "PKCS12" && kind != "JKS": // keytool has written PKCS12 since Java 9, whatever the file is called.
		return store{}, fmt.Errorf("the store type %q is not implemented; use JKS, PKCS12 or PEM", kind)
	case bytes.Contains(data, []byte("-----BEGIN ")):
		return store{}, errors.New("it is PEM text; set the store's type to PEM")
	default:
		return parsePKCS12(data, f.password)
	}
}

// parsePEM does without encoding/pem, because a value that is continued over lines of a properties file has lost
// its line breaks.
func parsePEM(text, password string) (store, error) {
	var (
		found     store
		key       crypto.PrivateKey
		encrypted []byte
	)
	blocks := regexp.MustCompile(`(?s)-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END `)
	for _, block := range blocks.FindAllStringSubmatch(text, -1) {
		kind := block[1]
		der, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(block[2]), ""))
		if err != nil {
			return store{}, fmt.Errorf("its %s is not base64; convert an encrypted key with openssl pkcs8 -topk8", kind)
		}
		switch kind {
		case "CERTIFICATE":
			var c *x509.Certificate
			c, err = x509.ParseCertificate(der)
			found.certificates = append(found.certificates, c)
		case "PRIVATE KEY":
			key, err = x509.ParsePKCS8PrivateKey(der)
		case "RSA PRIVATE KEY":
			key, err = x509.ParsePKCS1PrivateKey(der)
		case "EC PRIVATE KEY":
			key, err = x509.ParseECPrivateKey(der)
		case "ENCRYPTED PRIVATE KEY":
			encrypted = der
		}
		if err != nil {
			return store{}, fmt.Errorf("its %s: %w", kind, err)
		}
	}
	if encrypted != nil {
		var err error
		if key, err = decryptKey(encrypted, found.certificates, password); err != nil {
			return store{}, err
		}
	}
	if key != nil {
		found.keys = []crypto.PrivateKey{key}
	}
	return found, nil
}

// decryptKey reads PBES2 with one library, and the older ciphers with the other.
func decryptKey(der []byte, certificates []*x509.Certificate, password string) (crypto.PrivateKey, error) {
	if len(certificates) == 0 {
		return nil, errNoCertificate
	}
	key, err := decryptPBES1(der, certificates[0], password)
	if err != nil {
		key, err = decryptPBES2(der, password)
	}
	if err != nil {
		return nil, errors.New("ssl.key.password does not open its ENCRYPTED PRIVATE KEY; if the password is right, " +
			"the cipher is single DES or RC4, so encrypt the key again with: openssl pkcs8 -topk8 -v2 aes-256-cbc " +
			"-provider legacy -provider default -in OLD -out NEW")
	}
	return key, nil
}

func decryptPBES2(der []byte, password string) (key crypto.PrivateKey, err error) {
	defer func() {
		if recover() != nil { // The library does not check the lengths of a damaged key.
			err = errors.New("the key is damaged")
		}
	}()
	return pkcs8.ParsePKCS8PrivateKey(der, []byte(password))
}

var errNoCertificate = errors.New("it holds no certificate for its key")

// identity orders the certificates as TLS wants them: the key's own, its issuer's, and so on.
func (s *store) identity(key crypto.PrivateKey) (tls.Certificate, error) {
	signer, ok := key.(crypto.Signer)
	if !ok {
		return tls.Certificate{}, errors.New("its private key cannot sign")
	}
	rest := slices.Clone(s.certificates)
	next := slices.IndexFunc(rest, func(c *x509.Certificate) bool {
		public, ok := c.PublicKey.(interface{ Equal(crypto.PublicKey) bool })
		return ok && public.Equal(signer.Public())
	})
	if next < 0 {
		return tls.Certificate{}, errNoCertificate
	}
	identity := tls.Certificate{PrivateKey: key, Leaf: rest[next]}
	for next >= 0 {
		last := rest[next]
		identity.Certificate = append(identity.Certificate, last.Raw)
		rest = slices.DeleteFunc(rest, last.Equal)
		next = slices.IndexFunc(rest, func(c *x509.Certificate) bool { return bytes.Equal(c.RawSubject, last.RawIssuer) })
	}
	return identity, nil
}
