package config

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// Static is what a node starts with. It is valid: every value parses, and the listeners, roles and voters agree.
type Static struct {
	settings      map[string]Setting
	warnings      []string
	environ       variables // For config.providers.
	sharedEnviron bool
	logins        logins
	node          Node
	layers        *Layers // With nothing dynamic.
}

// Sources are the places that [Load] reads, weakest first. Each may be empty.
type Sources struct {
	Base      []Setting // Those of a project's minikafka.toml.
	File      string    // The path of a server.properties.
	Environ   []string  // As from os.Environ.
	Overrides []string  // Each as key=value.

	// SharedEnviron says that Environ is also an application's. A variable for a key that clients have too, such as
	// KAFKA_COMPRESSION_TYPE, is then left to the application.
	SharedEnviron bool
}

// Load reads a node's settings. The error names every bad one, with its place and what is allowed.
func Load(sources Sources) (*Static, error) {
	overrides, err := parseOverrides(sources.Overrides) // First: a secret that lacks its = passes for the file's name.
	if err != nil {
		return nil, err
	}
	env := parseEnviron(sources.Environ)
	s := &Static{
		settings: map[string]Setting{}, environ: env, sharedEnviron: sources.SharedEnviron, logins: readLogins(env),
	}
	given := slices.Clone(sources.Base)
	if sources.File != "" {
		fromFile, err := ReadProperties(sources.File)
		if err != nil {
			return nil, err
		}
		given = append(given, fromFile...)
	}
	fromEnviron, err := readEnviron(env, sources.SharedEnviron)
	if err != nil {
		return nil, err
	}
	given = slices.Concat(given, registrySettings(env), fromEnviron, overrides)
	respellListenerKeys(given)
	if !sources.SharedEnviron {
		s.warnings = standsAlone(given)
	}
	return s.with(withImplied(impliedSettings(env, s.logins, given), given))
}

func parseOverrides(overrides []string) (settings []Setting, _ error) {
	for _, override := range overrides {
		name, value, ok := strings.Cut(override, "=")
		if !ok {
			return nil, fmt.Errorf("--override %s: expected key=value", printable(leadingKey(override)))
		}
		settings = append(settings, Setting{Key: strings.TrimSpace(name), Value: value, Origin: "--override"})
	}
	return settings, nil
}

// leadingKey cuts a text where a properties file would end the key, since a secret may follow.
func leadingKey(text string) string {
	if i := strings.IndexAny(text, ": \t\n"); i >= 0 {
		return text[:i] + "…"
	}
	return text
}

// New builds a node's settings from a map, and reads neither a file nor the environment. With no keys, it gives
// node 1, a broker and its own controller, on localhost:9092 with its data in minikafka-data.
func New(values map[string]string) (*Static, error) {
	return (&Static{settings: map[string]Setting{}}).With("options", values)
}

// With returns a copy in which the values replace those of the same keys. The origin, such as "--data", says in
// messages where they came from. An empty list, as for advertised.listeners, counts as not given.
func (s *Static) With(origin string, values map[string]string) (*Static, error) {
	var given []Setting
	for _, name := range slices.Sorted(maps.Keys(values)) {
		given = append(given, Setting{Key: name, Value: values[name], Origin: origin})
	}
	return s.with(given)
}

// WithPort moves the first listener for clients to another port, 0 for a free one. An advertised port that
// equalled the old one moves with it.
func (s *Static) WithPort(port int) (*Static, error) {
	if port < 0 || port > math.MaxUint16 {
		return nil, fmt.Errorf("--port %d: expected a port from 1 to 65535, or 0 for a free one", port)
	}
	listeners := slices.Clone(s.node.Listeners)
	first := &listeners[max(0, slices.IndexFunc(listeners, func(l Listener) bool { return !l.Controller }))]
	if first.AdvertisedPort == first.Port {
		first.AdvertisedPort = port
	}
	first.Port = port
	return s.WithListeners("--port", listeners)
}

// WithListeners returns a copy with these listeners, their advertised addresses and their protocols.
func (s *Static) WithListeners(origin string, listeners []Listener) (*Static, error) {
	return s.With(origin, s.ListenerValues(listeners))
}

// OnFreePorts moves every listener to a free port of loopback, so that settings that were written for a lasting broker
// can neither take that broker's ports nor send clients to it.
func (s *Static) OnFreePorts(origin string) (*Static, error) {
	listeners := slices.Clone(s.node.Listeners)
	for i, l := range listeners {
		listeners[i] = Listener{Name: l.Name, Protocol: l.Protocol, Controller: l.Controller, Host: "localhost"}
	}
	return s.WithListeners(origin, listeners)
}

// ListenerValues spells listeners as values for [Static.With], for when other keys must change in the same step.
func (s *Static) ListenerValues(listeners []Listener) map[string]string {
	protocols := maps.Clone(s.node.protocols)
	var bound, advertised []string
	for _, l := range listeners {
		bound = append(bound, l.Name+"://"+l.Addr())
		if l.AdvertisedHost != "" && l.AdvertisedHost != l.Host || l.AdvertisedPort != 0 && l.AdvertisedPort != l.Port {
			advertised = append(advertised, l.Name+"://"+joinHostPort(l.AdvertisedHost, l.AdvertisedPort))
		}
		protocols[l.Name] = l.Protocol
	}
	values := map[string]string{"listeners": strings.Join(bound, ",")}
	if _, set := s.settings["advertised.listeners"]; set || advertised != nil {
		values["advertised.listeners"] = strings.Join(advertised, ",")
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(protocols)) {
		pairs = append(pairs, name+":"+string(protocols[name]))
	}
	values["listener.security.protocol.map"] = strings.Join(pairs, ",")
	return values
}

