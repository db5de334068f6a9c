package metadata

// This file holds the arithmetic of SCRAM (RFC 5802), with which a server checks a password that it never sees.
// The controller derives credentials with it, and listeners verify proofs against them.

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/subtle"
	"hash"
)

// Kafka's bounds on how often a password is hashed.
const (
	MinSCRAMIterations = 4096
	MaxSCRAMIterations = 16384
)

// SCRAM is SCRAM with one hash function.
type SCRAM struct {
	ID   int8 // As in Kafka's protocol.
	Name string
	hash func() hash.Hash
}

// The algorithms that Kafka has.
var (
	SCRAMSHA256 = SCRAM{1, "SCRAM-SHA-256", sha256.New}
	SCRAMSHA512 = SCRAM{2, "SCRAM-SHA-512", sha512.New}
)

// SCRAMByID finds an algorithm by its number.
func SCRAMByID(id int8) (SCRAM, bool) { return findSCRAM(func(a SCRAM) bool { return a.ID == id }) }

// SCRAMByName finds an algorithm by the name of its SASL mechanism.
func SCRAMByName(name string) (SCRAM, bool) {
	return findSCRAM(func(a SCRAM) bool { return a.Name == name })
}

func findSCRAM(match func(SCRAM) bool) (SCRAM, bool) {
	for _, a := range []SCRAM{SCRAMSHA256, SCRAMSHA512} {
		if match(a) {
			return a, true
		}
	}
	return SCRAM{}, false
}

// FromPassword derives a credential with the least number of iterations.
func (a SCRAM) FromPassword(password string, salt []byte) Credential {
	return a.Derive(password, salt, MinSCRAMIterations)
}

// Derive makes the credential that a password has with a salt and a number of iterations.
func (a SCRAM) Derive(password string, salt []byte, iterations int32) Credential {
	salted, err := pbkdf2.Key(a.hash, password, salt, int(iterations), a.hash().Size())
	if err != nil {
		panic(err) // Only for a key length or a salt that FIPS forbids.
	}
	return a.FromSalted(salted, salt, iterations)
}

// FromSalted derives a credential from a password that the client has hashed already.
func (a SCRAM) FromSalted(saltedPassword, salt []byte, iterations int32) Credential {
	return Credential{
		Mechanism: a.ID, Iterations: iterations, Salt: salt,
		StoredKey: a.sum(a.HMAC(saltedPassword, "Client Key")),
		ServerKey: a.HMAC(saltedPassword, "Server Key"),
	}
}

// Verify checks a client's proof over the messages so far, and returns the server's own.
func (a SCRAM) Verify(c Credential, messages string, proof []byte) (signature []byte, ok bool) {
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
func (a SCRAM) HMAC(key []byte, message string) []byte {
	mac := hmac.New(a.hash, key)
	mac.Write([]byte(message))
	return mac.Sum(nil)
}

func (a SCRAM) sum(data []byte) []byte {
	h := a.hash()
	h.Write(data)
	return h.Sum(nil)
}
