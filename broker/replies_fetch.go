package broker

import (
	"errors"
	"sync"

	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/protocol/record"
)

// chunkBytes is all that a Fetch reply holds in memory, however large it is and however slowly it is read.
// From this size on, sendfile is also quicker than copying.
const chunkBytes = 128 << 10

var chunks = sync.Pool{New: func() any { return new([chunkBytes]byte) }}

// sendFetched encodes all but the records, and then sends it with the records in the gaps.
func (r *replies) sendFetched(correlationID int32, f *fetchReply) error {
	r.out = f.Append(r.out, correlationID)
	if f.recordBytes == 0 {
		return nil
	}
	chunk := chunks.Get().(*[chunkBytes]byte)
	defer chunks.Put(chunk)
	w, sent := chunkWriter{r, chunk[:0]}, 0
	for i, s := range f.slots {
		w.add(r.out[sent:f.Partitions[i].Gap])
		sent = f.Partitions[i].Gap
		if err := w.addRecords(s); err != nil { // The size has been promised, so there is no other way to fail.
			r.out = nil
			return err
		}
		if f.forConsumer && s.found.SizeBytes > 0 {
			s.partition.CountSent(s.found.SizeBytes, s.found.Next-record.Offset(s.asked.FetchOffset))
		}
	}
	w.add(r.out[sent:])
	w.flush()
	r.out = r.out[:0]
	return nil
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
		done += n
		if err != nil {
			return err
		}
	}
	return nil
}