// Broker returns the node's settings as they are before any dynamic one is known.
func (s *Static) Broker() *Broker { return s.layers.broker }

// Origin says where a key was given, as [Setting.Origin] does. It is empty for one that was not.
func (s *Static) Origin(key string) string { return s.settings[key].Origin }

// Given lists what was given, by key. Unlike every other list of settings, it holds the values of secrets.
func (s *Static) Given() []Setting {
	return slices.SortedFunc(maps.Values(s.settings), func(a, b Setting) int { return strings.Compare(a.Key, b.Key) })
}

// Warnings lists what was given and is ignored, such as a misspelt key, each as a line for the log.
func (s *Static) Warnings() []string {
	if s.sharedEnviron {
		return s.warnings
	}
	return append(imageWarnings(s.environ, s.Broker().SchemaRegistry), s.warnings...)
}

// NoEffect lists the keys of Kafka's that were given, and that change nothing in minikafka.
func (s *Static) NoEffect() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.settings)), func(name string) bool {
		_, base := splitListenerKey(name)
		if base != nil {
			return mayDifferByListener(base) && !base.is(noEffect)
		}
		return !ScopeBroker.find(name).is(noEffect)
	})
}

func (s *Static) view() view { return view{scope: ScopeBroker, static: s.settings, logins: &s.logins} }

func (s *Static) with(given []Setting) (*Static, error) {
	next := &Static{
		settings: maps.Clone(s.settings), warnings: slices.Clone(s.warnings), logins: s.logins,
		environ: s.environ, sharedEnviron: s.sharedEnviron,
	}
	for i := range given {
		setting := &given[i]
		setting.Source, setting.Value = SourceStatic, strings.TrimSpace(setting.Value)
		if strings.HasPrefix(setting.Key, listenerPrefix) {
			setting.Key = strings.ToLower(setting.Key) // Kafka would silently ignore listener.name.INTERNAL.….
		}
		next.put(*setting)
	}
	if err := next.resolveReferences(); err != nil {
		return nil, err
	}
	// Checking comes second, because a bad value is harmless once a later one has replaced it.
	var problems []error
	for _, setting := range given {
		if current, ok := next.settings[setting.Key]; ok && current.Origin == setting.Origin {
			problems = append(problems, next.check(current))
		}
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	var err error
	if next.node, err = resolveNode(next.view()); err != nil {
		return nil, err
	}
	if err := next.view().checkTogether(); err != nil {
		return nil, err
	}
	next.layers = next.resolve(nil, nil)
	if err := next.Broker().checkLogins(); err != nil {
		return nil, err
	}
	return next, nil
}

func (s *Static) put(setting Setting) {
	if old, ok := s.settings["broker.id"]; ok && setting.Key == "node.id" && !samePlace(old, setting) {
		delete(s.settings, "broker.id")
	}
	if old, ok := s.settings["node.id"]; ok && setting.Key == "broker.id" && !samePlace(old, setting) {
		delete(s.settings, "node.id")
	}
	s.settings[setting.Key] = setting
}

// samePlace reports whether two settings are from one file or one flag, so that neither is meant to beat the other.
func samePlace(a, b Setting) bool {
	return strings.TrimRight(a.Origin, "0123456789") == strings.TrimRight(b.Origin, "0123456789")
}

// check judges one setting. An unknown one is dropped with a warning.
func (s *Static) check(setting Setting) error {
	d := ScopeBroker.find(setting.Key)
	shown := setting.shown(d)
	if d == nil {
		delete(s.settings, setting.Key)
		if aboutSecurity(setting.Key) {
			return shown.errorf("unknown, and a security setting is never ignored%s", suggest(ScopeBroker, setting.Key))
		}
		s.warnings = append(s.warnings, shown.errorf("unknown key, ignored%s", suggest(ScopeBroker, setting.Key)).Error())
		return nil
	}
	value, err := d.parse(setting.Value)
	switch {
	case err != nil:
		return shown.errorf("%w", err)
	case d.name != setting.Key && !mayDifferByListener(d) && (aboutSecurity(d.name) || strings.Contains(d.name, ".acl.")):
		return shown.errorf("it cannot differ by listener; set %s", d.name)
	case d.is(refused) && value != d.byDefault && value != "":
		return shown.errorf("minikafka does not implement this security setting, and will not start without it; remove it")
	}
	if mistake := likelyMistake(d.kind, value); mistake != "" {
		s.warnings = append(s.warnings, shown.errorf("%s", mistake).Error())
	}
	return nil
}

// likelyMistake says why a text value that Java would accept is probably not what was meant.
func likelyMistake(kind Type, value string) string {
	switch {
	case kind == TypePassword:
		return "" // Any character may be meant.
	case strings.Contains(value, " #"):
		return "the # and what follows are part of the value; a comment needs a line of its own"
	case strings.HasPrefix(value, `"`), strings.HasPrefix(value, "'"):
		return "the quotes are part of the value"
	default:
		return ""
	}
}
