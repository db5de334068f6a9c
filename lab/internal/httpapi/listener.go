package httpapi

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/lab/internal/nodes"
)

// ListenerKey is the setting that holds the listener's address.
const ListenerKey = "minikafka.http.listener"

// Options describe a Listener.
type Options struct {
	Settings *config.Broker
	// Throwaway lets the listener make up a token, since whoever started the cluster can pass it on.
	Throwaway bool
	Nodes     *nodes.Set
	// Routes is called on the first request, which most clusters never get.
	Routes func() []Route
	// RefuseBrowser answers in place of the JSON error, if a person has opened an address outside the API.
	RefuseBrowser Refuser
	Logger        *slog.Logger
}

// Listener is the cluster's HTTP port. Its fields are empty if it is off.
type Listener struct {
	Addr  string // As bound.
	URL   string // http://HOST:PORT
	Token string // Empty if none is needed.

	signIn string // What a browser shows in place of the token, which is never printed.
	server *network.HTTPServer
	cancel context.CancelFunc
}

// Listen starts serving, unless the settings turn that off. Until the nodes admit clients, every request gets 503.
func Listen(ctx context.Context, o Options) (l Listener, _ error) {
	address := o.Settings.HTTPListener
	if address == "off" {
		return l, nil
	}
	if o.Settings.TellsClientsApart() && !o.Settings.IsSet(ListenerKey) {
		o.Logger.Info("the HTTP API is off, as clients must authenticate; --http and MINIKAFKA_HTTP_TOKEN turn it on")
		return l, nil
	}
	host, _, _ := net.SplitHostPort(address) // The configuration has checked it.
	if err := l.chooseToken(o.Settings, host, o.Throwaway); err != nil {
		return l, err
	}
	socket, err := network.OS{}.Listen(address)
	if err != nil && !o.Settings.IsSet(ListenerKey) {
		socket, err = network.OS{}.Listen(net.JoinHostPort(host, "0"))
		if err == nil {
			o.Logger.Warn(fmt.Sprintf("the HTTP port %s is taken, so this broker uses %s; give its subcommands --http %[2]s",
				address, socket.Addr()))
		}
	}
	if err != nil {
		return l, fmt.Errorf("cannot serve HTTP on %s; choose another address with --http, or turn it off: %w", address, err)
	}
	_, port, _ := net.SplitHostPort(socket.Addr().String())
	l.Addr = socket.Addr().String()
	l.URL = "http://" + network.Reachable(host, socket)
	ctx, l.cancel = context.WithCancel(context.WithoutCancel(ctx))
	l.server = network.ServeHTTP(ctx, socket, l.guard(port, o.refuse, l.route(o)), o.Logger)
	return l, nil
}

func (o Options) isBrowser(r *http.Request) bool {
	return o.RefuseBrowser != nil && strings.Contains(r.Header.Get("Accept"), "text/html") &&
		!strings.HasPrefix(r.URL.Path, "/v1/")
}

func (o Options) refuse(w http.ResponseWriter, r *http.Request, why error) {
	if o.isBrowser(r) {
		o.RefuseBrowser(w, r, why)
	} else {
		WriteError(w, why)
	}
}

func (l *Listener) route(o Options) http.Handler {
	mux := sync.OnceValue(func() *http.ServeMux {
		mux := http.NewServeMux()
		for _, r := range o.Routes() {
			mux.Handle(r.Pattern, r.Handler)
		}
		return mux
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !o.Nodes.Admits() {
			o.refuse(w, r, Errorf(http.StatusServiceUnavailable, "the broker is still starting"))
			return
		}
		if l.Token == "" && r.URL.Path != HealthPath && o.Nodes.Guests().AllLogIn() { // A setting can change at run time.
			o.refuse(w, r, Errorf(http.StatusForbidden,
				"Kafka's clients must now log in, so this port needs a token; restart the broker with MINIKAFKA_HTTP_TOKEN"))
			return
		}
		if r.URL.Path != HealthPath { // With brokers side by side, a command must be able to say whom it reached.
			folder, _ := o.Nodes.Folder()
			w.Header().Set("Minikafka-Bootstrap", strings.Join(o.Nodes.Addrs(), ","))
			w.Header().Set("Minikafka-Data", (&url.URL{Path: folder}).EscapedPath())
		}
		if o.isBrowser(r) {
			if _, pattern := mux().Handler(r); pattern == "" {
				o.refuse(w, r, Errorf(http.StatusNotFound, "there is no page at %s", r.URL.Path))
				return
			}
		}
		mux().ServeHTTP(w, r)
	})
}

// PageURL is the address of the web page. If a token is needed, opening it signs the browser in.
func (l *Listener) PageURL() string {
	if l.Token == "" {
		return l.URL
	}
	return l.URL + "/?" + SignInParameter + "=" + l.signIn
}

// Close ends every request, and waits for their handlers.
func (l *Listener) Close() {
	if l.server != nil {
		l.cancel()
		l.server.Close()
	}
}

// chooseToken takes the token from the settings, or makes one up where one is needed and allowed.
func (l *Listener) chooseToken(settings *config.Broker, host string, throwaway bool) error {
	l.Token = settings.HTTPToken
	l.signIn = rand.Text()
	switch {
	case l.Token != "", network.IsLoopback(host) && !settings.TellsClientsApart():
	case throwaway:
		l.Token = rand.Text()
	default:
		return fmt.Errorf("%s=%s would let anyone who reaches it read and destroy everything; "+
			"set MINIKAFKA_HTTP_TOKEN, or turn it off with --http off", ListenerKey, settings.HTTPListener)
	}
	return nil
}

func (l *Listener) guard(port string, refuse Refuser, next http.Handler) http.Handler {
	guarded := Guard(l.Token, refuse, next)
	if l.Token == "" {
		return guarded
	}
	// Browsers send a cookie to every port of a host, so brokers side by side need one each.
	return SignIn("minikafka-"+port, l.signIn, l.Token, guarded)
}
