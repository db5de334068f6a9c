// Package group is the group coordinator: it decides who reads which partition, and remembers how far each group got.
//
// It speaks four protocols, each behind the interface in membership.go. In the classic one (classic_*.go) all members
// stop, join, and let one of themselves assign. In the consumer protocol of KIP-848 (consumer_*.go) the coordinator
// assigns, and each member moves toward its target on its own. A group changes from one to the other as its members do
// (migration*.go). Streams groups (streams*.go) move in the same way, but hand out tasks. The members of share groups
// (share*.go) read partitions together. Between any two events:
//   - Replaying __consumer_offsets gives the same offsets, each classic group as of its last completed rebalance,
//     and every other group as it is.
//   - In a consumer group a partition has at most one owner, who keeps it until it reports having let go.
//   - A refused request leaves its group as it was, and asking about a group does not create it.
package group

import (
	"context"
	"log/slog"
	"maps"
	"sync"

	"github.com/minikafka/minikafka/broker/internal/shard"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/clock"
)

// Options are what a Coordinator needs from its broker.
type Options struct {
	config.Groups
	Catalog     func() Catalog // Returns the latest.
	ShareStates ShareStates
	Clock       clock.Clock
	Logger      *slog.Logger
}

// Client is the sender of a request.
type Client struct {
	ID   string
	Host string
	// MayDescribe keeps a regular expression from matching topics that its sender may not know of.
	MayDescribe func(topic string) bool
}

// Coordinator serves the groups whose partitions of __consumer_offsets this node leads.
type Coordinator struct {
	options      Options
	shards       *shard.Runtime[*machine]
	groupCounts  groupCounts
	stateChanges groupLocks
	pace         pace
}

// New returns a coordinator that leads nothing yet.
func New(options Options) *Coordinator {
	c := &Coordinator{options: options}
	c.shards = shard.New(shard.Options[*machine]{
		New: func(env *shard.Env) *machine {
			return &machine{Options: &c.options, env: env, groupCounts: &c.groupCounts, pace: &c.pace}
		},
		CommitTimeout: options.OffsetsCommitTimeout,
		Logger:        options.Logger,
	})
	return c
}

// Lead says how many partitions __consumer_offsets has, and which of them this node leads.
func (c *Coordinator) Lead(partitions int32, led map[shard.Lease]shard.Journal) {
	c.shards.Lead(partitions, led)
	c.groupCounts.retain(led)
}

// Close answers the requests that wait, and waits for the coordinator's goroutines.
func (c *Coordinator) Close() { c.shards.Close() }

// Expire deletes the offsets and groups that are due, without waiting for the periodic check.
func (c *Coordinator) Expire(ctx context.Context) error { return c.shards.Each(ctx, (*machine).expire) }

// groupCounts counts the groups of each shard, since minikafka.max.groups applies to all of them together.
type groupCounts struct {
	mu     sync.Mutex
	groups map[shard.Lease]int
}

func (c *groupCounts) set(lease shard.Lease, groups int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.groups == nil {
		c.groups = map[shard.Lease]int{}
	}
	c.groups[lease] = groups
}

func (c *groupCounts) retain(led map[shard.Lease]shard.Journal) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.groups, func(lease shard.Lease, _ int) bool { return led[lease] == nil })
}

func (c *groupCounts) total() (groups int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, n := range c.groups {
		groups += n
	}
	return groups
}
