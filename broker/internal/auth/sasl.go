package auth

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	saslscram "github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
)

const (
	plainName      = "PLAIN"
	mechanismNames = "PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER"
)

var errBadCredentials = errors.New("Invalid username or password") //nolint:staticcheck // Clients show Kafka's words.

// mechanism is a way to log in on one listener.
type mechanism struct {
	name      string
	lifetime  time.Duration
	passwords passwordUsers // For PLAIN and SCRAM.
	tokens    *tokenChecker // For OAUTHBEARER.
}

// passwordUsers are the users of a mechanism with passwords.
type passwordUsers interface {
	begin(Credentials) exchange
	check(user, password string, stored Credentials) error
}

func (l *Listener) loadSASL(s config.Security, use Use) error {
	if len(s.Mechanisms) == 0 {
		return errors.New("sasl.enabled.mechanisms is empty; set it to " + mechanismNames)
	}
	for _, settings := range s.Mechanisms {
		module, err := parseJAAS(settings.JAAS)
		m := &mechanism{name: settings.Name, lifetime: settings.MaxReauth}
		dials := use.Dials && m.name == s.PeerMechanism
		switch _, isSCRAM := metadata.SCRAMByName(m.name); {
		case !isSCRAM && m.name != plainName && m.name != oauthName:
			return fmt.Errorf("%q is not implemented; set sasl.enabled.mechanisms to %s", m.name, mechanismNames)
		case err != nil:
			return fmt.Errorf("the sasl.jaas.config of %s: %w", m.name, err)
		case m.name == oauthName:
			if m.tokens, err = l.loadOAuth(s.OAuth, module, dials); err != nil {
				return err
			}
		case !isSCRAM && use.Serves && len(module.users()) == 0 && (settings.JAAS == "" || len(s.Mechanisms) == 1):
			return errors.New(`PLAIN has no users; add user_NAME="PASSWORD" to its sasl.jaas.config, or to the section ` +
				"KafkaServer of a JAAS file named in KAFKA_OPTS, or set KAFKA_CLIENT_USERS and KAFKA_CLIENT_PASSWORDS")
		default:
			m.passwords = l.loadPasswords(m.name, module, dials)
		}
		l.mechanisms = append(l.mechanisms, m)
	}
	return nil
}

func (l *Listener) loadPasswords(name string, module loginModule, dials bool) passwordUsers {
	passwords := module.users()
	algorithm, isSCRAM := metadata.SCRAMByName(name)
	if dials && module["username"] != "" {
		l.peerUser = module["username"]
		l.peerLogin = clientMechanism(name, l.peerUser, module["password"])
		if isSCRAM {
			// Stored credentials live in Raft, which cannot start before its voters have logged in to each other.
			passwords[l.peerUser] = module["password"]
		}
	}
	if isSCRAM {
		return newSCRAMUsers(algorithm, passwords)
	}
	return plainUsers(passwords)
}

func (l *Listener) loadOAuth(o config.OAuth, module loginModule, dials bool) (*tokenChecker, error) {
	if wantsSignedTokens(o, module) {
		return newSignedChecker(o, module)
	}
	if dials {
		l.peerLogin, l.peerUser = unsecuredLogin(module)
	}
	return newUnsecuredChecker(module)
}

func clientMechanism(name, user, password string) sasl.Mechanism {
	switch name {
	case plainName:
		return plain.Auth{User: user, Pass: password}.AsMechanism()
	case metadata.SCRAMSHA256.Name:
		return saslscram.Auth{User: user, Pass: password}.AsSha256Mechanism()
	default:
		return saslscram.Auth{User: user, Pass: password}.AsSha512Mechanism()
	}
}

// plainUsers serves PLAIN (RFC 4616), whose one token is AUTHZID, user and password with a NUL between them.
type plainUsers map[string]string

func (users plainUsers) begin(Credentials) exchange { return users }

func (users plainUsers) step(token []byte) ([]byte, string, error) {
	fields := strings.SplitN(string(token), "\x00", 4)
	if len(fields) != 3 || fields[1] == "" || fields[2] == "" {
		return nil, "", errors.New("a PLAIN token must hold a user name and a password")
	}
	actingAs, user := fields[0], fields[1]
	if err := users.check(user, fields[2], nil); err != nil {
		return nil, "", err
	}
	return nil, user, checkActingAs(actingAs, user)
}

func (users plainUsers) check(user, password string, _ Credentials) error {
	right, known := users[user]
	// Hashes have one length, so the comparison takes the same time for any password.
	given, wanted := sha256.Sum256([]byte(password)), sha256.Sum256([]byte(right))
	if subtle.ConstantTimeCompare(given[:], wanted[:]) != 1 || !known || password == "" {
		return errBadCredentials
	}
	return nil
}

func checkActingAs(actingAs, user string) error {
	if actingAs != "" && actingAs != user {
		return errors.New("the authorization id must be the user's own name")
	}
	return nil
}
