// Package network is the seam for sockets: the real ones, and a fake that tests can cut and delay.
package network

import (
	"context"
	"fmt"
	"net"
	"runtime"
	"time"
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
	// macOS and Windows would bind 127.0.0.1:9092 beside another program's *:9092, and take its local clients away.
	bindsBeside := runtime.GOOS == "darwin" || runtime.GOOS == "windows"
	if host, port, _ := net.SplitHostPort(addr); bindsBeside && port != "0" && IsLoopback(host) && answers(addr) {
		return nil, fmt.Errorf("listen tcp %s: %w", addr, ErrInUse)
	}
	var config net.ListenConfig
	config.SetMultipathTCP(false) // Go's default; it slows down every accepted connection and no client uses it.
	return config.Listen(context.Background(), "tcp", addr)
}

// answers reports whether something accepts connections at an address of this machine.
func answers(addr string) bool {
	conn, err := (&net.Dialer{Timeout: time.Second}).DialContext(context.Background(), "tcp", addr)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// Dial connects to a TCP port.
func (OS) Dial(ctx context.Context, addr string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", addr)
}
