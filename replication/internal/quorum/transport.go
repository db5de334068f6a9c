package quorum

import (
	"context"
	"errors"
	"net"
	"strconv"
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

// transport is Raft's own, but it paces heartbeats, keeps calling a dead follower, and enforces abstention.
type transport struct {
	*raft.NetworkTransport
	q        *Quorum
	requests chan raft.RPC
}

func newTransport(q *Quorum) *transport {
	t := &transport{q: q, requests: make(chan raft.RPC)}
	t.NetworkTransport = raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
		Stream: streams{q}, Timeout: rpcTimeout, MaxPool: 2,
		Logger: hclog.NewNullLogger(), // Its goroutines may outlive Close by a moment, and the logger may not.
		// The controller has one entry under way at a time, so a pipeline would gain nothing.
		MaxRPCsInFlight: 1,
	})
	q.tasks.Go(t.filterRequests)
	return t
}

func (t *transport) Consumer() <-chan raft.RPC { return t.requests }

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
		case t.requests <- rpc:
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

// AppendEntries hides failures from Raft, whose back-off would leave a restarted follower waiting for up to 10 s.
// It also holds each heartbeat until the next beat, since Raft would send ten in every timeout. While things are slow
// it does not, because a leader steps down unless a heartbeat is answered within the shortest timeout.
func (t *transport) AppendEntries(id raft.ServerID, addr raft.ServerAddress,
	req *raft.AppendEntriesRequest, resp *raft.AppendEntriesResponse,
) error {
	t.q.setTimeouts(0) // It may have been elected just now.
	isHeartbeat := req.PrevLogEntry == 0 && req.LeaderCommitIndex == 0 && len(req.Entries) == 0
	if isHeartbeat && t.q.backoff.timeout() == electionTimeout {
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
	ctx, cancel := context.WithTimeout(s.q.ctx, timeout)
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
	closed context.Context
	close  context.CancelFunc
}

func (q *Quorum) own(conn net.Conn) ownedConn {
	ctx, cancel := context.WithCancel(q.ctx)
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	return ownedConn{conn, ctx, cancel}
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
}
