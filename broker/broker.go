package broker

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"os"
	"slices"
	"strconv"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/replication"
)

// Broker is one run of a node's broker role.
type Broker struct {
	node   *Node
	id     int32
	logger *slog.Logger
	clock  clock.Clock

	store        *log.Store
	member       *replication.Member
	coordinators *coordinators
	sessions     *fetchSessions
	peers        *protocol.Peers
	server       *server
	remade       remadeTopics
	reloading    sync.Mutex

	stopWatching context.CancelFunc
	watching     sync.WaitGroup
}

func startBroker(ctx context.Context, n *Node) (*Broker, error) {
	settings := n.Config()
	b := &Broker{
		node: n, id: settings.NodeID, logger: n.named("broker"), clock: n.options.Clock, sessions: newFetchSessions(),
	}
	b.server = newServer(n, b.apis(), b.View)
	joined := make(chan struct{})
	err := b.server.bind(false)
	if err == nil {
		b.store, err = log.Open(n.folders, log.Options{
			Config: settings, Clock: b.clock, Logger: n.logger, StartsMoved: b.afterStartsMove(joined),
		})
	}
	if err != nil {
		b.server.close()
		return nil, err
	}
	options := b.memberOptions()
	b.peers, b.member = protocol.NewPeers(options.DialBroker), replication.NewMember(options)
	b.coordinators = newCoordinators(b)
	b.server.sharedBy = b.coordinators.shareSessions.Partitions
	running, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	b.stopWatching = stopWatching
	if err := b.member.Join(ctx); err != nil {
		b.halt()
		b.store.Kill() // A clean mark would hide from the controller how the run before this one ended.
		return nil, err
	}
	close(joined)
	b.watching.Go(func() { b.watchInherited(running) })
	b.server.start()
	return b, nil
}

// afterStartsMove is for the store, which runs before the rest of the broker does.
func (b *Broker) afterStartsMove(joined <-chan struct{}) func(context.Context) {
	warnOfOvertaken := b.overtakenWatch()
	return func(ctx context.Context) {
		select {
		case <-joined:
			b.member.AnnounceStarts()
			warnOfOvertaken(ctx)
		case <-ctx.Done():
		}
	}
}

// apis is the dispatch table.
func (b *Broker) apis() []api {
	return slices.Concat(sessionAPIs(), b.dataAPIs(), b.clusterAPIs(), b.adminAPIs(), b.coordinatorAPIs(),
		b.shareAPIs(), b.streamsAPIs())
}

// APIs lists the APIs that a broker serves to clients, by key.
func APIs() []kmsg.Key {
	var keys []kmsg.Key
	for _, a := range new(Broker).apis() {
		if a.public() {
			keys = append(keys, a.key)
		}
	}
	slices.Sort(keys)
	return keys
}

func (b *Broker) memberOptions() replication.MemberOptions {
	n, settings := b.node, b.node.Config()
	warnOfSharedAddresses := b.sharedAddressWatch()
	o := replication.MemberOptions{
		Config: n.options.Config, Folders: n.folders, Store: b.store, Logger: n.named("replication"),
		DialVoter:  n.dialer(n.options.Network, settings.ControllerListener),
		DialBroker: n.dialer(n.options.Network, settings.InterBrokerListener),
		OnView: func(view *replication.View) {
			b.followListeners(view)
			warnOfSharedAddresses(view)
			b.coordinators.onView(view)
		},
		Fail: n.fail, Endpoints: n.endpoints(), BootID: n.options.BootID,
	}
	for _, l := range n.Listeners() {
		if l.Name == settings.InterBrokerListener {
			o.PeerAddr = peerAddr(l, n.options.Colocated)
		}
	}
	if settings.IsController && len(settings.Voters) == 1 {
		o.SoleVoter = n.Voter()
		return o
	}
	for _, v := range settings.Voters {
		o.Voters = append(o.Voters, v.Addr)
	}
	return o
}

// peerAddr is where other nodes reach a listener.
func peerAddr(l config.Listener, colocated bool) string {
	if !colocated {
		machine, _ := os.Hostname() // As in Kafka, it stands in for an address that was not given.
		return net.JoinHostPort(cmp.Or(l.AdvertisedHost, machine), strconv.Itoa(l.AdvertisedPort))
	}
	if l.Host == "" || net.ParseIP(l.Host).IsUnspecified() {
		l.Host = "localhost"
	}
	return l.Addr()
}

// halt stops everything that uses the logs. The ports close first, so that the controller finds them refusing when
// the heartbeats end.
func (b *Broker) halt() {
	b.server.stop()
	b.stopWatching()
	b.watching.Wait()
	b.member.Close()
	b.coordinators.close()
	b.server.close()
	b.peers.Close()
}

// View is the cluster as this broker sees it.
func (b *Broker) View() *replication.View { return b.member.View() }

// Member is the broker's part in the cluster.
func (b *Broker) Member() *replication.Member { return b.member }

// Store is the broker's logs.
func (b *Broker) Store() *log.Store { return b.store }
