//go:build unix && long

package foreign

import (
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/integration/kit"
)

const (
	day          = 24 * time.Hour
	smallSegment = "segment.bytes=1048576"
)

// topic has two replicas, and is deleted with the test, so that the next test's plan does not see it.
func (k kafka) topic(partitions int32, configs ...string) string {
	name := k.Topic(partitions, 2, configs...)
	k.T.Cleanup(func() {
		_, err := k.Admin.DeleteTopic(k.Ctx, name)
		kit.Must(k.T, err)
		kit.Eventually(k.T, func() error {
			if left := k.size(name); left > 0 {
				return fmt.Errorf("%s still has %d bytes", name, left)
			}
			return nil
		})
	})
	return name
}

// stretch is records whose ages run evenly from one to another. Their keys repeat after a hundred.
type stretch struct {
	from, to          time.Duration
	count, valueBytes int
}

func (k kafka) write(topic string, partition int32, stretches ...stretch) {
	k.T.Helper()
	client := k.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ProducerBatchMaxBytes(32<<10), kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite())
	defer client.Close()
	var records []*kgo.Record
	for _, s := range stretches {
		value := []byte(strings.Repeat("minikafka ", s.valueBytes/10))
		for i := range s.count {
			age := s.from - (s.from-s.to)/time.Duration(s.count)*time.Duration(i)
			records = append(records, &kgo.Record{
				Topic: topic, Partition: partition, Key: fmt.Append(nil, i%100), Value: value, Timestamp: time.Now().Add(-age),
			})
		}
	}
	kit.Must(k.T, client.ProduceSync(k.Ctx, records...).FirstErr())
	kit.Eventually(k.T, func() error { // One wait for the follower is much quicker than one for each batch.
		ends, err := k.Admin.ListEndOffsets(k.Ctx, topic)
		if end := ends[topic][partition].Offset; err == nil && end <= records[len(records)-1].Offset {
			err = fmt.Errorf("only %d records are replicated", end)
		}
		return err
	})
}

// commit gives a new group an offset in each partition, from 0 on.
func (k kafka) commit(topic string, offsets ...int64) (group string) {
	k.T.Helper()
	var all kadm.Offsets
	for partition, offset := range offsets {
		all.AddOffset(topic, int32(partition), offset, -1)
	}
	group = k.Name()
	kit.Eventually(k.T, func() error { return k.Admin.CommitAllOffsets(k.Ctx, group, all) })
	return group
}

// size is that of all the replicas of a topic, as Kafka tells it.
func (k kafka) size(topic string) (sum int64) {
	dirs, err := k.Admin.DescribeAllLogDirs(k.Ctx, nil)
	kit.Must(k.T, err)
	dirs.Each(func(dir kadm.DescribedLogDir) {
		for _, p := range dir.Topics[topic] {
			sum += p.Size
		}
	})
	return sum
}
