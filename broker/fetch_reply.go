package broker

import (
	"errors"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/protocol/record"
)

// chunkBytes is all that a Fetch reply holds in memory, however large it is and however slowly it is read.
// From this size on, sendfile is also quicker than copying.
const chunkBytes = 128 << 10

var chunks = sync.Pool{New: func() any { return new([chunkBytes]byte) }}

// refuse answers a request whose session is at fault.
func (f *fetching) refuse(err error) {
	resp := protocol.FetchResponse{Version: f.Version, ErrorCode: protocol.Code(err)}
	f.conn.replies.out = resp.Append(f.conn.replies.out, f.CorrelationID)
}

// reply encodes all but the records, and then sends it with the records in the gaps.
func (f *fetching) reply() {
	var few [4]*fetchSlot
	reported := few[:0]
	resp := protocol.FetchResponse{Version: f.Version}
	if !f.session.empty() { // An empty one ends here.
		resp.SessionID = f.session.id
	}
	resp.Partitions = make([]protocol.FetchPartition, 0, len(f.session.round))
	for _, s := range f.session.round {
		told := s.told
		told.End = s.found.Offsets.End // No reply states it.
		if !f.session.incremental || s.err != nil || s.found.SizeBytes > 0 || s.found.Diverged || s.found.Offsets != told {
			reported, resp.Partitions = append(reported, s), append(resp.Partitions, f.describe(s, &resp))
			s.told = s.found.Offsets
		}
	}
	resp.Partitions = append(resp.Partitions, f.refusedFetches...)
	out := &f.conn.replies
	if out.out = resp.Append(out.out, f.CorrelationID); f.bytes == 0 || out.muted {
		return
	}
	chunk := chunks.Get().(*[chunkBytes]byte)
	defer chunks.Put(chunk)
	w, sent := chunkWriter{out, chunk[:0]}, 0
	for i, s := range reported {
		w.add(out.out[sent:resp.Partitions[i].Gap])
		sent = resp.Partitions[i].Gap
		if err := w.addRecords(s); err != nil { // The size has been promised, so there is no other way to fail.
			out.out = nil
			f.hangUp(err)
			return
		}
		if f.replica < 0 && s.found.SizeBytes > 0 {
			s.partition.CountSent(s.found.SizeBytes, s.found.Next-record.Offset(s.asked.FetchOffset))
		}
	}
	w.add(out.out[sent:])
	w.flush()
	out.out = out.out[:0]
}

func (f *fetching) describe(s *fetchSlot, resp *protocol.FetchResponse) protocol.FetchPartition {
	p := protocol.FetchPartition{
		Topic: s.key.topic, TopicID: s.key.topicID, Index: s.key.index, ErrorCode: protocol.Code(s.err),
		HighWatermark: -1, LastStable: -1, LogStart: -1,
	}
	offsets := s.found.Offsets
	if s.err != nil {
		if f.replica >= 0 && p.ErrorCode == kerr.OffsetOutOfRange.Code {
			p.LogStart = int64(offsets.Start) // Where the follower must begin again.
		}
		f.hintAtLeader(s, &p, resp)
		return p
	}
	p.HighWatermark, p.LastStable = int64(offsets.HighWatermark), int64(offsets.LastStable)
	p.LogStart, p.RecordBytes = int64(offsets.Start), s.found.SizeBytes
	if s.found.Diverged {
		p.Diverging = &kmsg.FetchResponseTopicPartitionDivergingEpoch{
			Epoch: int32(s.found.Epoch), EndOffset: int64(s.found.EpochEnd),
		}
	}
	if f.req.IsolationLevel == readCommitted {
		p.Aborted = make([]kmsg.FetchResponseTopicPartitionAbortedTransaction, len(s.found.Aborted))
		for i, aborted := range s.found.Aborted {
			p.Aborted[i].ProducerID, p.Aborted[i].FirstOffset = aborted.ProducerID, int64(aborted.FirstOffset)
		}
	}
	return p
}

func (f *fetching) hintAtLeader(s *fetchSlot, p *protocol.FetchPartition, resp *protocol.FetchResponse) {
	state := f.knownTopic(s.key).Partition(s.key.index)
	if leader, ok := f.leaderHint(p.ErrorCode, state); ok && f.Version >= 16 {
		p.Leader = &kmsg.FetchResponseTopicPartitionCurrentLeader{LeaderID: state.Leader, LeaderEpoch: state.LeaderEpoch}
		if !slices.ContainsFunc(resp.Brokers, func(b kmsg.FetchResponseBroker) bool { return b.NodeID == leader.NodeID }) {
			resp.Brokers = append(resp.Brokers, kmsg.FetchResponseBroker(leader))
		}
	}
}

// chunkWriter joins small pieces into one write, and cuts large ones up.
type chunkWriter struct {
	replies *replies
	chunk   []byte
}

func (w *chunkWriter) flush() {
	if len(w.chunk) > 0 {
		w.replies.write(w.chunk)
		w.chunk = w.chunk[:0]
	}
}

// room extends the chunk by up to n bytes, and returns them.
func (w *chunkWriter) room(n int) []byte {
	if len(w.chunk) == cap(w.chunk) {
		w.flush()
	}
	start := len(w.chunk)
	w.chunk = w.chunk[:min(start+n, cap(w.chunk))]
	return w.chunk[start:]
}

func (w *chunkWriter) add(data []byte) {
	for len(data) > 0 {
		data = data[copy(w.room(len(data)), data):]
	}
}

func (w *chunkWriter) addRecords(s *fetchSlot) error {
	size, conn := s.found.SizeBytes, w.replies.conn
	// Only what is committed may go by sendfile: the rest could be truncated and overwritten while the socket has it.
	if size >= chunkBytes && s.found.Committed {
		if fd, position, ok := s.found.Descriptor(); ok {
			w.flush()
			w.replies.writing.Store(true)
			err := network.SendFile(conn.socket, fd, position, size)
			w.replies.writing.Store(false)
			if !errors.Is(err, errors.ErrUnsupported) {
				return err
			}
		}
	}
	for done := 0; done < size && conn.ctx.Err() == nil; {
		n, err := s.found.ReadAt(w.room(size-done), int64(done))
		if err == nil && !s.found.Committed { // For the same reason, the copy is good only if this broker still leads.
			err = s.partition.Leads(record.LeaderEpoch(s.asked.CurrentLeaderEpoch))
		}
		if done += n; err != nil {
			return err
		}
	}
	return nil
}
