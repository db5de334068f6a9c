// Package audit finds an application's mistakes in what passes the brokers' door: writes that were stored twice or out
// of order, records that were lost or skipped, and transactions that were left open.
//
//   - A false alarm is worse than a miss. Where the evidence has two readings, the application gets the kind one.
//   - The rules do no I/O and start no goroutine. They are told of requests, and ask the Cluster what the logs hold.
//   - Everything in it has a bound. Where one is reached, the report says what is no longer seen.
package audit

import (
	"fmt"
	"iter"
	"sync"
	"time"

	"github.com/minikafka/minikafka/internal/metadata"
)

// Partition is told apart by its topic's id, so a topic that is made again has no past.
type Partition struct {
	TopicID metadata.UUID
	Topic   string
	Index   int32
}

func (p Partition) String() string { return fmt.Sprint(p.Topic, "-", p.Index) }

// Cluster is what the rules need to know beside the requests. Each answer is the leader's, and without one is unknown.
type Cluster interface {
	// Start is the first offset that the partition still has, or 0.
	Start(p Partition) int64
	// End is the offset that the next record will get, or 0.
	End(p Partition) int64
	// EpochEnd is the offset below which what was written in a leader epoch is still in the log.
	EpochEnd(p Partition, epoch int32) (end int64, known bool)
	// Offsets yields those of the committed records from one offset up to another, without markers and aborted ones.
	// It ends with to if it has read them all.
	Offsets(p Partition, from, to int64) iter.Seq[int64]
	// Since is how old something is, with skipped time.
	Since(t time.Time) time.Duration
}

// Conn stands for one connection, and is closed when that ends.
type Conn <-chan struct{}

func (c Conn) closed() bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// Auditor is the bookkeeping of one cluster. It is safe for concurrent use.
type Auditor struct {
	cluster Cluster

	mu        sync.Mutex
	findings  findings
	resetting bool
	observed
}

// observed is what a reset of the cluster wipes.
type observed struct {
	partitions   map[Partition]*partition
	keys         map[uint64]placement // By the hash of topic and key.
	tombstones   int                  // In all partitions.
	recordRuns   int                  // Likewise.
	arrivals     int64                // How many batches have come.
	writers      map[writerID]*writer
	contents     map[acknowledgement]bool
	transactions map[string]*transaction
	members      map[member]sender
	producers    map[Conn]*producerConn
	habits       map[string]habit // By the family of a client id.
}

// sender is a client id on a connection.
type sender struct {
	client  string
	conn    Conn
	library *library
}

// partition is what is known of the writes to one, and the reads of it.
type partition struct {
	Partition
	writes
	reads
}

// Bounds on what is observed.
const (
	maxPartitions   = 100_000
	maxKeys         = 1_000_000
	maxContents     = 1_000_000
	maxRecordRuns   = 1_000_000
	maxWriters      = 100_000
	maxTombstones   = 100_000
	maxTransactions = 100_000
	maxMembers      = 100_000
	maxConns        = 100_000
	maxPerPartition = 256 // Of each of: batches in doubt, producers, readers, groups, and runs of sent offsets.
)

// New returns an auditor that has seen nothing.
func New(cluster Cluster) *Auditor { return &Auditor{cluster: cluster, observed: newObserved()} }

func newObserved() observed {
	return observed{
		partitions: map[Partition]*partition{}, keys: map[uint64]placement{}, transactions: map[string]*transaction{},
		members: map[member]sender{}, producers: map[Conn]*producerConn{}, habits: map[string]habit{},
		writers: map[writerID]*writer{}, contents: map[acknowledgement]bool{},
	}
}

// partition returns nil for one that does not exist or is not watched, and for all during a reset.
func (a *Auditor) partition(topic *metadata.Topic, index int32) *partition {
	if a.resetting {
		return nil
	}
	return a.partitionEvenInReset(topic, index)
}

func (a *Auditor) partitionEvenInReset(topic *metadata.Topic, index int32) *partition {
	if topic.Partition(index) == nil || metadata.IsInternal(topic.Name) {
		return nil
	}
	id := Partition{topic.ID, topic.Name, index}
	if a.partitions[id] == nil && a.hasRoom(len(a.partitions), maxPartitions, "partitions") {
		end := a.cluster.End(id)
		a.partitions[id] = &partition{id, writes{unseenUpTo: end}, reads{inheritedUpTo: end}}
	}
	return a.partitions[id]
}

// hasRoom notes a blind spot if there is none.
func (a *Auditor) hasRoom(count, limit int, what string) bool {
	if count >= limit && !a.findings.blind[what] {
		a.findings.loseSight(what, fmt.Sprintf("The audit follows up to %d %s, and cannot judge further ones.", limit, what))
	}
	return count < limit
}

// Report gives all that was found so far. With final, the application has ended, so what it has left open counts.
func (a *Auditor) Report(final bool) Report {
	a.mu.Lock()
	defer a.mu.Unlock()
	all := a.findings.clone()
	a.inspect(&all, func(Conn) bool { return final })
	return all.report()
}

// AroundReset keeps the findings that a reset of the cluster would hide. The caller resets all but the spared topics,
// and then calls done. In between, no rule applies: records that vanish then are not lost. The auditor may be nil.
func (a *Auditor) AroundReset(spared map[string]bool) (done func()) {
	if a == nil {
		return func() {}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.inspect(&a.findings, Conn.closed)
	a.forget(func(p Partition) bool { return spared[p.Topic] })
	a.resetting = true
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.resetting = false
	}
}

// Clear drops the findings too.
func (a *Auditor) Clear() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.findings = findings{}
	a.forget(func(Partition) bool { return true })
}

// forget wipes what was observed, except what consumers were sent of the records that stay: they may yet commit those.
func (a *Auditor) forget(stays func(Partition) bool) {
	before := a.partitions
	a.observed = newObserved()
	for id, p := range before {
		if stays(id) {
			kept := reads{sent: p.sent, inheritedUpTo: p.inheritedUpTo}
			a.partitions[id] = &partition{id, writes{unseenUpTo: a.cluster.End(id)}, kept}
		}
	}
}

// inspect applies the rules that no request sets off. gone says whether the client of a connection has ended.
func (a *Auditor) inspect(into *findings, gone func(Conn) bool) {
	for _, p := range a.partitions {
		a.checkAcknowledged(into, p)
		for _, g := range p.groups {
			a.checkOvertaken(into, p, g, g.nextToRead())
		}
	}
	for _, t := range a.transactions {
		a.checkAbandoned(into, t, gone)
	}
	for _, w := range a.writers {
		w.judge(into)
	}
	a.noteHabits(into, gone)
}
