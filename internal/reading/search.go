package reading

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol/record"
)

const (
	// A Search reads a partition in chunks, which grow while one takes less than this, so that it can stop on time.
	quickChunk      = 10 * time.Millisecond
	minChunkOffsets = 1 << 7
	maxChunkOffsets = 1 << 16
	// Found reads on between two records that are this close, and does not fetch anew.
	nearOffsets = 200
)

// Place is where a record stands in the order of time.
type Place struct {
	TimestampMs int64
	Partition   int32
	Offset      int64
}

// PlaceOf is the place of a record that was read.
func PlaceOf(r *api.Record) Place { return Place{*r.TimestampMs, *r.Partition, r.Offset} }

func (a Place) compare(b Place) int {
	return cmp.Or(cmp.Compare(a.TimestampMs, b.TimestampMs), cmp.Compare(a.Partition, b.Partition),
		cmp.Compare(a.Offset, b.Offset))
}

// Query asks for the newest records of a topic that match, or for the oldest.
type Query struct {
	api.Selection // Its Partition, Match, Committed and Decode count.
	Count         int
	OldestFirst   bool
	// After leaves out the records up to a place, in the order that is asked for.
	After *Place
}

// Search answers a Query a little at a time, and follows the topic. It keeps only the places of the best records so
// far, so its memory does not grow with the topic. Timestamps need not rise with offsets. It is not safe for concurrent
// use.
type Search struct {
	query  Query
	reader *Reader
	topic  *metadata.Topic

	seen    map[int32]record.Offset // In each partition, what lies below this is read or in the queue.
	queue   []stretch
	failed  []stretch // They are tried again with the next look at the ends.
	trouble error     // Why some partition's end is not known.
	total   int64     // The offsets that the queue held when it was last filled.
	best    []Place
}

// stretch is offsets that are still to be read, and how many to take at once.
type stretch struct {
	Span
	chunk record.Offset
}

// Progress is how far a Search has come.
type Progress struct {
	Read, Total int64 // Offsets. They are equal when it has caught up with the topic.
	Trouble     error // Why a partition is left out.
}

// NewSearch reads nothing yet.
func NewSearch(source Source, topic string, q Query) *Search {
	return &Search{query: q, reader: &Reader{
		source: source, name: topic, selection: q.Selection, cursor: cursor{sinceMs: math.MinInt64},
	}}
}

// Step searches on for about a while. Once it has caught up, each call looks at what has been written since.
// It leaves out the partitions that are known to be offline, as a frozen leader would hold up all the others.
func (s *Search) Step(ctx context.Context, while time.Duration, offline []int32) (Progress, error) {
	until := time.Now().Add(while)
	t, err := s.reader.source.Topic(ctx, s.reader.name)
	if err != nil {
		return Progress{}, err
	}
	if s.topic == nil || ContentID(s.topic) != ContentID(t) {
		s.restart()
	}
	s.topic = withoutLeaders(t, offline)
	if len(s.queue) == 0 {
		if err := s.fillQueue(ctx); err != nil {
			return Progress{}, err
		}
	}
	for first := true; len(s.queue) > 0 && (first || time.Now().Before(until)); first = false {
		s.skipOlder(ctx)
		s.readRound(ctx, until)
	}
	p := Progress{Read: s.total - offsetsIn(s.queue), Total: s.total, Trouble: s.trouble}
	if len(s.failed) > 0 {
		p.Trouble = s.failed[0].Err
	}
	return p, ctx.Err()
}

func withoutLeaders(t *metadata.Topic, indexes []int32) *metadata.Topic {
	changed := *t
	changed.Partitions = slices.Clone(t.Partitions)
	for _, index := range indexes {
		if int(index) < len(changed.Partitions) {
			changed.Partitions[index].Leader = metadata.NoLeader
		}
	}
	return &changed
}

func (s *Search) restart() {
	s.seen, s.queue, s.failed, s.best = map[int32]record.Offset{}, nil, nil, nil
}

func offsetsIn(queue []stretch) (count int64) {
	for _, st := range queue {
		count += int64(st.End - st.Start)
	}
	return count
}

func (s *Search) fillQueue(ctx context.Context) (err error) {
	sinceMs := int64(Earliest)
	if s.query.OldestFirst && s.query.After != nil && s.query.After.TimestampMs >= 0 {
		sinceMs = s.query.After.TimestampMs
	}
	spans := Spans(ctx, s.reader.source, s.topic, &s.query.Selection, sinceMs)
	if slices.ContainsFunc(spans, func(sp Span) bool { return sp.Err == nil && sp.End < s.seen[sp.Index] }) {
		s.restart() // A log was truncated.
	}
	for _, st := range s.failed {
		s.seen[st.Index] = min(s.seen[st.Index], st.Start)
	}
	s.failed, s.trouble = nil, nil
	for _, sp := range spans {
		s.trouble = cmp.Or(s.trouble, sp.Err)
		if sp.Err != nil {
			continue
		}
		sp.Start = max(sp.Start, s.seen[sp.Index])
		s.seen[sp.Index] = sp.End
		if sp.Start < sp.End {
			s.queue = append(s.queue, stretch{sp, minChunkOffsets})
		}
	}
	s.total = offsetsIn(s.queue)
	if s.query.Decode {
		s.reader.toJSON, err = s.reader.source.Decoder(ctx, s.reader.name)
	}
	return err
}

