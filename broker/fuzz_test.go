package broker

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"log/slog"
	"os"
	"runtime/metrics"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

// smallNode starts quickly, and has what the samples need.
var smallNode = map[string]string{
	"offsets.topic.num.partitions": "1", "offsets.topic.replication.factor": "1", "group.initial.rebalance.delay.ms": "0",
	"transaction.state.log.num.partitions": "1", "transaction.state.log.replication.factor": "1",
	"transaction.state.log.min.isr": "1", "minikafka.max.partitions": "100",
	"authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer", "super.users": "User:ANONYMOUS",
}

// FuzzRequests sends a frame twice, since the first may set up what the second trips over. A panic, a request that
// hangs, a reply that cannot be read, a large allocation, or a node that no longer serves or restarts is a finding.
func FuzzRequests(f *testing.F) {
	for _, a := range new(Broker).apis() {
		for version := a.minVersion; version <= a.maxVersion; version++ {
			f.Add(unsized(sample(a, version)))
		}
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		inBubble(t, 1, smallNode, func(f *fixture) {
			f.create([]int32{1})
			f.produce(1, 0, 10)
			f.furnishCoordinators()
			frame := f.withTopicID(frame)
			if spent := allocated(func() { f.exchange(1, frame); f.exchange(1, frame) }); spent > 32<<20+1000*len(frame) {
				f.Errorf("a frame of %d bytes made the node allocate %d", len(frame), spent)
			}
			f.nodes[1].KillBroker()
			if err := f.nodes[1].StartBroker(f.Context()); err != nil {
				f.Fatal("restarting: ", err)
			}
			do[*kmsg.ListGroupsResponse](f.dial(1), &kmsg.ListGroupsRequest{})
		})
	})
}

// furnishCoordinators gives node 1 an offset of "g", and the producer "x".
func (f *fixture) furnishCoordinators() {
	for _, req := range []kmsg.Request{
		&kmsg.FindCoordinatorRequest{Version: 1, CoordinatorKey: "g"},
		&kmsg.FindCoordinatorRequest{Version: 1, CoordinatorKey: "x", CoordinatorType: 1},
		sample(*f.nodes[1].Broker().server.apis[kmsg.OffsetCommit], 2),
		&kmsg.InitProducerIDRequest{TransactionalID: new("x"), TransactionTimeoutMillis: 10_000},
	} {
		f.exchange(1, unsized(req))
		time.Sleep(time.Millisecond)
	}
}

// exchange sends a frame on a new connection, and returns the size of the reply, or 0 if the broker hangs up.
func (f *fixture) exchange(id int32, frame []byte) int {
	conn := must(f.network.Host(fakeHost(100)).Dial(f.Context(), fakeHost(id).String()+":9092"))
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	_, _ = conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(frame))), frame...))
	header, _, _ := protocol.ParseHeader(frame)
	var size uint32
	if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
		mayWait := []kmsg.Key{kmsg.Produce, kmsg.Fetch, kmsg.JoinGroup, kmsg.SyncGroup}
		if errors.Is(err, os.ErrDeadlineExceeded) && id == 1 && !slices.Contains(mayWait, header.Key) {
			f.Errorf("%s got no reply", header.Key.Name())
		}
		return 0
	}
	reply := kbin.Reader{Src: must(io.ReadAll(io.LimitReader(conn, int64(size))))}
	reply.Int32()
	if resp := kmsg.ResponseForKey(header.Key.Int16()); resp != nil && header.Key != kmsg.ApiVersions {
		resp.SetVersion(header.Version)
		if resp.IsFlexible() {
			kmsg.SkipTags(&reply)
		}
		if err := resp.ReadFrom(reply.Src); err != nil {
			f.Errorf("the reply to %s version %d is malformed: %v", header.Key.Name(), header.Version, err)
		}
	}
	return int(size)
}

func allocated(during func()) int {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(samples)
	before := samples[0].Value.Uint64()
	during()
	metrics.Read(samples)
	return int(samples[0].Value.Uint64() - before)
}

// bugWatch fails a test when the node logs a panic that it recovered from.
type bugWatch struct{ t *testing.T }

func (bugWatch) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelError }
func (w bugWatch) WithAttrs([]slog.Attr) slog.Handler             { return w }
func (w bugWatch) WithGroup(string) slog.Handler                  { return w }

func (w bugWatch) Handle(_ context.Context, r slog.Record) error {
	for attr := range r.Attrs {
		if attr.Key == "stack" {
			w.t.Error(r.Message, "\n", attr.Value)
		}
	}
	return nil
}
