package rest

import (
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/registry"
)

const forbidden, unauthorized = registry.Code(http.StatusForbidden), registry.Code(http.StatusUnauthorized)

// Guests are the logins and ACLs of Kafka's clients at one moment. See broker.Guests.
type Guests interface {
	SomeLogIn() bool
	TLS() *tls.Config
	Identify(*http.Request) (principal string, _ error)
	MayUseTopic(principal, host string, op kmsg.ACLOperation, topic string) bool
}

// Guard says who may call the registry. The registry is a way to the topic _schemas, so it takes the logins of Kafka's
// clients, and that topic's ACLs.
type Guard struct {
	Guests func() Guests // With nil, anyone may do anything.
	// Local is set if only this machine can reach the port. Any other name in the Host header is then that of a site
	// which has pointed its name at 127.0.0.1.
	Local bool
	// Origins are the sites whose pages may call the registry, by these Methods. Either may hold * for all.
	Origins, Methods []string
}

// admit refuses what a web page has caused, unless its site is allowed, and then asks for a login.
// It returns the check that the caller must pass before a change.
func (g Guard) admit(r *http.Request) (mayChange func() error, _ error) {
	if err := g.checkPage(r, r.Method); err != nil {
		return nil, err
	}
	var guests Guests
	if g.Guests != nil {
		guests = g.Guests()
	}
	logsIn := guests != nil && guests.SomeLogIn()
	if !logsIn && g.Local && !meansThisMachine((&url.URL{Host: r.Host}).Hostname()) {
		return nil, forbidden.Errorf("the Host header must be localhost or a loopback address")
	}
	if guests == nil {
		return func() error { return nil }, nil
	}
	return logIn(r, guests)
}

func logIn(r *http.Request, guests Guests) (mayChange func() error, _ error) {
	principal, err := guests.Identify(r)
	if err != nil {
		return nil, unauthorized.Errorf("Unauthorized: %v. The registry takes the logins of Kafka's clients: a name and "+
			"password by HTTP Basic, a Bearer token or a client certificate. %s=true opens it to anyone", err, OpenKey)
	}
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	check := func(op kmsg.ACLOperation) error {
		if guests.MayUseTopic(principal, host, op, registry.Topic) {
			return nil
		}
		return forbidden.Errorf("%s needs an ACL that allows it %s on the topic %s", principal, op, registry.Topic)
	}
	mayChange = func() error { return check(kmsg.ACLOperationWrite) }
	return mayChange, check(kmsg.ACLOperationRead)
}

func meansThisMachine(host string) bool {
	return strings.EqualFold(host, "localhost") || host == "host.docker.internal" || net.ParseIP(host).IsLoopback()
}
