package protocol

import (
	"context"
	"encoding/json"
	"net"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// maxIdleClients is how many connections to one address are kept between calls.
const maxIdleClients = 4

// Dialer opens a connection to another node that is ready for requests: past TLS and SASL, if its listener has them.
type Dialer func(ctx context.Context, addr string) (net.Conn, error)

// Peers sends requests to other nodes. Each call has a connection to itself, so a slow one holds up no other.
type Peers struct {
	dial Dialer

	mu     sync.Mutex
	idle   map[string][]*Client
	closed bool
}

// NewPeers dials on demand.
func NewPeers(dial Dialer) *Peers { return &Peers{dial: dial, idle: map[string][]*Client{}} }

// Do sends a request once. After an error it is unknown whether the peer acted on it.
func (p *Peers) Do(ctx context.Context, addr string, req kmsg.Request) (kmsg.Response, error) {
	c := p.take(addr)
	if c == nil {
		conn, err := p.dial(ctx, addr)
		if err != nil {
			return nil, err
		}
		c = NewClient(conn, PeerClientID)
	}
	resp, err := c.Do(ctx, req)
	if err != nil {
		// Whatever broke this connection has probably broken the others.
		for ; c != nil; c = p.take(addr) {
			c.Close()
		}
		return nil, err
	}
	c.buffer = nil // It now belongs to the response.
	p.keep(addr, c)
	return resp, nil
}

// Call sends a private request and decodes its response.
func Call[Resp, Req any](ctx context.Context, p *Peers, addr string, key kmsg.Key, req Req) (resp Resp, err error) {
	body, err := json.Marshal(req)
	if err != nil {
		return resp, err
	}
	raw, err := p.Do(ctx, addr, &Private{API: key, Body: body})
	if err != nil {
		return resp, err
	}
	err = json.Unmarshal(raw.(*Private).Body, &resp)
	return resp, err
}

func (p *Peers) take(addr string) *Client {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := p.idle[addr]
	if len(idle) == 0 {
		return nil
	}
	p.idle[addr] = idle[:len(idle)-1]
	return idle[len(idle)-1]
}

func (p *Peers) keep(addr string, c *Client) {
	p.mu.Lock()
	kept := !p.closed && len(p.idle[addr]) < maxIdleClients
	if kept {
		p.idle[addr] = append(p.idle[addr], c)
	}
	p.mu.Unlock()
	if !kept {
		c.Close()
	}
}

// Close closes the idle connections. Those in use close when their calls end.
func (p *Peers) Close() {
	p.mu.Lock()
	idle := p.idle
	p.idle, p.closed = nil, true
	p.mu.Unlock()
	for _, clients := range idle {
		for _, c := range clients {
			c.Close()
		}
	}
}
