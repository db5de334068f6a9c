package config

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Security is how one listener encrypts and authenticates, with its listener.name.* overrides applied.
// It holds secrets: do not print it.
type Security struct {
	Protocol Protocol

	KeystoreType     string // ssl.keystore.type
	KeystoreLocation string // ssl.keystore.location
	KeystorePassword string // ssl.keystore.password
	KeyPassword      string // ssl.key.password
	Key              string // ssl.keystore.key
	CertificateChain string // ssl.keystore.certificate.chain

	TruststoreType         string // ssl.truststore.type
	TruststoreLocation     string // ssl.truststore.location
	TruststorePassword     string // ssl.truststore.password
	TruststoreCertificates string // ssl.truststore.certificates

	ClientAuth            string   // ssl.client.auth: required, requested or none.
	TLSVersions           []string // ssl.enabled.protocols
	CipherSuites          []string // ssl.cipher.suites
	DialTLS12             bool     // ssl.protocol is TLSv1.2.
	VerifyHostname        bool     // ssl.endpoint.identification.algorithm is not empty.
	PrincipalMappingRules string   // ssl.principal.mapping.rules

	Mechanisms      []Mechanism   // sasl.enabled.mechanisms
	PeerMechanism   string        // What this node logs in with when it dials the listener on another node.
	MaxReceiveBytes int           // sasl.server.max.receive.size
	FailureDelay    time.Duration // connection.failed.authentication.delay.ms
	OAuth           OAuth

	Origins map[string]string // Where each of these keys was set, for messages.
}

// OAuth says how a listener checks the tokens of OAUTHBEARER.
type OAuth struct {
	Handler      string        // sasl.server.callback.handler.class
	KeysURL      string        // sasl.oauthbearer.jwks.endpoint.url
	KeysRefresh  time.Duration // sasl.oauthbearer.jwks.endpoint.refresh.ms
	Audience     []string      // sasl.oauthbearer.expected.audience
	Issuer       string        // sasl.oauthbearer.expected.issuer
	AnyAudience  bool          // sasl.oauthbearer.allow.unverified.audience
	AnyIssuer    bool          // sasl.oauthbearer.allow.unverified.issuer
	ClockSkew    time.Duration // sasl.oauthbearer.clock.skew.seconds
	SubjectClaim string        // sasl.oauthbearer.sub.claim.name
}

// Authenticates reports whether the listener can tell its clients apart, by a login or by a certificate.
func (s Security) Authenticates() bool {
	return s.Protocol.UsesSASL() || s.Protocol.UsesTLS() && s.ClientAuth != "none"
}

// Mechanism is one SASL mechanism of a listener.
type Mechanism struct {
	Name      string        // In upper case.
	JAAS      string        // sasl.jaas.config
	MaxReauth time.Duration // connections.max.reauth.ms; 0 lets a session last for ever.
}

// Security resolves the security settings of a listener, which need not be one that this node binds.
// A PLAINTEXT listener has none.
func (b *Broker) Security(listener string) Security {
	if b.protocols[listener] == Plaintext {
		return Security{Protocol: Plaintext}
	}
	origins := map[string]string{}
	getFor := func(mechanism, name string) string {
		found := b.listenerSetting(listener, mechanism, name)
		if found.Source != SourceDefault {
			origins[name] = found.From()
		}
		return found.Value
	}
	get := func(name string) string { return getFor("", name) }
	s := Security{
		Protocol: b.protocols[listener], Origins: origins,

		KeystoreType:     get("ssl.keystore.type"),
		KeystoreLocation: get("ssl.keystore.location"),
		KeystorePassword: get("ssl.keystore.password"),
		KeyPassword:      get("ssl.key.password"),
		Key:              get("ssl.keystore.key"),
		CertificateChain: get("ssl.keystore.certificate.chain"),

		TruststoreType:         get("ssl.truststore.type"),
		TruststoreLocation:     get("ssl.truststore.location"),
		TruststorePassword:     get("ssl.truststore.password"),
		TruststoreCertificates: get("ssl.truststore.certificates"),

		ClientAuth:            strings.ToLower(get("ssl.client.auth")),
		TLSVersions:           splitList(get("ssl.enabled.protocols")),
		CipherSuites:          splitList(get("ssl.cipher.suites")),
		DialTLS12:             get("ssl.protocol") == "TLSv1.2",
		VerifyHostname:        get("ssl.endpoint.identification.algorithm") != "",
		PrincipalMappingRules: get("ssl.principal.mapping.rules"),

		PeerMechanism: strings.ToUpper(b.view.text("sasl.mechanism.inter.broker.protocol")),
	}
	s.MaxReceiveBytes, _ = strconv.Atoi(get("sasl.server.max.receive.size"))
	s.FailureDelay = parseMillis(get("connection.failed.authentication.delay.ms"))
	if listener == b.ControllerListener && b.IsSet("sasl.mechanism.controller.protocol") {
		s.PeerMechanism = strings.ToUpper(b.view.text("sasl.mechanism.controller.protocol"))
	}
	if _, own := b.view.underListener(listener, "", "ssl.client.auth"); s.Protocol == SASLSSL && !own {
		s.ClientAuth = "none" // On SASL_SSL, only the listener's own key asks for certificates (KIP-684).
	}
	for _, name := range splitList(strings.ToUpper(get("sasl.enabled.mechanisms"))) {
		s.Mechanisms = append(s.Mechanisms, Mechanism{
			Name:      name,
			JAAS:      getFor(name, "sasl.jaas.config"),
			MaxReauth: parseMillis(getFor(name, "connections.max.reauth.ms")),
		})
		if name == "OAUTHBEARER" {
			s.OAuth = resolveOAuth(func(key string) string { return getFor(name, key) })
		}
	}
	return s
}

