// Package httpapi is the HTTP API: its listener with the guards and limits, its JSON, and its routes, which have a file
// for each subject. openapi.json is generated from the table in openapi_test.go.
//
// The listener can read and destroy everything, and a developer's browser can reach it. So without a token, it
// answers only requests that are addressed to loopback by name and that no other site has caused.
package httpapi

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

const (
	maxConnections = 500
	maxHeaderBytes = 64 << 10
	readTimeout    = 10 * time.Second
	idleTimeout    = time.Minute
)

// Server serves one listener until it is closed.
type Server struct {
	http *http.Server
	open atomic.Int32
	done sync.WaitGroup // The accept loop and every connection.
}

// Serve starts serving. Requests end with ctx.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, logger *slog.Logger) *Server {
	s := &Server{}
	s.http = &http.Server{
		Handler: handler, MaxHeaderBytes: maxHeaderBytes, ReadHeaderTimeout: readTimeout, IdleTimeout: idleTimeout,
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    slog.NewLogLogger(logger.Handler(), slog.LevelDebug),
		ConnState: func(conn net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				s.done.Add(1)
				if s.open.Add(1) > maxConnections {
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
func (s *Server) Close() {
	_ = s.http.Close() // It can only say that the listener was closed already.
	s.done.Wait()
}
