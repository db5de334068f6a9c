//go:build unix

package cluster

import (
	"encoding/binary"
	"io"
	"maps"
	"net"
	"sync"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Tap stands before plain listeners, and counts the requests of minikafka's commands by their API.
type Tap struct {
	mu   sync.Mutex
	seen map[string]int
}

// Before returns an address that leads to a listener, for as long as this process runs.
func (t *Tap) Before(target string) (string, error) {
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

func (t *Tap) relay(client net.Conn, target string) {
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

func (t *Tap) note(r *kbin.Reader) {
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
	if t.seen == nil {
		t.seen = map[string]int{}
	}
	t.seen[name]++
}

// Seen returns the counts so far.
func (t *Tap) Seen() map[string]int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.seen)
}
