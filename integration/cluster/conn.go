//go:build unix

package cluster

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Conn sends requests exactly as given: no version negotiation, routing or retries.
type Conn struct {
	net.Conn
	sent, received int32
}

// Dial connects to one broker.
func Dial(addr string) (*Conn, error) {
	conn, err := net.DialTimeout("tcp", addr, Patience)
	if err != nil {
		return nil, err
	}
	return &Conn{Conn: conn}, conn.SetDeadline(time.Now().Add(Patience))
}

// Do sends one request and reads its response.
func (c *Conn) Do(req kmsg.Request) (kmsg.Response, error) {
	if err := c.Send(req); err != nil {
		return nil, err
	}
	return c.Receive(req)
}

// Send writes a request at the version set on it.
func (c *Conn) Send(req kmsg.Request) error {
	c.sent++
	_, err := c.Write(kmsg.NewRequestFormatter(kmsg.FormatterClientID("acceptance")).AppendRequest(nil, req, c.sent))
	return err
}

// Skip notes that the oldest unanswered request gets no response, as with acks=0.
func (c *Conn) Skip() { c.received++ }

// Receive reads the response to req, which must be the oldest unanswered request.
func (c *Conn) Receive(req kmsg.Request) (kmsg.Response, error) {
	var size [4]byte
	if _, err := io.ReadFull(c, size[:]); err != nil {
		return nil, err
	}
	frame := make([]byte, binary.BigEndian.Uint32(size[:]))
	if _, err := io.ReadFull(c, frame); err != nil {
		return nil, err
	}
	c.received++
	r := kbin.Reader{Src: frame}
	if id := r.Int32(); id != c.received {
		return nil, fmt.Errorf("response has correlation id %d, want %d", id, c.received)
	}
	resp := req.ResponseKind()
	if resp.IsFlexible() && req.Key() != int16(kmsg.ApiVersions) {
		kmsg.SkipTags(&r)
	}
	return resp, resp.ReadFrom(r.Src)
}

func brokersListed(ctx context.Context, addr string) int {
	conn, err := Dial(addr)
	if err != nil {
		return 0
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	req := kmsg.NewPtrMetadataRequest()
	req.Version, req.Topics = 9, []kmsg.MetadataRequestTopic{}
	resp, err := conn.Do(req)
	if err != nil {
		return 0
	}
	return len(resp.(*kmsg.MetadataResponse).Brokers)
}
