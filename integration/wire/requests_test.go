//go:build unix

package wire

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

// Timestamps with a special meaning to ListOffsets.
const (
	latest       = -1
	earliest     = -2
	maxTimestamp = -3
)

// A fetch that may wait for longWait and is answered within soon did not simply time out.
const (
	longWait = 90 * time.Second
	soon     = 30 * time.Second
)

// write appends a batch to partition 0 and returns its offset.
func write(e *kit.Env, topic string, b kmsg.RecordBatch) int64 {
	e.T.Helper()
	return writeTo(e, topic, 0, b)
}

func writeTo(e *kit.Env, topic string, partition int32, b kmsg.RecordBatch) int64 {
	e.T.Helper()
	p := produce(e, kit.ProduceRequest(topic, partition, -1, kit.Encode(b)))
	kit.Code(e.T, "produce", p.ErrorCode, nil)
	return p.BaseOffset
}

// refused checks that a record set fails with one of the codes, is given no offset and leaves the log as it was.
func refused(e *kit.Env, topic string, raw []byte, codes ...*kerr.Error) kmsg.ProduceResponseTopicPartition {
	e.T.Helper()
	end := logEnd(e, topic)
	p := e.Produce(1, topic, raw)
	oneOf(e.T, "produce", p.ErrorCode, codes...)
	kit.Equal(e.T, "offset of a refused batch", p.BaseOffset, -1)
	kit.Equal(e.T, "log end after a refused batch", logEnd(e, topic), end)
	return p
}

// blamed lists the positions in the batch of the records that a Produce response finds fault with.
func blamed(p kmsg.ProduceResponseTopicPartition) []int32 {
	var positions []int32
	for _, r := range p.ErrorRecords {
		positions = append(positions, r.RelativeOffset)
	}
	return positions
}

func produce(e *kit.Env, req *kmsg.ProduceRequest) kmsg.ProduceResponseTopicPartition {
	e.T.Helper()
	return kit.Do[*kmsg.ProduceResponse](e, 1, req).Topics[0].Partitions[0]
}

func fetch(e *kit.Env, req *kmsg.FetchRequest) kmsg.FetchResponseTopicPartition {
	e.T.Helper()
	return kit.Do[*kmsg.FetchResponse](e, 1, req).Topics[0].Partitions[0]
}

// waitingFetch asks for at least one byte of partition 0.
func waitingFetch(topic string, offset int64, wait time.Duration) *kmsg.FetchRequest {
	req := kit.FetchRequest(topic, 0, offset)
	req.MinBytes, req.MaxWaitMillis = 1, int32(wait.Milliseconds())
	return req
}

// valuesOf joins the values of all the whole batches in a response, and checks their CRCs on the way.
func valuesOf(t testing.TB, p kmsg.FetchResponseTopicPartition) string {
	t.Helper()
	records, _ := kit.Records(t, p, 0, kgo.ReadUncommitted())
	return joined(records)
}

// storedBatch returns the batch of partition 0 that holds an offset.
func storedBatch(e *kit.Env, topic string, offset int64) kmsg.RecordBatch {
	e.T.Helper()
	batches := kit.Batches(e.Fetch(1, topic, offset).RecordBatches)
	if len(batches) == 0 {
		e.T.Fatalf("no batch at offset %d", offset)
	}
	return batches[0]
}

func logEnd(e *kit.Env, topic string) int64 {
	e.T.Helper()
	p := e.ListOffset(1, topic, latest)
	kit.Code(e.T, "list the latest offset", p.ErrorCode, nil)
	return p.Offset
}

// lookUp checks the answer of ListOffsets for one timestamp.
func lookUp(e *kit.Env, topic string, timestamp, wantOffset, wantTimestamp int64) {
	e.T.Helper()
	p := e.ListOffset(1, topic, timestamp)
	kit.Code(e.T, "list offsets", p.ErrorCode, nil)
	if p.Offset != wantOffset || p.Timestamp != wantTimestamp {
		e.T.Errorf("timestamp %d: got offset %d at %d, want offset %d at %d", timestamp, p.Offset, p.Timestamp, wantOffset, wantTimestamp)
	}
}

