//go:build unix

package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestRecordsReadBackInOrder(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1)
	kit.Equal(t, "first batch's offset", write(e, topic, kit.NewBatch(kit.KV("a", "1"), kit.KV("b", "2"))), 0)
	kit.Equal(t, "second batch's offset", write(e, topic, kit.NewBatch(kit.KV("c", "3"))), 2)
	var got []string
	for _, r := range e.ReadAll(1, topic) {
		got = append(got, fmt.Sprintf("%d:%s=%s", r.Offset, r.Key, r.Value))
	}
	equalSlices(t, "records", got, "0:a=1", "1:b=2", "2:c=3")
}

func TestEveryProduceVersionAppendsWithAcksOneAndAll(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1)
	id := describe(e, topic).TopicID
	everyVersion(t, e, kmsg.Produce, 3, func(t *testing.T, e *kit.Env, v int16) {
		end := logEnd(e, topic)
		for i, acks := range []int16{1, -1} {
			req := kit.ProduceRequest(topic, 0, acks, kit.Encode(letters("ab")))
			req.Version, req.Topics[0].TopicID = v, id
			got := kit.Do[*kmsg.ProduceResponse](e, 1, req).Topics[0]
			kit.Equal(t, "answers by name", got.Topic == topic, v < 13)
			kit.Equal(t, "answers by id", got.TopicID == id, v >= 13)
			kit.Code(t, "produce", got.Partitions[0].ErrorCode, nil)
			kit.Equal(t, "offset", got.Partitions[0].BaseOffset, end+2*int64(i))
			if v >= 5 {
				kit.Equal(t, "log start offset", got.Partitions[0].LogStartOffset, 0)
			}
		}
		kit.Equal(t, "records", valuesOf(t, e.Fetch(1, topic, end)), "abab")
	})
}

// oldMessage is one record in the format that came before batches (magic 1).
func oldMessage() []byte {
	message := kmsg.MessageV1{Magic: 1, Timestamp: fromNow(0), Value: make([]byte, 100)}
	raw := message.AppendTo(nil)
	binary.BigEndian.PutUint32(raw[8:], uint32(len(raw)-12))
	binary.BigEndian.PutUint32(raw[12:], crc32.ChecksumIEEE(raw[16:]))
	return raw
}

// Versions 0 to 2 are listed only for librdkafka's sake. They carry formats that the log does not hold.
func TestProduceIsAdvertisedFromVersionZeroButRefusedBelowThree(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1)
	kit.Equal(t, "lowest version advertised", advertised(e)[kmsg.Produce].min, 0)
	for v := range int16(3) {
		req := kit.ProduceRequest(topic, 0, -1, oldMessage())
		req.Version = v
		failsOrEnds(e, req)
	}
	kit.Equal(t, "log end", logEnd(e, topic), 0)
}

// failsOrEnds checks that the broker answers a write with an error or closes the connection.
func failsOrEnds(e *kit.Env, req *kmsg.ProduceRequest) {
	e.T.Helper()
	conn := e.Conn(1)
	kit.Must(e.T, conn.SetDeadline(time.Now().Add(soon)))
	resp, err := conn.Do(req)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		e.T.Errorf("version %d: no answer, and the connection is still open", req.Version)
	} else if err == nil && resp.(*kmsg.ProduceResponse).Topics[0].Partitions[0].ErrorCode == 0 {
		e.T.Errorf("version %d: the write succeeded", req.Version)
	}
}

func TestAcksOtherThanZeroOneAndAllAreRefused(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1)
	for _, acks := range []int16{2, -2} {
		p := produce(e, kit.ProduceRequest(topic, 0, acks, kit.Encode(letters("a"))))
		kit.Code(t, fmt.Sprint("acks=", acks), p.ErrorCode, kerr.InvalidRequiredAcks)
		kit.Equal(t, "offset", p.BaseOffset, -1)
	}
	kit.Equal(t, "log end", logEnd(e, topic), 0)
}

