//go:build unix

package txn

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

const commit, abort = true, false

// settled repeats a request while the coordinator is loading or finishing the previous transaction, as every client must.
func settled[Resp kmsg.Response](e *kit.Env, req kmsg.Request, code func(Resp) int16) (resp Resp) {
	e.T.Helper()
	kit.Eventually(e.T, func() error {
		resp = kit.Do[Resp](e, 1, req)
		switch err := kerr.TypedErrorForCode(code(resp)); err {
		case kerr.ConcurrentTransactions, kerr.CoordinatorLoadInProgress, kerr.CoordinatorNotAvailable, kerr.NotCoordinator:
			return err
		}
		return nil
	})
	return resp
}

func findCoordinator(e *kit.Env, kind int8, key string) {
	e.T.Helper()
	req := &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorType: kind, CoordinatorKey: key}
	kit.Code(e.T, "FindCoordinator", settled(e, req, func(r *kmsg.FindCoordinatorResponse) int16 { return r.ErrorCode }).ErrorCode, nil)
}

// producer is a transactional producer driven by hand. It writes to partition 0 of each topic.
type producer struct {
	*kit.Env
	name           string // The transactional id.
	id             int64
	epoch          int16
	v2             bool
	produceVersion int16 // Unless v2, which is version 12.
	sequence       map[string]int32
	topics         []string // In the open transaction.
}

func newProducer(e *kit.Env) *producer { e.T.Helper(); return start(e, e.Name(), 600_000, false) }

func newProducerV2(e *kit.Env) *producer { e.T.Helper(); return start(e, e.Name(), 600_000, true) }

// successor is a new process with the same transactional id.
func (p *producer) successor() *producer { p.T.Helper(); return start(p.Env, p.name, 600_000, p.v2) }

func start(e *kit.Env, name string, timeoutMillis int32, v2 bool) *producer {
	e.T.Helper()
	resp := initProducerID(e, name, timeoutMillis, -1, -1)
	kit.Code(e.T, "InitProducerId", resp.ErrorCode, nil)
	return &producer{Env: e, name: name, id: resp.ProducerID, epoch: resp.ProducerEpoch, v2: v2, produceVersion: 11, sequence: map[string]int32{}}
}

func initProducerID(e *kit.Env, name string, timeoutMillis int32, id int64, epoch int16) *kmsg.InitProducerIDResponse {
	e.T.Helper()
	findCoordinator(e, 1, name)
	req := &kmsg.InitProducerIDRequest{Version: 4, TransactionalID: &name, TransactionTimeoutMillis: timeoutMillis, ProducerID: id, ProducerEpoch: epoch}
	return settled(e, req, func(r *kmsg.InitProducerIDResponse) int16 { return r.ErrorCode })
}

// tryAdd sends AddPartitionsToTxn and returns each partition's code.
func (p *producer) tryAdd(topic string, partitions ...int32) map[int32]int16 {
	p.T.Helper()
	req := &kmsg.AddPartitionsToTxnRequest{
		Version: 3, TransactionalID: p.name, ProducerID: p.id, ProducerEpoch: p.epoch,
		Topics: []kmsg.AddPartitionsToTxnRequestTopic{{Topic: topic, Partitions: partitions}},
	}
	resp := settled(p.Env, req, func(r *kmsg.AddPartitionsToTxnResponse) int16 { return r.Topics[0].Partitions[0].ErrorCode })
	codes := map[int32]int16{}
	for _, partition := range resp.Topics[0].Partitions {
		codes[partition.Partition] = partition.ErrorCode
	}
	return codes
}

