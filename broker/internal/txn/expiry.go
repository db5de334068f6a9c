package txn

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/minikafka/minikafka/broker/internal/shard"
)

// Expire aborts the transactions that have timed out and forgets the ids that have long been idle, without waiting
// for the periodic checks. It waits briefly for the markers of each abort.
func (c *Coordinator) Expire(ctx context.Context) error {
	aborted := map[string]*machine{}
	err := c.shards.Each(ctx, func(m *machine) {
		m.forgetIdle()
		for _, id := range m.abortTimedOut() {
			aborted[id] = m
		}
	})
	for id, m := range aborted {
		m.awaitEnd(ctx, id)
	}
	return err
}

// scheduleChecks keeps each check running for as long as there is an id that it could apply to.
func (m *machine) scheduleChecks(t transaction) {
	if t.state == ongoing {
		m.schedule(&m.timeoutCheck, m.AbortTimedOutInterval, func() { m.abortTimedOut() })
	}
	m.schedule(&m.idCheck, m.RemoveExpiredInterval, m.forgetIdle)
}

func (m *machine) schedule(timer *shard.Timer, interval time.Duration, check func()) {
	if timer.IsSet() {
		return
	}
	m.env.Schedule(timer, interval, func() {
		check()
		for _, t := range m.transactions {
			m.scheduleChecks(t)
		}
	})
}

func (m *machine) ageMillis(stamp int64) int64 {
	return m.Clock.Since(time.UnixMilli(stamp)).Milliseconds()
}

// matching lists ids in order.
func (m *machine) matching(wanted func(transaction) bool) []string {
	ids := slices.DeleteFunc(slices.Collect(maps.Keys(m.transactions)), func(id string) bool {
		return !wanted(m.transactions[id])
	})
	slices.Sort(ids)
	return ids
}

func (m *machine) abortTimedOut() []string {
	ids := m.matching(func(t transaction) bool {
		return t.state == ongoing && m.ageMillis(t.startedAt) > int64(t.timeoutMillis)
	})
	for _, id := range ids {
		t := m.transactions[id]
		m.Logger.Info("aborting a transaction that has outlived its timeout",
			"transactional_id", id, "transaction.timeout.ms", t.timeoutMillis)
		m.propose(t.fenced())
	}
	return ids
}

func (m *machine) forgetIdle() {
	for _, id := range m.matching(func(t transaction) bool {
		return t.state != ongoing && !t.isEnding() && m.ageMillis(t.updatedAt) >= m.IDExpiration.Milliseconds()
	}) {
		m.env.Propose(shard.Batch{Records: []shard.Record{{Key: recordKey(id)}}}, func() { delete(m.transactions, id) })
	}
}
