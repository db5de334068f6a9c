package nodes

import (
	"context"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/refusal"
)

// Advertise changes the HOST:PORT that clients of a listener are given, as when a container's mapped port is known
// only after the start. An empty listener is the first for clients. The change lasts until the cluster closes.
func (h Handle) Advertise(ctx context.Context, listener, addr string) error {
	return h.set.Advertise(ctx, h.id, listener, addr)
}

// Advertise is Handle.Advertise for a node id.
func (s *Set) Advertise(ctx context.Context, id int32, listener, addr string) error {
	host, portText, err := net.SplitHostPort(addr)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil || port == 0 || !dialable(host) {
		return refusal.Invalidf("%q is not an address that a client could dial; write HOST:PORT, such as localhost:32768",
			addr)
	}
	return s.Exclusively(ctx, func(ctx context.Context) error {
		n, err := s.node(id)
		if err != nil {
			return err
		}
		if listener == "" {
			listener = n.clientListener().Name
		}
		var names []string
		for _, l := range slices.DeleteFunc(n.Listeners(), func(l config.Listener) bool { return l.Controller }) {
			names = append(names, l.Name)
		}
		if !slices.Contains(names, strings.ToUpper(listener)) {
			return refusal.NotFoundf("node %d has no listener %q for clients; choose from %v", n.id, listener, names)
		}
		if err := n.Advertise(ctx, strings.ToUpper(listener), host, int(port)); err != nil {
			return err
		}
		return s.awaitStable(ctx)
	})
}

func dialable(host string) bool {
	const maxBytes = 255
	return host != "" && len(host) <= maxBytes && !net.ParseIP(host).IsUnspecified() &&
		!strings.ContainsFunc(host, func(r rune) bool { return r <= ' ' || r == '/' })
}
