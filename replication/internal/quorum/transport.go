package quorum

import (
	"context"
	"errors"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"github.com/minikafka/minikafka/internal/clock"
)

const (
	rpcTimeout    = 2 * time.Second
	retryInterval = 50 * time.Millisecond
)

var errAbstaining = errors.New("this voter may have lost its log, and abstains until it has caught up")

// pooledConns is how many idle connections are kept to each voter.
const pooledConns = 2

// transport is Raft's own, but it paces heartbeats, keeps calling a dead follower, and enforces abstention.
type transport struct {
	*raft.NetworkTransport
	q *Quorum

	mu         sync.Mutex
	heartbeats map[raft.ServerID]heartbeat
}

func newTransport(q *Quorum) *transport {
	t := &transport{q: q, heartbeats: map[raft.ServerID]heartbeat{}}
	t.NetworkTransport = raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
		Stream: streams{q}, Timeout: rpcTimeout, MaxPool: pooledConns,
		Logger: hclog.NewNullLogger(), // Its goroutines may outlive Close by a moment, and the logger may not.
		// The controller has one entry under way at a time, so a pipeline would gain nothing.
		MaxRPCsInFlight: 1,
	})
	q.tasks.Go(t.filterRequests)
	return t
}

func (t *transport) Consumer() <-chan raft.RPC { return t.q.requests }

// filterRequests passes requests on to Raft, except those that ask an abstaining voter for its vote.
func (t *transport) filterRequests() {
	for {
		var rpc raft.RPC
		select {
		case rpc = <-t.NetworkTransport.Consumer():
		case <-t.q.ctx.Done():
			return
		}
		switch rpc.Command.(type) {
		case *raft.RequestVoteRequest, *raft.RequestPreVoteRequest:
			if t.q.abstaining.Load() {
				rpc.Respond(nil, errAbstaining)
				continue
			}
		}
		select {
		case t.q.requests <- rpc:
		case <-t.q.ctx.Done():
			return
		}
	}
}

// RequestPreVote comes before every candidacy, so failing it keeps an abstaining voter from standing.
// A refusal often means only that the other has yet to miss the leader, so it asks again within the same round.
func (t *transport) RequestPreVote(id raft.ServerID, addr raft.ServerAddress,
	req *raft.RequestPreVoteRequest, resp *raft.RequestPreVoteResponse,
) error {
	if t.q.abstaining.Load() {
		return errAbstaining
	}
	for giveUp := time.Now().Add(electionTimeout); ; {
		began := time.Now()
		err := t.NetworkTransport.RequestPreVote(id, addr, req, resp)
		if err == nil {
			t.q.noteDelay(time.Since(began))
		}
		if err != nil || resp.Granted || resp.Term > req.Term || time.Now().After(giveUp) ||
			!clock.Sleep(t.q.ctx, turnLength*8/5) || t.q.Status().Leader >= 0 {
			return err
		}
	}
}

// RequestVote asks again after a quick failure, since the pooled connections may be to an earlier run of that voter.
// Raft would wait for its next election.
func (t *transport) RequestVote(id raft.ServerID, addr raft.ServerAddress,
	req *raft.RequestVoteRequest, resp *raft.RequestVoteResponse,
) error {
	for began, retries := time.Now(), 0; ; retries++ {
		err := t.NetworkTransport.RequestVote(id, addr, req, resp)
		if err == nil || retries == pooledConns || time.Since(began) > turnLength {
			return err
		}
	}
}

// AppendEntries hides failures from Raft, whose back-off would leave a restarted follower waiting for up to 10 s.
// It also holds each heartbeat until the next beat, since Raft would send ten in every timeout.
func (t *transport) AppendEntries(id raft.ServerID, addr raft.ServerAddress,
	req *raft.AppendEntriesRequest, resp *raft.AppendEntriesResponse,
) error {
	t.q.setTimeouts(0) // It may have been elected just now.
	isHeartbeat := req.PrevLogEntry == 0 && req.LeaderCommitIndex == 0 && len(req.Entries) == 0
	if isHeartbeat && t.q.backoff.timeout() > electionTimeout {
		return t.slowHeartbeat(id, addr, *req)
	}
	if isHeartbeat {
		clock.Sleep(t.q.ctx, clock.UntilBeat(heartbeatInterval))
	}
	for {
		err := t.NetworkTransport.AppendEntries(id, addr, req, resp)
		if err == nil || !clock.Sleep(t.q.ctx, retryInterval) {
			return err
		}
		if status := t.q.Status(); !status.Leading || status.Term != req.Term {
			return err
		}
	}
}

