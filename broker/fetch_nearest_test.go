package broker

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestAConsumerIsSentToAnInSyncReplicaInItsRack(t *testing.T) {
	for selector, inRackB := range map[string]int32{"RackAwareReplicaSelector": 2, "LeaderSelector": -1} {
		settings := map[string]string{
			"minikafka.broker.racks": "a,b,c", "replica.selector.class": "org.apache.kafka.common.replica." + selector,
		}
		inBubble(t, 3, settings, func(f *fixture) {
			f.create([]int32{1, 2})
			f.produce(1, 0, 10)
			time.Sleep(time.Second)
			wantSentTo := func(node int32, rack string, want int32) {
				f.Helper()
				req := fetchRequest(0, -1, 0, 0)
				req.Rack = rack
				began := time.Now()
				got := do[*kmsg.FetchResponse](f.dial(node), req).Topics[0].Partitions[0]
				if got.PreferredReadReplica != want || got.HighWatermark != 1 || (len(got.RecordBatches) > 0) != (want < 0) {
					f.Errorf("%s: node %d answers rack %q with %+v", selector, node, rack, got)
				}
				if waited := time.Since(began); waited >= millis(req.MaxWaitMillis) {
					f.Errorf("%s: node %d answers rack %q after %v", selector, node, rack, waited)
				}
			}
			wantSentTo(1, "b", inRackB)
			wantSentTo(2, "b", -1)
			for _, rack := range []string{"a", "c", ""} { // The leader's, one without a replica, and none.
				wantSentTo(1, rack, -1)
			}
			_ = f.nodes[2].Kill()
			time.Sleep(5 * time.Second)
			wantSentTo(1, "b", -1)
		})
	}
}