// tryWrite sends one transactional batch and nothing else.
func (p *producer) tryWrite(topic string, records ...kit.Record) int16 {
	p.T.Helper()
	b := kit.NewBatch(records...)
	b.Attributes, b.ProducerID, b.ProducerEpoch, b.FirstSequence = transactional, p.id, p.epoch, p.sequence[topic]
	req := kit.ProduceRequest(topic, 0, -1, kit.Encode(b))
	req.Version, req.TransactionID = p.produceVersion, &p.name
	if p.v2 {
		req.Version = 12
	}
	code := func(r *kmsg.ProduceResponse) int16 { return r.Topics[0].Partitions[0].ErrorCode }
	resp := settled(p.Env, req, code)
	if code(resp) == 0 {
		p.sequence[topic] += int32(len(records))
	}
	return code(resp)
}

// write puts the topic in the transaction and sends one batch of records, each written as "key=value" or "value".
func (p *producer) write(topic string, records ...string) {
	p.T.Helper()
	if !slices.Contains(p.topics, topic) {
		p.topics = append(p.topics, topic)
		if !p.v2 {
			kit.Code(p.T, "AddPartitionsToTxn", p.tryAdd(topic, 0)[0], nil)
		}
	}
	kit.Code(p.T, "transactional write", p.tryWrite(topic, parse(records...)...), nil)
}

func (p *producer) tryEnd(commit bool) *kmsg.EndTxnResponse {
	p.T.Helper()
	req := &kmsg.EndTxnRequest{Version: 3, TransactionalID: p.name, ProducerID: p.id, ProducerEpoch: p.epoch, Commit: commit}
	if p.v2 {
		req.Version = 5
	}
	return settled(p.Env, req, func(r *kmsg.EndTxnResponse) int16 { return r.ErrorCode })
}

// end finishes the transaction and waits for its markers, which may be written after the response.
func (p *producer) end(commit bool) {
	p.T.Helper()
	ends := map[string]int64{}
	for _, topic := range p.topics {
		ends[topic] = p.ListOffset(1, topic, -1).Offset
	}
	resp := p.tryEnd(commit)
	kit.Code(p.T, "EndTxn", resp.ErrorCode, nil)
	for topic, end := range ends {
		eventuallyEqual(p.T, "end offset after the marker", func() int64 { return p.ListOffset(1, topic, -1).Offset }, end+1)
	}
	p.topics = nil
	if p.v2 {
		p.id, p.epoch, p.sequence = resp.ProducerID, resp.ProducerEpoch, map[string]int32{}
	}
}

// tryOffset commits an offset inside the transaction. The generation -1 stands for no group member.
func (p *producer) tryOffset(group, member string, generation int32, topic string, offset int64) int16 {
	p.T.Helper()
	findCoordinator(p.Env, 0, group)
	req := &kmsg.TxnOffsetCommitRequest{
		Version: 5, TransactionalID: p.name, ProducerID: p.id, ProducerEpoch: p.epoch, Group: group, MemberID: member, Generation: generation,
		Topics: []kmsg.TxnOffsetCommitRequestTopic{{Topic: topic, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{{Offset: offset, LeaderEpoch: -1}}}},
	}
	if !p.v2 {
		req.Version = 3
		add := &kmsg.AddOffsetsToTxnRequest{Version: 3, TransactionalID: p.name, ProducerID: p.id, ProducerEpoch: p.epoch, Group: group}
		kit.Code(p.T, "AddOffsetsToTxn", settled(p.Env, add, func(r *kmsg.AddOffsetsToTxnResponse) int16 { return r.ErrorCode }).ErrorCode, nil)
	}
	code := func(r *kmsg.TxnOffsetCommitResponse) int16 { return r.Topics[0].Partitions[0].ErrorCode }
	return code(settled(p.Env, req, code))
}

func (p *producer) offset(group, topic string, offset int64) {
	p.T.Helper()
	kit.Code(p.T, "TxnOffsetCommit", p.tryOffset(group, "", -1, topic, offset), nil)
}

func (p *producer) describe() kmsg.DescribeTransactionsResponseTransactionState {
	p.T.Helper()
	req := &kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{p.name}}
	return settled(p.Env, req, func(r *kmsg.DescribeTransactionsResponse) int16 { return r.TransactionStates[0].ErrorCode }).TransactionStates[0]
}
