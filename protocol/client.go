package protocol

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/network"
)

// PeerClientID names the requests that nodes send to each other. It is only a name, and gives a client no rights.
const PeerClientID = "minikafka-peer"

// maxResponseBytes is above any fetch or metadata snapshot that a node sends.
const maxResponseBytes = 1 << 30

// Client sends one request at a time over one connection, at the version set on the request.
// After an error the connection is in an unknown state, and must be closed.
type Client struct {
	conn          net.Conn
	in            *bufio.Reader
	formatter     *kmsg.RequestFormatter
	correlationID int32
	buffer        []byte
}

// NewClient speaks over conn, under a client id.
func NewClient(conn net.Conn, clientID string) *Client {
	formatter := kmsg.NewRequestFormatter(kmsg.FormatterClientID(clientID))
	return &Client{conn: conn, in: bufio.NewReader(conn), formatter: formatter}
}

// Close closes the connection.
func (c *Client) Close() { _ = c.conn.Close() }

// Do sends a request and waits for its response, whose byte fields are valid until the next call.
// The end of ctx closes the connection.
func (c *Client) Do(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
	stop := context.AfterFunc(ctx, c.Close)
	resp, err := c.exchange(req)
	if !stop() {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, network.ExplainEOF(err, "it answered")
	}
	return resp, nil
}

func (c *Client) exchange(req kmsg.Request) (kmsg.Response, error) {
	c.correlationID++
	c.buffer = c.formatter.AppendRequest(c.buffer[:0], req, c.correlationID)
	if _, err := c.conn.Write(c.buffer); err != nil {
		return nil, err
	}
	body, err := c.readFrame()
	if err != nil {
		return nil, err
	}
	resp := req.ResponseKind()
	if hasTags(resp) {
		if body, err = SkipTags(body); err != nil {
			return nil, err
		}
	}
	return resp, resp.ReadFrom(body)
}

// readFrame returns what follows the correlation id.
func (c *Client) readFrame() ([]byte, error) {
	const headBytes = 8
	head, err := c.in.Peek(headBytes)
	if err != nil {
		return nil, err
	}
	size, id := binary.BigEndian.Uint32(head), int32(binary.BigEndian.Uint32(head[sizeBytes:]))
	if id != c.correlationID {
		return nil, errors.New("the answer is not to the request; is this a Kafka listener with the same security protocol?")
	}
	if size < headBytes-sizeBytes || size > maxResponseBytes {
		return nil, fmt.Errorf("a frame of %d bytes cannot be a response", size)
	}
	c.buffer = slices.Grow(c.buffer[:0], sizeBytes+int(size))[:sizeBytes+size]
	_, err = io.ReadFull(c.in, c.buffer)
	return c.buffer[headBytes:], err
}
