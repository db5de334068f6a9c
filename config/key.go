package config

import (
	"maps"
	"slices"
	"strings"
)

// Scope is the kind of thing that a key configures.
type Scope int8

// The scopes. Each has its own keys.
const (
	ScopeBroker Scope = iota
	ScopeTopic
	ScopeGroup
)

func (s Scope) String() string { return [...]string{"broker", "topic", "group"}[s] }

// Type is a key's type, numbered as in DescribeConfigs.
type Type int8

// Kafka's types.
const (
	TypeUnknown Type = iota
	TypeBoolean
	TypeString
	TypeInt
	TypeShort
	TypeLong
	TypeDouble
	TypeList
	TypeClass
	TypePassword
)

func (t Type) String() string {
	return [...]string{"unknown", "boolean", "string", "int", "short", "long", "double", "list", "class", "password"}[t]
}

// null is the default of a key that has none. It cannot be typed into a file by accident.
const null = "\x00"

const assignorPackage = "org.apache.kafka.coordinator.group.assignor."

// key defines one setting. The tables are in keys_*.go.
type key struct {
	name      string
	kind      Type
	byDefault string
	rule      rule
	traits    trait
	doc       string // Empty in a broker key that is the default of a topic or group key, and shares its text.
}

type trait uint8

const (
	live      trait = 1 << iota // A broker key that may change at run time.
	perBroker                   // A broker key that may change at run time, for one broker at a time.
	hidden                      // Described only when it is set.
	noEffect                    // Checked, stored and described, and nothing more.
	refused                     // A security setting that is not implemented: only its default is accepted.

	plain trait = 0
)

// section is a run of keys on one subject. Its traits apply to all of them, and its note to those without a doc.
type section struct {
	title  string
	traits trait
	note   string
	keys   []key
}

func (s Scope) sections() []section {
	switch s {
	case ScopeTopic:
		return topicSections
	case ScopeGroup:
		return groupSections
	default:
		return slices.Concat(nodeSections, logSections, coordinatorSections, quotaSections, securitySections,
			absentSections, tuningSections)
	}
}

// definition is a key together with what its section and its synonyms say about it.
type definition struct {
	key
	// synonyms are the broker keys that give it a value, strongest first. A broker key is among its own.
	synonyms []string
}

func (d *definition) is(t trait) bool { return d.traits&t != 0 }

// definitions has the keys of each scope by name.
var definitions = indexDefinitions()

func indexDefinitions() [3]map[string]*definition {
	var index [3]map[string]*definition
	for _, scope := range []Scope{ScopeBroker, ScopeTopic, ScopeGroup} {
		index[scope] = map[string]*definition{}
		for _, s := range scope.sections() {
			for _, k := range s.keys {
				d := &definition{key: k}
				d.traits |= s.traits
				if d.doc == "" {
					d.doc = s.note
				}
				index[scope][k.name] = d
			}
		}
	}
	linkSynonyms(index)
	return index
}

func linkSynonyms(index [3]map[string]*definition) {
	broker := index[ScopeBroker]
	for name, d := range broker {
		d.synonyms = []string{name}
	}
	for name, d := range index[ScopeGroup] {
		if b := broker["group."+name]; b != nil {
			d.synonyms = b.synonyms
		}
	}
	for _, row := range topicSynonyms {
		d := index[ScopeTopic][row[0]]
		d.synonyms = row[1:]
		for _, name := range d.synonyms {
			broker[name].synonyms = d.synonyms
			if broker[name].doc == "" {
				broker[name].doc = d.doc
			}
		}
	}
}

func (s Scope) lookup(name string) *definition { return definitions[s][name] }

func (s Scope) names() []string { return slices.Sorted(maps.Keys(definitions[s])) }

const listenerPrefix = "listener.name."

// splitListenerKey takes apart listener.name.LISTENER.[MECHANISM.]KEY. It returns nil for any other key.
func splitListenerKey(name string) (listener string, d *definition) {
	rest, ok := strings.CutPrefix(name, listenerPrefix)
	if !ok {
		return "", nil
	}
	listener, rest, _ = strings.Cut(rest, ".")
	d = ScopeBroker.lookup(rest)
	if d != nil {
		return listener, d
	}
	mechanism, rest, _ := strings.Cut(rest, ".")
	if slices.Contains([]string{"plain", "scram-sha-256", "scram-sha-512", "oauthbearer", "gssapi"}, mechanism) &&
		(strings.HasPrefix(rest, "sasl.") || rest == "connections.max.reauth.ms") {
		return listener, ScopeBroker.lookup(rest)
	}
	return listener, nil
}

// find is lookup that also knows the broker keys with a listener's prefix.
func (s Scope) find(name string) *definition {
	if d := s.lookup(name); d != nil || s != ScopeBroker {
		return d
	}
	if _, d := splitListenerKey(name); d != nil {
		return d
	}
	return providerKey(name)
}
