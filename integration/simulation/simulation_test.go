package simulation

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol/record"
)

const strikes = 8

// histories is how many run unless SIM_HISTORIES says otherwise.
const histories = 10

func setting(t *testing.T, name string, otherwise uint64) uint64 {
	t.Helper()
	if os.Getenv(name) == "" {
		return otherwise
	}
	value, err := strconv.ParseUint(os.Getenv(name), 10, 64)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return value
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestHistories(t *testing.T) { forEachSeed(t, simulate) }

func forEachSeed(t *testing.T, history func(*testing.T, uint64)) {
	t.Helper()
	forSeeds(t, setting(t, "SIM_SEED", 1), setting(t, "SIM_HISTORIES", histories), inBubble(history))
}

func inBubble(history func(*testing.T, uint64)) func(*testing.T, uint64) {
	return func(t *testing.T, seed uint64) { synctest.Test(t, func(t *testing.T) { history(t, seed) }) }
}

func forSeeds(t *testing.T, first, count uint64, history func(*testing.T, uint64)) {
	t.Helper()
	all := t
	for seed := first; seed < first+count; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			if os.Getenv("SIM_ALL") != "" { // They run in turn, go on after a failure, and say at once how each ended.
				t.Cleanup(func() { fmt.Printf("seed %d passed=%v\n", seed, !t.Failed()) })
			} else {
				t.Parallel()
				if all.Failed() {
					t.Skip("another history has failed")
				}
			}
			history(t, seed)
		})
	}
}

func simulate(t *testing.T, seed uint64) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	w := newWorld(t, seed%3 == 0)
	h := w.history
	reading, stopReading := context.WithCancel(t.Context())
	writing, stopWriting := context.WithCancel(reading)
	n := &nemesis{world: w, random: random, client: w.newClient(reading, random)}
	var readers, writers sync.WaitGroup
	defer func() {
		stopWriting()
		stopReading()
		writers.Wait()
		readers.Wait()
		n.client.close()
		w.close(seed)
	}()
	eventually(t, "the cluster starts", w.recovered)
	if err := errors.Join(n.client.create(topic, partitions, nil), n.client.create(table.topic, 1, tableSettings(seed)),
		n.client.create(scratch.topic, 1, nil), n.client.startQueue()); err != nil {
		t.Fatal(err)
	}

	work := func(ctx context.Context, group *sync.WaitGroup, do func(*client)) { w.work(ctx, random, group, do) }
	for partition := range int32(partitions) {
		work(writing, &writers, func(c *client) { (&producer{client: c, history: h}).writeRecords(partition) })
		work(reading, &readers, func(c *client) { c.consume(h, partition, false) })
		work(reading, &readers, func(c *client) { c.consume(h, partition, true) })
	}
	work(writing, &writers, func(c *client) { (&producer{client: c, history: h, transactionalID: new("txn")}).writeTransactions() })
	work(writing, &writers, func(c *client) { (&producer{client: c, history: h, transactionalID: new("table")}).writeTable() })
	work(writing, &writers, (*client).writeScratch)
	work(writing, &writers, func(c *client) { c.commitOffsets(h) })
	topicID := w.broker(1).View().Topics[topic].ID
	for range 2 {
		work(reading, &readers, func(c *client) { c.workQueue(h, topicID) })
	}

	time.Sleep(time.Second)
	for range strikes {
		n.strike()
	}
	// The writers stop first, so that the cluster must recover and serve all that it has with no new write to help.
	stopWriting()
	writers.Wait()
	n.mend()
	var stored []sighting
	var keys []string
	eventually(t, "the cluster recovers", func() (err error) {
		if err = w.recovered(); err == nil {
			stored, err = w.agreedRecords(h)
		}
		if err == nil {
			keys, err = n.client.tableKeys()
		}
		if err == nil {
			err = n.checkScratch()
		}
		if err == nil {
			err = h.checkQueue(stored)
		}
		return err
	})
	offset, err := n.client.committedOffset()
	stopReading()
	readers.Wait()
	if err == nil {
		err = h.check(stored, offset)
	}
	if err != nil {
		t.Error(err)
	}
	if err := checkTable(h.tableChanges, keys); err != nil {
		t.Errorf("%s: %v", violation, err)
	}
	if len(h.acknowledged) == 0 || len(h.readCommitted) == 0 || h.lastCommit < 0 {
		t.Error("the clients got nothing done, so the history shows nothing")
	}
}

// eventually wants a condition to hold for longer than any request that is still on its way can take.
func eventually(t *testing.T, what string, check func() error) {
	t.Helper()
	var err error
	for deadline, held := time.Now().Add(time.Minute), 0; time.Now().Before(deadline); time.Sleep(250 * time.Millisecond) {
		if err = check(); err != nil {
			held = 0
			continue
		}
		held++
		if held == 3 {
			return
		}
	}
	t.Fatalf("%s: not within a minute: %s: %v", violation, what, err)
}

// agreedRecords returns the stored records once all replicas hold the same, and every consumer has come to their end.
func (w *world) agreedRecords(h *history) (stored []sighting, err error) {
	for partition := range int32(partitions) {
		var first []sighting
		for id := int32(1); id <= nodeCount; id++ {
			l := w.node(id).Broker().Store().Find(topic, partition)
			records, err := recordsOf(l)
			if id == 1 {
				first = records
			}
			if err != nil || !slices.Equal(records, first) {
				return nil, fmt.Errorf("nodes 1 and %d differ on partition %d (%w)", id, partition, err)
			}
			end := int64(l.Offsets().End)
			h.locked(func() {
				if h.positions[consumerName{partition, false}] != end || h.positions[consumerName{partition, true}] != end {
					err = fmt.Errorf("consumers are stuck short of offset %d in partition %d: %v", end, partition, h.positions)
				}
			})
			if err != nil {
				return nil, err
			}
		}
		stored = append(stored, first...)
	}
	return stored, nil
}

func recordsOf(l *log.Log) (records []sighting, _ error) {
	for offset := l.Offsets().Start; offset < l.Offsets().End; {
		found, err := l.Read(offset, 1<<20, true, log.ToEnd)
		if err != nil {
			return nil, err
		}
		run, err := found.AppendTo(nil)
		found.Release()
		if err != nil || len(run) == 0 {
			return nil, fmt.Errorf("nothing to read at offset %d (%w)", offset, err)
		}
		for batch, err := range record.Batches(run) {
			if err != nil {
				return nil, err
			}
			s := batch.Scan()
			for s.Next() && !batch.IsControl() {
				records = append(records, sighting{l.ID().Partition, int64(s.Record.Offset), string(s.Record.Value)})
			}
			s.Close()
			offset = batch.NextOffset()
		}
	}
	return records, nil
}
