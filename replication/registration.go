package replication

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/replication/internal/controller"
	"github.com/minikafka/minikafka/replication/internal/quorum"
)

const (
	// handoverTimeout bounds the wait in Leave, since nobody answers when the voters are stopping too.
	handoverTimeout  = 2 * time.Second
	reminderInterval = 5 * time.Second
)

// Join registers the broker, and returns once its replicas have taken up their roles.
// It waits for a quorum for as long as ctx allows, since nodes may start in any order.
func (m *Member) Join(ctx context.Context) error {
	m.earlierRuns = m.options.Folders.BeginRun(m.incarnation.String())
	for i := range m.controllers.addrs {
		m.tasks.Go(func() { m.sendHeartbeats(i) })
	}
	m.endLastRun(ctx)
	resp, err := m.register(ctx)
	if err != nil {
		return err
	}
	m.epoch.Store(resp.BrokerEpoch)
	m.takeProducerIDs(resp)
	if v := m.options.SoleVoter; v != nil {
		v.sessions.heard(m.ctx, m.sign(&request{}), true)
	}
	for i := range m.controllers.addrs {
		m.controllers.heartbeatNow[i].raise()
	}
	m.tasks.Go(func() { m.followMetadata(resp.Index) })
	_, err = m.Await(ctx, func(v *View) bool { return v.Index >= resp.Index })
	return err
}

func (m *Member) registration(endpoints []metadata.Endpoint) *request {
	o := m.options
	return &request{Register: &controller.Registration{
		Broker: metadata.Broker{
			ID: m.id, Incarnation: m.incarnation, Directory: o.Folders.DirectoryID(), BootID: o.BootID,
			Rack: m.View().Config.Rack, Endpoints: endpoints, PeerAddr: o.PeerAddr, IgnoresCase: o.Folders.IgnoreCase(),
		},
		CleanShutdown: o.Store.CleanShutdown(), DataMissing: o.Store.DataMissing(), Runs: m.earlierRuns,
	}}
}

// register waits out an earlier broker with the same id, which is fenced soon if it is dead.
func (m *Member) register(ctx context.Context) (*response, error) {
	var refusedAt time.Time
	for {
		attempt, cancel := context.WithTimeout(ctx, reminderInterval)
		req := m.sign(m.registration(m.options.Endpoints))
		req.ProducerIDs = true // In the same entry, so that the first producer need not wait for one.
		resp, err := m.controllers.call(attempt, req)
		cancel()
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case errors.Is(err, kerr.RequestTimedOut):
			m.options.Logger.Info(fmt.Sprintf("waiting for a controller among the voters at %v", m.controllers.addrs))
		case !errors.Is(err, kerr.DuplicateBrokerRegistration):
			return resp, err
		case refusedAt.IsZero():
			refusedAt = time.Now()
			m.options.Logger.Warn(err.Error() + "; trying until initial.broker.registration.timeout.ms has passed")
		case time.Since(refusedAt) > m.View().Config.Replication.RegistrationTimeout:
			return nil, err
		default:
			clock.Sleep(ctx, maxControlBackoff)
		}
	}
}

// fail stops the broker's part in the cluster. That also ends whatever waits for its view to change.
func (m *Member) fail(err error) {
	m.cancel(err)
	m.options.Fail(err)
}

// Advertise changes the addresses that clients are given.
func (m *Member) Advertise(ctx context.Context, endpoints []metadata.Endpoint) error {
	_, err := m.ask(ctx, m.registration(endpoints))
	return err
}

// Leave hands the broker's partitions to others, so that clients need not wait for it to be missed.
func (m *Member) Leave(ctx context.Context) {
	view := m.View()
	if len(view.LiveBrokers()) < 2 || !view.Config.Replication.ControlledShutdown {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, handoverTimeout)
	defer cancel()
	if _, err := m.ask(ctx, &request{Leave: true}); err != nil {
		m.options.Logger.Warn("stopping without handing over leadership: " + err.Error())
	}
}

// sendHeartbeats keeps a connection of its own to one voter, which takes its closing as a sign of death.
func (m *Member) sendHeartbeats(voter int) {
	peers := protocol.NewPeers(m.options.DialVoter)
	defer peers.Close()
	settings := m.View().Config.Replication
	session, warned := settings.SessionTimeout, false
	for {
		timeout := session
		if m.epoch.Load() == 0 { // No session is at stake yet, and dialling again would add to a busy machine's load.
			timeout = max(session, callTimeout)
		}
		asked := time.Now()
		ctx, cancel := context.WithTimeout(m.ctx, timeout)
		resp, err := m.controllers.send(ctx, peers, voter, m.sign(&request{Heartbeat: true, Index: m.View().Index}))
		cancel()
		m.controllers.noteHeartbeat(voter, resp)
		switch {
		case err != nil:
		case resp.Code == 0:
			session, warned = time.Duration(resp.SessionMs)*time.Millisecond, false
		case resp.Code != kerr.InconsistentClusterID.Code && resp.Status.Leading:
			m.fail(resp.err())
			return
		case resp.Code == kerr.InconsistentClusterID.Code && !warned:
			warned = true
			m.options.Logger.Warn(fmt.Sprintf("the voter at %s says: %v", m.controllers.addrs[voter], resp.err()))
		}
		wait := clock.UntilBeat(heartbeatPeriod(settings.HeartbeatInterval, session, m.controllers.standsBy(voter)))
		if m.epoch.Load() == 0 && err == nil {
			wait += quorum.Rest(time.Since(asked))
		}
		select {
		case <-m.ctx.Done():
			return
		case <-m.controllers.heartbeatNow[voter]:
		case <-time.After(wait):
		}
	}
}

// heartbeatPeriod fits three heartbeats into a session. A voter that stands by needs them only in case it is
// elected, and gets every other one if two still fit.
func heartbeatPeriod(interval, session time.Duration, standsBy bool) time.Duration {
	period := min(interval, session/3)
	if standsBy && 2*period <= session/2 {
		return 2 * period
	}
	return period
}

// followMetadata acts only on images that hold this run's registration. Older ones would revive leaderships that
// are over, and delete the folders of topics that came later.
func (m *Member) followMetadata(registeredAt uint64) {
	image := &metadata.Image{}
	for {
		next, err := m.nextImage(image)
		if err == nil && next != image && next.Index >= registeredAt {
			err = m.reconcile(next)
		}
		if m.ctx.Err() != nil {
			return
		}
		if err != nil {
			m.fail(err)
			return
		}
		image = next
	}
}

func (m *Member) nextImage(last *metadata.Image) (*metadata.Image, error) {
	v := m.options.SoleVoter
	if v == nil {
		resp, err := m.controllers.call(m.ctx, m.sign(&request{Follow: true, Index: last.Index}))
		if err != nil {
			return nil, err
		}
		return resp.advance(last)
	}
	image, changed := v.quorum.Image()
	if image.Index > last.Index {
		return image, nil
	}
	select {
	case <-changed:
		return v.Image(), nil
	case <-m.ctx.Done():
		return nil, m.ctx.Err()
	}
}
