package client

import (
	"context"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/refusal"
)

// ExpectEmpty refuses a topic that holds a record which was not aborted. A topic that does not exist is empty, as a
// dead-letter topic is until its first use, unless the name looks like a misspelling of one that does.
func (c *Client) ExpectEmpty(ctx context.Context, topic string) error {
	image := c.cluster.Metadata()
	if image.Topics[topic] == nil {
		if err := metadata.CheckTopicName(topic); err != nil {
			return refusal.Invalidf("%v", err)
		}
		for _, t := range image.SortedTopics() {
			if isMisspelling(topic, t.Name) {
				return refusal.NotFoundf("there is no topic %q; did you mean %q? If not, declare the topic", topic, t.Name)
			}
		}
		return nil
	}
	for r, err := range c.Consume(ctx, topic, api.Selection{}) {
		if err != nil {
			return err
		}
		if !r.Aborted {
			found := fmt.Sprintf("partition %d has the value %.200q at offset %d", *r.Partition, r.Value, r.Offset)
			return refusal.Conflictf("the topic %s is not empty: %s", topic, found)
		}
	}
	return nil
}

// isMisspelling allows one wrong letter in a short name, and two in a longer one. Case and separators do not count.
func isMisspelling(name, of string) bool {
	plain := strings.NewReplacer(".", "-", "_", "-")
	name, of = plain.Replace(strings.ToLower(name)), plain.Replace(strings.ToLower(of))
	return levenshtein.ComputeDistance(name, of) <= min(len(name)/3, 2)
}