// skipOlder drops the offsets that the time index shows to be older than every one of the best.
func (s *Search) skipOlder(ctx context.Context) {
	if s.query.OldestFirst || len(s.best) < s.query.Count || s.best[len(s.best)-1].TimestampMs < 0 {
		return
	}
	starts := map[int32]record.Offset{}
	for _, sp := range Spans(ctx, s.reader.source, s.topic, &s.query.Selection, s.best[len(s.best)-1].TimestampMs) {
		if sp.Err == nil {
			starts[sp.Index] = sp.Start
		}
	}
	for i := range s.queue {
		s.queue[i].Start = max(s.queue[i].Start, starts[s.queue[i].Index])
	}
	s.queue = slices.DeleteFunc(s.queue, func(st stretch) bool { return st.Start >= st.End })
}

// readRound reads a chunk of each stretch in turn, from the end at which the best records are likely to be.
func (s *Search) readRound(ctx context.Context, until time.Time) {
	const atLeast = 50 * time.Millisecond // Or the lookups between rounds could take all the time.
	began := time.Now()
	for range len(s.queue) {
		st, chunkBegan := s.queue[0], time.Now()
		chunk, rest := st.Span, st
		s.queue = s.queue[1:]
		if s.query.OldestFirst {
			chunk.End = min(st.Start+st.chunk, st.End)
			rest.Start = chunk.End
		} else {
			chunk.Start = max(st.End-st.chunk, st.Start)
			rest.End = chunk.Start
		}
		st.Err = s.read(ctx, chunk, s.consider)
		if st.Err != nil {
			s.failed = append(s.failed, st)
		} else if rest.Start < rest.End {
			rest.chunk = min(4*st.chunk, maxChunkOffsets)
			if time.Since(chunkBegan) > quickChunk {
				rest.chunk = st.chunk
			}
			s.queue = append(s.queue, rest)
		}
		if time.Now().After(until) && time.Since(began) > atLeast {
			return
		}
	}
}

func (s *Search) read(ctx context.Context, sp Span, visit func(*api.Record)) error {
	const usualRecordBytes = 256
	if _, err := LeaderOf(s.topic, sp.Index); err != nil {
		return err
	}
	p := partitionReader{Reader: s.reader, topic: s.topic, Span: sp}
	p.fetchBytes = min(max(int(sp.End-sp.Start)*usualRecordBytes, minFetchBytes), fetchBytes)
	for r := p.peek(ctx); r != nil; r = p.peek(ctx) {
		visit(r)
		p.take()
	}
	return p.Err
}

// order puts the better place first.
func (s *Search) order(a, b Place) int {
	if s.query.OldestFirst {
		return a.compare(b)
	}
	return b.compare(a)
}

func (s *Search) consider(r *api.Record) {
	place := PlaceOf(r)
	if s.query.After != nil && s.order(place, *s.query.After) <= 0 {
		return
	}
	if i, known := slices.BinarySearchFunc(s.best, place, s.order); !known && i < s.query.Count {
		s.best = slices.Insert(s.best[:min(len(s.best), s.query.Count-1)], i, place)
	}
}

// Found reads the best records so far as they are now, and gives each with its rank. If retention or compaction has
// removed one, it reports false, and the search begins again.
func (s *Search) Found(ctx context.Context, visit func(rank int, r *api.Record)) (whole bool) {
	places := slices.SortedFunc(slices.Values(s.best), func(a, b Place) int {
		return cmp.Or(cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Offset, b.Offset))
	})
	found := 0
	for len(places) > 0 {
		n := 1
		for n < len(places) && places[n].Partition == places[0].Partition &&
			places[n].Offset-places[n-1].Offset < nearOffsets {
			n++
		}
		run := Span{Index: places[0].Partition, Start: record.Offset(places[0].Offset)}
		run.End, places = record.Offset(places[n-1].Offset+1), places[n:]
		_ = s.read(ctx, run, func(r *api.Record) { // The new search meets the error again, and reports it.
			if rank, isBest := slices.BinarySearchFunc(s.best, PlaceOf(r), s.order); isBest {
				visit(rank, r)
				found++
			}
		})
	}
	whole = found == len(s.best)
	if !whole {
		s.restart()
	}
	return whole
}
