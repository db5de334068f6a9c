package rest

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/registry"
)

// The registry's settings.
const (
	EnableKey   = "minikafka.schema.registry.enable"
	ListenerKey = "minikafka.schema.registry.listener"
	OpenKey     = "minikafka.schema.registry.allow.anonymous"
	OriginsKey  = "minikafka.schema.registry.allowed.origins"
	MethodsKey  = "minikafka.schema.registry.allowed.methods"
)

// Options describe a Listener.
type Options struct {
	Settings *config.Broker
	Guests   func() Guests // It is not called before Serve.
	TLS      *tls.Config   // That of --tls, or nil.
	Logger   *slog.Logger
}

// Listener is the registry's port. The zero value is one that is off.
type Listener struct {
	Addr string // As bound.
	URL  string // From Serve on.

	options Options
	socket  net.Listener
	server  *network.HTTPServer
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
	return Listener{Addr: socket.Addr().String(), options: o, socket: socket}, nil
}

// Serve starts answering. It asks for the cluster's id only when a client does.
func (l *Listener) Serve(r *registry.Registry, clusterID func() string) {
	boundHost, _, _ := net.SplitHostPort(l.Addr)
	guard := Guard{
		Local:   network.IsLoopback(boundHost),
		Origins: l.options.Settings.SchemaRegistryOrigins, Methods: l.options.Settings.SchemaRegistryMethods,
	}
	if !l.options.Settings.SchemaRegistryOpen {
		guard.Guests = l.options.Guests
	}
	host, _, _ := net.SplitHostPort(l.options.Settings.SchemaRegistryListener)
	l.URL = "http://" + network.Reachable(host, l.socket)
	if l.keys(guard) != nil {
		l.URL = "https://" + network.Reachable(host, l.socket)
		l.socket = tls.NewListener(l.socket, &tls.Config{
			GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return l.keys(guard), nil },
		})
	}
	ctx, cancel := context.WithCancel(context.Background())
	l.server, l.cancel = network.ServeHTTP(ctx, l.socket, Handler(r, guard, clusterID), l.options.Logger), cancel
}

// keys are nil for plain HTTP. A login that a Kafka listener encrypts is encrypted here too, with its present keys.
func (l *Listener) keys(guard Guard) *tls.Config {
	if guard.Guests == nil {
		return l.options.TLS
	}
	return cmp.Or(guard.Guests().TLS(), l.options.TLS)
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
