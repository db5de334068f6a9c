package simulation

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol/record"
)

const (
	thinkTime = 60 * time.Millisecond
	group     = "readers"
)

var (
	transactionCoordinator = partitionName{metadata.TransactionsTopic, 0}
	groupCoordinator       = partitionName{metadata.OffsetsTopic, 0}
)

func (c *client) create(name string, partitions int32, settings map[string]string) error {
	t := kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: partitions, ReplicationFactor: nodeCount}
	for key, value := range settings {
		t.Configs = append(t.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: key, Value: &value})
	}
	resp, err := ask[*kmsg.CreateTopicsResponse](c, 1, &kmsg.CreateTopicsRequest{
		Version: 7, TimeoutMillis: 1000, Topics: []kmsg.CreateTopicsRequestTopic{t},
	})
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(resp.Topics[0].ErrorCode)
}

// producer is idempotent, and transactional if it has a transactional id.
type producer struct {
	*client
	history         *history
	transactionalID *string
	id              int64
	epoch           int16
	sequences       [partitions]int32
	lastOffsets     [partitions]int64 // As acknowledged.
}

func (p *producer) init() error {
	req := kmsg.NewPtrInitProducerIDRequest()
	req.Version, req.TransactionalID, req.TransactionTimeoutMillis = 5, p.transactionalID, 4000
	resp, err := insist(p.client, transactionCoordinator, req, func(r *kmsg.InitProducerIDResponse) int16 { return r.ErrorCode })
	if err == nil {
		p.id, p.epoch, p.sequences = resp.ProducerID, resp.ProducerEpoch, [partitions]int32{}
	}
	return err
}

func (p *producer) produceRequest(to partitionName, key, value []byte) *kmsg.ProduceRequest {
	var batch record.Builder
	batch.SetProducer(p.id, p.epoch, p.sequences[to.index])
	if p.transactionalID != nil {
		batch.SetTransactional()
	}
	batch.Add(time.Now().UnixMilli(), key, value)
	return &kmsg.ProduceRequest{
		Version: 12, TransactionID: p.transactionalID, Acks: -1, TimeoutMillis: 1000,
		Topics: []kmsg.ProduceRequestTopic{{
			Topic: to.topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: to.index, Records: batch.Build()}},
		}},
	}
}

func produceCode(r *kmsg.ProduceResponse) int16 { return r.Topics[0].Partitions[0].ErrorCode }

// write retries one record until it is acknowledged. A timeout or NOT_LEADER means unknown, not failed.
func (p *producer) write(partition int32, value string) error {
	resp, err := p.deliver(partition, p.produceRequest(partitionName{topic, partition}, nil, []byte(value)))
	if err == nil {
		p.sequences[partition]++
		p.lastOffsets[partition] = resp.Topics[0].Partitions[0].BaseOffset
		p.history.note(&p.history.acknowledged, sighting{partition, p.lastOffsets[partition], value})
	}
	return err
}

// deliver believes OUT_OF_ORDER_SEQUENCE_NUMBER only from a leader that has just served the last acknowledged record.
// Stale metadata can lead back to one that was deposed and does not know it, and that one rightly sees a gap.
func (p *producer) deliver(partition int32, req *kmsg.ProduceRequest) (*kmsg.ProduceResponse, error) {
	to := partitionName{topic, partition}
	for {
		resp, err := insist(p.client, to, req, produceCode)
		if !errors.Is(err, kerr.OutOfOrderSequenceNumber) || !p.pause(backoff) {
			return resp, err
		}
		if seen, _, _ := p.read(partition, p.lastOffsets[partition], false); len(seen) > 0 {
			if resp, err = askLeader(p.client, to, req, produceCode); errors.Is(err, kerr.OutOfOrderSequenceNumber) {
				return resp, err
			}
		}
	}
}

// writeRecords keeps to one partition, so that trouble in another does not hold it up.
func (p *producer) writeRecords(partition int32) {
	err := p.init()
	for i := 0; err == nil && p.pause(thinkTime); i++ {
		err = p.write(partition, fmt.Sprintf("p%d-%06d", partition, i))
	}
	if err != nil && p.ctx.Err() == nil {
		p.history.fail(fmt.Errorf("the producer of partition %d was refused for good: %w", partition, err))
	}
}

// writeTransactions starts afresh after any refusal, as an application would after a timeout has fenced it.
func (p *producer) writeTransactions() {
	for i, healthy := 0, false; p.pause(2 * thinkTime); i++ {
		healthy = (healthy || p.init() == nil) && p.transact(i) == nil
	}
}

