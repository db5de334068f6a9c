package auth

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/minikafka/minikafka/internal/metadata"
)

var errMalformedSCRAM = errors.New("the token is not a SCRAM message")

// scramUsers finds the credentials for one SCRAM mechanism: the cluster's, or else those of the JAAS config.
type scramUsers struct {
	algorithm metadata.SCRAM
	fromJAAS  map[string]func() metadata.Credential // Derived on first use, which takes a millisecond each.
	saltKey   string
}

func newSCRAMUsers(algorithm metadata.SCRAM, passwords map[string]string) *scramUsers {
	u := &scramUsers{algorithm: algorithm, saltKey: rand.Text(), fromJAAS: map[string]func() metadata.Credential{}}
	for user, password := range passwords {
		u.fromJAAS[user] = sync.OnceValue(func() metadata.Credential {
			return algorithm.FromPassword(password, u.saltOf(user))
		})
	}
	return u
}

func (u *scramUsers) saltOf(user string) []byte { return u.algorithm.HMAC([]byte(u.saltKey), user) }

// find makes up a credential that no proof matches for an unknown user, who then fails where a wrong password would.
func (u *scramUsers) find(user string, stored Credentials) metadata.Credential {
	for _, c := range stored(user) {
		if c.Mechanism == u.algorithm.ID {
			return c
		}
	}
	if derive := u.fromJAAS[user]; derive != nil {
		return derive()
	}
	return metadata.Credential{Iterations: metadata.MinSCRAMIterations, Salt: u.saltOf(user)}
}

func (u *scramUsers) begin(stored Credentials) exchange {
	return &scramExchange{users: u, stored: stored}
}

// scramExchange is the server's side of RFC 5802, without channel binding. It is not a library's because of one
// leniency that Kafka has and clients need: see final.
type scramExchange struct {
	users  *scramUsers
	stored Credentials

	user       string
	credential metadata.Credential
	gs2Header  string
	nonce      string
	transcript string // The first two messages, as they are signed.
}

func (e *scramExchange) step(token []byte) ([]byte, string, error) {
	if e.transcript == "" {
		reply, err := e.first(string(token))
		return []byte(reply), "", err
	}
	reply, err := e.final(string(token))
	return []byte(reply), e.user, err
}

// first answers "n,[a=AUTHZID],n=USER,r=NONCE[,EXTENSION…]".
func (e *scramExchange) first(message string) (string, error) {
	fields := strings.SplitN(message, ",", 5)
	if len(fields) < 4 || fields[0] != "n" && fields[0] != "y" {
		return "", errMalformedSCRAM
	}
	user, hasUser := strings.CutPrefix(fields[2], "n=")
	nonce, hasNonce := strings.CutPrefix(fields[3], "r=")
	if !hasUser || !hasNonce || user == "" || nonce == "" {
		return "", errMalformedSCRAM
	}
	if err := checkActingAs(strings.TrimPrefix(fields[1], "a="), user); err != nil {
		return "", err
	}
	if len(fields) == 5 && strings.Contains(fields[4], "tokenauth=true") {
		return "", errors.New("there are no delegation tokens")
	}
	e.user = strings.NewReplacer("=2C", ",", "=3D", "=").Replace(user)
	e.credential = e.users.find(e.user, e.stored)
	e.gs2Header, e.nonce = fields[0]+","+fields[1]+",", nonce+rand.Text()
	salt := base64.StdEncoding.EncodeToString(e.credential.Salt)
	reply := fmt.Sprintf("r=%s,s=%s,i=%d", e.nonce, salt, e.credential.Iterations)
	e.transcript = message[len(e.gs2Header):] + "," + reply
	return reply, nil
}

// final answers "c=GS2HEADER,r=NONCE[,EXTENSION…],p=PROOF".
func (e *scramExchange) final(message string) (string, error) {
	signed, encodedProof, _ := strings.Cut(message, ",p=")
	proof, err := base64.StdEncoding.DecodeString(encodedProof)
	fields := strings.SplitN(signed, ",", 3)
	// Before 2.6.1, librdkafka puts its own nonce in front once more, so only the end is compared.
	if err != nil || len(fields) < 2 || fields[0] != "c="+base64.StdEncoding.EncodeToString([]byte(e.gs2Header)) ||
		!strings.HasPrefix(fields[1], "r=") || !strings.HasSuffix(fields[1], e.nonce) {
		return "", errMalformedSCRAM
	}
	signature, ok := e.users.algorithm.Verify(e.credential, e.transcript+","+signed, proof)
	if !ok {
		return "", errBadCredentials
	}
	return "v=" + base64.StdEncoding.EncodeToString(signature), nil
}
