package network_test

import (
	"errors"
	"net"
	"testing"

	"github.com/minikafka/minikafka/internal/network"
)

func TestAKeptPortRefusesClientsAndOtherListenersUntilItIsUsedAgain(t *testing.T) {
	for _, host := range []string{"127.0.0.1", ""} {
		keeper := network.NewKeeper()
		l, err := keeper.Listen(net.JoinHostPort(host, "0"))
		if err != nil {
			t.Fatal(err)
		}
		_, port, _ := net.SplitHostPort(l.Addr().String())
		addr, reachable := net.JoinHostPort(host, port), net.JoinHostPort("127.0.0.1", port)
		for range 3 {
			client, err := keeper.Dial(t.Context(), reachable)
			if err != nil {
				t.Fatal(err)
			}
			served, err := l.Accept()
			if err = errors.Join(err, l.Close(), served.Close(), client.Close()); err != nil {
				t.Fatal(err)
			}
			if _, err := keeper.Dial(t.Context(), reachable); !errors.Is(err, network.ErrRefused) {
				t.Fatalf("a client of %q got %v", addr, err)
			}
			if _, err := (network.OS{}).Listen(reachable); !errors.Is(err, network.ErrInUse) {
				t.Fatalf("another listener on %q got %v", addr, err)
			}
			if l, err = keeper.Listen(addr); err != nil {
				t.Fatal(err)
			}
		}
		_ = l.Close()
		keeper.Close()
		if l, err = (network.OS{}).Listen(addr); err != nil {
			t.Fatalf("after Close: %v", err)
		}
		if !network.Answers(reachable) {
			t.Error("a port that is listened on does not answer")
		}
		_ = l.Close()
		if network.Answers(reachable) {
			t.Error("a closed port answers")
		}
	}
}
