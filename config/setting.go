package config

import (
	"fmt"
	"strconv"
	"strings"
)

// Source is the layer that a value comes from, numbered as in DescribeConfigs.
type Source int8

// The layers.
const (
	SourceTopic   Source = 1
	SourceBroker  Source = 2 // Set at run time for this broker.
	SourceCluster Source = 3 // Set at run time for all brokers.
	SourceStatic  Source = 4 // The file, the environment or a flag.
	SourceDefault Source = 5
	SourceGroup   Source = 8
)

func (s Source) String() string {
	switch s {
	case SourceTopic:
		return "topic"
	case SourceBroker:
		return "broker"
	case SourceCluster:
		return "cluster"
	case SourceStatic:
		return "static"
	case SourceGroup:
		return "group"
	default:
		return "default"
	}
}

// Setting is one value in one layer, under the key and in the unit that it was given in.
type Setting struct {
	Key    string
	Value  string // Empty for a secret, and for a default of null.
	Source Source
	Origin string // For SourceStatic, where it was given: "server.properties:12", "KAFKA_NODE_ID" or "--override".

	reference string // The value as it was written, if a config provider has changed it.
}

// String returns key=value.
func (s Setting) String() string { return s.Key + "=" + s.Value }

// From completes "it comes from …": "the topic", "server.properties:12", "the default".
func (s Setting) From() string {
	switch s.Source {
	case SourceStatic:
		return s.Origin
	case SourceCluster:
		return "the cluster default"
	case SourceBroker:
		return "the broker's dynamic settings"
	default:
		return "the " + s.Source.String()
	}
}

// errorf reports a problem with a setting, after its place, key and value.
func (s Setting) errorf(format string, args ...any) error {
	subject := printable(s.Key)
	if s.Value != "" {
		subject += "=" + printable(s.Value)
	}
	if s.Origin != "" {
		subject = s.Origin + ": " + subject
	}
	return fmt.Errorf("%s: %w", subject, fmt.Errorf(format, args...))
}

// printable keeps a user's text short, and its control characters away from the terminal.
func printable(text string) string {
	const maxBytes = 200
	if len(text) > maxBytes {
		text = strings.ToValidUTF8(text[:maxBytes], "") + "…"
	}
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

// MayBeSecret reports whether a broker key's value must not be printed. Nobody knows what an unknown key holds.
func MayBeSecret(key string) bool {
	d := ScopeBroker.find(strings.TrimSpace(key))
	return d == nil || d.kind == TypePassword || d.kind == TypeUnknown
}

// IsSecret reports whether the value of one of a broker's given settings must not be printed.
func (s Setting) IsSecret() bool {
	return MayBeSecret(s.Key) || s.isProvidedSecret(ScopeBroker.find(s.Key))
}

// shown returns the setting without its value, if that is or may be a secret.
func (s Setting) shown(d *definition) Setting {
	if d == nil || d.kind == TypePassword || s.Value == null {
		s.Value = ""
	} else if s.isProvidedSecret(d) {
		s.Value = s.reference
	}
	return s
}

// isProvidedSecret reports whether a config provider gave the value, and it is more than a number or one of a few
// words.
func (s Setting) isProvidedSecret(d *definition) bool {
	if s.reference == "" {
		return false
	}
	_, err := d.parse(s.Value)
	return err != nil || (d.kind == TypeString || d.kind == TypeList || d.kind == TypeClass) && d.rule.choices == nil
}
