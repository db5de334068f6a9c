package simulation

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
)

const (
	requestTimeout = 1200 * time.Millisecond
	backoff        = 100 * time.Millisecond
)

// client sends requests as they are, so that no library's care hides a broker's mistake. It keeps using a leader until
// that fails, and gives up on a request that may yet arrive, as real clients do.
type client struct {
	ctx     context.Context
	world   *world
	random  *rand.Rand
	conns   map[int32]*protocol.Client
	leaders map[partitionName]int32
}

type partitionName struct {
	topic string
	index int32
}

func (w *world) newClient(ctx context.Context, random *rand.Rand) *client {
	return &client{ctx, w, rand.New(rand.NewPCG(random.Uint64(), 0)), map[int32]*protocol.Client{}, map[partitionName]int32{}}
}

// work runs a new client in the background.
func (w *world) work(ctx context.Context, random *rand.Rand, group *sync.WaitGroup, do func(*client)) {
	c := w.newClient(ctx, random)
	group.Go(func() {
		defer c.close()
		do(c)
	})
}

func (c *client) close() {
	for _, conn := range c.conns {
		conn.Close()
	}
}

// pause reports false once the client is to stop.
func (c *client) pause(d time.Duration) bool { return clock.Sleep(c.ctx, d) }

func ask[Resp kmsg.Response](c *client, id int32, req kmsg.Request) (resp Resp, err error) {
	ctx, cancel := context.WithTimeout(c.ctx, requestTimeout)
	defer cancel()
	if c.conns[id] == nil {
		conn, err := c.world.network.Host(clientHost).Dial(ctx, addrOf(id))
		if err != nil {
			return resp, err
		}
		c.conns[id] = protocol.NewClient(conn, "simulation")
	}
	answer, err := c.conns[id].Do(ctx, req)
	if err != nil {
		c.conns[id].Close()
		delete(c.conns, id)
		return resp, err
	}
	return answer.(Resp), nil
}

// askLeader sends a request once. After a failure, it looks the leader up again.
func askLeader[Resp kmsg.Response](c *client, p partitionName, req kmsg.Request, code func(Resp) int16) (resp Resp, err error) {
	if c.leaders[p] <= 0 {
		c.leaders[p] = c.findLeader(p)
	}
	if c.leaders[p] <= 0 {
		return resp, kerr.LeaderNotAvailable
	}
	if resp, err = ask[Resp](c, c.leaders[p], req); err == nil {
		err = kerr.ErrorForCode(code(resp))
	}
	if err != nil {
		delete(c.leaders, p)
	}
	return resp, err
}

func (c *client) findLeader(p partitionName) int32 {
	resp, err := ask[*kmsg.MetadataResponse](c, 1+c.random.Int32N(nodeCount), &kmsg.MetadataRequest{
		Version: 12, AllowAutoTopicCreation: metadata.IsInternal(p.topic), Topics: []kmsg.MetadataRequestTopic{{Topic: &p.topic}},
	})
	if err != nil || len(resp.Topics[0].Partitions) == 0 {
		return -1
	}
	return resp.Topics[0].Partitions[p.index].Leader
}

// insist repeats a request until it succeeds, is refused for good, or the client stops.
func insist[Resp kmsg.Response](c *client, p partitionName, req kmsg.Request, code func(Resp) int16) (Resp, error) {
	for {
		resp, err := askLeader(c, p, req, code)
		refusal, refused := errors.AsType[*kerr.Error](err)
		if err == nil || refused && !refusal.Retriable && !errors.Is(err, kerr.ConcurrentTransactions) {
			return resp, err
		}
		if !c.pause(backoff) {
			return resp, c.ctx.Err()
		}
	}
}
