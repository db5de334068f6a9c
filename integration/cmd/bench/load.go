//go:build unix

package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sys/unix"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

const mib = 1 << 20

var ctx = context.Background()

// batchOf builds a batch of JSON-like records, and returns it with its uncompressed size.
func batchOf(records, valueBytes int, compressed bool) ([]byte, int) {
	random := rand.New(rand.NewPCG(1, 2))
	all := make([]kit.Record, records)
	for i := range all {
		var value []byte
		for len(value) < valueBytes {
			value = fmt.Appendf(value, `{"order":%d,"status":"paid","cents":%d},`, random.Uint32(), random.IntN(9999))
		}
		all[i].Value = value[:valueBytes]
	}
	batch := kit.NewBatch(all...)
	size := len(kit.Encode(batch))
	if compressed {
		batch.Attributes, batch.Records = 4, must(zstd.NewWriter(nil)).EncodeAll(batch.Records, nil)
	}
	return kit.Encode(batch), size
}

func frameOf(req kmsg.Request) []byte { return kmsg.NewRequestFormatter().AppendRequest(nil, req, 0) }

// peer replays encoded requests and reuses one buffer for the responses.
type peer struct {
	net.Conn
	in    *bufio.Reader
	frame []byte
}

func newPeer(conn net.Conn) *peer { return &peer{Conn: conn, in: bufio.NewReader(conn)} }

func dial(addr string) *peer { return newPeer(must(cluster.Dial(addr)).Conn) }

func (p *peer) read() []byte {
	size := int(binary.BigEndian.Uint32(must(p.in.Peek(4))))
	p.frame = slices.Grow(p.frame[:0], 4+size)[:4+size]
	must(io.ReadFull(p.in, p.frame))
	return p.frame
}

// body skips the size, the correlation id and the empty tag list of a flexible response.
func (p *peer) body() []byte { return p.read()[9:] }

func (p *peer) readAck() {
	resp := kmsg.ProduceResponse{Version: 11}
	check(resp.UnsafeReadFrom(p.body()))
	check(kerr.ErrorForCode(resp.Topics[0].Partitions[0].ErrorCode))
}

// replay sends a request count times with up to inFlight unanswered, as Kafka's producer does.
func (p *peer) replay(frame []byte, count, inFlight int, read func(*peer)) {
	for sent, answered := 0, 0; answered < count; answered++ {
		for ; sent < count && sent-answered < inFlight; sent++ {
			must(p.Write(frame))
		}
		read(p)
	}
}

// readFetch returns the offset after the last whole batch in a response, and the bytes in those batches.
func (p *peer) readFetch(offset int64) (next int64, size int) {
	resp := kmsg.FetchResponse{Version: 12}
	check(resp.UnsafeReadFrom(p.body()))
	partition := resp.Topics[0].Partitions[0]
	check(kerr.ErrorForCode(partition.ErrorCode))
	for _, batch := range kit.Batches(partition.RecordBatches) {
		offset, size = batch.FirstOffset+int64(batch.LastOffsetDelta)+1, size+12+int(batch.Length)
	}
	return offset, size
}

func waitingFetch(topic string, partition int32, offset int64) []byte {
	req := kit.FetchRequest(topic, partition, offset)
	req.MinBytes, req.MaxWaitMillis, req.Topics[0].Partitions[0].PartitionMaxBytes = 1, 5000, mib
	return frameOf(req)
}

// session is a running cluster with an admin client.
type session struct {
	*cluster.Cluster
	client *kgo.Client
	admin  *kadm.Client
	topics int
	kills  int
}

func open(c *cluster.Cluster) *session {
	s := &session{Cluster: c, client: client(c)}
	s.admin = kadm.NewClient(s.client)
	return s
}

func client(c *cluster.Cluster, opts ...kgo.Opt) *kgo.Client {
	quick := []kgo.Opt{
		kgo.SeedBrokers(c.Addrs()...), kgo.MetadataMinAge(10 * time.Millisecond), kgo.ProducerLinger(0),
		kgo.RetryBackoffFn(func(int) time.Duration { return 10 * time.Millisecond }), kgo.RequestRetries(10_000),
	}
	return must(kgo.NewClient(append(quick, opts...)...))
}

func (s *session) close() { s.admin.Close(); s.Close() }

// topic creates a topic and waits until it is served.
func (s *session) topic(partitions int32, replicas int16) string {
	s.topics++
	name := fmt.Sprint("bench-", s.topics)
	must(s.admin.CreateTopic(ctx, partitions, replicas, nil, name))
	s.waitServed(name, partitions)
	return name
}

func (s *session) waitServed(topic string, partitions int32) {
	until(func() bool {
		ends, err := s.admin.ListEndOffsets(ctx, topic)
		return err == nil && ends.Error() == nil && len(ends[topic]) == int(partitions)
	})
}

func (s *session) partition(topic string, partition int32) kmsg.MetadataResponseTopicPartition {
	req := kmsg.NewPtrMetadataRequest()
	req.Version, req.Topics = 9, []kmsg.MetadataRequestTopic{{Topic: &topic}}
	var found kmsg.MetadataResponseTopicPartition
	until(func() bool {
		conn := must(cluster.Dial(s.Nodes[0].Addr))
		defer conn.Close()
		all := must(conn.Do(req)).(*kmsg.MetadataResponse).Topics[0].Partitions
		i := slices.IndexFunc(all, func(p kmsg.MetadataResponseTopicPartition) bool { return p.Partition == partition })
		if i >= 0 {
			found = all[i]
		}
		return i >= 0
	})
	return found
}

func (s *session) leader(topic string, partition int32) *cluster.Node {
	if len(s.Nodes) == 1 {
		return s.Nodes[0]
	}
	return s.Node(s.partition(topic, partition).Leader)
}

func until(done func() bool) {
	for began := time.Now(); !done(); time.Sleep(time.Since(began)/50 + 100*time.Microsecond) {
		if time.Since(began) > cluster.Patience {
			panic("gave up waiting for the broker")
		}
	}
}

// together runs n copies of work at once and returns the seconds that they took.
func together(n int, work func(i int)) float64 {
	var wg sync.WaitGroup
	began := time.Now()
	for i := range n {
		wg.Go(func() { work(i) })
	}
	wg.Wait()
	return time.Since(began).Seconds()
}

func millis(work func()) float64 { return 1000 * together(1, func(int) { work() }) }

func sample(n int, measure func() float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = measure()
	}
	return values
}

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)-1))]
}

// memoryMiB adds up one field of /proc/PID/status over the nodes.
func memoryMiB(c *cluster.Cluster, field string) (total float64) {
	for _, n := range c.Nodes {
		_, rest, _ := bytes.Cut(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", n.PID()))), []byte(field+":"))
		total += must(strconv.ParseFloat(strings.Fields(string(rest))[0], 64)) / 1024
	}
	return total
}

// cpuSeconds adds up the nodes' CPU clocks. The times in /proc go in steps of 10 ms, too coarse for an idle broker.
func cpuSeconds(c *cluster.Cluster) (total float64) {
	for _, n := range c.Nodes {
		total += cpuSecondsOf(n.PID())
	}
	return total
}

func cpuSecondsOf(pid int) float64 {
	var used unix.Timespec
	check(unix.ClockGettime(int32(^pid<<3|2), &used)) // The id that Linux's clock_getcpuclockid gives.
	return time.Duration(used.Nano()).Seconds()
}
