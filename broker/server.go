package broker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/logging"
	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/replication"
)

// server accepts the connections of one role's listeners, within the limits on their number.
type server struct {
	*door
	node   *Node
	logger *slog.Logger
	budget *protocol.Budget
	unsent unsent

	mu      sync.Mutex
	sockets map[net.Listener]config.Listener
	started bool
	total   int
	byHost  map[string]int

	ctx    context.Context
	cancel context.CancelFunc
	tasks  sync.WaitGroup
}

func newServer(n *Node, apis []api, view func() *replication.View) *server {
	limits := n.Config().Network
	s := &server{
		door: newDoor(n, apis, view), node: n, logger: logging.Throttle(n.named("network")),
		budget:  protocol.NewBudget(max(limits.QueuedMaxRequestBytes, int64(limits.RequestMaxBytes))),
		sockets: map[net.Listener]config.Listener{}, byHost: map[string]int{},
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// bind takes the controller listeners, or all the others. Clients wait in the backlog until start.
func (s *server) bind(controller bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.node.security.Load().settings.Listeners {
		if l.Controller == controller {
			if err := s.take(l); err != nil {
				return err
			}
		}
	}
	return nil
}

// take binds one listener. The caller holds mu.
func (s *server) take(l config.Listener) error {
	sockets, err := s.node.ports.take(s.node.networkOf(l), l)
	for _, socket := range sockets {
		s.sockets[socket] = l
		if s.started {
			s.tasks.Go(func() { s.accept(socket, l) })
		}
	}
	return err
}

// rebind closes the ports of the listeners for clients that are gone or have moved, and opens those of the new ones.
func (s *server) rebind(listeners []config.Listener) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := map[string]bool{}
	for socket, old := range s.sockets {
		if slices.ContainsFunc(listeners, func(l config.Listener) bool {
			return l.Name == old.Name && l.Host == old.Host && (l.Port == 0 || l.Port == portOf(socket))
		}) {
			kept[old.Name] = true
		} else {
			_ = socket.Close()
			delete(s.sockets, socket)
		}
	}
	for _, l := range listeners {
		if !l.Controller && !kept[l.Name] && s.ctx.Err() == nil {
			err = errors.Join(err, s.take(l))
		}
	}
	return err
}

// spawn runs a task that close waits for, unless the server has stopped.
func (s *server) spawn(task func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() == nil {
		s.tasks.Go(task)
	}
}

func (s *server) start() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.started = true
	for socket, l := range s.sockets {
		s.tasks.Go(func() { s.accept(socket, l) })
	}
}

// stop closes the ports and the connections. It does not wait for the handlers.
func (s *server) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for socket := range s.sockets {
		_ = socket.Close()
	}
	s.cancel()
}

func (s *server) close() {
	s.stop()
	s.tasks.Wait()
}

// accept outlasts a shortage of file descriptors: clients wait in the backlog until some come free.
func (s *server) accept(socket net.Listener, l config.Listener) {
	for failing := false; ; {
		raw, err := socket.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err == nil {
			failing = false
			s.tasks.Go(func() { s.serve(raw, l) })
			continue
		}
		if !failing {
			s.logger.Warn(fmt.Sprintf("listener %s cannot accept, and keeps trying; check ulimit -n: %v", l.Name, err))
		}
		failing = true
		if !clock.Sleep(s.ctx, 50*time.Millisecond) {
			return
		}
	}
}

func (s *server) serve(raw net.Conn, l config.Listener) {
	host := hostOf(raw.RemoteAddr())
	defer s.count(host, -1)
	total, fromHost := s.count(host, 1)
	if limits := s.view().Config.Network; total > limits.MaxConnections || fromHost > limits.MaxConnectionsPerIP {
		s.logger.Warn(fmt.Sprintf("refused a connection from %s: over max.connections=%d or max.connections.per.ip=%d",
			host, limits.MaxConnections, limits.MaxConnectionsPerIP))
		_ = raw.Close()
		return
	}
	newConn(s, raw, l).run()
}

func (s *server) count(host string, n int) (total, fromHost int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.total += n
	s.byHost[host] += n
	if s.byHost[host] == 0 {
		delete(s.byHost, host)
	}
	return s.total, s.byHost[host]
}

func hostOf(addr net.Addr) string {
	host, _, _ := net.SplitHostPort(addr.String())
	return host
}
