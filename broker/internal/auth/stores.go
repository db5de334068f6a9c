package auth

import (
	"bytes"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/minikafka/minikafka/config"
)

// store is what a key store or a trust store holds.
type store struct {
	key          crypto.PrivateKey
	certificates []*x509.Certificate
}

// loadKeystore returns nil if none is set.
func loadKeystore(s config.Security) (*tls.Certificate, error) {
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
	case strings.EqualFold(s.KeystoreType, "PEM"):
		found, err = readStore(s.KeystoreLocation, s.KeystoreType, s.KeyPassword)
	default:
		found, err = readStore(s.KeystoreLocation, s.KeystoreType, s.KeystorePassword)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	identity, err := found.identity()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	return identity, nil
}

// loadTruststore returns nil, which stands for the system's authorities, if none is set.
func loadTruststore(s config.Security) (*x509.CertPool, error) {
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
		found, err = readStore(s.TruststoreLocation, s.TruststoreType, s.TruststorePassword)
	}
	if err == nil && len(found.certificates) == 0 {
		err = errors.New("it holds no certificate")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	return poolOf(found.certificates), nil
}

func readStore(path, kind, password string) (store, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return store{}, err
	}
	var found store
	switch kind = strings.ToUpper(kind); {
	case bytes.HasPrefix(data, []byte{0xfe, 0xed, 0xfe, 0xed}), bytes.HasPrefix(data, []byte{0xce, 0xce, 0xce, 0xce}):
		converted := strings.TrimSuffix(path, filepath.Ext(path)) + "-pkcs12.p12"
		err = fmt.Errorf("JKS cannot be read; convert it with: keytool -importkeystore -srckeystore %s "+
			"-destkeystore %s -deststoretype PKCS12", shellQuote(path), shellQuote(converted))
	case kind == "PEM":
		found, err = parsePEM(string(data), password)
	case kind != "PKCS12" && kind != "JKS": // keytool has written PKCS12 since Java 9, whatever the file is called.
		err = fmt.Errorf("the store type %q is not implemented; use PEM or PKCS12", kind)
	case bytes.Contains(data, []byte("-----BEGIN ")):
		err = errors.New("it is PEM text; set the store's type to PEM")
	default:
		found, err = parsePKCS12(data, password)
	}
	if err != nil {
		return store{}, fmt.Errorf("%s: %w", path, err)
	}
	return found, nil
}

func shellQuote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

func parsePKCS12(data []byte, password string) (store, error) {
	if trusted, err := pkcs12.DecodeTrustStore(data, password); err == nil {
		return store{certificates: trusted}, nil
	}
	key, first, others, err := pkcs12.DecodeChain(data, password)
	if errors.Is(err, pkcs12.ErrIncorrectPassword) {
		return store{}, errors.New("the store's password is wrong or missing")
	}
	return store{key, append([]*x509.Certificate{first}, others...)}, err
}

// parsePEM does without encoding/pem, because a value that is continued over lines of a properties file has lost
// its line breaks.
func parsePEM(text, password string) (store, error) {
	var found store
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
			found.key, err = x509.ParsePKCS8PrivateKey(der)
		case "RSA PRIVATE KEY":
			found.key, err = x509.ParsePKCS1PrivateKey(der)
		case "EC PRIVATE KEY":
			found.key, err = x509.ParseECPrivateKey(der)
		case "ENCRYPTED PRIVATE KEY":
			if found.key, err = pkcs8.ParsePKCS8PrivateKey(der, []byte(password)); err != nil {
				err = fmt.Errorf("check ssl.key.password, and that the key is encrypted with PBES2: %w", err)
			}
		}
		if err != nil {
			return store{}, fmt.Errorf("its %s: %w", kind, err)
		}
	}
	return found, nil
}

// identity orders the certificates as TLS wants them: the key's own, its issuer's, and so on.
func (s store) identity() (*tls.Certificate, error) {
	signer, ok := s.key.(crypto.Signer)
	if !ok {
		return nil, errors.New("it holds no private key")
	}
	rest := slices.Clone(s.certificates)
	next := slices.IndexFunc(rest, func(c *x509.Certificate) bool {
		public, ok := c.PublicKey.(interface{ Equal(crypto.PublicKey) bool })
		return ok && public.Equal(signer.Public())
	})
	if next < 0 {
		return nil, errors.New("it holds no certificate for its key")
	}
	identity := &tls.Certificate{PrivateKey: s.key, Leaf: rest[next]}
	for next >= 0 {
		last := rest[next]
		identity.Certificate = append(identity.Certificate, last.Raw)
		rest = slices.DeleteFunc(rest, last.Equal)
		next = slices.IndexFunc(rest, func(c *x509.Certificate) bool { return bytes.Equal(c.RawSubject, last.RawIssuer) })
	}
	return identity, nil
}
