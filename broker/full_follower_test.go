package broker

import (
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/testkit/fake"
)

// The leader's start moves to an offset that the follower still holds, so the follower does not start afresh.
func TestAFollowerOnAFullDiskDropsWhatItsLeaderDeletesAndCatchesUp(t *testing.T) {
	settings := map[string]string{"log.segment.bytes": "600000", "replica.lag.time.max.ms": "2000"}
	inBubble(t, 2, settings, func(f *fixture) {
		wantISR := func(when string, want ...int32) {
			f.Helper()
			time.Sleep(time.Minute)
			if got := f.nodes[1].Broker().View().Topics["t"].Partitions[0].ISR; !slices.Equal(got, want) {
				f.Fatalf("%s: the ISR is %v, want %v", when, got, want)
			}
		}
		f.create([]int32{1, 2})
		f.nodes[2].options.FS.(*fake.Disk).SetCapacity(8 << 20) // Beside its reserve, that holds only some of them.
		for range 9 {
			f.produce(1, 0, 500_000)
		}
		wantISR("on a full disk", 1)

		do[*kmsg.DeleteRecordsResponse](f.dial(1), &kmsg.DeleteRecordsRequest{
			Topics: []kmsg.DeleteRecordsRequestTopic{{
				Topic: "t", Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: 4}},
			}},
		})
		wantISR("after the deletion", 1, 2)
	})
}
