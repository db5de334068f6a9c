package audit

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/internal/traffic/activity"
)

// A fetch names no group. A connection is taken to read for one when its client has just asked for that group's offset,
// and then begins to fetch there.

// reads are the consumers of one partition, and what they were sent.
type reads struct {
	sent        spans // To any consumer.
	deletedUpTo int64 // On purpose.
	// inheritedUpTo is where the log ended when the audit first saw it. Who was sent those records is not known.
	inheritedUpTo int64
	readers       map[Conn]*reader
	groups        map[string]*group
}

// reader is one connection's position.
type reader struct {
	sender
	next  int64
	group *group // Nil if none is known.
}

const unknown = -1

// group is one group's progress in one partition.
type group struct {
	name, client string
	committed    int64
	began        int64   // Where it first fetched, which counts until its first commit.
	reached      int64   // How far it was sent records.
	reader       *reader // Its latest.
	hasMembers   bool
	seenStarting bool // A client has asked for its offset.

	asking map[string]int64 // The clients that were told its offset and have not fetched since.
}

type commit struct {
	partition          *partition
	group, client      string
	offset             int64
	member, byOperator bool
}

// group returns nil past the limit.
func (a *Auditor) group(p *partition, name string) *group {
	if p.groups[name] == nil && a.hasRoom(len(p.groups), maxPerPartition, "groups of a partition") {
		if p.groups == nil {
			p.groups = map[string]*group{}
		}
		p.groups[name] = &group{name: name, committed: unknown, began: unknown, reached: unknown, asking: map[string]int64{}}
	}
	return p.groups[name]
}

// nextToRead is the first offset that the group would miss if it were deleted now.
func (g *group) nextToRead() int64 {
	if g.committed != unknown && g.reader != nil && !g.reader.conn.closed() {
		return max(g.committed, g.reached)
	}
	return g.committed
}

func (a *Auditor) toldOffset(p *partition, name, client string, offset int64) {
	if g := a.group(p, name); g != nil {
		if len(g.asking) == maxPerPartition { // Tools ask too, and never fetch.
			clear(g.asking)
		}
		g.asking[client] = offset
		g.seenStarting = true
		if offset == unknown {
			g.committed = unknown // Its offsets may have expired.
		}
	}
}

func (a *Auditor) fetched(p *partition, s sender, f activity.Fetched) {
	outOfRange := f.ErrorCode == kerr.OffsetOutOfRange.Code
	if f.ErrorCode != 0 && !outOfRange {
		return
	}
	if f.Next > f.From {
		p.sent.add(span{f.From, f.Next})
		if !a.hasRoom(len(p.sent)-1, maxPerPartition, "separate runs of read offsets") {
			p.sent.add(span{p.sent[0].from, p.sent[1].to})
		}
	}
	if a.resetting {
		return
	}
	r := a.reader(p, s)
	if r == nil {
		return
	}
	if r.next != f.From {
		a.moved(p, r, f.From)
	}
	r.next = f.Next
	if g := r.group; g != nil && outOfRange {
		if g.committed != unknown || g.reached != unknown { // Or it has just begun, at an offset of its own choice.
			a.checkOvertaken(&a.findings, p, g, max(f.From, g.committed))
		}
		g.committed, g.began, g.reached = unknown, unknown, unknown // It now starts anew, as auto.offset.reset says.
	} else if g != nil {
		g.reached = f.Next
	}
}

func (a *Auditor) reader(p *partition, s sender) *reader {
	if p.readers[s.conn] == nil {
		maps.DeleteFunc(p.readers, func(c Conn, _ *reader) bool { return c.closed() })
		if p.readers == nil {
			p.readers = map[Conn]*reader{}
		}
		if a.hasRoom(len(p.readers), maxPerPartition, "consumers of a partition") {
			p.readers[s.conn] = &reader{sender: s, next: unknown}
		}
	}
	return p.readers[s.conn]
}

// moved sees a reader fetch from somewhere else than where it had come to, and finds out whom it reads for.
func (a *Auditor) moved(p *partition, r *reader, from int64) {
	var fits []*group
	for _, g := range p.groups {
		told, asked := g.asking[r.client]
		reconnected := r.group == nil && g.client == r.client && g.reached == from && g.reader.conn.closed()
		if asked && (told == from || told == unknown) || reconnected {
			fits = append(fits, g)
		}
	}
	if len(fits) == 1 {
		g := fits[0]
		if _, resumed := g.asking[r.client]; resumed && from == g.committed {
			a.resumed(p, g, r.sender)
		}
		delete(g.asking, r.client)
		r.group, g.reader, g.client = g, r, r.client
	} else if len(fits) > 1 { // Groups that share a client id cannot be told apart.
		r.group = nil
		for _, g := range fits {
			delete(g.asking, r.client)
			g.began, g.reached = unknown, unknown
		}
	}
	if g := r.group; g != nil && g.committed == unknown {
		g.began = from
	}
}

