package config

import (
	"maps"
	"slices"
	"strconv"
)

// Entry describes one key of a broker, topic or group.
type Entry struct {
	Key    string
	Value  string // In the key's own unit.
	Null   bool   // It has no value, or a secret one.
	Source Source
	Type   Type
	Doc    string

	ReadOnly  bool
	Sensitive bool
	NoEffect  bool // minikafka accepts it and does nothing with it.

	// Synonyms are all the values given for the key, strongest first: the one in force, then what it overrides.
	Synonyms []Setting
}

// DescribeTopic lists every key of a topic with these overrides, by name.
func (l *Layers) DescribeTopic(overrides map[string]string) []Entry {
	return l.viewOf(ScopeTopic, overrides).describeAll()
}

// DescribeGroup lists every key of a group with these overrides, by name.
func (l *Layers) DescribeGroup(overrides map[string]string) []Entry {
	return l.viewOf(ScopeGroup, overrides).describeAll()
}

// DescribeBroker lists every broker key, and whatever else is set on this broker, by name.
func (l *Layers) DescribeBroker() []Entry {
	v := l.view
	names := ScopeBroker.names()
	names = slices.AppendSeq(names, maps.Keys(v.static))
	names = slices.AppendSeq(names, maps.Keys(v.cluster))
	names = slices.AppendSeq(names, maps.Keys(v.broker))
	slices.Sort(names)
	entries := v.describe(slices.Compact(names))
	for i := range entries {
		if e := &entries[i]; e.Key == "node.id" || e.Key == "broker.id" { // Two names for one thing.
			e.Value = strconv.Itoa(int(l.broker.NodeID))
			if v.isSet("node.id") || v.isSet("broker.id") {
				e.Source = SourceStatic
			}
		}
	}
	return entries
}

// DescribeCluster lists the keys that were set at run time for all brokers, by name.
func (l *Layers) DescribeCluster() []Entry {
	v := l.view
	v.broker = nil
	return v.describe(slices.Sorted(maps.Keys(v.cluster)))
}

func (v view) describeAll() []Entry { return v.describe(v.scope.names()) }

func (v view) describe(names []string) []Entry {
	entries := make([]Entry, 0, len(names))
	for _, name := range names {
		d := v.scope.lookup(name)
		if d == nil {
			d = defineUnlisted(name)
		}
		if e := v.entry(d); !d.is(hidden) || e.Source != SourceDefault {
			entries = append(entries, e)
		}
	}
	return entries
}

// defineUnlisted defines a broker key that is in no table: one with a listener's prefix, or an unknown one.
func defineUnlisted(name string) *definition {
	d := &definition{key: key{byDefault: null, traits: live | noEffect}}
	if _, base := splitListenerKey(name); base != nil {
		d.key = base.key
	}
	d.name, d.synonyms = name, []string{name}
	return d
}

func (v view) entry(d *definition) Entry {
	e := Entry{
		Key: d.name, Value: v.value(d), Source: v.effective(d).Source, Type: d.kind, Doc: d.doc,
		ReadOnly:  v.scope == ScopeBroker && !d.is(live|perBroker),
		Sensitive: d.kind == TypePassword || d.kind == TypeUnknown, // Nobody knows what an unknown key holds.
		NoEffect:  d.is(noEffect),
	}
	if e.Sensitive || e.Value == null {
		e.Value, e.Null = "", true
	} else if s := v.effective(d); s.isProvidedSecret(d) {
		e.Value = s.reference
	}
	for s := range v.candidates(d) {
		if e.Sensitive {
			s.Value, s.reference = "", ""
		} else if s.isProvidedSecret(d) {
			s.Value = s.reference
		} else if parsed, err := d.parse(s.Value); err == nil {
			s.Value = parsed
		}
		e.Synonyms = append(e.Synonyms, s)
	}
	return e
}
