package network

import (
	"net"
	"sync"
)

// Keeper is the machine's network, except that a port stays taken after its listener closes. Connections to it are
// refused, as a stopped broker's are, yet no other program or outgoing connection can take it before the next Listen.
// Only Linux allows that; elsewhere the port is given up.
type Keeper struct {
	OS
	mu     sync.Mutex
	held   map[string]*heldPort // By the address that it was listened on with, its port filled in.
	closed bool
}

// NewKeeper holds no port yet.
func NewKeeper() *Keeper { return &Keeper{held: map[string]*heldPort{}} }

// Listen binds a port, which may be one that the keeper holds.
func (k *Keeper) Listen(addr string) (net.Listener, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if held := k.held[addr]; held != nil {
		held.share()
		defer held.release()
		delete(k.held, addr)
	}
	l, err := k.OS.Listen(addr)
	if err != nil {
		return nil, err
	}
	host, _, _ := net.SplitHostPort(addr)
	_, port, _ := net.SplitHostPort(l.Addr().String())
	return keptListener{l.(*net.TCPListener), k, net.JoinHostPort(host, port)}, nil
}

// Close gives up the ports that are held, and lets listeners that close later give up theirs.
func (k *Keeper) Close() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, held := range k.held {
		held.release()
	}
	k.held, k.closed = nil, true
}

type keptListener struct {
	*net.TCPListener
	keeper *Keeper
	addr   string
}

func (l keptListener) Close() error {
	k := l.keeper
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.closed {
		if held, ok := holdPort(l.TCPListener); ok {
			k.held[l.addr] = held
		}
	}
	return l.TCPListener.Close()
}
