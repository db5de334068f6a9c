package api

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/refusal"
)

// Topic describes a topic. When one is created, a zero count stands for the broker's default.
type Topic struct {
	Name              string            `json:"name"`
	Partitions        int32             `json:"partitions,omitempty"`        // num.partitions by default.
	ReplicationFactor int16             `json:"replicationFactor,omitempty"` // default.replication.factor by default.
	Configs           map[string]string `json:"configs,omitempty"`           // Its overrides, such as retention.ms.
}

// TopicDescription is a topic with the state of each of its partitions.
type TopicDescription struct {
	Topic
	States []PartitionStatus `json:"states"`
	// Unknown is what another cluster did not tell.
	Unknown []Withheld `json:"unknown,omitempty"`
}

// TopicChange is a change to a topic. Whatever is left out stays as it is.
type TopicChange struct {
	Partitions int32             `json:"partitions,omitempty"` // The new number, which can only grow.
	Set        map[string]string `json:"set,omitempty"`
	Unset      []string          `json:"unset,omitempty"` // Overrides to remove.
}

// ParseTopic reads NAME[:PARTITIONS[:RF[:key=value…]]]. A colon or a comma separates the settings, and a value may
// hold either, as in orders:3:1:cleanup.policy=compact,delete:retention.ms=60000.
func ParseTopic(text string) (Topic, error) {
	const form = "write NAME[:PARTITIONS[:RF[:key=value…]]]"
	parts := append(strings.SplitN(text, ":", 4), "", "", "")
	partitions, err := strconv.ParseInt(cmp.Or(parts[1], "1"), 10, 32)
	if err != nil || partitions < 1 {
		return Topic{}, refusal.Invalidf("topic %q: %q is not a number of partitions; %s", text, parts[1], form)
	}
	replicas, err := strconv.ParseInt(cmp.Or(parts[2], "1"), 10, 16)
	if err != nil || replicas < 1 {
		return Topic{}, refusal.Invalidf("topic %q: %q is not a replication factor; %s", text, parts[2], form)
	}
	t := Topic{Name: parts[0]}
	if parts[1] != "" {
		t.Partitions = int32(partitions)
	}
	if parts[2] != "" {
		t.ReplicationFactor = int16(replicas)
	}
	if t.Configs, err = config.ParsePairs(splitSettings(parts[3])); err != nil {
		return Topic{}, refusal.Invalidf("topic %q: %v; %s", text, err, form)
	}
	return t, nil
}

// splitSettings takes a piece without an equals sign as more of the value before it.
func splitSettings(text string) (settings []string) {
	for separator := ""; text != ""; {
		end := strings.IndexAny(text+",", ":,")
		if piece := text[:end]; settings == nil || strings.Contains(piece, "=") {
			settings = append(settings, piece)
		} else {
			settings[len(settings)-1] += separator + piece
		}
		next := min(end+1, len(text))
		separator, text = text[end:next], text[next:]
	}
	return settings
}

// TopicOf describes a topic of the metadata.
func TopicOf(t *metadata.Topic) Topic {
	first := t.Partitions[0]
	return Topic{
		Name: t.Name, Partitions: int32(len(t.Partitions)), Configs: maps.Clone(t.Configs),
		ReplicationFactor: int16(len(first.Replicas) - len(first.Removing)),
	}
}
