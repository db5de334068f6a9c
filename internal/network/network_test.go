package network_test

import (
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/internal/testkit/fake"
)

var here, there = netip.MustParseAddr("127.0.0.1"), netip.MustParseAddr("127.0.0.2")

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func connect(t *testing.T, from, to network.Network, addr string) (client, server net.Conn) {
	t.Helper()
	l := must(to.Listen(addr))
	defer l.Close()
	client = must(from.Dial(t.Context(), l.Addr().String()))
	server = must(l.Accept())
	t.Cleanup(func() { _, _ = client.Close(), server.Close() })
	return client, server
}

// send returns a channel that gets the time that one byte takes.
func send(from, to net.Conn) <-chan time.Duration {
	took, began := make(chan time.Duration, 1), time.Now()
	go func() { must(from.Write([]byte{1})) }()
	go func() {
		must(to.Read(make([]byte, 1)))
		took <- time.Since(began)
	}()
	return took
}

func TestTheFakeDelaysAndHoldsEachDirectionApart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		links := fake.NewNetwork()
		client, server := connect(t, links.Host(here), links.Host(there), ":1")
		links.SetLink(here, there, fake.Link{Cut: true})
		links.SetLink(there, here, fake.Link{Delay: time.Second})
		held := send(client, server)
		if took := <-send(server, client); took != time.Second {
			t.Errorf("the way back took %v", took)
		}
		time.Sleep(time.Second)
		links.SetLink(here, there, fake.Link{})
		if took := <-held; took != 2*time.Second {
			t.Errorf("the byte that was held took %v", took)
		}
		if _, err := links.Host(here).Dial(t.Context(), "127.0.0.2:1"); !errors.Is(err, network.ErrRefused) {
			t.Errorf("dialling a closed port: %v", err)
		}
	})
}

func TestIsolationHoldsPeersAndAPauseHoldsClientsToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outside := fake.NewNetwork().Host(here)
		board := network.NewSwitchboard(outside)
		a, b := board.NewTap(), board.NewTap()
		peer, fromPeer := connect(t, a, b, ":1")
		client, fromClient := connect(t, outside, b, ":2")
		for _, c := range []struct {
			name                string
			set                 func(bool)
			forPeer, forClients time.Duration
		}{{"isolated", b.SetIsolated, time.Second, 0}, {"paused", b.SetPaused, time.Second, time.Second}} {
			c.set(true)
			time.AfterFunc(time.Second, func() { c.set(false) })
			in, out, served := send(peer, fromPeer), send(fromPeer, peer), send(client, fromClient)
			if in, out, served := <-in, <-out, <-served; in != c.forPeer || out != c.forPeer || served != c.forClients {
				t.Errorf("%s: a peer waited %v and %v, and a client %v", c.name, in, out, served)
			}
		}
	})
}

func TestSendFileSendsTheRangeThroughATap(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	must(0, os.WriteFile(path, []byte("0123456789"), 0o600))
	file := must(os.Open(path))
	defer file.Close()
	client, server := connect(t, network.OS{}, network.NewSwitchboard(network.OS{}).NewTap(), "127.0.0.1:0")
	if err := network.SendFile(server, file.Fd(), 3, 4); errors.Is(err, errors.ErrUnsupported) {
		t.Skip("this system copies instead")
	} else {
		must(0, errors.Join(err, server.Close()))
	}
	if got := string(must(io.ReadAll(client))); got != "3456" {
		t.Errorf("got %q", got)
	}
}
