package auth

import (
	"context"
	"crypto/hmac"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"

	"github.com/minikafka/minikafka/internal/keystore"
)

// Proof is what a client shows all at once, as over HTTP, in place of a SASL exchange. Any part may be missing.
type Proof struct {
	// Certificates are those of a TLS handshake, the client's own first. Nobody has checked who signed them.
	Certificates   []*x509.Certificate
	User, Password string
	Token          string // As for OAUTHBEARER.
}

// ErrNoProof says that a client showed nothing of the kind that a listener takes.
var ErrNoProof = errors.New("no login was given")

// NeedsLogin reports whether the listener turns away a client that shows nothing.
func (l *Listener) NeedsLogin() bool {
	return len(l.mechanisms) > 0 || l.clientAuth() == tls.RequireAndVerifyClientCert
}

func (l *Listener) clientAuth() tls.ClientAuthType {
	if l.tls == nil {
		return tls.NoClientCert
	}
	return l.tls.server.ClientAuth
}

// ServerTLS is a copy of the listener's settings, or nil if it has no TLS.
func (l *Listener) ServerTLS() *tls.Config {
	if l.tls == nil {
		return nil
	}
	return l.tls.server.Clone()
}

// Identify returns the principal that a connection to this listener would get for a proof. It is never Anonymous.
func (l *Listener) Identify(ctx context.Context, p Proof, stored Credentials) (string, error) {
	certified := len(p.Certificates) > 0 && l.clientAuth() != tls.NoClientCert
	if certified {
		if err := l.tls.verifyClient(p.Certificates); err != nil {
			return "", err
		}
	} else if l.clientAuth() == tls.RequireAndVerifyClientCert {
		return "", fmt.Errorf("%w: it takes a client certificate", ErrNoProof)
	}
	user, err := "", ErrNoProof
	if certified && len(l.mechanisms) == 0 {
		user, err = l.tls.rules.userOf(p.Certificates[0])
	}
	for _, m := range l.mechanisms {
		if m.tokens != nil && p.Token != "" {
			user, _, err = m.tokens.check(ctx, p.Token)
		} else if m.passwords != nil && p.User != "" {
			user, err = p.User, m.passwords.check(p.User, p.Password, stored)
		}
		if err == nil {
			break
		}
	}
	if err != nil {
		return "", err
	}
	return userPrefix + user, nil
}

func (t *tlsSettings) verifyClient(chain []*x509.Certificate) error {
	_, err := chain[0].Verify(x509.VerifyOptions{
		Roots: t.server.ClientCAs, Intermediates: keystore.PoolOf(chain[1:]),
		KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
	return err
}

// check derives the stored key again, since a SCRAM credential does not hold the password.
func (u *scramUsers) check(user, password string, stored Credentials) error {
	known := u.find(user, stored)
	given := u.algorithm.Derive(password, known.Salt, known.Iterations)
	if !hmac.Equal(given.StoredKey, known.StoredKey) {
		return errBadCredentials
	}
	return nil
}
