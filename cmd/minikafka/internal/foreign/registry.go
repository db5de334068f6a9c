package foreign

import (
	"cmp"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const registryTimeout = 30 * time.Second // For one answer, once it has begun to arrive.

// Registry is how to call the other cluster's schema registry, as with sr.URLs(r.URL) and sr.HTTPClient(r.HTTP).
type Registry struct {
	URL  string       // Without a login, and without a slash at its end.
	HTTP *http.Client // It logs in, sends only GET, and turns a refused login or certificate into a clear error.
}

func newRegistry(address string, p properties) (*Registry, error) {
	if address = strings.TrimSpace(address); address == "" {
		return nil, nil
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("--schema-registry-url takes one URL, as in https://registry:8081")
	}
	encryption, err := p.encryption("schema.registry.")
	if err != nil {
		return nil, err
	}
	authorization, err := p.registryAuthorization(u.User)
	if err != nil {
		return nil, err
	}
	u.User = nil
	transport := &registryTransport{base: u, authorization: authorization, next: &http.Transport{
		DialContext:     (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSClientConfig: encryption.forHost(u.Hostname()), TLSHandshakeTimeout: dialTimeout,
		ResponseHeaderTimeout: connectTimeout,
	}}
	return &Registry{strings.TrimRight(u.String(), "/"), &http.Client{Transport: transport, Timeout: registryTimeout}}, nil
}

// registryAuthorization returns the value of the Authorization header, which is empty without a login.
func (p properties) registryAuthorization(inURL *url.Userinfo) (string, error) {
	get := func(key string) string { return cmp.Or(p["schema.registry."+key], p[key]) }
	login := get("basic.auth.user.info")
	switch {
	case inURL != nil:
		password, _ := inURL.Password()
		login = inURL.Username() + ":" + password
	case strings.EqualFold(get("basic.auth.credentials.source"), "SASL_INHERIT"):
		user, password, err := p.login()
		if err != nil {
			return "", fmt.Errorf("basic.auth.credentials.source is SASL_INHERIT, and %w", err)
		}
		login = user + ":" + password
	case login == "" && get("bearer.auth.token") != "":
		return "Bearer " + get("bearer.auth.token"), nil
	case login == "":
		return "", nil
	case !strings.Contains(login, ":"):
		return "", errors.New("basic.auth.user.info must be USER:PASSWORD")
	}
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(login)), nil
}

type registryTransport struct {
	base          *url.URL
	authorization string
	next          http.RoundTripper
}

func (t *registryTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet {
		return nil, fmt.Errorf("%w, and does not send %s to its registry", ErrNotReadOnly, request.Method)
	}
	if request.URL.Scheme != t.base.Scheme || request.URL.Host != t.base.Host { // The login would go there too.
		return nil, errors.New("the registry redirects to this address; give it as --schema-registry-url if you trust it")
	}
	request = request.Clone(request.Context())
	if t.authorization != "" {
		request.Header.Set("Authorization", t.authorization)
	}
	response, err := t.next.RoundTrip(request)
	if _, untrusted := errors.AsType[x509.UnknownAuthorityError](err); untrusted {
		return nil, errors.New("the registry's certificate is from an authority that is not trusted; name that " +
			"authority's certificate with schema.registry.ssl.truststore.location in --command-config")
	}
	if err != nil {
		return nil, fmt.Errorf("%w; check --schema-registry-url", err)
	}
	if response.StatusCode == http.StatusUnauthorized {
		response.Body.Close()
		return nil, errors.New("the registry refused the login; check basic.auth.user.info in --command-config")
	}
	return response, nil
}
