package lab

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/lab/internal/httpapi"
)

// Token is what the HTTP API asks for, as "Authorization: Bearer TOKEN". It is empty if the API asks for none.
func (c *Cluster) Token() string { return c.web.token }

// PageURL is the address of the web page. If a token is needed, opening it signs the browser in until Close.
func (c *Cluster) PageURL() string {
	if c.web.token == "" {
		return c.web.url
	}
	return c.web.url + "/?" + httpapi.SignInParameter + "=" + c.web.signIn
}

// authenticates reports whether the Kafka ports tell clients apart, so that an open HTTP port would be a way round.
func authenticates(settings *config.Broker) bool {
	return settings.Access.Authorizer || slices.ContainsFunc(settings.Listeners, func(l config.Listener) bool {
		return settings.Security(l.Name).Authenticates()
	})
}

// protect settles the token. Only a throwaway cluster makes one up, since its starter can pass it on.
func (w *web) protect(settings *config.Broker, host string, throwaway bool) error {
	w.token, w.signIn = settings.HTTPToken, rand.Text()
	switch {
	case w.token != "", httpapi.IsLoopback(host) && !authenticates(settings):
	case throwaway:
		w.token = rand.Text()
	default:
		return fmt.Errorf("%s=%s would let anyone who reaches it read and destroy everything; "+
			"set MINIKAFKA_HTTP_TOKEN, or turn it off with --http off", httpListenerKey, settings.HTTPListener)
	}
	return nil
}

func (w *web) guard(port string, next http.Handler) http.Handler {
	guarded := httpapi.Guard(w.token, next)
	if w.token == "" {
		return guarded
	}
	// Browsers send a cookie to every port of a host, so brokers side by side need one each.
	return httpapi.SignIn("minikafka-"+port, w.signIn, w.token, guarded)
}
