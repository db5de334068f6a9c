package httpapi

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"strings"

	"github.com/minikafka/minikafka/internal/network"
)

// HealthPath needs no token.
const HealthPath = "/healthz"

// Refuser answers a request that reaches no route.
type Refuser func(w http.ResponseWriter, r *http.Request, why error)

// Guard refuses requests that another site has caused. It then asks for the token or, if that is empty, for a Host
// that means this machine: a site that points its own name at 127.0.0.1 still sends that name.
func Guard(token string, refuse Refuser, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		switch {
		case isCrossSite(r):
			refuse(w, r, Errorf(http.StatusForbidden, "a page of another site may not call minikafka"))
		case token == "" && !network.IsLoopback((&url.URL{Host: r.Host}).Hostname()):
			refuse(w, r, Errorf(http.StatusForbidden, "the Host header must be localhost or a loopback address"))
		case token != "" && r.URL.Path != HealthPath && !hasToken(r, token):
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(w, r, Errorf(http.StatusUnauthorized,
				"this broker asks for its token; set MINIKAFKA_HTTP_TOKEN to it, or open the page= address of its ready line, "+
					"which also has token= if the broker made one up"))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// isCrossSite lets a link on another site open a page, and nothing else. Programs send neither header.
func isCrossSite(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		parsed, err := url.Parse(origin)
		return err != nil || !strings.EqualFold(parsed.Host, r.Host)
	}
	site := r.Header.Get("Sec-Fetch-Site")
	followsLink := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
	return (site == "cross-site" || site == "same-site") && !followsLink
}

func hasToken(r *http.Request, token string) bool {
	given, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	return subtle.ConstantTimeCompare([]byte(given), []byte(token)) == 1
}
