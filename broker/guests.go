package broker

import (
	"crypto/tls"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/auth"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/metadata"
)

// Guests holds the callers of an HTTP port, such as the schema registry's, to the logins and ACLs of Kafka's clients.
// It does not follow later changes, so take a new one for each request.
type Guests struct {
	security  *security
	listeners []*auth.Listener // Those for clients.
	image     *metadata.Image
}

// Guests goes by this node's listeners, and by the SCRAM users and ACLs of an image. The broker need not run.
func (n *Node) Guests(image *metadata.Image) Guests {
	g := Guests{security: n.security.Load(), image: image}
	for _, l := range g.security.settings.Listeners {
		if !l.Controller {
			g.listeners = append(g.listeners, g.security.listeners[l.Name])
		}
	}
	return g
}

// SomeLogIn reports whether any listener for clients needs a login.
func (g Guests) SomeLogIn() bool {
	return slices.ContainsFunc(g.listeners, (*auth.Listener).NeedsLogin)
}

// AllLogIn reports whether there are listeners for clients, and each needs a login.
func (g Guests) AllLogIn() bool {
	return g.SomeLogIn() && !slices.ContainsFunc(g.listeners, func(l *auth.Listener) bool { return !l.NeedsLogin() })
}

// TLS has the keys of the first listener whose logins are encrypted, or is nil. If any listener takes client
// certificates, it asks for one, and leaves the check to Identify, as each listener may trust other authorities.
func (g Guests) TLS() (first *tls.Config) {
	clientAuth := tls.NoClientCert
	for _, l := range g.listeners {
		own := l.ServerTLS()
		if own == nil || !l.NeedsLogin() && own.ClientAuth == tls.NoClientCert {
			continue
		}
		if own.ClientAuth != tls.NoClientCert {
			clientAuth = tls.RequestClientCert
		}
		if first == nil && (l.NeedsLogin() || g.security.settings.Access.Authorizer) {
			first = own
		}
	}
	if first != nil {
		first.ClientAuth, first.ClientCAs = clientAuth, nil
	}
	return first
}

// Identify returns the principal that some listener gives for a request's login. Where none needs one, anyone else is
// User:ANONYMOUS. A wrong login waits as it would on the listener, which slows guessing.
func (g Guests) Identify(r *http.Request) (string, error) {
	ctx, p := r.Context(), proofOf(r)
	stored := func(user string) []metadata.Credential { return g.image.Users[user] }
	var refuser *auth.Listener
	refusal := auth.ErrNoProof
	for _, l := range g.listeners {
		principal, err := l.Identify(ctx, p, stored)
		switch {
		case err == nil:
			return principal, nil
		case !errors.Is(err, auth.ErrNoProof):
			refuser, refusal = l, err
		case refuser == nil && l.NeedsLogin():
			refusal = err
		}
	}
	if !g.SomeLogIn() {
		return auth.Anonymous, nil
	}
	if refuser != nil {
		clock.Sleep(ctx, refuser.FailureDelay)
	}
	return "", refusal
}

func proofOf(r *http.Request) (p auth.Proof) {
	p.User, p.Password, _ = r.BasicAuth()
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		p.Token = token
	}
	if r.TLS != nil {
		p.Certificates = r.TLS.PeerCertificates
	}
	return p
}

// MayUseTopic reports whether a principal, calling from an IP address, passes the ACLs. With those off, anyone does.
func (g Guests) MayUseTopic(principal, host string, op kmsg.ACLOperation, topic string) bool {
	access := g.security.settings.Access
	if !access.Authorizer {
		return true
	}
	client := auth.Client{Principal: principal, Host: host}
	return auth.NewAuthorizer(access, g.image.ACLs).Allows(client, op, kmsg.ACLResourceTypeTopic, topic)
}
