package keystore

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"
	jks "github.com/pavlo-v-chernykh/keystore-go/v4"
	"golang.org/x/text/encoding/charmap"
)

// isJavaStore knows JKS and JCEKS by their first bytes.
func isJavaStore(data []byte) bool {
	return bytes.HasPrefix(data, []byte{0xfe, 0xed, 0xfe, 0xed}) || bytes.HasPrefix(data, []byte{0xce, 0xce, 0xce, 0xce})
}

func (f storeFile) parseJKS(data []byte) (found store, _ error) {
	entries := jks.New(jks.WithOrderedAliases(), jks.WithCaseExactAliases())
	switch err := entries.Load(bytes.NewReader(data), jksPassword(f.password)); {
	case err == nil:
	case !strings.Contains(err.Error(), "invalid digest"):
		converted := strings.TrimSuffix(f.path, filepath.Ext(f.path)) + "-pkcs12.p12"
		return store{}, fmt.Errorf("it is JCEKS or damaged (%w); convert it with: keytool -importkeystore "+
			"-srckeystore %s -destkeystore %s -deststoretype PKCS12", err,
			shellescape.Quote(f.path), shellescape.Quote(converted))
	case f.password != "": // Without a password, Java too reads the store and skips its checksum.
		return store{}, errStorePassword
	}
	for _, alias := range entries.Aliases() {
		chain, err := entries.GetPrivateKeyEntryCertificateChain(alias)
		if trusted, notTrusted := entries.GetTrustedCertificateEntry(alias); notTrusted == nil {
			chain = []jks.Certificate{trusted.Certificate}
		} else if err == nil && !f.trust {
			if err := found.addJKSKey(entries, alias, cmp.Or(f.keyPassword, f.password)); err != nil {
				return store{}, fmt.Errorf("the key %.80q: %w", alias, err)
			}
		}
		for _, c := range chain {
			parsed, err := x509.ParseCertificate(c.Content)
			if err != nil {
				return store{}, fmt.Errorf("the certificate %.80q: %w", alias, err)
			}
			found.certificates = append(found.certificates, parsed)
		}
	}
	return found, nil
}

func (s *store) addJKSKey(entries jks.KeyStore, alias, password string) error {
	entry, err := entries.GetPrivateKeyEntry(alias, jksPassword(password))
	if err != nil {
		return errors.New("ssl.key.password is wrong or missing")
	}
	key, err := x509.ParsePKCS8PrivateKey(entry.PrivateKey)
	s.keys = append(s.keys, key)
	return err
}

// jksPassword gives one byte for each character, which the library widens to Java's two.
func jksPassword(password string) []byte {
	narrow, err := charmap.ISO8859_1.NewEncoder().Bytes([]byte(password))
	if err != nil {
		return []byte(password)
	}
	return narrow
}
