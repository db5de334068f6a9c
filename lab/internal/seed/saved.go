package seed

import (
	"bytes"
	"iter"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/lab/internal/nodes"
	"github.com/minikafka/minikafka/protocol/record"
)

// topicRecords yields an archive's committed records of a topic, one partition after the other.
func topicRecords(archive *nodes.StagedArchive, topic string) iter.Seq2[api.Record, error] {
	return func(yield func(api.Record, error) bool) {
		for index := int32(0); archive.Image.Topics[topic].Partition(index) != nil; index++ {
			for records, err := range partitionRecords(archive, topic, index) {
				if err != nil {
					yield(api.Record{}, err)
					return
				}
				for _, r := range records {
					if !yield(r, nil) {
						return
					}
				}
			}
		}
	}
}

// partitionRecords yields those of one batch at a time.
func partitionRecords(archive *nodes.StagedArchive, topic string, index int32) iter.Seq2[[]api.Record, error] {
	start := record.Offset(archive.Start(topic, index))
	return func(yield func([]api.Record, error) bool) {
		for batch, err := range archive.Batches(topic, index) {
			var records []api.Record
			if err == nil {
				records, err = recordsIn(batch, start)
			}
			if !yield(records, err) || err != nil {
				return
			}
		}
	}
}

func recordsIn(batch record.Batch, from record.Offset) (records []api.Record, _ error) {
	scanner := batch.Scan()
	defer scanner.Close()
	for scanner.Next() {
		found := &scanner.Record
		r := api.Record{Key: bytes.Clone(found.Key), Value: bytes.Clone(found.Value), TimestampMs: new(found.Timestamp)}
		for h := range found.Headers() {
			r.Headers = append(r.Headers, api.Header{Key: h.Key, Value: bytes.Clone(h.Value)})
		}
		if found.Offset >= from {
			records = append(records, r)
		}
	}
	return records, scanner.Err()
}
