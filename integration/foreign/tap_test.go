//go:build unix && long

package foreign

import (
	"encoding/binary"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// reads is spelt out here, apart from the product's own list, so that a mistake in that list shows.
const reads = "ApiVersions SASLHandshake SASLAuthenticate Metadata DescribeCluster DescribeConfigs DescribeLogDirs " +
	"ListOffsets OffsetForLeaderEpoch Fetch ListGroups FindCoordinator OffsetFetch DescribeGroups ConsumerGroupDescribe " +
	"ShareGroupDescribe DescribeShareGroupOffsets StreamsGroupDescribe"

// tap stands before listeners, and counts minikafka's requests by their API.
type tap struct {
	mu   sync.Mutex
	seen map[string]int
}

// before returns the address that leads to a listener.
func (t *tap) before(target string) (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go t.relay(client, target)
		}
	}()
	return listener.Addr().String(), nil
}

func (t *tap) relay(client net.Conn, target string) {
	defer client.Close()
	broker, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer broker.Close()
	go func() {
		_, _ = io.Copy(client, broker)
		client.Close()
	}()
	for requests := io.TeeReader(client, broker); ; {
		var size uint32
		if binary.Read(requests, binary.BigEndian, &size) != nil || size > 1<<24 { // That is TLS, or no request.
			return
		}
		frame := make([]byte, size)
		if _, err := io.ReadFull(requests, frame); err != nil {
			return
		}
		t.note(&kbin.Reader{Src: frame})
	}
}

func (t *tap) note(r *kbin.Reader) {
	key, version, _, clientID := r.Int16(), r.Int16(), r.Int32(), r.NullableString()
	if clientID == nil || *clientID != "minikafka" { // Kafka's own tools come this way too.
		return
	}
	name := kmsg.NameForKey(key)
	if name == "Metadata" {
		request := kmsg.MetadataRequest{Version: version}
		kmsg.SkipTags(r)
		if request.ReadFrom(r.Src) != nil || request.AllowAutoTopicCreation {
			name = "Metadata that may create topics"
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.seen[name]++
}

func (t *tap) check(test *testing.T) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.seen["Metadata"] == 0 {
		test.Error("the tap has seen nothing")
	}
	for name, count := range t.seen {
		if !slices.Contains(strings.Fields(reads), name) {
			test.Errorf("minikafka sent %s %d times", name, count)
		}
	}
}
