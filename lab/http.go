package lab

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/lab/internal/httpapi"
)

const httpListenerKey = "minikafka.http.listener"

// web is the cluster's HTTP listener.
type web struct {
	server *httpapi.Server // Nil if it is off.
	url    string
	token  string      // Empty if none is needed.
	signIn string      // What a browser shows in place of the token, which is never printed.
	ready  atomic.Bool // Until the nodes serve, every request gets 503.
}

// route is one entry of the HTTP API: a pattern of http.ServeMux, and its handler.
type route struct {
	pattern string
	handler http.Handler
}

// routes is the whole HTTP API.
func (c *Cluster) routes() []route {
	return slices.Concat([]route{
		{"GET " + httpapi.HealthPath, httpapi.Reply(func(*http.Request) (map[string]string, error) {
			return map[string]string{"status": "ready"}, nil
		})},
	}, c.reportRoutes(), c.verbRoutes())
}

// URL is where the HTTP API is served, as http://HOST:PORT. It is empty if the listener is off.
func (c *Cluster) URL() string { return c.web.url }

func (c *Cluster) startHTTP(ctx context.Context, settings *config.Broker, throwaway bool) error {
	address := settings.HTTPListener
	if address == "off" {
		return nil
	}
	if authenticates(settings) && !settings.IsSet(httpListenerKey) {
		c.logger.Info("the HTTP API is off, as clients must authenticate; --http and MINIKAFKA_HTTP_TOKEN turn it on")
		return nil
	}
	host, _, _ := net.SplitHostPort(address) // The configuration has checked it.
	if err := c.web.protect(settings, host, throwaway); err != nil {
		return err
	}
	var listen net.ListenConfig
	listener, err := listen.Listen(ctx, "tcp", address)
	if err != nil && !settings.IsSet(httpListenerKey) {
		if listener, err = listen.Listen(ctx, "tcp", net.JoinHostPort(host, "0")); err == nil {
			c.logger.Warn(fmt.Sprintf("the HTTP port %s is taken, so this broker uses %s; give its subcommands --http %[2]s",
				address, listener.Addr()))
		}
	}
	if err != nil {
		return fmt.Errorf("cannot serve HTTP on %s; choose another address with --http, or turn it off: %w", address, err)
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	c.web.url = "http://" + net.JoinHostPort(host, port)
	c.web.server = httpapi.Serve(c.ctx, listener, c.web.guard(port, c.handler()), c.logger)
	return nil
}

// handler builds its routes on the first request, which most clusters never get.
func (c *Cluster) handler() http.Handler {
	mux := sync.OnceValue(func() *http.ServeMux {
		mux := http.NewServeMux()
		for _, r := range slices.Concat(c.routes(), c.pageRoutes()) {
			mux.Handle(r.pattern, r.handler)
		}
		return mux
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !c.web.ready.Load() {
			httpapi.WriteError(w, httpapi.Errorf(http.StatusServiceUnavailable, "the broker is still starting"))
			return
		}
		if r.URL.Path != httpapi.HealthPath { // With brokers side by side, a command must be able to say whom it reached.
			w.Header().Set("Minikafka-Bootstrap", strings.Join(c.Addrs(), ","))
			w.Header().Set("Minikafka-Data", (&url.URL{Path: c.folder.String()}).EscapedPath())
		}
		mux().ServeHTTP(w, r)
	})
}

func (w *web) close() {
	if w.server != nil {
		w.server.Close()
	}
}