func (a *Auditor) resumed(p *partition, g *group, s sender) {
	if g.reached > g.committed && !s.library.streams { // Streams fetches far ahead, and commits what it has handled.
		a.findings.add(subject{DeliveredAgain, s.client, g.name},
			"of group %q was sent %s %s, which the group had been sent before a rebalance or a restart and had not "+
				"committed. Make the handling idempotent, or commit when partitions are revoked.",
			g.name, p, span{g.committed, g.reached}.offsets())
	}
	a.checkTombstones(&a.findings, p, g, g.committed)
}

func (a *Auditor) committed(c commit) {
	p := c.partition
	g := a.group(p, c.group)
	if g == nil {
		return
	}
	// A consumer that assigns itself partitions commits as an operator does, but it is reading.
	reading := !g.hasMembers && slices.ContainsFunc(slices.Collect(maps.Values(p.readers)), func(r *reader) bool {
		return r.client == c.client && !r.conn.closed()
	})
	from := g.committed
	if from == unknown {
		from = g.began
	}
	if c.byOperator || !c.member && !reading {
		g.reached = unknown
	} else {
		g.client = c.client
		g.hasMembers = g.hasMembers || c.member
		if from != unknown {
			a.checkSkipped(p, g, span{from, c.offset})
		}
	}
	g.committed = max(c.offset, unknown)
	if g.client == "" {
		g.client = c.client
	}
	a.findNextRecord(p, g.committed)
}

// findNextRecord asks the log what lies ahead of a group, if the audit did not see it written.
func (a *Auditor) findNextRecord(p *partition, from int64) {
	if from == unknown || from >= p.unseenUpTo {
		return
	}
	from = max(from, a.cluster.Start(p.Partition))
	for offset := range a.cluster.Offsets(p.Partition, from, p.unseenUpTo) {
		if offset < p.unseenUpTo {
			a.noteRecords(p, span{offset, offset + 1})
		}
		return
	}
}

func (a *Auditor) checkSkipped(p *partition, g *group, passed span) {
	judged := span{max(passed.from, p.deletedUpTo), passed.to}
	if !g.seenStarting { // It may have fetched before the broker's last start, and be committing that now.
		judged.from = max(judged.from, p.inheritedUpTo)
	}
	for _, gap := range p.sent.gaps(judged) {
		start := a.cluster.Start(p.Partition)
		if gap.from < start {
			a.reportExpired(&a.findings, p, g, span{gap.from, min(gap.to, start)})
		}
		for first := range a.cluster.Offsets(p.Partition, max(gap.from, start), gap.to) {
			if first < gap.to {
				a.findings.add(subject{SkippedByCommit, g.client, g.name},
					"moved group %q from offset %d to %d in %s, over %s, which no consumer was sent. "+
						"Commit the offset after the last record that was handled.",
					g.name, passed.from, passed.to, p, span{first, gap.to}.offsets())
				return
			}
		}
	}
}

func (a *Auditor) checkOvertaken(into *findings, p *partition, g *group, next int64) {
	if next == unknown {
		return
	}
	start := a.cluster.Start(p.Partition)
	next = max(next, p.deletedUpTo)
	if next < start {
		a.reportExpired(into, p, g, span{next, start})
	}
	a.checkTombstones(into, p, g, next)
}

func (a *Auditor) reportExpired(into *findings, p *partition, g *group, gone span) {
	if first, found := p.records.firstIn(gone); found { // No consumer misses a marker or an aborted record.
		gone.from = first
		into.add(subject{ExpiredUnread, g.client, g.name},
			"of group %q had not read %s %s when retention deleted them. "+
				"Raise retention.ms or retention.bytes, or have the group keep up.", g.name, p, gone.offsets())
	}
}

// checkTombstones looks for one that is gone, though the group has read its key and has yet to come to it.
func (a *Auditor) checkTombstones(into *findings, p *partition, g *group, next int64) {
	var awaited []int64
	start := a.cluster.Start(p.Partition)
	for _, t := range p.tombstones {
		if t.keySince < next && max(next, start) <= t.offset && len(p.sent.gaps(span{t.keySince, t.keySince + 1})) == 0 {
			awaited = append(awaited, t.offset)
		}
	}
	slices.Sort(awaited)
	if len(awaited) == 0 {
		return
	}
	for offset := range a.cluster.Offsets(p.Partition, awaited[0], awaited[len(awaited)-1]+1) {
		if len(awaited) > 0 && offset > awaited[0] {
			into.add(subject{ExpiredUnread, g.client, g.name},
				"of group %q was at offset %d of %s when the tombstone at offset %d expired, so it will never learn that "+
					"the key was deleted. Raise delete.retention.ms, or have the group keep up.", g.name, next, p, awaited[0])
			return
		}
		if len(awaited) > 0 && offset == awaited[0] {
			awaited = awaited[1:]
		}
	}
}
