package replication

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/replication/internal/controller"
)

// MemberOptions describe a node's broker role.
type MemberOptions struct {
	Config  *config.Static
	Folders *log.Folders
	Store   *log.Store
	Logger  *slog.Logger

	Endpoints []metadata.Endpoint
	PeerAddr  string // Where other nodes reach this broker.
	BootID    string // The operating system's; empty if it has none.

	SoleVoter  *Voter   // The cluster's only voter, if it is in this node.
	Voters     []string // Otherwise, the voters' addresses.
	DialVoter  protocol.Dialer
	DialBroker protocol.Dialer

	OnView func(*View) // Called after each change, one call at a time. It must not wait for the controller.
	Fail   func(error) // Called when the cluster will no longer have this broker.
}

// Member is one run of a broker, as a part of the cluster.
type Member struct {
	options     MemberOptions
	id          int32
	incarnation metadata.UUID
	earlierRuns []string     // Those that the data folders remember.
	epoch       atomic.Int64 // 0 until it has registered.
	controllers *controllers
	proposals   *proposer
	fetchers    map[int32]*fetcher // By leader. Only the reconciler uses the map.
	replicating func()             // Starts the tasks that only a broker with followers needs.
	stalled     gate

	sending, fetching throttle

	view    atomic.Pointer[View]
	mu      sync.Mutex
	applied uint64 // The index of the last view that OnView has seen.
	changed broadcast

	producerIDs      clock.Mutex // Held while using the next two.
	nextID, blockEnd int64

	ctx    context.Context
	cancel context.CancelCauseFunc
	tasks  sync.WaitGroup
}

// NewMember prepares a broker. It has an empty view until Join returns.
func NewMember(o MemberOptions) *Member {
	layers := o.Config.Layers(nil, nil)
	view := &View{Image: &metadata.Image{}, Layers: layers, Config: layers.Broker()}
	m := &Member{
		options: o, id: view.Config.NodeID, incarnation: metadata.NewUUID(), controllers: newControllers(o),
		fetchers: map[int32]*fetcher{}, producerIDs: clock.NewMutex(),
	}
	m.view.Store(view)
	m.proposals = newProposer(m)
	m.replicating = sync.OnceFunc(func() {
		m.tasks.Go(m.proposals.run)
		m.tasks.Go(m.watchLag)
		m.tasks.Go(m.watchTrouble)
	})
	m.ctx, m.cancel = context.WithCancelCause(context.Background())
	return m
}

// Close stops replicating and fails whatever waits on a partition. It says no goodbye, and leaves the logs open.
func (m *Member) Close() {
	m.cancel(nil)
	m.tasks.Wait()
	m.controllers.peers.Close()
	for p := range m.View().Partitions() {
		p.retire()
	}
}

// View is the cluster as this broker has applied it.
func (m *Member) View() *View { return m.view.Load() }

// Hears reports whether the voter at an address answered this broker's last heartbeat.
func (m *Member) Hears(voter string) bool { return m.controllers.answers(voter) }

// Controller is the id of the controller, or -1 if this broker hears from none.
func (m *Member) Controller() int32 { return m.controllers.leader() }

// Await returns the first view that satisfies ready.
func (m *Member) Await(ctx context.Context, ready func(*View) bool) (*View, error) {
	for {
		m.mu.Lock()
		view, applied, changed := m.View(), m.applied, m.changed.wait()
		m.mu.Unlock()
		if view.Index == applied && ready(view) {
			return view, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-m.ctx.Done():
			return nil, context.Cause(m.ctx)
		}
	}
}

// ask sends a request to the controller, and waits until this broker's own view shows the outcome.
func (m *Member) ask(ctx context.Context, req *request) (*response, error) {
	resp, err := m.controllers.call(ctx, m.sign(req))
	if err == nil {
		_, err = m.Await(ctx, func(v *View) bool { return v.Index >= resp.Index })
	}
	return resp, err
}

func (m *Member) sign(req *request) *request {
	req.ClusterID, req.Node, req.BrokerEpoch = m.options.Folders.ClusterID(), m.id, m.epoch.Load()
	return req
}

// Forward has the controller decide on an admin request. It returns once this broker has acted on the decision, so a
// client reads its own writes. After an error it is unknown whether the request took effect.
func (m *Member) Forward(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
	answer, err := m.ask(ctx, &request{Admin: &envelope{req.Key(), req.GetVersion(), req.AppendTo(nil)}})
	if err != nil {
		return nil, err
	}
	resp := req.ResponseKind()
	return resp, resp.ReadFrom(answer.Admin)
}

// NextProducerID returns an id that no producer of this cluster has had.
func (m *Member) NextProducerID(ctx context.Context) (int64, error) {
	if err := m.producerIDs.LockContext(ctx); err != nil {
		return -1, err
	}
	defer m.producerIDs.Unlock()
	if m.nextID == m.blockEnd || m.nextID < m.View().Origin.FirstProducerID {
		resp, err := m.controllers.call(ctx, m.sign(&request{ProducerIDs: true}))
		if err != nil {
			return -1, err
		}
		m.takeProducerIDs(resp)
	}
	m.nextID++
	return m.nextID - 1, nil
}

func (m *Member) takeProducerIDs(resp *response) {
	m.nextID, m.blockEnd = resp.FirstProducerID, resp.FirstProducerID+controller.ProducerIDBlock
}

// StallFetches stops or resumes this broker's fetches from other leaders. Its heartbeats go on.
func (m *Member) StallFetches(stalled bool) { m.stalled.set(stalled) }

// watchLag drops slow followers. One timer serves all partitions.
func (m *Member) watchLag() {
	const checksPerLag = 4
	for {
		maxLag := m.View().Config.Replication.LagTimeMax
		if !clock.Sleep(m.ctx, max(maxLag/checksPerLag, 10*time.Millisecond)) {
			return
		}
		for p := range m.View().Partitions() {
			p.checkLag(maxLag)
		}
	}
}
