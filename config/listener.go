package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// Protocol is a listener's security protocol.
type Protocol string

// Kafka's security protocols.
const (
	Plaintext     Protocol = "PLAINTEXT"
	SSL           Protocol = "SSL"
	SASLPlaintext Protocol = "SASL_PLAINTEXT"
	SASLSSL       Protocol = "SASL_SSL"
)

var allProtocols = []Protocol{Plaintext, SSL, SASLPlaintext, SASLSSL}

// UsesTLS reports whether connections are encrypted.
func (p Protocol) UsesTLS() bool { return p == SSL || p == SASLSSL }

// UsesSASL reports whether clients must log in.
func (p Protocol) UsesSASL() bool { return p == SASLPlaintext || p == SASLSSL }

// Listener is one port that a node serves.
type Listener struct {
	Name       string // In upper case.
	Protocol   Protocol
	Controller bool // It is among controller.listener.names, and not for clients.

	Host string // Empty, 0.0.0.0 or :: is every interface.
	Port int    // 0 picks a free one.

	// The address that clients are told, which is the one above unless advertised.listeners gives another.
	AdvertisedHost string // Empty stands for the local address of the client's connection.
	AdvertisedPort int    // 0 stands for the port that was bound.
}

// Addr returns the HOST:PORT to bind.
func (l Listener) Addr() string { return joinHostPort(l.Host, l.Port) }

func joinHostPort(host string, port int) string { return net.JoinHostPort(host, strconv.Itoa(port)) }

func splitHostPort(addr string) (string, int, error) {
	host, digits, err := net.SplitHostPort(addr)
	port, portErr := strconv.ParseUint(digits, 10, 16)
	if err != nil || portErr != nil || strings.ContainsAny(host, " \t/@\"'") {
		return "", 0, errors.New("expected HOST:PORT, with a port from 0 to 65535")
	}
	return host, int(port), nil
}

func everyInterface(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "" || err == nil && ip.IsUnspecified()
}

// parseListeners reads a list of NAME://HOST:PORT.
func parseListeners(v view, name string) ([]Listener, error) {
	var listeners []Listener
	for _, item := range v.list(name) {
		label, addr, _ := strings.Cut(item, "://")
		host, port, err := splitHostPort(addr)
		if err != nil || label == "" {
			return nil, v.setting(name).errorf("expected a list of NAME://HOST:PORT, such as PLAINTEXT://localhost:9092")
		}
		l := Listener{Name: strings.ToUpper(label), Host: host, Port: port}
		if indexOfListener(listeners, l.Name) >= 0 {
			return nil, v.setting(name).errorf("two listeners are called %s; give each its own name", printable(l.Name))
		}
		listeners = append(listeners, l)
	}
	return listeners, nil
}

func indexOfListener(listeners []Listener, name string) int {
	return slices.IndexFunc(listeners, func(l Listener) bool { return l.Name == name })
}

// parseProtocols maps listener names to protocols. A protocol's own name needs no entry.
func parseProtocols(v view, controllerNames []string) (map[string]Protocol, error) {
	const name = "listener.security.protocol.map"
	protocols := map[string]Protocol{}
	for _, p := range allProtocols {
		protocols[string(p)] = p
	}
	for _, pair := range splitList(strings.ToUpper(v.text(name))) {
		listener, protocol, _ := strings.Cut(pair, ":")
		p := Protocol(strings.TrimSpace(protocol))
		if !slices.Contains(allProtocols, p) {
			return nil, v.setting(name).errorf("expected a list of NAME:PROTOCOL, with protocols out of %v", allProtocols)
		}
		protocols[strings.TrimSpace(listener)] = p
	}
	// Like Kafka, assume PLAINTEXT for the controller only when nothing else is secured.
	if listeners := strings.ToUpper(v.text("listeners")); !v.isSet(name) &&
		!strings.Contains(listeners, "SSL://") && !strings.Contains(listeners, "SASL_PLAINTEXT://") {
		for _, controller := range controllerNames {
			if protocols[controller] == "" {
				protocols[controller] = Plaintext
			}
		}
	}
	return protocols, nil
}

// boundListeners returns what to bind. As in the container images, KAFKA_ADVERTISED_LISTENERS is enough.
func boundListeners(v view, advertised []Listener) ([]Listener, error) {
	listeners, err := parseListeners(v, "listeners")
	if err != nil || len(advertised) == 0 {
		return listeners, err
	}
	given := v.setting("listeners")
	unbound := slices.ContainsFunc(advertised, func(l Listener) bool { return indexOfListener(listeners, l.Name) < 0 })
	switch {
	case v.setting("advertised.listeners").fromEnviron() &&
		(given.Source == SourceDefault || unbound && given.Source == SourceStatic && !given.fromEnviron()):
		listeners = slices.Clone(advertised)
		for i := range listeners {
			listeners[i].Host = ""
		}
	case given.Source == SourceDefault && advertised[0].Host != listeners[0].Host:
		listeners[0].Host = "" // Kafka's default, without which nobody could reach the advertised host.
	}
	return listeners, nil
}

func resolveListeners(v view, protocols map[string]Protocol, controllerNames []string) ([]Listener, error) {
	advertised, err := parseListeners(v, "advertised.listeners")
	if err != nil {
		return nil, err
	}
	listeners, err := boundListeners(v, advertised)
	if err != nil {
		return nil, err
	}
	for _, l := range advertised {
		if indexOfListener(listeners, l.Name) < 0 && !slices.Contains(controllerNames, l.Name) {
			return nil, v.setting("advertised.listeners").errorf("%s is not among %s", printable(l.Name), v.setting("listeners"))
		}
	}
	for i := range listeners {
		l := &listeners[i]
		l.Controller = slices.Contains(controllerNames, l.Name)
		l.Protocol = protocols[l.Name]
		if l.Protocol == "" {
			return nil, v.setting("listeners").errorf("%w", errNoProtocol(l.Name))
		}
		if slices.ContainsFunc(listeners[:i], l.collidesWith) {
			return nil, v.setting("listeners").errorf("two listeners have port %d; give each its own", l.Port)
		}
		told := *l
		if j := indexOfListener(advertised, l.Name); j >= 0 {
			told = advertised[j]
		}
		l.AdvertisedPort = told.Port
		if !everyInterface(told.Host) {
			l.AdvertisedHost = told.Host
		}
	}
	return listeners, nil
}

func (l Listener) collidesWith(other Listener) bool {
	return l.Port != 0 && l.Port == other.Port &&
		(l.Host == other.Host || everyInterface(l.Host) || everyInterface(other.Host))
}

func errNoProtocol(listener string) error {
	return fmt.Errorf("the listener %[1]s has no protocol; add %[1]s:PLAINTEXT, or another, to "+
		"listener.security.protocol.map", printable(listener))
}
