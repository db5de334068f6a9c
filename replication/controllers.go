package replication

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/replication/internal/quorum"
)

const (
	callTimeout       = followWait + 2*time.Second
	maxControlBackoff = 50 * time.Millisecond
	// Once there has been no controller for slowAfter, the pauses grow with the wait, up to maxSlowBackoff. Asking
	// more often would only slow down the election on a busy machine.
	slowAfter      = time.Second
	maxSlowBackoff = 2 * time.Second
)

// controllers finds the controller among the voters, and sends it a broker's requests.
type controllers struct {
	local        *Voter // Set if it is the only voter; then there are no addresses.
	addrs        []string
	heartbeatNow []signal // By address: send the next heartbeat now.
	peers        *protocol.Peers

	mu            sync.Mutex
	current       int // The address at which to try the controller first.
	status        quorum.Status
	leading       int             // The address that gave that status.
	answering     []bool          // By address: whether the last heartbeat was answered.
	currentCtx    context.Context // Ends when current changes, so that no call hangs on a voter that has gone silent.
	cancelCurrent context.CancelFunc
	found         broadcast // Fires whenever a voter says that it leads.
}

func newControllers(o MemberOptions) *controllers {
	c := &controllers{local: o.SoleVoter, addrs: o.Voters, peers: protocol.NewPeers(o.DialVoter)}
	for range c.addrs {
		c.heartbeatNow = append(c.heartbeatNow, newSignal())
	}
	c.status.Leader, c.answering = -1, make([]bool, len(c.addrs))
	c.currentCtx, c.cancelCurrent = context.WithCancel(context.Background())
	return c
}

// call keeps trying until the controller answers or ctx ends.
func (c *controllers) call(ctx context.Context, req *request) (*response, error) {
	var backoff time.Duration
	began := time.Now()
	for attempt := 1; ; attempt++ {
		asked := time.Now()
		resp, err := c.try(ctx, req)
		if err == nil && resp.isFinal(req) {
			return resp, resp.err()
		}
		if err == nil {
			c.awaitController(ctx, quorum.Rest(time.Since(asked)))
		}
		if attempt%max(len(c.addrs), 1) == 0 {
			backoff = nextBackoff(backoff, maxControlBackoff)
			clock.Sleep(ctx, backoff)
			c.awaitController(ctx, min(time.Since(began)-slowAfter, maxSlowBackoff))
		}
		if ctx.Err() != nil {
			return nil, protocol.Errorf(kerr.RequestTimedOut,
				"no controller answered in time; a majority of the voters must be running and reach each other")
		}
	}
}

// awaitController returns when a heartbeat has found a controller, or after a timeout.
func (c *controllers) awaitController(ctx context.Context, timeout time.Duration) {
	c.mu.Lock()
	known, found := c.status.Leader >= 0, c.found.wait()
	c.mu.Unlock()
	if known || timeout <= 0 || c.local != nil {
		return
	}
	select {
	case <-found:
	case <-time.After(timeout):
	case <-ctx.Done():
	}
}

func (c *controllers) try(ctx context.Context, req *request) (*response, error) {
	if c.local != nil {
		select {
		case <-c.local.firstElected:
			req.inProcess = true
			return c.local.handle(ctx, req), nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	c.mu.Lock()
	i, currentCtx := c.current, c.currentCtx
	c.mu.Unlock()
	callCtx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	defer context.AfterFunc(currentCtx, cancel)()
	resp, err := c.send(callCtx, c.peers, i, req)
	if (err != nil && ctx.Err() == nil) || (err == nil && !resp.isFinal(req)) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.currentCtx == currentCtx {
			c.switchTo((i + 1) % len(c.addrs))
		}
	}
	return resp, err
}

// send asks one voter, and learns from its answer whether it leads.
func (c *controllers) send(ctx context.Context, peers *protocol.Peers, i int, req *request) (*response, error) {
	resp, err := protocol.Call[response](ctx, peers, c.addrs[i], protocol.KeyControl, req)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if resp.Status.Leading && resp.Status.Term >= c.status.Term && resp.Code != kerr.InconsistentClusterID.Code {
		if !c.answering[i] || i != c.leading { // A new controller must hear from this broker to notice its death.
			c.heartbeatNow[i].raise()
		}
		c.status, c.leading = resp.Status, i
		c.switchTo(i)
		c.found.fire()
	}
	return &resp, nil
}

func (c *controllers) switchTo(i int) {
	if i != c.current {
		c.cancelCurrent()
		c.current = i
		c.currentCtx, c.cancelCurrent = context.WithCancel(context.Background())
	}
}

// noteHeartbeat forgets a controller that has gone silent or stepped down.
func (c *controllers) noteHeartbeat(i int, resp *response) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.answering[i] = resp != nil
	if i == c.leading && (resp == nil || !resp.Status.Leading) {
		c.status.Leader = -1
	}
}

func (c *controllers) answers(addr string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.Index(c.addrs, addr)
	return i >= 0 && c.answering[i]
}

// leader is the id of the controller, or -1 if none is being heard from.
func (c *controllers) leader() int32 {
	if c.local != nil {
		return c.local.Leader()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.status.Leader
}

// standsBy reports that the voter at an address answers, and that another is the controller.
func (c *controllers) standsBy(i int) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.answering[i] && c.status.Leader >= 0 && i != c.leading
}
