package broker

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"sync"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/network"
)

// ports binds a node's listeners, and remembers the free ports that it picked so that a role comes back on its own.
type ports struct {
	mu       sync.Mutex
	bound    map[string]int
	reserved map[string][]net.Listener  // Bound, but not yet taken by a server.
	moved    map[string]config.Listener // Advertised addresses that were changed after the start.
}

func newPorts() *ports {
	return &ports{bound: map[string]int{}, reserved: map[string][]net.Listener{}, moved: map[string]config.Listener{}}
}

func (p *ports) reserve(nw network.Network, l config.Listener) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.reserved[l.Name] != nil {
		return nil
	}
	l.Port = cmp.Or(l.Port, p.bound[l.Name])
	sockets, err := bind(nw, l.Host, l.Port)
	for l.Port == 0 && errors.Is(err, network.ErrInUse) && l.Host == "localhost" && len(sockets) > 0 {
		sockets, err = bind(nw, l.Host, 0) // The port that was free on one loopback is taken on the other.
	}
	if errors.Is(err, network.ErrInUse) {
		return fmt.Errorf("listener %s cannot have %s, which is in use; "+
			"stop what listens there, or choose another port with --port or listeners: %w", l.Name, l.Addr(), err)
	}
	if err != nil {
		return fmt.Errorf("listener %s cannot have %s; check listeners: %w", l.Name, l.Addr(), err)
	}
	p.reserved[l.Name], p.bound[l.Name] = sockets, portOf(sockets[0])
	return nil
}

// bind takes localhost to mean both loopbacks, as clients resolve it to either. After an error, any socket that it
// returns is closed.
func bind(nw network.Network, host string, port int) ([]net.Listener, error) {
	first := host
	if host == "localhost" {
		first = "127.0.0.1"
	}
	v4, err := nw.Listen(net.JoinHostPort(first, strconv.Itoa(port)))
	if err != nil {
		return nil, err
	}
	sockets := []net.Listener{v4}
	if host != "localhost" {
		return sockets, nil
	}
	switch v6, err := nw.Listen(net.JoinHostPort("::1", strconv.Itoa(portOf(v4)))); {
	case err == nil:
		return append(sockets, v6), nil
	case errors.Is(err, network.ErrInUse):
		return sockets, errors.Join(err, v4.Close())
	default: // This machine has no IPv6.
		return sockets, nil
	}
}

func portOf(l net.Listener) int { return l.Addr().(*net.TCPAddr).Port }

// take hands over a listener's sockets, and binds them again if a server had them before.
func (p *ports) take(nw network.Network, l config.Listener) ([]net.Listener, error) {
	if err := p.reserve(nw, l); err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	defer delete(p.reserved, l.Name)
	return p.reserved[l.Name], nil
}

func (p *ports) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, sockets := range p.reserved {
		for _, s := range sockets {
			_ = s.Close()
		}
	}
	clear(p.reserved)
}

func (p *ports) advertise(listener, host string, port int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.moved[listener] = config.Listener{AdvertisedHost: host, AdvertisedPort: port}
}

// resolve fills in the ports that were left to chance.
func (p *ports) resolve(listeners []config.Listener) []config.Listener {
	p.mu.Lock()
	defer p.mu.Unlock()
	listeners = slices.Clone(listeners)
	for i := range listeners {
		l := &listeners[i]
		l.Port = p.bound[l.Name]
		l.AdvertisedPort = cmp.Or(l.AdvertisedPort, l.Port)
		if moved, ok := p.moved[l.Name]; ok {
			l.AdvertisedHost, l.AdvertisedPort = moved.AdvertisedHost, moved.AdvertisedPort
		}
	}
	return listeners
}
