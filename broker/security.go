package broker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/auth"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/protocol"
)

// security holds the keys and users of each listener that a node serves or dials. A change replaces it whole.
type security struct {
	settings  *config.Broker
	listeners map[string]*auth.Listener
}

func newSecurity(settings *config.Broker) (*security, error) {
	uses := map[string]auth.Use{}
	for _, l := range settings.Listeners {
		uses[l.Name] = auth.Use{Serves: true}
	}
	for _, name := range []string{settings.InterBrokerListener, settings.ControllerListener} {
		uses[name] = auth.Use{Serves: uses[name].Serves, Dials: true}
	}
	clustered := len(settings.Voters) > 1 || !settings.IsController
	if clustered && settings.IsController {
		if err := checkVotersMayMeet(settings); err != nil {
			return nil, err
		}
	}
	s := &security{settings: settings, listeners: map[string]*auth.Listener{}}
	for _, name := range slices.Sorted(maps.Keys(uses)) {
		own := settings.Security(name)
		l, err := auth.NewListener(own, uses[name])
		if err == nil && uses[name].Dials && clustered {
			err = l.CheckDial()
		}
		if err != nil {
			return nil, fmt.Errorf("listener %s: %w%s", name, err, originsIn(err.Error(), own.Origins))
		}
		s.listeners[name] = l
	}
	return s, nil
}

// originsIn says where the keys that a message names were set.
func originsIn(message string, origins map[string]string) (clauses string) {
	for _, key := range slices.Sorted(maps.Keys(origins)) {
		if strings.Contains(message, key) {
			clauses += fmt.Sprintf("\n%s comes from %s", key, origins[key])
		}
	}
	return clauses
}

// checkVotersMayMeet stops a start that would wait for its quorum for ever.
func checkVotersMayMeet(settings *config.Broker) error {
	anonymous := !settings.Security(settings.ControllerListener).Authenticates()
	if anonymous && settings.Access.Authorizer && !slices.Contains(settings.Access.SuperUsers, auth.Anonymous) {
		return fmt.Errorf("the voters are %s on the listener %s, and only super users may take part in Raft; "+
			"add that to super.users, or give the listener SASL or client certificates",
			auth.Anonymous, settings.ControllerListener)
	}
	return nil
}

// dialer reaches the listener of that name on other nodes.
func (n *Node) dialer(nw network.Network, listener string) protocol.Dialer {
	greet := auth.Greeting(greetAsNode)
	if listener == n.Config().ControllerListener { // Whoever calls there is taken for a node.
		greet = nil
		if listener != "" && n.Config().Security(listener).Protocol.UsesTLS() { // A lone node may have none.
			greet = awaitAnyAnswer
		}
	}
	dial := func(ctx context.Context, addr string) (net.Conn, error) {
		conn, err := nw.Dial(ctx, addr)
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithTimeout(ctx, loginTimeout)
		defer cancel()
		return n.security.Load().listeners[listener].Connect(ctx, conn, addr, greet)
	}
	return func(ctx context.Context, addr string) (net.Conn, error) {
		conn, err := dial(ctx, addr)
		if !errors.Is(ctx.Err(), context.Canceled) {
			n.dials.note(listener, addr, err)
		}
		return conn, err
	}
}

// awaitAnyAnswer finds out whether the server took this node's certificate, which TLS 1.3 tells only at the first read.
func awaitAnyAnswer(ctx context.Context, client *protocol.Client) error {
	_, err := client.Do(ctx, &kmsg.ApiVersionsRequest{})
	return err
}
