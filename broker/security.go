package broker

import (
	"context"
	"fmt"
	"net"
	"slices"

	"github.com/minikafka/minikafka/broker/internal/auth"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/protocol"
)

// security holds the keys and users of each listener that a node serves or dials.
type security struct {
	listeners          map[string]*auth.Listener
	controllerListener string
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
	s := &security{listeners: map[string]*auth.Listener{}, controllerListener: settings.ControllerListener}
	for name, use := range uses {
		l, err := auth.NewListener(settings.Security(name), use)
		if err == nil && use.Dials && clustered {
			err = l.CheckDial()
		}
		if err != nil {
			return nil, fmt.Errorf("listener %s: %w", name, err)
		}
		s.listeners[name] = l
	}
	return s, nil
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
func (s *security) dialer(nw network.Network, listener string) protocol.Dialer {
	var greet auth.Greeting
	if listener != s.controllerListener { // Whoever calls there is taken for a node.
		greet = greetAsNode
	}
	return func(ctx context.Context, addr string) (net.Conn, error) {
		conn, err := nw.Dial(ctx, addr)
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithTimeout(ctx, loginTimeout)
		defer cancel()
		return s.listeners[listener].Connect(ctx, conn, addr, greet)
	}
}