func (p *producer) transact(number int) error {
	txn := &transaction{}
	p.history.begin(txn)
	for _, partition := range p.random.Perm(partitions)[:2] {
		value := fmt.Sprintf("t-%06d-%d", number, partition)
		txn.values = append(txn.values, value)
		if err := p.write(int32(partition), value); err != nil {
			return err
		}
	}
	txn.commitAsked = p.random.IntN(3) > 0
	err := p.end(txn.commitAsked)
	txn.committed = err == nil && txn.commitAsked
	return err
}

func (p *producer) end(commit bool) error {
	resp, err := insist(p.client, transactionCoordinator, &kmsg.EndTxnRequest{
		Version: 5, TransactionalID: *p.transactionalID, ProducerID: p.id, ProducerEpoch: p.epoch, Commit: commit,
	}, func(r *kmsg.EndTxnResponse) int16 { return r.ErrorCode })
	if err == nil {
		p.id, p.epoch, p.sequences = resp.ProducerID, resp.ProducerEpoch, [partitions]int32{}
	}
	return err
}

// commitOffsets counts up, so that the checker knows which commit is the later.
func (c *client) commitOffsets(h *history) {
	for offset := int64(1); c.pause(4 * thinkTime); offset++ {
		// Once only: a retry that arrived late could legitimately undo a later commit.
		_, err := askLeader(c, groupCoordinator, commitRequest(offset), commitCode)
		h.noteCommit(offset, err == nil)
	}
}

func commitRequest(offset int64) *kmsg.OffsetCommitRequest {
	req := kmsg.NewPtrOffsetCommitRequest()
	req.Version, req.Group = 8, group
	req.Topics = []kmsg.OffsetCommitRequestTopic{{
		Topic: topic, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: offset, LeaderEpoch: -1}},
	}}
	return req
}

func commitCode(r *kmsg.OffsetCommitResponse) int16 { return r.Topics[0].Partitions[0].ErrorCode }

func (c *client) committedOffset() (int64, error) {
	resp, err := insist(c, groupCoordinator, &kmsg.OffsetFetchRequest{
		Version: 7, Group: group, Topics: []kmsg.OffsetFetchRequestTopic{{Topic: topic, Partitions: []int32{0}}},
	}, func(r *kmsg.OffsetFetchResponse) int16 { return r.ErrorCode })
	if err != nil {
		return -1, err
	}
	return resp.Topics[0].Partitions[0].Offset, nil
}

func fetchRequest(p partitionName, offset int64, committedOnly bool, waitMillis int32) *kmsg.FetchRequest {
	asked := kmsg.NewFetchRequestTopicPartition()
	asked.Partition, asked.FetchOffset, asked.PartitionMaxBytes = p.index, offset, 1<<20
	req := kmsg.NewPtrFetchRequest()
	req.Version, req.ReplicaID, req.MinBytes, req.MaxWaitMillis = 12, -1, 1, waitMillis
	req.Topics = []kmsg.FetchRequestTopic{{Topic: p.topic, Partitions: []kmsg.FetchRequestTopicPartition{asked}}}
	if committedOnly {
		req.IsolationLevel = 1
	}
	return req
}

func recordsIn(resp *kmsg.FetchResponse, offset int64, committedOnly bool) (_ kgo.FetchPartition, next int64) {
	options := kgo.ProcessFetchPartitionOpts{Offset: offset, IsolationLevel: kgo.ReadUncommitted()}
	if committedOnly {
		options.IsolationLevel = kgo.ReadCommitted()
	}
	return kgo.ProcessFetchPartition(options, &resp.Topics[0].Partitions[0], kgo.DefaultDecompressor(), nil)
}

// read fetches once, and returns the records with the offset to go on from.
func (c *client) read(partition int32, offset int64, committedOnly bool) ([]sighting, int64, error) {
	req := fetchRequest(partitionName{topic, partition}, offset, committedOnly, 500)
	resp, err := askLeader(c, partitionName{topic, partition}, req, func(r *kmsg.FetchResponse) int16 {
		return r.Topics[0].Partitions[0].ErrorCode
	})
	if err != nil {
		return nil, offset, err
	}
	fetched, next := recordsIn(resp, offset, committedOnly)
	var seen []sighting
	for _, r := range fetched.Records {
		seen = append(seen, sighting{partition, r.Offset, string(r.Value)})
	}
	return seen, next, fetched.Err
}

// consume follows one partition. A replica that is behind may call its offset out of range; that passes.
func (c *client) consume(h *history, partition int32, committedOnly bool) {
	into := &h.read
	if committedOnly {
		into = &h.readCommitted
	}
	for offset := int64(0); c.pause(thinkTime); {
		seen, next, err := c.read(partition, offset, committedOnly)
		if errors.Is(err, kerr.CorruptMessage) {
			h.fail(err)
		}
		h.note(into, slices.Clone(seen)...)
		offset = next
		h.advance(consumerName{partition, committedOnly}, offset)
	}
}
