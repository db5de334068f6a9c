package fake

import (
	"context"
	"io"
	"net"
	"net/netip"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/minikafka/minikafka/internal/network"
)

// Network is a network in memory, made for a testing/synctest bubble. Its hosts are known by their IP addresses.
// It keeps TCP's promise that a connection's bytes arrive in order or not at all, and lets a test choose when.
type Network struct {
	mu        sync.Mutex
	listeners map[string]*fakeListener
	pipes     map[*pipe]bool
	links     map[route]Link
	nextPort  uint16
}

// Link is the state of the way from one host to another. The way back is a link of its own.
type Link struct {
	Cut   bool // Bytes wait until it is mended.
	Delay time.Duration
}

type route struct{ from, to netip.Addr }

// NewNetwork returns a network in which every host reaches every other at once.
func NewNetwork() *Network {
	return &Network{
		listeners: map[string]*fakeListener{}, pipes: map[*pipe]bool{}, links: map[route]Link{}, nextPort: 30000,
	}
}

// SetLink changes the way from one host to another, for open connections too.
func (f *Network) SetLink(from, to netip.Addr, l Link) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.links[route{from, to}] = l
	for p := range f.pipes {
		p.wakeReader()
	}
}

// Host is the network as the machine with that address sees it.
func (f *Network) Host(ip netip.Addr) network.Network { return fakeHost{f, ip} }

type fakeHost struct {
	*Network
	ip netip.Addr
}

func (f *Network) freeAddr(ip netip.Addr) netip.AddrPort {
	f.nextPort = max(f.nextPort+1, 30000)
	return netip.AddrPortFrom(ip, f.nextPort)
}

func (h fakeHost) Listen(addr string) (net.Listener, error) {
	_, portText, _ := net.SplitHostPort(addr)
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	const backlog = 1024
	l := &fakeListener{h.Network, netip.AddrPortFrom(h.ip, uint16(port)), make(chan net.Conn, backlog)}
	if port == 0 {
		l.addr = h.freeAddr(h.ip)
	}
	if h.listeners[l.addr.String()] != nil {
		return nil, &net.OpError{Op: "listen", Net: "tcp", Err: network.ErrInUse}
	}
	h.listeners[l.addr.String()] = l
	return l, nil
}

func (h fakeHost) Dial(ctx context.Context, addr string) (net.Conn, error) {
	remote, err := netip.ParseAddrPort(addr)
	if err != nil {
		return nil, err
	}
	there, back := route{h.ip, remote.Addr()}, route{remote.Addr(), h.ip}
	h.mu.Lock()
	defer h.mu.Unlock()
	for h.links[there].Cut || h.links[back].Cut { // Not even a refusal gets through.
		const retransmit = 200 * time.Millisecond
		h.mu.Unlock()
		select {
		case <-time.After(retransmit):
		case <-ctx.Done():
		}
		h.mu.Lock()
		if ctx.Err() != nil {
			return nil, &net.OpError{Op: "dial", Net: "tcp", Err: ctx.Err()}
		}
	}
	l := h.listeners[addr]
	if l == nil || len(l.backlog) == cap(l.backlog) {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: network.ErrRefused}
	}
	local, out, in := h.freeAddr(h.ip), h.newPipe(there), h.newPipe(back)
	l.backlog <- &fakeConn{h.Network, remote, local, out, in}
	return &fakeConn{h.Network, local, remote, in, out}, nil
}

type fakeListener struct {
	network *Network
	addr    netip.AddrPort
	backlog chan net.Conn
}

func (l *fakeListener) Addr() net.Addr { return net.TCPAddrFromAddrPort(l.addr) }

func (l *fakeListener) Accept() (net.Conn, error) {
	if conn, open := <-l.backlog; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l *fakeListener) Close() error {
	l.network.mu.Lock()
	open := l.network.listeners[l.addr.String()] == l
	if open {
		delete(l.network.listeners, l.addr.String())
		close(l.backlog)
	}
	l.network.mu.Unlock()
	for conn := range l.backlog {
		_ = conn.Close()
	}
	return nil
}

