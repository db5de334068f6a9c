// Package network is the seam for sockets: the real ones, and a fake that tests can cut and delay.
package network

import (
	"context"
	"net"
)

// Network listens and dials over TCP.
type Network interface {
	Listen(addr string) (net.Listener, error)
	Dial(ctx context.Context, addr string) (net.Conn, error)
}

// OS is the machine's own network.
type OS struct{}

// Listen binds a TCP port.
func (OS) Listen(addr string) (net.Listener, error) {
	var config net.ListenConfig
	config.SetMultipathTCP(false) // Go's default; it slows down every accepted connection and no client uses it.
	return config.Listen(context.Background(), "tcp", addr)
}

// Dial connects to a TCP port.
func (OS) Dial(ctx context.Context, addr string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", addr)
}