// slowHeartbeat lets a leader stay while things are slow. Raft steps down unless a heartbeat is answered within the
// shortest timeout, and that limit cannot be changed. So this does not wait for the answer, and fails only once an
// earlier heartbeat has failed. No commit rests on a heartbeat.
func (t *transport) slowHeartbeat(id raft.ServerID, addr raft.ServerAddress, req raft.AppendEntriesRequest) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	last := t.heartbeats[id]
	if !last.waiting && time.Since(last.sentAt) > t.q.backoff.timeout()/delaysPerTimeout {
		t.heartbeats[id] = heartbeat{waiting: true, sentAt: time.Now(), err: last.err}
		t.q.tasks.Go(func() {
			err := t.NetworkTransport.AppendEntries(id, addr, &req, new(raft.AppendEntriesResponse))
			t.mu.Lock()
			defer t.mu.Unlock()
			t.heartbeats[id] = heartbeat{sentAt: t.heartbeats[id].sentAt, err: err}
		})
	}
	return last.err
}

// heartbeat is the last one that slowHeartbeat sent to a voter.
type heartbeat struct {
	sentAt  time.Time
	waiting bool
	err     error
}

// streams gives Raft connections that the node has dialled or accepted. Raft knows its peers by node id alone,
// because it keeps addresses in its log and ports change.
type streams struct{ q *Quorum }

func (s streams) Accept() (net.Conn, error) {
	select {
	case conn := <-s.q.accepted:
		return conn, nil
	case <-s.q.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (s streams) Dial(addr raft.ServerAddress, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(s.q.ctx, max(timeout, s.q.backoff.timeout()))
	defer cancel()
	conn, err := s.q.options.Dial(ctx, nodeID(raft.ServerID(addr)))
	if err != nil {
		return nil, err
	}
	return s.q.own(conn), nil
}

func (streams) Close() error     { return nil }
func (s streams) Addr() net.Addr { return nodeAddr(s.q.options.ID) }

type nodeAddr int32

func (nodeAddr) Network() string  { return "node" }
func (a nodeAddr) String() string { return strconv.Itoa(int(a)) }

// nodeID is -1 for the empty id, which Raft uses for "nobody".
func nodeID(id raft.ServerID) int32 {
	n, err := strconv.ParseInt(string(id), 10, 32)
	if err != nil {
		return -1
	}
	return int32(n)
}

// ownedConn closes with the quorum, so that no call in progress holds up a shutdown.
type ownedConn struct {
	net.Conn
	closed  context.Context
	close   context.CancelFunc
	backoff *backoff
}

func (q *Quorum) own(conn net.Conn) ownedConn {
	ctx, cancel := context.WithCancel(q.ctx)
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	return ownedConn{conn, ctx, cancel, &q.backoff}
}

// SetDeadline gives a call longer while the elections are backed off, since a new connection would be slower still.
func (c ownedConn) SetDeadline(t time.Time) error {
	if !t.IsZero() {
		t = t.Add(c.backoff.timeout() - electionTimeout)
	}
	return c.Conn.SetDeadline(t)
}

func (c ownedConn) Close() error {
	c.close()
	return nil
}

// Serve gives Raft a connection from another voter, and returns when it is closed.
func (q *Quorum) Serve(conn net.Conn) {
	owned := q.own(conn)
	select {
	case q.accepted <- owned:
	case <-q.ctx.Done():
	}
	<-owned.closed.Done()
	select {
	case q.hungUp <- struct{}{}:
	default:
	}
}
