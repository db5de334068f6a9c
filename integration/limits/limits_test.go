//go:build linux && long

// Package limits sets bad clients on a broker that runs under a memory cap.
package limits

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sys/unix"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

const mib = 1 << 20

// siege is a broker, an honest client's topic, and the bad clients.
type siege struct {
	*kit.Env
	t       *testing.T
	node    *cluster.Node
	topic   string
	clients sync.WaitGroup
}

// newSiege caps the broker's writable memory, which counts what is never touched too, such as threads' stacks.
// Past the cap it dies.
func newSiege(t *testing.T, env ...string) *siege {
	s := &siege{t: t}
	t.Cleanup(s.clients.Wait) // It runs last, when their connections have closed.
	s.Env = kit.Fresh(t, cluster.Options{Env: append(env, "GOMAXPROCS=2")})
	s.node, s.topic = s.Node(1), s.Topic(1, 1)
	s.limit(unix.RLIMIT_DATA, 1024*mib)
	return s
}

func (s *siege) limit(resource int, n uint64) {
	kit.Must(s.t, unix.Prlimit(s.node.PID(), resource, &unix.Rlimit{Cur: n, Max: n}, nil))
}

// attack opens n connections, and gives each to a goroutine.
func (s *siege) attack(n int, behave func(*cluster.Conn)) {
	for range n {
		conn := s.Conn(1)
		s.clients.Go(func() { behave(conn) })
	}
}

// servesAnHonestClient writes a small batch and one that needs the budget, and reads each back.
func (s *siege) servesAnHonestClient() {
	for _, size := range []int{10, 900 << 10} {
		wrote := s.Produce(1, s.topic, kit.Batch(kit.Record{Value: make([]byte, size)}))
		kit.Code(s.t, "the honest write", wrote.ErrorCode, nil)
		if read := s.Fetch(1, s.topic, wrote.BaseOffset); len(read.RecordBatches) < size {
			s.t.Fatalf("the honest read got %d bytes and error %d", len(read.RecordBatches), read.ErrorCode)
		}
	}
}

func (s *siege) peakIsUnder(limitMiB int) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.node.PID()))
	kit.Must(s.t, err)
	kib, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	kit.Must(s.t, err)
	s.t.Logf("peak resident memory: %d MiB", kib>>10)
	if kib>>10 >= limitMiB {
		s.t.Errorf("that is not under %d MiB", limitMiB)
	}
}

func (s *siege) logged(text string) func() error {
	return func() error {
		out, err := os.ReadFile(s.node.LogPath)
		if err == nil && !strings.Contains(string(out), text) {
			return fmt.Errorf("the broker has not logged %q:\n%s", text, s.node.LogTail())
		}
		return err
	}
}

func encoded(req kmsg.Request) []byte { return new(kmsg.RequestFormatter).AppendRequest(nil, req, 1) }

// startOfFrame announces a Produce request of one size, and holds the first bytes of it.
func startOfFrame(announced, sent int) []byte {
	frame := make([]byte, sent)
	binary.BigEndian.PutUint32(frame, uint32(announced))
	return frame
}

func send(data []byte) func(*cluster.Conn) {
	return func(c *cluster.Conn) { _, _ = c.Write(data) }
}

// drip sends a head at once, and then a byte a second.
func (s *siege) drip(head, rest []byte) func(*cluster.Conn) {
	return func(c *cluster.Conn) {
		_, err := c.Write(head)
		for i := 0; i < len(rest) && err == nil && s.t.Context().Err() == nil; i++ {
			time.Sleep(time.Second)
			_, err = c.Write(rest[i : i+1])
		}
	}
}

// Go lets garbage double the heap, unless it is given a limit.
func TestBadClientsLeaveAnHonestOneServedAndTheMemoryBounded(t *testing.T) {
	t.Run("by default", func(t *testing.T) { besiege(newSiege(t), 640) })
	t.Run("with GOMEMLIMIT", func(t *testing.T) { besiege(newSiege(t, "GOMEMLIMIT=256MiB"), 300) })
}

