package auth

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
)

const plainJAAS = "sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required "

// session is a new connection to a listener with alice and bob in its file, and carol and a newer bob in Raft.
func session(t testing.TB, settings ...string) *Session {
	l := must(listener(config.SASLPlaintext, append(settings,
		"sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256", plainJAAS+`user_alice = 'a;\'"' user_bob=b;`)...))
	_, s, err := l.Accept(t.Context(), nil, func(user string) []metadata.Credential {
		if user != "carol" && user != "bob" {
			return nil
		}
		return []metadata.Credential{metadata.SCRAMSHA256.FromPassword("stored", []byte("salt"))}
	})
	return must(s, err)
}

func attempt(t *testing.T, s *Session, mechanism, user, password string) error {
	handshake := s.Handshake(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: mechanism})
	if err := kerr.ErrorForCode(handshake.ErrorCode); err != nil {
		return err
	}
	client, token, err := clientMechanism(mechanism, user, password).Authenticate(t.Context(), "")
	for done := false; err == nil && !done; {
		if token, err = s.Step(token); err == nil {
			done, token, err = client.Challenge(token)
		}
	}
	return err
}

func TestOnlyTheRightPasswordGivesAPrincipal(t *testing.T) {
	for _, c := range []struct{ mechanism, user, password, want string }{
		{"PLAIN", "alice", `a;'"`, "User:alice"},
		{"PLAIN", "alice", "b", ""},
		{"PLAIN", "carol", "stored", ""},
		{"SCRAM-SHA-256", "alice", `a;'"`, "User:alice"},
		{"SCRAM-SHA-256", "carol", "stored", "User:carol"},
		{"SCRAM-SHA-256", "bob", "stored", "User:bob"},
		{"SCRAM-SHA-256", "bob", "b", ""},
		{"SCRAM-SHA-256", "nobody", "b", ""},
	} {
		s := session(t)
		err := attempt(t, s, c.mechanism, c.user, c.password)
		if s.Principal() != c.want || (s.Admit(kmsg.Metadata) == nil) != (c.want != "") {
			t.Errorf("%+v: got %q, %v", c, s.Principal(), err)
		}
		if c.want == "" {
			mentions(t, fmt.Sprint(c), s.Admit(kmsg.SASLHandshake), "Invalid username or password")
		}
	}
}

func TestSCRAMTakesTheDoubledNonceOfOlderLibrdkafka(t *testing.T) {
	s := session(t)
	s.Handshake(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "SCRAM-SHA-256"})
	first := string(must(s.Step([]byte("n,,n=carol,r=mine"))))
	nonce, _, _ := strings.Cut(strings.TrimPrefix(first, "r="), ",")
	final := "c=biws,r=mine" + nonce

	clientKey := metadata.SCRAMSHA256.HMAC(must(pbkdf2.Key(sha256.New, "stored", []byte("salt"), 4096, sha256.Size)), "Client Key")
	storedKey := sha256.Sum256(clientKey)
	proof := metadata.SCRAMSHA256.HMAC(storedKey[:], "n=carol,r=mine,"+first+","+final)
	subtle.XORBytes(proof, proof, clientKey)
	_, err := s.Step([]byte(final + ",p=" + base64.StdEncoding.EncodeToString(proof)))
	if s.Principal() != "User:carol" {
		t.Errorf("got %q, %v", s.Principal(), err)
	}
}

func TestALoginExpiresUnlessTheSameUserRenewsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := session(t, "connections.max.reauth.ms=1000")
		mentions(t, "login", attempt(t, s, "PLAIN", "bob", "b"), "<nil>")
		time.Sleep(900 * time.Millisecond)
		mentions(t, "renewal", attempt(t, s, "PLAIN", "bob", "b"), "<nil>")
		time.Sleep(900 * time.Millisecond)
		mentions(t, "after the renewal", s.Admit(kmsg.Fetch), "<nil>")
		time.Sleep(200 * time.Millisecond)
		mentions(t, "expired", s.Admit(kmsg.Fetch), "connections.max.reauth.ms")
		mentions(t, "another user", attempt(t, s, "PLAIN", "alice", `a;'"`), "cannot change its user")
	})
}

func TestStepsOutOfOrderAreIllegal(t *testing.T) {
	s := session(t)
	early := s.Authenticate(&kmsg.SASLAuthenticateRequest{})
	mentions(t, "a token first", kerr.ErrorForCode(early.ErrorCode), "ILLEGAL_SASL_STATE")
	mentions(t, "then anything", s.Admit(kmsg.ApiVersions), "must follow a SaslHandshake")

	s = session(t)
	mentions(t, "login", attempt(t, s, "PLAIN", "bob", "b"), "<nil>")
	mentions(t, "a second login", attempt(t, s, "PLAIN", "bob", "b"), "ILLEGAL_SASL_STATE")
	mentions(t, "the first still holds", s.Admit(kmsg.Fetch), "<nil>")
}

func FuzzTokens(f *testing.F) {
	f.Add(false, []byte("alice\x00bob\x00b"), []byte{})
	f.Add(true, []byte("n,a=carol,n=carol,r=x,ext=1"), []byte("c=biws,r=x,p=AAAA"))
	f.Add(true, []byte("p=tls-unique,,n==2C,r="), []byte(",p="))
	l := session(f).listener
	f.Fuzz(func(t *testing.T, useSCRAM bool, first, second []byte) {
		s := &Session{listener: l, stored: func(string) []metadata.Credential { return nil }}
		mechanism := "PLAIN"
		if useSCRAM {
			mechanism = "SCRAM-SHA-256"
		}
		s.Handshake(&kmsg.SASLHandshakeRequest{Mechanism: mechanism})
		if _, err := s.Step(first); err == nil {
			_, _ = s.Step(second)
		}
		knowsPassword := strings.HasSuffix(string(first), "\x00bob\x00b") ||
			strings.HasSuffix(string(first), "\x00alice\x00a;'\"")
		if s.Principal() != "" && !knowsPassword {
			t.Errorf("logged in as %s", s.Principal())
		}
	})
}

func FuzzJAAS(f *testing.F) {
	f.Add(strings.TrimPrefix(plainJAAS, "sasl.jaas.config=") + `a="b\"" 'c'=d;`)
	f.Fuzz(func(t *testing.T, text string) {
		if module, err := parseJAAS(text); err == nil && len(module) > 0 && !strings.Contains(text, "LoginModule") {
			t.Errorf("%q gives %v", text, module)
		}
	})
}
