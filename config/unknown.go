package config

import (
	"errors"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// removed pairs keys of older Kafka versions with the key that took over, if one did.
var removed = [][2]string{
	{"advertised.host.name", "advertised.listeners"},
	{"advertised.port", "advertised.listeners"},
	{"broker.id.generation.enable", "node.id"},
	{"brokerid", "node.id"},
	{"control.plane.listener.name", "controller.listener.names"},
	{"controlled.shutdown.max.retries", ""},
	{"controlled.shutdown.retry.backoff.ms", ""},
	{"delegation.token.master.key", "delegation.token.secret.key"},
	{"host.name", "listeners"},
	{"inter.broker.protocol.version", ""},
	{"leader.imbalance.per.broker.percentage", ""},
	{"log.cleanup.interval.mins", "log.retention.check.interval.ms"},
	{"log.default.flush.interval.ms", "log.flush.interval.ms"},
	{"log.default.flush.scheduler.interval.ms", "log.flush.scheduler.interval.ms"},
	{"log.delete.delay.ms", "log.segment.delete.delay.ms"},
	{"log.file.size", "log.segment.bytes"},
	{"log.flush.interval", "log.flush.interval.messages"},
	{"log.message.downconversion.enable", ""},
	{"log.message.format.version", ""},
	{"log.message.timestamp.difference.max.ms", "log.message.timestamp.before.max.ms"},
	{"log.retention.size", "log.retention.bytes"},
	{"message.downconversion.enable", ""},
	{"message.format.version", ""},
	{"message.timestamp.difference.max.ms", "message.timestamp.before.max.ms"},
	{"offsets.commit.required.acks", ""},
	{"port", "listeners"},
	{"replica.lag.max.messages", "replica.lag.time.max.ms"},
	{"reserved.broker.max.id", "node.id"},
}

// CheckKey refuses a name that is no key of a broker's, and says what was probably meant.
func CheckKey(name string) error {
	if strings.HasPrefix(name, listenerPrefix) {
		name = strings.ToLower(name)
	}
	if ScopeBroker.find(name) == nil {
		return errors.New("unknown key" + suggest(ScopeBroker, name))
	}
	return nil
}

// IsTopicKey reports whether a topic can have a setting of this name.
func IsTopicKey(name string) bool { return ScopeTopic.lookup(name) != nil }

// suggest returns a clause, to follow a key that the scope lacks, about what was probably meant. It may be empty.
func suggest(scope Scope, name string) string {
	if strings.HasPrefix(name, "zookeeper.") || strings.HasPrefix(name, "zk.") {
		return "; minikafka needs no ZooKeeper"
	}
	if i := slices.IndexFunc(removed, func(pair [2]string) bool { return pair[0] == name }); i >= 0 {
		if successor := removed[i][1]; successor != "" {
			return "; Kafka replaced it with " + successor
		}
		return "; Kafka removed it"
	}
	for _, row := range topicSynonyms {
		if scope == ScopeBroker && row[0] == name {
			return "; that is a topic's key, and the broker's is " + row[1]
		}
		if scope == ScopeTopic && slices.Contains(row[1:], name) {
			return "; that is a broker's key, and the topic's is " + row[0]
		}
	}
	if near := nearest(scope, name, len(name)); near != "" {
		return "; did you mean " + near + "?"
	}
	return ""
}

// nearest returns the key that is the fewest edits away, unless that is over maxEdits or a third of the name.
func nearest(scope Scope, name string, maxEdits int) string {
	const longestKey = 100
	if len(name) > longestKey {
		return ""
	}
	best, least := "", min(maxEdits, len(name)/3)+1
	for known := range definitions[scope] {
		if max(len(known)-len(name), len(name)-len(known)) > least { // It is at least that far away.
			continue
		}
		distance := levenshtein.ComputeDistance(strings.ToLower(name), known)
		if distance < least || distance == least && known < best {
			best, least = known, distance
		}
	}
	return best
}

// mistypedKey returns the broker key that a name is at most two keystrokes away from, if there is one.
func mistypedKey(name string) string {
	const keystrokes = 2
	return nearest(ScopeBroker, name, keystrokes)
}

// aboutSecurity reports whether ignoring a broker key could leave the broker more open than was meant.
func aboutSecurity(name string) bool {
	if name == "security.protocol" || name == "sasl.mechanism" {
		return false // A client's keys, which mean nothing to Kafka's broker either.
	}
	prefixes := []string{
		"ssl.", "sasl.", "security.", "authorizer.", "principal.", "super.user", providersKey, listenerPrefix,
	}
	hasPrefix := func(name string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	return hasPrefix(name) || ScopeBroker.lookup(name) == nil && hasPrefix(mistypedKey(name))
}
