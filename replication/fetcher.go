package replication

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/protocol"
)

// fetcher copies every partition that this broker follows from one leader, over one connection.
type fetcher struct {
	member *Member
	leader int32

	mu       sync.Mutex
	assigned map[*Partition]int32 // With the leader epoch.
	changed  bool
	restart  context.CancelFunc
}

func newFetcher(m *Member, leader int32) *fetcher {
	return &fetcher{member: m, leader: leader, assigned: map[*Partition]int32{}, restart: func() {}}
}

func (f *fetcher) assign(p *Partition, leaderEpoch int32) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if epoch, known := f.assigned[p]; !known || epoch != leaderEpoch {
		f.assigned[p], f.changed = leaderEpoch, true
	}
}

func (f *fetcher) unassign(p *Partition) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.assigned, p)
	f.changed = true
}

// restartIfChanged ends a waiting fetch or a back-off, so that a new partition need not wait for either.
func (f *fetcher) restartIfChanged() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.changed {
		f.changed = false
		f.restart()
	}
}

func (f *fetcher) run() {
	m := f.member
	for m.ctx.Err() == nil {
		ctx, cancel := context.WithCancel(m.ctx)
		f.mu.Lock()
		assigned := maps.Clone(f.assigned)
		f.restart = cancel
		f.mu.Unlock()
		for backoff := time.Duration(0); len(assigned) > 0 && clock.Sleep(ctx, backoff); {
			began := time.Now()
			err := f.fetch(ctx, assigned)
			m.options.Logger.Debug(fmt.Sprintf("fetching from broker %d ended: %v", f.leader, err))
			limit := m.View().Config.Replication.FetchBackoff
			if time.Since(began) > limit {
				backoff = 0
			}
			backoff = nextBackoff(backoff, limit)
		}
		<-ctx.Done()
		cancel()
	}
}

// fetch runs one connection and one fetch session until either fails.
func (f *fetcher) fetch(ctx context.Context, assigned map[*Partition]int32) error {
	m := f.member
	leader := m.View().Brokers[f.leader]
	if leader == nil {
		return kerr.BrokerNotAvailable
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	timeout := m.View().Config.Replication.SocketTimeout
	silence := time.AfterFunc(timeout, cancel)
	defer silence.Stop()
	conn, err := m.options.DialBroker(ctx, leader.PeerAddr)
	if err != nil {
		return err
	}
	silence.Stop()
	client, session := protocol.NewClient(conn, protocol.PeerClientID), newFollowerSession(m, assigned)
	defer client.Close()
	// A stalled broker asks for nothing, as the load of a snapshot may be replacing its leader's log. An answer that was
	// already on its way waits too.
	for m.stalled.pass(ctx) {
		req := session.next(time.Now())
		silence.Reset(timeout + time.Duration(req.MaxWaitMillis)*time.Millisecond)
		resp, err := client.Do(ctx, req)
		if err != nil {
			return err
		}
		silence.Stop()
		if !m.stalled.pass(ctx) {
			return ctx.Err()
		}
		if err := session.apply(resp.(*kmsg.FetchResponse), time.Now()); err != nil {
			return err
		}
	}
	return ctx.Err()
}
