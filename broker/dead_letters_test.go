package broker

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/config"
)

func TestACompactedTopicTakesOnlyDeadLettersThatMayHaveKeys(t *testing.T) {
	inBubble(t, 1, nil, func(f *fixture) {
		do[*kmsg.CreateTopicsResponse](f.dial(1), &kmsg.CreateTopicsRequest{
			Version: 7, Topics: []kmsg.CreateTopicsRequestTopic{{
				Topic: "dlq", NumPartitions: 1, ReplicationFactor: 1, Configs: []kmsg.CreateTopicsRequestTopicConfig{
					{Name: config.DeadLetterTopicKey, Value: new("true")}, {Name: "cleanup.policy", Value: new("compact")},
				},
			}},
		})
		view := f.nodes[1].Broker().View()
		if err := CheckDeadLetters(view, config.DeadLetters{Topic: "dlq", CopyRecords: true}); err != nil {
			f.Errorf("with copies of the keys: %v", err)
		}
		if err := CheckDeadLetters(view, config.DeadLetters{Topic: "dlq"}); err == nil || !strings.Contains(err.Error(), "compacted") {
			f.Errorf("without: %v", err)
		}
	})
}
