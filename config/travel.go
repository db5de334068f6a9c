package config

import (
	"slices"
	"strings"
)

// IsLocal reports whether a broker key must stay on its machine, since it may hold a secret, open a port or name a
// file. A key that is not known may be any of those.
func IsLocal(key string) bool {
	d := ScopeBroker.lookup(key)
	if d == nil || d.kind == TypePassword {
		return true
	}
	return slices.ContainsFunc([]string{"listener", "ssl.", "sasl.", "security.", "principal.", "providers", "log.dir"},
		func(part string) bool { return strings.Contains(key, part) })
}

// TopicDefaults lists what the static settings give to a topic that has no settings of its own. Each value stands under
// the strongest broker key that sets it.
func (s *Static) TopicDefaults() map[string]Entry {
	defaults := map[string]Entry{}
	for _, e := range s.layers.DescribeTopic(nil) {
		if synonyms := ScopeTopic.lookup(e.Key).synonyms; len(synonyms) > 0 {
			defaults[synonyms[0]] = e
		}
	}
	return defaults
}

// IsTopicDefault reports whether a broker key gives a topic's setting its default.
func IsTopicDefault(key string) bool {
	return slices.ContainsFunc(topicSynonyms, func(row []string) bool { return slices.Contains(row[1:], key) })
}