// A stray response would be taken for the answer to the client's next request.
func TestAcksZeroIsWrittenAndGetsNoResponse(t *testing.T) {
	e := shared(t)
	topic, conn := e.Topic(1, 1), e.Conn(1)
	for _, letter := range "abcdefghij" {
		kit.Must(t, conn.Send(kit.ProduceRequest(topic, 0, 0, kit.Encode(letters(string(letter))))))
		conn.Skip()
	}
	last := kit.ProduceRequest(topic, 0, -1, kit.Encode(letters("k")))
	kit.Must(t, conn.Send(last))
	kit.Equal(t, "offset", receive[*kmsg.ProduceResponse](t, conn, last).Topics[0].Partitions[0].BaseOffset, 10)
	kit.Equal(t, "records", joined(e.ReadAll(1, topic)), "abcdefghijk")
}

// With no response to carry the error, losing the connection is what makes the client refresh its metadata.
func TestAFailedWriteWithAcksZeroClosesTheConnection(t *testing.T) {
	e := shared(t)
	topic, conn := e.Topic(1, 1), e.Conn(1)
	kit.Must(t, conn.Send(kit.ProduceRequest(topic, 5, 0, kit.Encode(letters("a")))))
	kit.Equal(t, "bytes sent before closing", len(ends(t, conn)), 0)
}

func TestPartitionsOfOneProduceRequestSucceedOrFailAlone(t *testing.T) {
	e := shared(t)
	topic, missing := e.Topic(3, 1), e.Name()
	writeTo(e, topic, 2, letters("xyz"))
	good, damaged := kit.Encode(letters("a")), kit.Encode(letters("b"))
	damaged[len(damaged)-2] ^= 1
	req := kit.ProduceRequest(missing, 0, -1, good)
	req.Topics = append(req.Topics, kmsg.ProduceRequestTopic{Topic: topic, Partitions: []kmsg.ProduceRequestTopicPartition{
		{Partition: 0, Records: good}, {Partition: 1, Records: damaged}, {Partition: 2, Records: good}, {Partition: 3, Records: good},
	}})
	type outcome struct {
		code   int16
		offset int64
	}
	got := map[string]outcome{}
	for _, rt := range kit.Do[*kmsg.ProduceResponse](e, 1, req).Topics {
		for _, p := range rt.Partitions {
			got[fmt.Sprint(rt.Topic, "/", p.Partition)] = outcome{p.ErrorCode, p.BaseOffset}
		}
	}
	kit.Equal(t, "answers", len(got), 5)
	kit.Equal(t, "empty partition", got[topic+"/0"], outcome{0, 0})
	kit.Equal(t, "damaged batch", got[topic+"/1"], outcome{kerr.CorruptMessage.Code, -1})
	kit.Equal(t, "partition with records", got[topic+"/2"], outcome{0, 3})
	kit.Equal(t, "unknown partition", got[topic+"/3"], outcome{kerr.UnknownTopicOrPartition.Code, -1})
	kit.Equal(t, "unknown topic", got[missing+"/0"], outcome{kerr.UnknownTopicOrPartition.Code, -1})
	staysUnknown(e, missing) // Only Metadata creates topics on demand.
}

// A null value deletes its key from a compacted topic, and an empty one does not.
func TestHeadersAndNullsSurviveStorageAndReencoding(t *testing.T) {
	e := shared(t)
	headers := []kmsg.Header{
		{Key: "z", Value: []byte("1")}, {Key: "null"}, {Key: "empty", Value: []byte{}}, {Key: "z", Value: []byte{0, 0xff}}, {Key: ""},
	}
	sent := []kmsg.Record{
		{OffsetDelta: 0, Key: nil, Value: nil},
		{OffsetDelta: 1, Key: []byte{}, Value: []byte{}},
		{OffsetDelta: 2, Key: []byte("k"), Value: nil, Headers: headers},
		{OffsetDelta: 3, Key: nil, Value: []byte{0, 0x80, 0xff}, Headers: headers[:1]},
	}
	for _, config := range []string{"compression.type=producer", "compression.type=gzip"} {
		topic := e.Topic(1, 1, config)
		write(e, topic, withRecords(letters("a"), sent...))
		var got, want []string
		for _, r := range sent {
			want = append(want, fmt.Sprintf("%#v", kmsg.Record{Key: r.Key, Value: r.Value, Headers: r.Headers}))
		}
		for _, r := range e.ReadAll(1, topic) {
			record := kmsg.Record{Key: r.Key, Value: r.Value}
			for _, h := range r.Headers {
				record.Headers = append(record.Headers, kmsg.Header{Key: h.Key, Value: h.Value})
			}
			got = append(got, fmt.Sprintf("%#v", record))
		}
		equalSlices(t, config, got, want...)
	}
}
