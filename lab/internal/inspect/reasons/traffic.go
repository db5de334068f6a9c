package reasons

import (
	"fmt"
	"maps"
	"slices"

	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/internal/traffic/activity"
)

// TopicUse is what is known of one of the users' topics, beside what connections did with it.
type TopicUse struct {
	HasRecords bool
	Unknown    bool          // A leader did not say whether it has any.
	MadeBy     *activity.Who // Set if it was made on first use.
}

// Traffic says who wrote and read each topic, and which near names may have been meant. Topics that lack a writer or a
// reader come first, and at most limit are listed.
func Traffic(topics map[string]*TopicUse, connections []activity.Connection, limit int) []string {
	writers, readers, askers := map[string][]string{}, map[string][]string{}, map[string][]string{}
	for _, c := range connections {
		name := fmt.Sprintf("%q", c.ClientID)
		for _, topic := range c.WrittenTopics {
			writers[topic] = append(writers[topic], name)
		}
		for _, topic := range c.ReadTopics {
			readers[topic] = append(readers[topic], name)
		}
		for _, r := range c.Refusals {
			if r.Error == "UNKNOWN_TOPIC_OR_PARTITION" && r.Injection == "" && topics[r.Topic] == nil && r.Topic != "" {
				askers[r.Topic] = append(askers[r.Topic], name)
			}
		}
	}
	names := slices.Sorted(maps.Keys(topics))
	var odd, plain []string
	for _, topic := range slices.Sorted(maps.Keys(askers)) {
		odd = append(odd, fmt.Sprintf("traffic: topic %q does not exist%s; asked for by %s",
			topic, refusal.Suggest(topic, names), clientList(askers[topic])))
	}
	for _, topic := range names {
		use := topics[topic]
		written, read := len(writers[topic]) > 0, len(readers[topic]) > 0
		if !written && !read && use.MadeBy == nil {
			continue
		}
		line := fmt.Sprintf("traffic: topic %q was written by %s and read by %s",
			topic, clientList(writers[topic]), clientList(readers[topic]))
		if !use.HasRecords && !use.Unknown {
			line += "; it is empty"
		}
		if use.MadeBy != nil {
			line += fmt.Sprintf("; it was made on first use by client %q", use.MadeBy.ClientID)
		}
		if written && read || len(odd) >= limit {
			plain = append(plain, line)
			continue
		}
		// A near name was meant only if that topic lacks what this one has.
		lacking := slices.DeleteFunc(slices.Clone(names), func(other string) bool {
			return written && len(writers[other]) > 0 || !written && (use.HasRecords || len(readers[other]) > 0)
		})
		odd = append(odd, line+refusal.Suggest(topic, lacking))
	}
	lines := slices.Concat(odd, plain)
	if len(lines) > limit {
		return append(lines[:limit], fmt.Sprintf("traffic: and %d more topics; see minikafka clients", len(lines)-limit))
	}
	return lines
}

func clientList(names []string) string {
	if len(names) == 0 {
		return "no client"
	}
	return "client " + list(sortedSet(names))
}
