// Package scram holds the arithmetic of SCRAM (RFC 5802), with which a server checks a password that it never sees.
// The controller derives credentials with it, and listeners verify proofs against them.
package scram

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/subtle"
	"hash"

	"github.com/minikafka/minikafka/internal/metadata"
)

// Kafka's bounds on how often a password is hashed.
const (
	MinIterations = 4096
	MaxIterations = 16384
)

// Algorithm is SCRAM with one hash function.
type Algorithm struct {
	ID   int8 // As in Kafka's protocol.
	Name string
	hash func() hash.Hash
}

// The algorithms that Kafka has.
var (
	SHA256 = Algorithm{1, "SCRAM-SHA-256", sha256.New}
	SHA512 = Algorithm{2, "SCRAM-SHA-512", sha512.New}
)

// ByID finds an algorithm by its number.
func ByID(id int8) (Algorithm, bool) { return find(func(a Algorithm) bool { return a.ID == id }) }

// ByName finds an algorithm by the name of its SASL mechanism.
func ByName(name string) (Algorithm, bool) {
	return find(func(a Algorithm) bool { return a.Name == name })
}

func find(match func(Algorithm) bool) (Algorithm, bool) {
	for _, a := range []Algorithm{SHA256, SHA512} {
		if match(a) {
			return a, true
		}
	}
	return Algorithm{}, false
}

// FromPassword derives a credential with the least number of iterations.
func (a Algorithm) FromPassword(password string, salt []byte) metadata.Credential {
	return a.Derive(password, salt, MinIterations)
}

// Derive makes the credential that a password has with a salt and a number of iterations.
func (a Algorithm) Derive(password string, salt []byte, iterations int32) metadata.Credential {
	salted, err := pbkdf2.Key(a.hash, password, salt, int(iterations), a.hash().Size())
	if err != nil {
		panic(err) // Only for a key length or a salt that FIPS forbids.
	}
	return a.FromSalted(salted, salt, iterations)
}

// FromSalted derives a credential from a password that the client has hashed already.
func (a Algorithm) FromSalted(saltedPassword, salt []byte, iterations int32) metadata.Credential {
	return metadata.Credential{
		Mechanism: a.ID, Iterations: iterations, Salt: salt,
		StoredKey: a.sum(a.HMAC(saltedPassword, "Client Key")),
		ServerKey: a.HMAC(saltedPassword, "Server Key"),
	}
}

// Verify checks a client's proof over the messages so far, and returns the server's own.
func (a Algorithm) Verify(c metadata.Credential, messages string, proof []byte) (signature []byte, ok bool) {
	clientKey := a.HMAC(c.StoredKey, messages)
	if len(proof) != len(clientKey) {
		return nil, false
	}
	subtle.XORBytes(clientKey, clientKey, proof)
	if !hmac.Equal(a.sum(clientKey), c.StoredKey) {
		return nil, false
	}
	return a.HMAC(c.ServerKey, messages), true
}

// HMAC signs a message.
func (a Algorithm) HMAC(key []byte, message string) []byte {
	mac := hmac.New(a.hash, key)
	mac.Write([]byte(message))
	return mac.Sum(nil)
}

func (a Algorithm) sum(data []byte) []byte {
	h := a.hash()
	h.Write(data)
	return h.Sum(nil)
}
