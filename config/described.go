package config

import "strconv"

// DescribedTopic resolves a topic of another cluster from what DescribeConfigs gave for it, with some keys changed.
// That cluster's defaults need not be ours, so every value is taken as it came.
func DescribedTopic(entries []Entry, with map[string]string) *Topic {
	values, described := map[string]string{}, map[string]Setting{}
	for _, e := range entries {
		if !e.Null && len(e.Synonyms) > 0 {
			values[e.Key], described[e.Key] = e.Value, e.Synonyms[0]
		}
	}
	for key, value := range with {
		values[key], described[key] = value, Setting{Key: key, Value: value, Source: SourceTopic}
	}
	t := resolveTopic(view{scope: ScopeTopic, own: values})
	t.described = described
	size, err := strconv.ParseInt(values["segment.bytes"], 10, 64)
	if err == nil && size > 0 && values["internal.segment.bytes"] == "" {
		t.SegmentBytes = size // Before Kafka 4, it could be smaller than we allow.
	}
	return t
}