// metadataRequest is a version 12 request for these topics alone, which creates none of them.
func metadataRequest(topics ...string) *kmsg.MetadataRequest {
	req := kmsg.NewPtrMetadataRequest()
	req.Version, req.Topics = 12, []kmsg.MetadataRequestTopic{}
	for _, topic := range topics {
		req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	return req
}

func describe(e *kit.Env, topic string) kmsg.MetadataResponseTopic {
	e.T.Helper()
	return kit.Do[*kmsg.MetadataResponse](e, 1, metadataRequest(topic)).Topics[0]
}

func leaderEpoch(e *kit.Env, topic string) int32 {
	e.T.Helper()
	return describe(e, topic).Partitions[0].LeaderEpoch
}

// staysUnknown checks that a topic is not created, at once or in the background.
func staysUnknown(e *kit.Env, topic string) {
	e.T.Helper()
	kit.Throughout(e.T, time.Second, func() error {
		if describe(e, topic).ErrorCode != kerr.UnknownTopicOrPartition.Code {
			return errors.New(topic + " has been created")
		}
		return nil
	})
}

// A producer stamps batches with its id and epoch, as an idempotent client does.
type producer struct {
	id    int64
	epoch int16
}

// newProducer retries, as clients do, only while the broker says that it has no block of ids yet.
func newProducer(e *kit.Env) producer {
	e.T.Helper()
	req := kmsg.NewPtrInitProducerIDRequest()
	req.Version = 4
	var resp *kmsg.InitProducerIDResponse
	kit.Eventually(e.T, func() error {
		resp = kit.Do[*kmsg.InitProducerIDResponse](e, 1, req)
		if resp.ErrorCode == kerr.CoordinatorLoadInProgress.Code {
			return kerr.CoordinatorLoadInProgress
		}
		return nil
	})
	kit.Code(e.T, "init producer id", resp.ErrorCode, nil)
	return producer{resp.ProducerID, resp.ProducerEpoch}
}

func (p producer) batch(sequence int32, s string) kmsg.RecordBatch {
	return p.stamp(sequence, letters(s))
}

func (p producer) stamp(sequence int32, b kmsg.RecordBatch) kmsg.RecordBatch {
	b.ProducerID, b.ProducerEpoch, b.FirstSequence = p.id, p.epoch, sequence
	return b
}

// relaunch starts the stopped node again and waits until it serves the topic.
func relaunch(e *kit.Env, topic string) {
	e.T.Helper()
	kit.Must(e.T, e.Node(1).Launch())
	kit.Must(e.T, e.WaitReady())
	kit.Eventually(e.T, func() error { return kerr.ErrorForCode(e.ListOffset(1, topic, latest).ErrorCode) })
}

// receive reads the response to the oldest unanswered request, which must come soon.
func receive[Resp kmsg.Response](t testing.TB, conn *cluster.Conn, req kmsg.Request) Resp {
	t.Helper()
	kit.Must(t, conn.SetReadDeadline(time.Now().Add(soon)))
	resp, err := conn.Receive(req)
	kit.Must(t, err)
	return resp.(Resp)
}

// unanswered checks that the connection stays open and silent for a moment.
func unanswered(t testing.TB, conn *cluster.Conn) {
	t.Helper()
	kit.Must(t, conn.SetReadDeadline(time.Now().Add(500*time.Millisecond)))
	if n, err := conn.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("want no answer yet, but read %d bytes with error %v", n, err)
	}
}

// ends checks that the broker closes the connection, and returns whatever it sent first.
func ends(t testing.TB, conn *cluster.Conn) []byte {
	t.Helper()
	kit.Must(t, conn.SetReadDeadline(time.Now().Add(soon)))
	sent, err := io.ReadAll(conn)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("the connection is still open after %v and %d bytes", soon, len(sent))
	}
	return sent
}

// encoded is a request as it goes on the wire, size first.
func encoded(req kmsg.Request, correlationID int32) []byte {
	return kmsg.NewRequestFormatter(kmsg.FormatterClientID("acceptance")).AppendRequest(nil, req, correlationID)
}

// framed puts the size in front of a payload.
func framed(payload []byte) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(payload))), payload...)
}

func send(t testing.TB, conn *cluster.Conn, raw []byte) {
	t.Helper()
	_, err := conn.Write(raw)
	kit.Must(t, err)
}

// readFrame returns the correlation id of the next response and the bytes that follow it.
func readFrame(t testing.TB, conn *cluster.Conn) (int32, []byte) {
	t.Helper()
	var head struct{ Size, CorrelationID int32 }
	kit.Must(t, conn.SetReadDeadline(time.Now().Add(soon)))
	kit.Must(t, binary.Read(conn, binary.BigEndian, &head))
	rest := make([]byte, head.Size-4)
	_, err := io.ReadFull(conn, rest)
	kit.Must(t, err)
	return head.CorrelationID, rest
}

// oneOf ends the test unless the error code is one of those wanted.
func oneOf(t testing.TB, what string, code int16, want ...*kerr.Error) {
	t.Helper()
	if !slices.Contains(want, kerr.TypedErrorForCode(code)) {
		t.Fatalf("%s: got %v, want one of %v", what, kerr.ErrorForCode(code), want)
	}
}

func equalSlices[V comparable](t testing.TB, what string, got []V, want ...V) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
