package broker

import (
	"encoding/binary"
	"net"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/protocol/record"
	"github.com/minikafka/minikafka/replication"
)

// sink is a socket that takes any reply at once.
type sink struct {
	net.Conn
	bytes int
}

func (*sink) RemoteAddr() net.Addr { return &net.TCPAddr{} }
func (*sink) LocalAddr() net.Addr  { return &net.TCPAddr{} }
func (*sink) Close() error         { return nil }

func (s *sink) Write(p []byte) (int, error) {
	s.bytes += len(p)
	return len(p), nil
}

// hotPath is a connection to a broker on real files, with the socket's system calls left out.
func hotPath(tb testing.TB) (handle func(frame []byte) (replyBytes int)) {
	tb.Helper()
	node := must(Start(tb.Context(), Options{
		Config: must(config.New(map[string]string{
			"listeners": "PLAINTEXT://127.0.0.1:0", "log.dirs": tb.TempDir(), "log.segment.bytes": "268435456",
			"log.retention.bytes": "1", "log.segment.delete.delay.ms": "0",
		})),
		FS: disk.OS{SkipSyncs: true}, Raft: replication.MemoryRaftStorage(),
	}))
	tb.Cleanup(func() { _ = node.Kill() })
	create := newCreateTopicsRequest()
	create.Topics = append(create.Topics, topicOnDemand(node.Broker().View(), "t"))
	must(node.Broker().Send(tb.Context(), 1, create))
	socket := &sink{}
	c := newConn(node.Broker().server, socket, node.Listeners()[0])
	must(0, c.secure())
	reader := protocol.NewReader(socket, c.server.budget, c.maxFrameBytes, c.cancel)
	var received []byte
	return func(frame []byte) int {
		socket.bytes = 0
		received = append(received[:0], frame[binary.Size(int32(0)):]...) // The broker patches what it has read.
		must(0, c.dispatch(reader, received))
		c.replies.flush()
		return socket.bytes
	}
}

func frameOf(req kmsg.Request) []byte { return kmsg.NewRequestFormatter().AppendRequest(nil, req, 0) }

func produceFrame(records int) []byte {
	var batch record.Builder
	req := produceRequest(0, 0)
	for range records {
		batch.Add(record.Batch(req.Topics[0].Partitions[0].Records).MaxTimestamp(), nil, make([]byte, 100))
	}
	req.Topics[0].Partitions[0].Records = batch.Build()
	return frameOf(req)
}

func TestARequestAllocatesAFewTimesHoweverManyRecordsItMoves(t *testing.T) {
	if build, _ := debug.ReadBuildInfo(); slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("under the race detector, a sync.Pool drops items at random")
	}
	const maxForProduce, maxForFetch = 8, 10
	for _, records := range []int{1, 500} {
		handle, produce, fetch := hotPath(t), produceFrame(records), frameOf(fetchRequest(0, closingEpoch, 0, 0))
		if got := testing.AllocsPerRun(50, func() { handle(produce) }); got > maxForProduce {
			t.Errorf("a Produce of %d records allocates %v times", records, got)
		}
		if got := testing.AllocsPerRun(50, func() { handle(fetch) }); got > maxForFetch || handle(fetch) < records*100 {
			t.Errorf("a Fetch of batches of %d records allocates %v times, or finds none", records, got)
		}
	}
}

func BenchmarkProduce(b *testing.B) {
	for name, records := range map[string]int{"one record": 1, "16 KiB": 150} {
		b.Run(name, func(b *testing.B) {
			handle, frame := hotPath(b), produceFrame(records)
			b.SetBytes(int64(len(frame)))
			b.ReportAllocs()
			for b.Loop() {
				handle(frame)
			}
		})
	}
}

func BenchmarkFetchOneRecord(b *testing.B) {
	handle, frame := hotPath(b), frameOf(fetchRequest(0, closingEpoch, 0, 0))
	handle(produceFrame(1))
	b.ReportAllocs()
	for b.Loop() {
		handle(frame)
	}
}
