package rest

import (
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/minikafka/minikafka/lab/internal/registry"
)

// Guard says who may call the registry.
type Guard struct {
	Users map[string]string // Passwords by name. With none, nobody is asked.
	// Local is set if only this machine can reach the port. Any other name in the Host header is then that of a site
	// which has pointed its name at 127.0.0.1.
	Local bool
}

// Wrap refuses whatever a web page has caused, as the registry has no page of its own, and then asks for a login.
func (g Guard) Wrap(next http.Handler) http.Handler {
	const forbidden, unauthorized = registry.Code(http.StatusForbidden), registry.Code(http.StatusUnauthorized)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		site := r.Header.Get("Sec-Fetch-Site")
		followsLink := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
		switch {
		case r.Header.Get("Origin") != "", site != "" && site != "none" && !followsLink:
			writeError(w, forbidden.Errorf("a web page may not call the registry"))
		case len(g.Users) == 0 && g.Local && !meansThisMachine((&url.URL{Host: r.Host}).Hostname()):
			writeError(w, forbidden.Errorf("the Host header must be localhost or a loopback address"))
		case len(g.Users) > 0 && !g.admits(r):
			w.Header().Set("WWW-Authenticate", `Basic realm="minikafka"`)
			writeError(w, unauthorized.Errorf("Unauthorized: give the name and password of a --user, by HTTP Basic"))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func meansThisMachine(host string) bool {
	return strings.EqualFold(host, "localhost") || host == "host.docker.internal" || net.ParseIP(host).IsLoopback()
}

func (g Guard) admits(r *http.Request) bool {
	name, given, _ := r.BasicAuth()
	password, known := g.Users[name]
	return subtle.ConstantTimeCompare([]byte(given), []byte(password)) == 1 && known
}
