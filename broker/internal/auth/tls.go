package auth

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/keystore"
)

type tlsSettings struct {
	server *tls.Config
	rules  mappingRules

	verifyHostname bool
	dialTLS12      bool
}

func loadTLS(s config.Security, use Use) (*tlsSettings, error) {
	t := &tlsSettings{server: &tls.Config{}, verifyHostname: s.VerifyHostname, dialTLS12: s.DialTLS12}
	identities, err := keystore.Identities(s)
	switch {
	case err != nil:
		return nil, err
	case identities != nil:
		t.server.Certificates = identities
	case use.Serves:
		return nil, errors.New("TLS needs a key: set ssl.keystore.location, or start with --tls for a throwaway one")
	}
	if t.server.ClientCAs, err = keystore.Authorities(s); err != nil {
		return nil, err
	}
	if t.rules, err = parseMappingRules(s.PrincipalMappingRules); err != nil {
		return nil, fmt.Errorf("ssl.principal.mapping.rules: %w", err)
	}
	switch s.ClientAuth {
	case "required":
		t.server.ClientAuth = tls.RequireAndVerifyClientCert
	case "requested":
		t.server.ClientAuth = tls.VerifyClientCertIfGiven
	}
	if err := restrictVersions(t.server, s.TLSVersions); err != nil {
		return nil, err
	}
	return t, restrictSuites(t.server, s.CipherSuites)
}

// restrictVersions passes over the versions before 1.2 that older files list, as Java does.
func restrictVersions(c *tls.Config, names []string) error {
	tls12, tls13 := slices.Contains(names, "TLSv1.2"), slices.Contains(names, "TLSv1.3")
	if len(names) > 0 && !tls12 && !tls13 {
		return errors.New("ssl.enabled.protocols must include TLSv1.2 or TLSv1.3")
	}
	c.MinVersion, c.MaxVersion = tls.VersionTLS12, tls.VersionTLS13
	if tls13 && !tls12 {
		c.MinVersion = tls.VersionTLS13
	} else if tls12 && !tls13 {
		c.MaxVersion = tls.VersionTLS12
	}
	return nil
}

// restrictSuites allows those of the named suites that Go has and deems secure.
func restrictSuites(c *tls.Config, names []string) error {
	if len(names) == 0 {
		return nil
	}
	var versions []uint16
	for _, suite := range tls.CipherSuites() {
		if slices.Contains(names, suite.Name) {
			c.CipherSuites, versions = append(c.CipherSuites, suite.ID), append(versions, suite.SupportedVersions...)
		}
	}
	if !slices.Contains(versions, tls.VersionTLS13) {
		c.MaxVersion = tls.VersionTLS12
	}
	if len(versions) == 0 || c.MinVersion > c.MaxVersion {
		return errors.New("ssl.cipher.suites names no suite that is implemented for ssl.enabled.protocols")
	}
	allowed := c.CipherSuites
	c.VerifyConnection = func(state tls.ConnectionState) error { // Go picks TLS 1.3 suites without asking.
		if !slices.Contains(allowed, state.CipherSuite) {
			return fmt.Errorf("%s is not in ssl.cipher.suites", tls.CipherSuiteName(state.CipherSuite))
		}
		return nil
	}
	return nil
}

// client returns the settings for dialling the same listener on another node.
func (t *tlsSettings) client(addr string) *tls.Config {
	c := t.server.Clone()
	c.ServerName, _, _ = net.SplitHostPort(addr)
	c.RootCAs = c.ClientCAs
	if t.dialTLS12 {
		c.MaxVersion = tls.VersionTLS12
	}
	// Go checks the chain and the name together or not at all, and Kafka can turn off the second alone.
	c.InsecureSkipVerify = true
	c.VerifyConnection = func(state tls.ConnectionState) error {
		if err := keystore.VerifyChain(state.PeerCertificates, c.RootCAs); err != nil || !t.verifyHostname {
			return asRefusal(err)
		}
		leaf := state.PeerCertificates[0]
		if net.ParseIP(c.ServerName).IsLoopback() && keystore.VerifyName(*leaf, "localhost") == nil {
			return nil // Nodes of one process dial the address that "localhost" was bound to.
		}
		return asRefusal(keystore.VerifyName(*leaf, c.ServerName))
	}
	return c
}
