package config

import (
	"fmt"
	"strings"
)

// ParsePairs reads KEY=VALUE pairs, of which a later one replaces an earlier. It returns nil for none.
// A list may stand in brackets, as kafka-configs.sh wants it.
func ParsePairs(pairs []string) (map[string]string, error) {
	if len(pairs) == 0 {
		return nil, nil
	}
	settings := map[string]string{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("a setting is KEY=VALUE, such as retention.ms=3600000, not %q", pair)
		}
		settings[strings.TrimSpace(key)] = strings.Trim(value, " []")
	}
	return settings, nil
}
