package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Op is what an [Edit] does, numbered as in IncrementalAlterConfigs.
type Op int8

// The operations. Append and subtract work on lists.
const (
	OpSet Op = iota
	OpDelete
	OpAppend
	OpSubtract
)

// Edit is one change to a set of overrides.
type Edit struct {
	Op    Op
	Key   string
	Value string
}

// Apply returns a copy of overrides with the edits made. A list that is not overridden starts from its built-in
// default. The result has yet to be validated.
func Apply(scope Scope, overrides map[string]string, edits []Edit) (map[string]string, error) {
	result := make(map[string]string, len(overrides)+len(edits))
	maps.Copy(result, overrides)
	for _, e := range edits {
		switch e.Op {
		case OpSet:
			result[e.Key] = e.Value
		case OpDelete:
			delete(result, e.Key)
		case OpAppend, OpSubtract:
			d := scope.lookup(e.Key)
			if d == nil || d.kind != TypeList {
				return nil, fmt.Errorf("%s is not a list, so it cannot be appended to or subtracted from", printable(e.Key))
			}
			current, ok := result[e.Key]
			if !ok && d.byDefault != null {
				current = d.byDefault
			}
			if e.Op == OpAppend && strings.TrimSpace(e.Value) == "" && current != "" {
				return nil, fmt.Errorf("%s: the value to append is empty", e.Key)
			}
			result[e.Key] = editList(current, e)
		default:
			return nil, fmt.Errorf("%s: %d is not an operation", printable(e.Key), e.Op)
		}
	}
	return result, nil
}

func editList(list string, e Edit) string {
	items, given := splitList(list), splitList(e.Value)
	if e.Op == OpAppend {
		return strings.Join(splitList(strings.Join(append(items, given...), ",")), ",")
	}
	slices.Sort(given)
	return strings.Join(slices.DeleteFunc(items, func(item string) bool {
		_, found := slices.BinarySearch(given, item)
		return found
	}), ",")
}

// Limits on dynamic settings, which every node keeps in memory. The first is Kafka's.
const (
	maxValueBytes  = 32767
	maxDynamicKeys = 1000
)

// ValidateTopic checks a topic's overrides, each on its own and against one another.
func (l *Layers) ValidateTopic(overrides map[string]string) error { return CheckTopic(overrides) }

// CheckTopic is [Layers.ValidateTopic] for a caller that has no broker's settings.
func CheckTopic(overrides map[string]string) error {
	if err := validateOverrides(ScopeTopic, overrides); err != nil {
		return err
	}
	// As in Kafka, what the brokers contribute is left out: it may differ from one to the next.
	v := view{scope: ScopeTopic, own: overrides}
	if v.bool("remote.storage.enable") {
		return v.setting("remote.storage.enable").errorf("minikafka has no tiered storage")
	}
	return v.checkOrder("min.compaction.lag.ms", "max.compaction.lag.ms")
}

// ValidateGroup checks a group's overrides, also against the bounds that the broker sets for them.
func (l *Layers) ValidateGroup(overrides map[string]string) error {
	if err := validateOverrides(ScopeGroup, overrides); err != nil {
		return err
	}
	v := l.viewOf(ScopeGroup, overrides)
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		least, most := boundsOf(name)
		if ScopeBroker.lookup(least) != nil && v.int64(name) < l.view.int64(least) {
			return v.setting(name).errorf("must be greater than or equal to %s", l.view.setting(least))
		}
		if ScopeBroker.lookup(most) != nil && v.int64(name) > l.view.int64(most) {
			return v.setting(name).errorf("must be less than or equal to %s", l.view.setting(most))
		}
	}
	for _, protocol := range []string{"consumer", "share", "streams"} {
		if session, beat := protocol+".session.timeout.ms", protocol+".heartbeat.interval.ms"; v.int(session) <= v.int(beat) {
			return fmt.Errorf("%s must be greater than %s", session, beat)
		}
	}
	return nil
}

func validateOverrides(scope Scope, overrides map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		d := scope.lookup(name)
		if d == nil {
			return fmt.Errorf("unknown %s config name: %s%s", scope, printable(name), suggest(scope, name))
		}
		if err := checkDynamic(d, Setting{Key: name, Value: overrides[name]}); err != nil {
			return err
		}
	}
	return nil
}

func checkDynamic(d *definition, s Setting) error {
	if len(s.Key) > maxValueBytes || len(s.Value) > maxValueBytes {
		return s.shown(nil).errorf("a key or a value may have %d bytes at most", maxValueBytes)
	}
	if d == nil {
		return nil
	}
	if _, err := d.parse(s.Value); err != nil {
		return s.shown(d).errorf("%w", err)
	}
	return nil
}

