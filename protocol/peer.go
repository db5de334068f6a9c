package protocol

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"slices"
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

// Do sends a request. After an error it is unknown whether the peer acted on it.
//
// A connection that was kept from an earlier call may have been closed since, by a restart or for being idle, and that
// is no error. A request that may be repeated is sent again on a new connection. Any other is sent only once, after the
// kept connection has shown that it still works.
func (p *Peers) Do(ctx context.Context, addr string, req kmsg.Request) (kmsg.Response, error) {
	if kept := p.take(addr); kept != nil {
		if mayRepeat(req) {
			if resp, err := p.exchange(ctx, addr, kept, req); err == nil || ctx.Err() != nil {
				return resp, err
			}
		} else if _, err := kept.Do(ctx, &kmsg.ApiVersionsRequest{}); err == nil {
			return p.exchange(ctx, addr, kept, req)
		} else {
			p.discard(addr, kept)
		}
	}
	conn, err := p.dial(ctx, addr)
	if err != nil {
		return nil, err
	}
	return p.exchange(ctx, addr, NewClient(conn, PeerClientID), req)
}

// mayRepeat picks the frequent requests that change nothing, or that their senders repeat after any error.
func mayRepeat(req kmsg.Request) bool {
	return slices.Contains([]kmsg.Key{
		kmsg.Fetch, kmsg.ListOffsets, kmsg.AddPartitionsToTxn, kmsg.WriteTxnMarkers, KeyControl,
	}, kmsg.Key(req.Key()))
}

func (p *Peers) exchange(ctx context.Context, addr string, c *Client, req kmsg.Request) (kmsg.Response, error) {
	resp, err := c.Do(ctx, req)
	if err != nil {
		p.discard(addr, c)
		return nil, fmt.Errorf("calling the node at %s: %w", addr, err)
	}
	c.buffer = nil // It now belongs to the response.
	p.keep(addr, c)
	return resp, nil
}

// discard closes a broken connection and the idle ones, since whatever broke it has probably broken them too.
func (p *Peers) discard(addr string, c *Client) {
	for ; c != nil; c = p.take(addr) {
		c.Close()
	}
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