func resolveOAuth(get func(key string) string) OAuth {
	skew, _ := strconv.ParseInt(get("sasl.oauthbearer.clock.skew.seconds"), 10, 32)
	return OAuth{
		Handler:      get("sasl.server.callback.handler.class"),
		KeysURL:      get("sasl.oauthbearer.jwks.endpoint.url"),
		KeysRefresh:  parseMillis(get("sasl.oauthbearer.jwks.endpoint.refresh.ms")),
		Audience:     splitList(get("sasl.oauthbearer.expected.audience")),
		Issuer:       get("sasl.oauthbearer.expected.issuer"),
		AnyAudience:  strings.EqualFold(get("sasl.oauthbearer.allow.unverified.audience"), "true"),
		AnyIssuer:    strings.EqualFold(get("sasl.oauthbearer.allow.unverified.issuer"), "true"),
		ClockSkew:    time.Duration(skew) * time.Second,
		SubjectClaim: get("sasl.oauthbearer.sub.claim.name"),
	}
}

// listenerSetting returns a key's value under a listener's prefix, or else its plain value, secret or not. Between the
// two stands the JAAS file, unless a flag gave the plain value. Where none is set, the controller's listener borrows
// from the brokers' if it has the same protocol, so that a file for one node also serves a cluster in one process.
func (b *Broker) listenerSetting(listener, mechanism, name string) Setting {
	if s, ok := b.view.underListener(listener, mechanism, name); ok {
		return s
	}
	s, controller := b.view.setting(name), listener == b.ControllerListener
	if name == "sasl.jaas.config" && !strings.HasPrefix(s.Origin, "--") {
		if entry, ok := b.view.logins.entry(listener, mechanism, controller); ok {
			return Setting{Key: name, Value: entry, Source: SourceStatic, Origin: b.view.logins.origin}
		}
	}
	if alike := b.IsBroker && b.protocols[listener] == b.protocols[b.InterBrokerListener]; controller && alike &&
		s.Source == SourceDefault {
		return b.listenerSetting(b.InterBrokerListener, mechanism, name)
	}
	s.Value = b.view.text(name)
	return s
}

func (v view) underListener(listener, mechanism, name string) (Setting, bool) {
	for _, source := range [...]Source{SourceBroker, SourceStatic} {
		for _, prefix := range [...]string{listener + "." + mechanism, listener} {
			if s, ok := v.inLayer(source, strings.ToLower(listenerPrefix+prefix+"."+name)); ok {
				s.Value = strings.TrimSpace(s.Value)
				return s, true
			}
		}
	}
	return Setting{}, false
}

func parseMillis(value string) time.Duration {
	count, _ := strconv.ParseInt(value, 10, 64)
	return saturate(count, time.Millisecond)
}

// mayDifferByListener reports whether a key is honoured under a listener's prefix.
func mayDifferByListener(d *definition) bool {
	return strings.HasPrefix(d.name, "ssl.") ||
		strings.HasPrefix(d.name, "sasl.") && !strings.HasPrefix(d.name, "sasl.mechanism.") ||
		d.name == "connections.max.reauth.ms" || d.name == "connection.failed.authentication.delay.ms"
}

// TellsClientsApart reports whether the Kafka ports know who a client is. An open HTTP port would be a way round.
func (b *Broker) TellsClientsApart() bool {
	return b.Access.Authorizer || slices.ContainsFunc(b.Listeners, func(l Listener) bool {
		return b.Security(l.Name).Authenticates()
	})
}