// ValidateCluster checks settings that are to replace the dynamic ones of all brokers.
func (l *Layers) ValidateCluster(settings map[string]string) error {
	v := l.view
	v.cluster = settings
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if d := ScopeBroker.find(name); d != nil && d.is(perBroker) {
			return fmt.Errorf("cannot update %s dynamically for all brokers; name one broker", printable(name))
		}
	}
	return v.validateDynamic(settings)
}

// ValidateBroker checks settings that are to replace the dynamic ones of this broker.
func (l *Layers) ValidateBroker(settings map[string]string) error {
	v := l.view
	v.broker = settings
	return v.validateDynamic(settings)
}

// validateDynamic lets unknown keys pass, as Kafka does for the sake of its plug-ins.
func (v view) validateDynamic(settings map[string]string) error {
	if len(settings) > maxDynamicKeys {
		return fmt.Errorf("a broker may have %d dynamic settings at most", maxDynamicKeys)
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		d := ScopeBroker.find(name)
		switch {
		case v.hasReference(settings[name]):
			return fmt.Errorf("%s: config.providers are read only at the start; give the value itself", printable(name))
		case d != nil && d.name != name && name != strings.ToLower(name):
			return fmt.Errorf("write %s in lower case", printable(name))
		case d != nil && d.name == name && aboutStores(name):
			return fmt.Errorf("cannot update %s dynamically without a listener; set listener.name.NAME.%[1]s", name)
		case d == nil && !aboutSecurity(name), d != nil && changesAtRunTime(d):
			if err := checkDynamic(d, Setting{Key: name, Value: settings[name]}); err != nil {
				return err
			}
		case d != nil && len(d.synonyms) > 1:
			return fmt.Errorf("cannot update %s dynamically; set %s instead", printable(name), d.synonyms[0])
		default:
			return fmt.Errorf("cannot update %s dynamically; set it in server.properties and restart", printable(name))
		}
	}
	return v.checkTogether()
}

func changesAtRunTime(d *definition) bool {
	return d.is(live|perBroker) && !d.is(refused) && d.name != providersKey
}

func aboutStores(name string) bool {
	return strings.HasPrefix(name, "ssl.keystore.") || strings.HasPrefix(name, "ssl.truststore.") ||
		name == "ssl.key.password"
}

// checkTogether finds the broker settings that are each valid and contradict one another.
func (v view) checkTogether() error {
	for _, pair := range [][2]string{
		{"log.cleaner.min.compaction.lag.ms", "log.cleaner.max.compaction.lag.ms"},
		{"group.min.session.timeout.ms", "group.max.session.timeout.ms"},
		{"group.consumer.min.heartbeat.interval.ms", "group.consumer.heartbeat.interval.ms"},
		{"group.consumer.heartbeat.interval.ms", "group.consumer.max.heartbeat.interval.ms"},
		{"group.consumer.min.session.timeout.ms", "group.consumer.session.timeout.ms"},
		{"group.consumer.session.timeout.ms", "group.consumer.max.session.timeout.ms"},
		{"group.consumer.heartbeat.interval.ms", "group.consumer.session.timeout.ms"},
	} {
		if err := v.checkOrder(pair[0], pair[1]); err != nil {
			return err
		}
	}
	for _, name := range []string{
		"share.heartbeat.interval.ms", "share.session.timeout.ms", "share.record.lock.duration.ms",
		"share.delivery.count.limit", "share.partition.max.record.locks",
		"streams.heartbeat.interval.ms", "streams.session.timeout.ms",
	} {
		least, most := boundsOf(name)
		if err := cmp.Or(v.checkOrder(least, "group."+name), v.checkOrder("group."+name, most)); err != nil {
			return err
		}
	}
	if err := v.checkOrder("group.streams.num.standby.replicas", "group.streams.max.standby.replicas"); err != nil {
		return err
	}
	if v.isSet("broker.heartbeat.interval.ms") && v.isSet("broker.session.timeout.ms") {
		return v.checkOrder("broker.heartbeat.interval.ms", "broker.session.timeout.ms")
	}
	return nil
}

// checkOrder blames the one of the two that the user set.
func (v view) checkOrder(lower, upper string) error {
	switch {
	case v.int64(lower) <= v.int64(upper):
		return nil
	case v.isSet(lower):
		return v.setting(lower).errorf("must not be above %s", v.setting(upper))
	default:
		return v.setting(upper).errorf("must not be below %s", v.setting(lower))
	}
}
