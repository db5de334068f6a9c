//go:build unix

package storage

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

// What must fit in the excess is the oldest segment's real size, which here is well under segment.bytes.
func TestSizeRetentionNeverTakesAPartitionBelowItsLimit(t *testing.T) {
	e := shared(t)
	cases := []struct {
		limit, start int64
		p            partition
	}{
		{limit: 2_400_000, start: 0},
		{limit: 1_800_001, start: 0},
		{limit: 1_800_000, start: 1},
		{limit: 1_000_000, start: 2},
		{limit: 1, start: 3},
	}
	for i := range cases {
		cases[i].p = newPartition(e, fmt.Sprint("retention.bytes=", cases[i].limit))
		for range 4 { // Four segments and 2,400,000 bytes.
			cases[i].p.append(sized(600_000, 0, "k"))
		}
	}
	letRetentionRun(e)
	for _, c := range cases {
		await(t, fmt.Sprint("start with retention.bytes=", c.limit), c.p.start, c.start)
	}
}

func TestRetentionBytesIsALimitForEachPartition(t *testing.T) {
	e := shared(t)
	topic := e.Topic(3, 1, fmt.Sprint("segment.bytes=", segmentBytes), fmt.Sprint("retention.bytes=", 2*segmentBytes))
	for partition, segments := range []int{2, 5, 2} {
		for range segments {
			req := kit.ProduceRequest(topic, int32(partition), -1, sized(segmentBytes, 0, "k"))
			kit.Code(t, "produce", kit.Do[*kmsg.ProduceResponse](e, 1, req).Topics[0].Partitions[0].ErrorCode, nil)
		}
	}
	letRetentionRun(e)
	await(t, "starts", func() (starts [3]int64) {
		for i := range starts {
			req := kit.ListOffsetsRequest(topic, int32(i), -2)
			starts[i] = kit.Do[*kmsg.ListOffsetsResponse](e, 1, req).Topics[0].Partitions[0].Offset
		}
		return starts
	}, [3]int64{0, 3, 0})
}

func TestEitherTheTimeOrTheSizeLimitIsEnoughToDelete(t *testing.T) {
	e := shared(t)
	limits := []string{"retention.ms=" + oneHour, fmt.Sprint("retention.bytes=", 2*segmentBytes)}
	oldButSmall, youngButLarge := newPartition(e, limits...), newPartition(e, limits...)
	oldButSmall.fill(ago(2*time.Hour), 0)
	youngButLarge.fill(0, 0, 0, 0)
	await(t, "start of the old topic", oldButSmall.start, 1)
	await(t, "start of the large topic", youngButLarge.start, 2)
}
