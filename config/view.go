package config

import (
	"iter"
	"strconv"
	"strings"
	"time"
)

// view is the stack of layers as one broker, topic or group sees it. It alone knows the order of precedence.
type view struct {
	scope   Scope
	own     map[string]string // A topic's or a group's overrides.
	broker  map[string]string
	cluster map[string]string
	static  map[string]Setting
	logins  *logins
}

// candidates yields every value that a key has, strongest first, secrets included.
func (v view) candidates(d *definition) iter.Seq[Setting] {
	return func(yield func(Setting) bool) {
		if value, ok := v.own[d.name]; ok && !yield(Setting{Key: d.name, Value: value, Source: v.ownSource()}) {
			return
		}
		for _, source := range [...]Source{SourceBroker, SourceCluster, SourceStatic} {
			for _, name := range d.synonyms {
				if s, ok := v.inLayer(source, name); ok && !yield(s) {
					return
				}
			}
		}
		if fallback := v.fallback(d); fallback != nil && fallback.byDefault != null {
			yield(Setting{Key: fallback.name, Value: fallback.byDefault, Source: SourceDefault})
		}
	}
}

// fallback is the key under whose name Kafka lists the built-in default, if it lists one.
func (v view) fallback(d *definition) *definition {
	switch {
	case v.scope != ScopeBroker && d.synonyms != nil:
		return ScopeBroker.lookup(d.synonyms[0])
	case v.scope == ScopeTopic:
		return nil
	default:
		return d
	}
}

func (v view) ownSource() Source {
	if v.scope == ScopeGroup {
		return SourceGroup
	}
	return SourceTopic
}

func (v view) inLayer(source Source, name string) (s Setting, ok bool) {
	s = Setting{Key: name, Source: source}
	switch source {
	case SourceBroker:
		s.Value, ok = v.broker[name]
	case SourceCluster:
		s.Value, ok = v.cluster[name]
	default:
		s, ok = v.static[name]
	}
	return s, ok
}

// effective returns the setting that decides a key. A broker key is decided under its own name alone: its synonyms
// meet only in the topic key that they feed.
func (v view) effective(d *definition) Setting {
	for s := range v.candidates(d) {
		if s.Source != SourceDefault && (v.scope != ScopeBroker || s.Key == d.name) {
			return s
		}
	}
	return Setting{Key: d.name, Value: d.byDefault, Source: SourceDefault}
}

// value returns a key's value in its own unit, as Kafka prints it, or null.
func (v view) value(d *definition) string {
	s := v.effective(d)
	if s.Source == SourceDefault {
		return s.Value
	}
	value := s.Value
	if s.Key != d.name {
		value = toMillis(s.Key, value)
	}
	if d.name == "retention.ms" && strings.HasPrefix(strings.TrimSpace(value), "-") {
		return "-1" // The broker keys take any negative number for "unlimited".
	}
	if parsed, err := d.parse(value); err == nil {
		return parsed
	}
	return d.byDefault // Only a version with other rules can have stored this.
}

// toMillis converts the value of a synonym that counts hours or minutes. Those are 32-bit, so it cannot overflow.
func toMillis(name, value string) string {
	unit := time.Minute
	if strings.HasSuffix(name, ".hours") {
		unit = time.Hour
	} else if !strings.HasSuffix(name, ".minutes") {
		return value
	}
	count, _ := strconv.ParseInt(strings.TrimSpace(value), 10, 32)
	return strconv.FormatInt(count*unit.Milliseconds(), 10)
}

func (v view) setting(name string) Setting {
	d := v.scope.lookup(name)
	if d == nil {
		return Setting{Key: name, Source: SourceDefault}
	}
	return v.effective(d).shown(d)
}

func (v view) isSet(name string) bool { return v.setting(name).Source != SourceDefault }

// The getters below are called with this package's own key names, and with values that parse has accepted.

func (v view) text(name string) string {
	if value := v.value(v.scope.lookup(name)); value != null {
		return value
	}
	return ""
}

func (v view) number(name string, bits int) int64 {
	number, _ := strconv.ParseInt(v.text(name), 10, bits)
	return number
}

func (v view) float(name string) float64 {
	number, _ := strconv.ParseFloat(v.text(name), 64)
	return number
}

func (v view) bool(name string) bool            { return v.text(name) == "true" }
func (v view) list(name string) []string        { return splitList(v.text(name)) }
func (v view) int16(name string) int16          { return int16(v.number(name, 16)) }
func (v view) int32(name string) int32          { return int32(v.number(name, 32)) }
func (v view) int(name string) int              { return int(v.number(name, 32)) }
func (v view) int64(name string) int64          { return v.number(name, 64) }
func (v view) millis(name string) time.Duration { return v.duration(name, time.Millisecond) }

func (v view) duration(name string, unit time.Duration) time.Duration {
	return saturate(v.int64(name), unit)
}

func saturate(count int64, unit time.Duration) time.Duration {
	if count > int64(Forever/unit) {
		return Forever
	}
	return time.Duration(max(count, -1)) * unit
}
