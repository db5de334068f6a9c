package config

import (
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
}

// Mechanism is one SASL mechanism of a listener.
type Mechanism struct {
	Name      string        // In upper case.
	JAAS      string        // sasl.jaas.config
	MaxReauth time.Duration // connections.max.reauth.ms; 0 lets a session last for ever.
}

// Security resolves the security settings of a listener, which need not be one that this node binds.
func (b *Broker) Security(listener string) Security {
	prefix := listenerPrefix + strings.ToLower(listener) + "."
	get := func(name string) string { return b.view.withPrefix(name, prefix) }
	s := Security{
		Protocol: b.protocols[listener],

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
	if listener == b.ControllerListener {
		s.PeerMechanism = strings.ToUpper(b.view.text("sasl.mechanism.controller.protocol"))
	}
	if _, own := b.view.static[prefix+"ssl.client.auth"]; s.Protocol == SASLSSL && !own {
		s.ClientAuth = "none" // On SASL_SSL, only the listener's own key asks for certificates (KIP-684).
	}
	for _, name := range splitList(strings.ToUpper(get("sasl.enabled.mechanisms"))) {
		own := prefix + strings.ToLower(name) + "."
		s.Mechanisms = append(s.Mechanisms, Mechanism{
			Name:      name,
			JAAS:      b.view.withPrefix("sasl.jaas.config", own, prefix),
			MaxReauth: parseMillis(b.view.withPrefix("connections.max.reauth.ms", own, prefix)),
		})
	}
	return s
}

// withPrefix returns a key's value under the first prefix that it is set with, or else its plain value.
func (v view) withPrefix(name string, prefixes ...string) string {
	for _, prefix := range prefixes {
		if s, ok := v.static[prefix+name]; ok {
			return s.Value
		}
	}
	return v.text(name)
}

func parseMillis(value string) time.Duration {
	count, _ := strconv.ParseInt(value, 10, 64)
	return saturate(count, time.Millisecond)
}
