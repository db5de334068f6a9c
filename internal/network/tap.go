package network

import (
	"context"
	"errors"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
)

// Switchboard stands between the nodes of one process and the network, so that a test can hold up their traffic.
// Nothing is lost while it is held, just as TCP loses nothing across a short outage.
type Switchboard struct {
	network Network

	mu      sync.Mutex
	byPort  map[int]*Tap
	changed chan struct{}
}

// NewSwitchboard lets everything through at first.
func NewSwitchboard(network Network) *Switchboard {
	return &Switchboard{network: network, byPort: map[int]*Tap{}, changed: make(chan struct{})}
}

// Tap is the network as one broker or voter sees it.
type Tap struct {
	board            *Switchboard
	paused, isolated atomic.Bool
	reserved         map[string]net.Listener // The board's lock guards it.
}

// NewTap connects one more party.
func (s *Switchboard) NewTap() *Tap { return &Tap{board: s, reserved: map[string]net.Listener{}} }

// SetPaused holds all of the tap's traffic, that of clients too.
func (t *Tap) SetPaused(paused bool) { t.board.set(&t.paused, paused) }

// SetIsolated holds the traffic between this tap and the others. Clients still get through.
func (t *Tap) SetIsolated(isolated bool) { t.board.set(&t.isolated, isolated) }

// Paused reports the last SetPaused.
func (t *Tap) Paused() bool { return t.paused.Load() }

// Isolated reports the last SetIsolated.
func (t *Tap) Isolated() bool { return t.isolated.Load() }

func (s *Switchboard) set(flag *atomic.Bool, value bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	flag.Store(value)
	close(s.changed)
	s.changed = make(chan struct{})
}

// Reserve binds a free port and keeps it for Listen, so that its number can go into a configuration first.
func (t *Tap) Reserve(host string) (port int, err error) {
	l, err := t.Listen(net.JoinHostPort(host, "0"))
	if err != nil {
		return 0, err
	}
	port = l.Addr().(*net.TCPAddr).Port
	t.board.mu.Lock()
	defer t.board.mu.Unlock()
	t.reserved[net.JoinHostPort(host, strconv.Itoa(port))] = l
	return port, nil
}

// Release closes the reserved ports that nobody took.
func (t *Tap) Release() {
	t.board.mu.Lock()
	defer t.board.mu.Unlock()
	for _, l := range t.reserved {
		_ = l.Close()
	}
	clear(t.reserved)
}

// Listen implements Network.
func (t *Tap) Listen(addr string) (net.Listener, error) {
	t.board.mu.Lock()
	defer t.board.mu.Unlock()
	if l := t.reserved[addr]; l != nil {
		delete(t.reserved, addr)
		return l, nil
	}
	l, err := t.board.network.Listen(addr)
	if err != nil {
		return nil, err
	}
	t.board.byPort[l.Addr().(*net.TCPAddr).Port] = t
	return tappedListener{l, t}, nil
}

// Dial implements Network.
func (t *Tap) Dial(ctx context.Context, addr string) (net.Conn, error) {
	_, portText, _ := net.SplitHostPort(addr)
	port, _ := strconv.Atoi(portText) // The network refuses a bad address below.
	t.board.mu.Lock()
	c := &tappedConn{own: t, far: t.board.byPort[port], closed: make(chan struct{})}
	t.board.mu.Unlock()
	if !c.pass(ctx.Done()) {
		return nil, ctx.Err()
	}
	conn, err := t.board.network.Dial(ctx, addr)
	if err != nil {
		return nil, err
	}
	c.Conn = conn
	return c, nil
}

type tappedListener struct {
	net.Listener
	tap *Tap
}

func (l tappedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &tappedConn{Conn: conn, own: l.tap, closed: make(chan struct{})}, nil
}

type tappedConn struct {
	net.Conn
	own    *Tap
	far    *Tap // Known only to the end that dialled, which therefore enforces isolation for both.
	closed chan struct{}
	once   sync.Once
}

func (c *tappedConn) held() bool {
	return c.own.Paused() || c.far != nil && (c.own.Isolated() || c.far.Isolated())
}

// pass reports false if the wait was given up.
func (c *tappedConn) pass(giveUp <-chan struct{}) bool {
	for board := c.own.board; c.held(); {
		board.mu.Lock()
		held, changed := c.held(), board.changed
		board.mu.Unlock()
		if held {
			select {
			case <-changed:
			case <-giveUp:
				return false
			}
		}
	}
	return true
}

func (c *tappedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if !c.pass(c.closed) {
		return 0, &net.OpError{Op: "read", Net: "tcp", Err: net.ErrClosed}
	}
	return n, err
}

func (c *tappedConn) Write(p []byte) (int, error) {
	if !c.pass(c.closed) {
		return 0, &net.OpError{Op: "write", Net: "tcp", Err: net.ErrClosed}
	}
	return c.Conn.Write(p)
}

func (c *tappedConn) Close() error {
	c.once.Do(func() { close(c.closed) })
	return c.Conn.Close()
}

// SyscallConn keeps SendFile working.
func (c *tappedConn) SyscallConn() (syscall.RawConn, error) {
	if socket, ok := c.Conn.(syscall.Conn); ok {
		return socket.SyscallConn()
	}
	return nil, errors.ErrUnsupported
}