// pipe is one direction of a connection. The network's lock guards it.
type pipe struct {
	route
	packets  []packet
	deadline time.Time
	unread   bool // Its reader has closed.
	ended    bool // Its writer has closed.
	wake     chan struct{}
}

// packet without data is the end of the stream.
type packet struct {
	data []byte
	due  time.Time
}

func (f *Network) newPipe(r route) *pipe {
	p := &pipe{route: r, wake: make(chan struct{}, 1)}
	f.pipes[p] = true
	return p
}

func (p *pipe) wakeReader() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// fakeConn never makes a writer wait.
type fakeConn struct {
	network       *Network
	local, remote netip.AddrPort
	in, out       *pipe
}

func (c *fakeConn) Read(buffer []byte) (int, error) {
	for {
		n, wait, err := c.tryRead(buffer)
		if n > 0 || err != nil {
			return n, err
		}
		var due <-chan time.Time
		if !wait.IsZero() {
			due = time.After(time.Until(wait))
		}
		select {
		case <-c.in.wake:
		case <-due:
		}
	}
}

// tryRead returns the time at which to try again, if it knows one.
func (c *fakeConn) tryRead(buffer []byte) (n int, wait time.Time, err error) {
	c.network.mu.Lock()
	defer c.network.mu.Unlock()
	p, now := c.in, time.Now()
	switch {
	case p.unread:
		return 0, wait, &net.OpError{Op: "read", Net: "tcp", Err: net.ErrClosed}
	case !p.deadline.IsZero() && !now.Before(p.deadline):
		return 0, wait, &net.OpError{Op: "read", Net: "tcp", Err: os.ErrDeadlineExceeded}
	case len(p.packets) == 0 || c.network.links[p.route].Cut:
		return 0, p.deadline, nil
	}
	next := &p.packets[0]
	switch {
	case next.due.After(now):
		return 0, next.due, nil
	case next.data == nil:
		return 0, wait, io.EOF
	}
	n = copy(buffer, next.data)
	next.data = next.data[n:]
	if len(next.data) == 0 {
		p.packets = p.packets[1:]
	}
	return n, wait, nil
}

func (c *fakeConn) Write(data []byte) (int, error) {
	c.network.mu.Lock()
	defer c.network.mu.Unlock()
	if c.out.ended {
		return 0, &net.OpError{Op: "write", Net: "tcp", Err: net.ErrClosed}
	}
	if len(data) > 0 {
		c.send(append([]byte(nil), data...))
	}
	return len(data), nil
}

func (c *fakeConn) send(data []byte) {
	if p := c.out; !p.unread {
		p.packets = append(p.packets, packet{data, time.Now().Add(c.network.links[p.route].Delay)})
		p.wakeReader()
	}
}

func (c *fakeConn) Close() error {
	c.network.mu.Lock()
	defer c.network.mu.Unlock()
	if !c.out.ended {
		c.send(nil)
		c.out.ended, c.in.unread, c.in.packets = true, true, nil
		delete(c.network.pipes, c.in)
		c.in.wakeReader()
	}
	return nil
}

func (c *fakeConn) SetReadDeadline(t time.Time) error {
	c.network.mu.Lock()
	defer c.network.mu.Unlock()
	c.in.deadline = t
	c.in.wakeReader()
	return nil
}

func (c *fakeConn) SetDeadline(t time.Time) error    { return c.SetReadDeadline(t) }
func (c *fakeConn) SetWriteDeadline(time.Time) error { return nil }
func (c *fakeConn) LocalAddr() net.Addr              { return net.TCPAddrFromAddrPort(c.local) }
func (c *fakeConn) RemoteAddr() net.Addr             { return net.TCPAddrFromAddrPort(c.remote) }
