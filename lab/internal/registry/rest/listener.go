package rest

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/lab/internal/httpapi"
)

// The registry's settings.
const (
	EnableKey   = "minikafka.schema.registry.enable"
	ListenerKey = "minikafka.schema.registry.listener"
)

// Options describe a Listener.
type Options struct {
	Settings *config.Broker
	Users    map[string]string
	TLS      *tls.Config // Nil for plain HTTP.
	Logger   *slog.Logger
}

// Listener is the registry's port. The zero value is one that is off.
type Listener struct {
	Addr string // As bound.
	URL  string

	options Options
	socket  net.Listener
	server  *httpapi.Server
	cancel  context.CancelFunc
}

// Listen takes the port. Clients wait until Serve.
func Listen(o Options) (Listener, error) {
	address, chosen := o.Settings.SchemaRegistryListener, o.Settings.IsSet(ListenerKey)
	host, _, _ := net.SplitHostPort(address) // The configuration has checked it.
	if !chosen && o.Settings.Listeners[0].Port == 0 {
		address = net.JoinHostPort(host, "0")
	}
	socket, err := network.OS{}.Listen(address)
	if err != nil && !chosen {
		if socket, err = (network.OS{}).Listen(net.JoinHostPort(host, "0")); err == nil {
			o.Logger.Warn(fmt.Sprintf("the schema registry's port %s is taken, so it uses %s", address, socket.Addr()))
		}
	}
	if err != nil {
		return Listener{}, fmt.Errorf("the schema registry cannot listen on %s; choose another address with "+
			"--schema-registry=HOST:PORT: %w", address, err)
	}
	if len(o.Users) == 0 && httpapi.Authenticates(o.Settings) {
		o.Logger.Warn("Kafka clients must authenticate, but the schema registry asks for a login only with --user")
	}
	reachable := httpapi.Reachable(host, socket)
	l := Listener{Addr: socket.Addr().String(), URL: "http://" + reachable, options: o, socket: socket}
	if o.TLS != nil {
		l.URL, l.socket = "https://"+reachable, tls.NewListener(socket, o.TLS)
	}
	return l, nil
}

// Serve starts answering.
func (l *Listener) Serve(handler http.Handler) {
	host, _, _ := net.SplitHostPort(l.Addr)
	guard := Guard{Users: l.options.Users, Local: httpapi.IsLoopback(host)}
	ctx, cancel := context.WithCancel(context.Background())
	l.server, l.cancel = httpapi.Serve(ctx, l.socket, guard.Wrap(handler), l.options.Logger), cancel
}

// Close ends every request, and waits for their handlers.
func (l *Listener) Close() {
	if l.server != nil {
		l.cancel()
		l.server.Close()
	}
	if l.socket != nil {
		_ = l.socket.Close() // It can only say that the server has closed it.
	}
}
