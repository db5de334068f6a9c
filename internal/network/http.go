package network

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// The limits of an HTTP listener.
const (
	MaxHTTPConnections = 500
	maxHeaderBytes     = 64 << 10
	HTTPReadTimeout    = 10 * time.Second
	httpIdleTimeout    = time.Minute
)

// HTTPServer serves one listener until it is closed.
type HTTPServer struct {
	http *http.Server
	open atomic.Int32
	done sync.WaitGroup // The accept loop and every connection.
}

// ServeHTTP starts serving. Requests end with ctx.
func ServeHTTP(ctx context.Context, listener net.Listener, handler http.Handler, logger *slog.Logger) *HTTPServer {
	s := &HTTPServer{}
	s.http = &http.Server{
		Handler: handler, MaxHeaderBytes: maxHeaderBytes, ReadHeaderTimeout: HTTPReadTimeout, IdleTimeout: httpIdleTimeout,
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    slog.NewLogLogger(logger.Handler(), slog.LevelDebug),
		ConnState: func(conn net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				s.done.Add(1)
				if s.open.Add(1) > MaxHTTPConnections {
					_ = conn.Close()
				}
			case http.StateClosed, http.StateHijacked:
				s.open.Add(-1)
				s.done.Done()
			}
		},
	}
	s.done.Go(func() { _ = s.http.Serve(listener) }) // It retries what can be retried, and otherwise ends with Close.
	return s
}

// Close drops every connection, and waits for their handlers. End their context first.
func (s *HTTPServer) Close() {
	_ = s.http.Close() // It can only say that the listener was closed already.
	s.done.Wait()
}

// Reachable is the HOST:PORT at which this machine reaches a socket that was bound to a host.
func Reachable(host string, socket net.Listener) string {
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	_, port, _ := net.SplitHostPort(socket.Addr().String())
	return net.JoinHostPort(host, port)
}

// IsLoopback reports whether a host name or address can only mean this machine.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
