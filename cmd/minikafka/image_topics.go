package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/lab"
)

// withImageTopics adds the topics of the wurstmeister image's KAFKA_CREATE_TOPICS, each as
// NAME:PARTITIONS:REPLICAS[:CLEANUP_POLICY]. A --topic of the same name beats one of them.
func withImageTopics(topics []lab.Topic) ([]lab.Topic, error) {
	separators := cmp.Or(os.Getenv("KAFKA_CREATE_TOPICS_SEPARATOR"), ",")
	if strings.Contains(separators, `\n`) { // The image's guide writes a line break as $'\n'.
		separators = ""
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune(separators+" \t\r\n\"'", r) }
	for _, item := range strings.FieldsFunc(os.Getenv("KAFKA_CREATE_TOPICS"), isSeparator) {
		fields := strings.SplitN(item, ":", 4)
		if len(fields) == 4 && !strings.Contains(fields[3], "=") {
			fields[3] = "cleanup.policy=" + fields[3]
		}
		topic, err := lab.ParseTopic(strings.Join(fields, ":"))
		if err != nil {
			return nil, fmt.Errorf("KAFKA_CREATE_TOPICS: %w", err)
		}
		if !slices.ContainsFunc(topics, func(t lab.Topic) bool { return t.Name == topic.Name }) {
			topics = append(topics, topic)
		}
	}
	return topics, nil
}
