//go:build unix

package wire

import (
	"net"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

// This test has a broker of its own, so that one that dies of it fails no other test.
func TestBytesThatAreNoRequestEndOnlyTheirOwnConnection(t *testing.T) {
	e := kit.Fresh(t, cluster.Options{})
	topic, bystander := e.Topic(1, 1), e.Conn(1)
	metadata := encoded(metadataRequest(topic), 1)
	for _, c := range []struct {
		name string
		raw  []byte
	}{
		{"negative size", []byte{0xff, 0xff, 0xff, 0xfe}},
		{"size of 2 GiB", []byte{0x7f, 0xff, 0xff, 0xff}},
		{"size of zero", []byte{0, 0, 0, 0}},
		{"frame shorter than a header", framed([]byte{0, 3, 0})},
		{"frame that ends inside its body", framed(metadata[4 : len(metadata)-10])},
		{"unknown API key", framed([]byte{0x27, 0x0f, 0, 0, 0, 0, 0, 1, 0xff, 0xff})},
		{"negative API key", framed([]byte{0xff, 0xfb, 0, 0, 0, 0, 0, 1, 0xff, 0xff})},
		{"HTTP request", []byte("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")},
	} {
		subtest(t, e, c.name, func(t *testing.T, e *kit.Env) {
			end, conn := logEnd(e, topic), e.Conn(1)
			send(t, conn, c.raw)
			ends(t, conn)
			req := kit.ProduceRequest(topic, 0, -1, kit.Encode(letters("a")))
			kit.Must(t, bystander.Send(req))
			p := receive[*kmsg.ProduceResponse](t, bystander, req).Topics[0].Partitions[0]
			kit.Equal(t, "offset of another client's write", p.BaseOffset, end)
		})
	}
}

// The bytes would parse as the newest version, but an unknown version may mean something else by them.
func TestAWriteAtAVersionThatIsNotAdvertisedIsNotApplied(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1)
	req := kit.ProduceRequest(topic, 0, -1, kit.Encode(letters("a")))
	req.Version, req.Topics[0].TopicID = advertised(e)[kmsg.Produce].max+1, describe(e, topic).TopicID
	failsOrEnds(e, req)
	kit.Equal(t, "offset of the next write", write(e, topic, letters("b")), 0)
}

func TestAWriteCutShortByADisconnectIsNotApplied(t *testing.T) {
	e := shared(t)
	topic, conn := e.Topic(1, 1), e.Conn(1)
	raw := encoded(kit.ProduceRequest(topic, 0, -1, kit.Encode(letters("a"))), 1)
	send(t, conn, raw[:len(raw)-1]) // The batch is whole, and the missing byte is a zero.
	kit.Must(t, conn.Conn.(*net.TCPConn).CloseWrite())
	kit.Equal(t, "bytes sent before closing", len(ends(t, conn)), 0)
	kit.Equal(t, "offset of the next write", write(e, topic, letters("b")), 0)
}

func TestHalfSentRequestsHoldUpNobodyAndCanBeFinishedLater(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1)
	raw := encoded(kit.ProduceRequest(topic, 0, -1, kit.Encode(letters("z"))), 7)
	var stalled []*cluster.Conn
	for cut := range 40 { // Inside the size, the header and the body.
		stalled = append(stalled, e.Conn(1))
		send(t, stalled[cut], raw[:cut])
	}
	kit.Equal(t, "offset of another client's write", write(e, topic, letters("a")), 0)
	kit.Equal(t, "records", joined(e.ReadAll(1, topic)), "a")
	for cut, conn := range stalled {
		send(t, conn, raw[cut:])
		id, _ := readFrame(t, conn)
		kit.Equal(t, "correlation id", id, 7)
	}
	kit.Equal(t, "log end", logEnd(e, topic), 41)
}
