package keystore

// The PKCS #12 library decrypts whatever Java writes, but only out of a store with a MAC and exactly one key. So
// other stores, and a PEM key that uses one of PKCS #12's ciphers, are repacked as such stores. That moves encrypted
// bytes between ASN.1 envelopes (RFC 7292), and leaves all decryption to the library.

import (
	"crypto"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"slices"
	"strings"

	"software.sslmate.com/src/go-pkcs12"
)

var errStorePassword = errors.New("the store's password is wrong or missing")

func parsePKCS12(data []byte, password string) (store, error) {
	if trusted, err := pkcs12.DecodeTrustStore(data, password); err == nil {
		return store{certificates: trusted}, nil
	}
	key, first, others, err := pkcs12.DecodeChain(data, password)
	switch {
	case err != nil && strings.Contains(err.Error(), "no MAC"):
		return parseWithoutMAC(data, password)
	case errors.Is(err, pkcs12.ErrIncorrectPassword), errors.Is(err, pkcs12.ErrDecryption):
		return store{}, errStorePassword
	case err != nil && strings.Contains(err.Error(), "exactly one key"): // It has passed the check of its MAC.
		return parseEachKey(data, password)
	default:
		return store{[]crypto.PrivateKey{key}, append([]*x509.Certificate{first}, others...)}, err
	}
}

// tagged is both a ContentInfo and a SafeBag: a kind, and a value of that kind.
type tagged struct {
	Kind       asn1.ObjectIdentifier
	Value      asn1.RawValue `asn1:"tag:0"`
	Attributes asn1.RawValue `asn1:"optional"`
}

func tag(kind asn1.ObjectIdentifier, value []byte) tagged {
	return tagged{Kind: kind, Value: asn1.RawValue{Class: asn1.ClassContextSpecific, IsCompound: true, Bytes: value}}
}

func rsadsi(arcs ...int) asn1.ObjectIdentifier { return append([]int{1, 2, 840, 113549}, arcs...) }

func plainContent() asn1.ObjectIdentifier    { return rsadsi(1, 7, 1) }
func encryptedKeyBag() asn1.ObjectIdentifier { return rsadsi(1, 12, 10, 1, 2) }

// items returns what a ContentInfo holds, unless that is encrypted.
func (t tagged) items() (items []tagged, ok bool) {
	var content []byte
	if _, err := asn1.Unmarshal(t.Value.Bytes, &content); err != nil || !t.Kind.Equal(plainContent()) {
		return nil, false
	}
	_, err := asn1.Unmarshal(content, &items)
	return items, err == nil
}

// envelope is a whole store, up to its MAC.
type envelope struct {
	Version int
	Content tagged
}

// parseWithoutMAC reads a store such as the JDK's cacerts. As in Java, the password then only opens what is encrypted.
func parseWithoutMAC(data []byte, password string) (store, error) {
	var whole envelope
	if _, err := asn1.Unmarshal(data, &whole); err != nil {
		return store{}, err
	}
	var contents []byte
	if _, err := asn1.Unmarshal(whole.Content.Value.Bytes, &contents); err != nil {
		return store{}, err
	}
	repacked, err := withMAC(contents, password)
	if err != nil {
		return store{}, err
	}
	return parsePKCS12(repacked, password)
}

func parseEachKey(data []byte, password string) (found store, _ error) {
	var whole envelope
	if _, err := asn1.Unmarshal(data, &whole); err != nil {
		return store{}, err
	}
	var keys, certificates, encrypted []tagged
	contents, _ := whole.Content.items()
	for _, content := range contents {
		bags, plain := content.items()
		if !plain {
			encrypted = append(encrypted, content)
		}
		for _, bag := range bags {
			if bag.Kind.Equal(encryptedKeyBag()) {
				keys = append(keys, bag)
			} else {
				certificates = append(certificates, bag)
			}
		}
	}
	for _, bag := range keys {
		key, all, err := decodeRepacked(append(slices.Clip(certificates), bag), encrypted, password)
		if err != nil {
			return store{}, err
		}
		found.keys, found.certificates = append(found.keys, key), all
	}
	return found, nil
}

// decryptPBES1 reads a PKCS #8 key that is encrypted with SHA-1 and 3DES or RC2. The library wants a certificate too.
func decryptPBES1(der []byte, c *x509.Certificate, password string) (crypto.PrivateKey, error) {
	var e encoder
	certificate := tag(rsadsi(1, 12, 10, 1, 3), e.encode(tag(rsadsi(1, 9, 22, 1), e.encode(c.Raw))))
	key, _, err := decodeRepacked([]tagged{certificate, tag(encryptedKeyBag(), der)}, nil, password)
	return key, errors.Join(e.err, err)
}

// decodeRepacked gives the library a store of these bags and encrypted contents.
func decodeRepacked(bags, encrypted []tagged, password string) (crypto.PrivateKey, []*x509.Certificate, error) {
	var e encoder
	contents := e.encode(append(slices.Clip(encrypted), tag(plainContent(), e.encode(e.encode(bags)))))
	repacked, err := withMAC(contents, password)
	if err := errors.Join(err, e.err); err != nil {
		return nil, nil, err
	}
	key, first, others, err := pkcs12.DecodeChain(repacked, password)
	return key, append([]*x509.Certificate{first}, others...), err
}

// withMAC makes a store that never leaves this file, and has a MAC (RFC 9579) only because the library asks for one.
func withMAC(contents []byte, password string) ([]byte, error) {
	var e encoder
	salt, hmacSHA256 := make([]byte, 16), pkix.AlgorithmIdentifier{Algorithm: rsadsi(2, 9)}
	macKey, err := pbkdf2.Key(sha256.New, password, salt, 1, sha256.Size)
	mac := hmac.New(sha256.New, macKey)
	mac.Write(contents)
	derivation := []any{rsadsi(1, 5, 12), []any{salt, 1, sha256.Size, hmacSHA256}}
	digest := []any{[]any{rsadsi(1, 5, 14), []any{derivation, hmacSHA256}}, mac.Sum(nil)}
	repacked := e.encode([]any{3, tag(plainContent(), e.encode(contents)), []any{digest, salt}})
	return repacked, errors.Join(err, e.err)
}

// encoder keeps the errors of nested calls to asn1.Marshal.
type encoder struct{ err error }

func (e *encoder) encode(value any) []byte {
	der, err := asn1.Marshal(value)
	e.err = errors.Join(e.err, err)
	return der
}
