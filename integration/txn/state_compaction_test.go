//go:build unix

package txn

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

func TestCoordinatorsLoadTheirStateFromCompactedTopics(t *testing.T) {
	t.Parallel()
	if os.Getenv("BROKER") != "" {
		t.Skip("Kafka's segments cannot be as small as this test needs")
	}
	props := map[string]string{
		"offsets.topic.num.partitions": "1", "offsets.topic.segment.bytes": "2048",
		"transaction.state.log.num.partitions": "1", "transaction.state.log.segment.bytes": "2048",
	}
	maps.Copy(props, options.Props)
	e := kit.Fresh(t, cluster.Options{Props: props})
	topic, settled, busy, p, idle := e.Topic(1, 1), e.Name(), e.Name(), newProducerV2(e), newProducer(e)
	p.offset(settled, topic, 1)
	p.end(commit)
	p.offset(settled, topic, 2)
	p.end(abort)
	for offset := range int64(60) {
		p.offset(busy, topic, offset)
		p.end(commit)
	}
	p.offset(busy, topic, 99)
	for _, partition := range []string{"__consumer_offsets-0", "__transaction_state-0"} {
		kit.Eventually(t, func() error {
			retired, err := filepath.Glob(filepath.Join(e.Node(1).DataDir, partition, "*.deleted"))
			if len(retired) == 0 {
				return errors.Join(err, errors.New(partition+" has not been compacted"))
			}
			return nil
		})
	}

	restart(e, true, topic)
	awaitStableOffset(e, settled, topic, "1")
	kit.Equal(t, "the last committed offset", groupOffset(e, busy, topic, false), "59")
	kit.Equal(t, "the idle id", idle.describe().State, "Empty")
	p.end(commit)
	awaitStableOffset(e, busy, topic, "99")
}