func besiege(s *siege, limitMiB int) {
	t := s.t
	s.Topic(10_000, 1) // A reply to Metadata is then 260 KB.
	for range 10 {
		s.servesAnHonestClient()
	}
	fetch := kit.FetchRequest(s.topic, 0, 0)
	fetch.MaxBytes, fetch.Topics[0].Partitions[0].PartitionMaxBytes = math.MaxInt32, math.MaxInt32
	metadata := encoded(&kmsg.MetadataRequest{Version: 12})

	s.attack(2000, func(*cluster.Conn) {})
	s.attack(100, send(slices.Repeat(encoded(fetch), 10)))
	s.attack(100, send(slices.Repeat(metadata, 50)))
	s.attack(100, s.drip(nil, slices.Repeat(metadata, 5)))
	s.attack(20, s.drip(startOfFrame(2*mib, 100<<10), make([]byte, 100))) // More than the share of usual frames.
	s.attack(10, send(startOfFrame(100*mib, 99*mib)))
	s.attack(40, send(startOfFrame(100*mib, 100)))

	kit.Throughout(t, 15*time.Second, func() error { s.servesAnHonestClient(); return nil })
	kit.Eventually(t, s.logged("did not read its reply"))
	kit.Eventually(t, s.logged("too slow to arrive"))
	s.servesAnHonestClient()
	s.peakIsUnder(limitMiB)
}

func TestRequestsThatSwellWhenDecodedStayBounded(t *testing.T) {
	s := newSiege(t)
	var answered sync.WaitGroup
	for _, req := range []kmsg.Request{
		&kmsg.MetadataRequest{Version: 9, Topics: slices.Repeat([]kmsg.MetadataRequestTopic{{Topic: new("")}}, 2*mib-100)},
		&kmsg.ProduceRequest{Version: 9, Acks: 1, Topics: make([]kmsg.ProduceRequestTopic, mib)},
		&kmsg.ProduceRequest{Version: 9, Acks: 1, Topics: make([]kmsg.ProduceRequestTopic, 3*mib)},
		&kmsg.DeleteGroupsRequest{Version: 2, Groups: make([]string, 4*mib-100)},
		&kmsg.FindCoordinatorRequest{Version: 4, CoordinatorKeys: make([]string, 250_000)}, // The most that is served.
	} {
		frame := encoded(req)
		answered.Add(6)
		s.attack(6, func(c *cluster.Conn) {
			defer answered.Done()
			_, _ = c.Write(frame)
			_, _ = c.Read(make([]byte, 1))
		})
	}
	s.servesAnHonestClient()
	answered.Wait()
	kit.Must(t, errors.Join(s.logged("entries, and the limit is")(), s.logged("are not records")()))
	s.servesAnHonestClient()
	s.peakIsUnder(300)
}

func TestRunningOutOfFileDescriptorsIsSurvived(t *testing.T) {
	s := newSiege(t)
	s.servesAnHonestClient()
	untouched, early := s.Topic(1, 1), s.Conn(1)
	write := func(topic string) int16 {
		resp, err := early.Do(kit.ProduceRequest(topic, 0, -1, kit.Batch(kit.KV("k", "v"))))
		kit.Must(t, err)
		return resp.(*kmsg.ProduceResponse).Topics[0].Partitions[0].ErrorCode
	}
	s.limit(unix.RLIMIT_NOFILE, 64)
	var crowd []*cluster.Conn
	for range 100 {
		crowd = append(crowd, s.Conn(1))
	}
	kit.Eventually(t, s.logged("cannot accept"))
	kit.Code(t, "a write to an open file", write(s.topic), nil)
	kit.Code(t, "a write that needs a new file", write(untouched), kerr.KafkaStorageError)
	for _, conn := range crowd {
		kit.Must(t, conn.Close())
	}
	s.servesAnHonestClient()
	kit.Eventually(t, func() error { return kerr.ErrorForCode(write(untouched)) })
	kit.Equal(t, "records written after the shortage", len(s.ReadAll(1, untouched)), 1)
}

func TestTwoBillionPartitionsAreRefusedWithoutBeingBuilt(t *testing.T) {
	s := newSiege(t)
	created := kit.Do[*kmsg.CreateTopicsResponse](s.Env, 1, &kmsg.CreateTopicsRequest{
		Version: 7, Topics: []kmsg.CreateTopicsRequestTopic{{Topic: "vast", NumPartitions: 2e9, ReplicationFactor: 1}},
	})
	kit.Code(t, "CreateTopics", created.Topics[0].ErrorCode, kerr.PolicyViolation)
	grown := kit.Do[*kmsg.CreatePartitionsResponse](s.Env, 1, &kmsg.CreatePartitionsRequest{
		Version: 3, Topics: []kmsg.CreatePartitionsRequestTopic{{Topic: s.topic, Count: 2e9}},
	})
	kit.Code(t, "CreatePartitions", grown.Topics[0].ErrorCode, kerr.PolicyViolation)
	s.peakIsUnder(50)
}
