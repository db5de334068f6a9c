package protocol

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"
)

// trickle is a connection that gives out its bytes in pieces of chosen sizes.
type trickle struct {
	net.Conn
	data   []byte
	pieces []int
	reads  int
}

func (c *trickle) Read(p []byte) (int, error) {
	if len(c.data) == 0 {
		return 0, io.EOF
	}
	n := copy(p[:min(len(p), c.pieces[c.reads%len(c.pieces)])], c.data)
	c.data, c.reads = c.data[n:], c.reads+1
	return n, nil
}

func framed(key kmsg.Key, size int, fill byte) []byte {
	frame := binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint32(nil, uint32(size)), uint16(key))
	return append(frame, bytes.Repeat([]byte{fill}, size-keyBytes)...)
}

func limits(key kmsg.Key) int {
	if key == kmsg.Produce {
		return 4 << 20
	}
	return 1000
}

func TestFramesComeOutWholeHoweverTheyArrive(t *testing.T) {
	sizes := rapid.OneOf(rapid.IntRange(minRequestBytes, 2000), rapid.IntRange(ownBufferBytes-10, ownBufferBytes+10),
		rapid.IntRange(minRequestBytes, 200_000))
	rapid.Check(t, func(t *rapid.T) {
		var frames [][]byte
		for i, size := range rapid.SliceOfN(sizes, 1, 8).Draw(t, "sizes") {
			frames = append(frames, framed(kmsg.Produce, size, byte(i)))
		}
		pieces := rapid.SliceOfN(rapid.IntRange(1, 100_000), 1, 4).Draw(t, "pieces")
		conn := &trickle{data: slices.Concat(frames...), pieces: append(pieces, 5000)}
		r := NewReader(conn, NewBudget(4<<20), limits, nil)
		for i, want := range frames {
			ready, reads := r.Ready(), conn.reads
			if got, err := r.Next(context.Background()); err != nil || !bytes.Equal(got, want[sizeBytes:]) {
				t.Fatalf("frame %d came back changed (%v)", i, err)
			}
			if ready && conn.reads != reads {
				t.Fatalf("frame %d was said to be ready, and needed a read", i)
			}
		}
		if _, err := r.Next(context.Background()); !errors.Is(err, io.EOF) {
			t.Fatalf("after the last frame: %v", err)
		}
	})
}

func TestALyingSizeIsRefusedOrCostsNothing(t *testing.T) {
	for want, data := range map[string][]byte{
		"is not within":        {0xff, 0xff, 0xff, 0xfe},
		"request.max.bytes":    {0x7f, 0xff, 0xff, 0xff},
		"of 1000 for Metadata": framed(kmsg.Metadata, 1001, 0)[:6],
		"EOF":                  framed(kmsg.Produce, 4<<20, 0)[:100],
	} {
		r := NewReader(&trickle{data: data, pieces: []int{1000}}, NewBudget(4<<20), limits, nil)
		if _, err := r.Next(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if len(r.buffer) > firstBufferBytes || r.loan.buffer != nil {
			t.Errorf("%s: memory was taken for bytes that never came", want)
		}
	}
}

func TestHugeFramesWaitTheirTurnAndHoldUpNoUsualOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget := NewBudget(4 << 20)
		first, err := budget.borrow(t.Context(), 3<<20, nil)
		if err != nil {
			t.Fatal(err)
		}
		second := make(chan error)
		go func() {
			_, err := budget.borrow(t.Context(), 3<<20, nil)
			second <- err
		}()
		if _, err := budget.borrow(t.Context(), 1<<20, nil); err != nil {
			t.Fatal(err)
		}
		synctest.Wait()
		select {
		case err := <-second:
			t.Fatal("the second did not wait: ", err)
		default:
		}
		first.repay()
		if err := <-second; err != nil {
			t.Fatal(err)
		}
	})
}

func TestTheFetchEncoderAgreesWithKmsg(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ours := FetchResponse{Version: rapid.Int16Range(4, 18).Draw(t, "version"), ErrorCode: 3, SessionID: 9}
		theirs := kmsg.FetchResponse{Version: ours.Version, ErrorCode: 3, SessionID: 9}
		var records [][]byte
		for topic := range byte(rapid.IntRange(0, 3).Draw(t, "topics")) {
			listed := kmsg.FetchResponseTopic{Topic: string('a' + topic), TopicID: [16]byte{topic}}
			for index := range rapid.Int32Range(1, 3).Draw(t, "partitions") {
				p := kmsg.NewFetchResponseTopicPartition()
				p.Partition, p.ErrorCode, p.HighWatermark, p.LastStableOffset, p.LogStartOffset = index, 1, 7, 6, 5
				p.RecordBatches = bytes.Repeat([]byte{topic}, rapid.IntRange(0, 300).Draw(t, "size"))
				own := FetchPartition{
					Topic: listed.Topic, TopicID: listed.TopicID, Index: index, ErrorCode: 1,
					HighWatermark: 7, LastStable: 6, LogStart: 5, RecordBytes: len(p.RecordBatches),
				}
				if n := rapid.IntRange(-1, 2).Draw(t, "aborted"); n >= 0 {
					p.AbortedTransactions = slices.Repeat([]kmsg.FetchResponseTopicPartitionAbortedTransaction{{ProducerID: 4}}, n)
					own.Aborted = p.AbortedTransactions
				}
				if rapid.Bool().Draw(t, "diverged") {
					p.DivergingEpoch.Epoch, p.DivergingEpoch.EndOffset, own.Diverging = 1, 2, &p.DivergingEpoch
				}
				if ours.Version >= 16 && rapid.Bool().Draw(t, "hinted") {
					p.CurrentLeader.LeaderID, p.CurrentLeader.LeaderEpoch, own.Leader = 3, 4, &p.CurrentLeader
					ours.Brokers = append(ours.Brokers, kmsg.FetchResponseBroker{NodeID: 3, Host: "h", Port: 1})
				}
				listed.Partitions, ours.Partitions = append(listed.Partitions, p), append(ours.Partitions, own)
				records = append(records, p.RecordBatches)
			}
			theirs.Topics = append(theirs.Topics, listed)
		}
		theirs.Brokers = ours.Brokers
		got := ours.Append([]byte("earlier"), 42)
		for i, p := range slices.Backward(ours.Partitions) {
			got = slices.Insert(got, p.Gap, records[i]...)
		}
		if want := AppendResponse([]byte("earlier"), 42, &theirs); !bytes.Equal(got, want) {
			t.Fatalf("got  %x\nwant %x", got, want)
		}
	})
}

func TestAnErrorKeepsItsCodeAndMessageAcrossTheWire(t *testing.T) {
	sent := Errorf(kerr.PolicyViolation, "too many: %s", strings.Repeat("é", 40_000))
	got := ErrorFor(Code(sent), Message(sent))
	if !errors.Is(got, kerr.PolicyViolation) || !strings.HasPrefix(got.Error(), "too many") || len(got.Error()) > 1<<15-1 {
		t.Errorf("got %.40q, of %d bytes", got, len(got.Error()))
	}
	if Code(context.DeadlineExceeded) != kerr.RequestTimedOut.Code || Code(io.EOF) != -1 || ErrorFor(0, nil) != nil {
		t.Error("an error without a code got the wrong one")
	}
}
