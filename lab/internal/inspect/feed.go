package inspect

// This file remembers the latest lines of the brokers' log, which carry the reason for all that they do.
// It never holds more than FeedCapacity events and as many routine ones, and adding one never waits for a reader.
//
// What an event is about is in its attributes, and never read from its message: "partition", "group", and "topic" with
// a "change" of created or deleted.

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/minikafka/minikafka/internal/metadata"
)

const (
	// FeedCapacity is how many events a feed keeps.
	FeedCapacity = 500
	// maxTextBytes cuts a message or a value, some of which clients choose.
	maxTextBytes = 1 << 10
)

// Event is one line of the log.
type Event struct {
	At      time.Time
	Warning bool
	Message string
	Facts   []Fact
}

// Fact is one attribute of an Event.
type Fact struct{ Key, Value string }

// Fact returns the value of an attribute, or the empty string.
func (e Event) Fact(key string) string {
	for _, f := range e.Facts {
		if f.Key == key {
			return f.Value
		}
	}
	return ""
}

// String is the event as a line of the log, without its time.
func (e Event) String() string {
	words := []string{e.Message}
	for _, f := range e.Facts {
		if f.Key != "logger" {
			words = append(words, f.Key+"="+f.Value)
		}
	}
	return strings.Join(words, " ")
}

// Partition takes apart the attribute "partition", such as orders-0. Both parts are empty if the event is about none.
func (e Event) Partition() (topic, index string) {
	name := e.Fact("partition")
	dash := strings.LastIndexByte(name, '-')
	if dash <= 0 {
		return "", ""
	}
	return name[:dash], name[dash+1:]
}

// IsRoutine reports whether the event is no warning, and is about partitions of an internal topic.
func (e Event) IsRoutine() bool {
	topic, _ := e.Partition()
	return !e.Warning && (metadata.IsInternal(topic) || e.Fact("routine") == "true")
}

// EventsInOrder joins lists of events, oldest first.
func EventsInOrder(lists ...[]Event) []Event {
	all := slices.Concat(lists...)
	slices.SortStableFunc(all, func(a, b Event) int { return a.At.Compare(b.At) })
	return all
}

// Feed is the latest events. The zero value is empty, and grows as they come.
type Feed struct {
	mu sync.Mutex
	// The internal topics have a hundred partitions, whose routine would push out all the rest.
	notable, routine ring
}

type ring struct {
	events []Event
	oldest int
}

func (r *ring) add(e Event) {
	if len(r.events) < FeedCapacity {
		r.events = append(r.events, e)
	} else {
		r.events[r.oldest], r.oldest = e, (r.oldest+1)%FeedCapacity
	}
}

func (r *ring) all() []Event { return slices.Concat(r.events[r.oldest:], r.events[:r.oldest]) }

// Events copies the events, oldest first.
func (f *Feed) Events() []Event {
	f.mu.Lock()
	notable, routine := f.notable.all(), f.routine.all()
	f.mu.Unlock()
	return EventsInOrder(notable, routine)
}

func (f *Feed) add(e Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if e.IsRoutine() {
		f.routine.add(e)
	} else {
		f.notable.add(e)
	}
}

// Handler adds the lines from INFO up to the feed.
func (f *Feed) Handler() slog.Handler { return feedHandler{feed: f} }

type feedHandler struct {
	feed  *Feed
	attrs []slog.Attr
}

func (feedHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

func (h feedHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return feedHandler{h.feed, slices.Concat(h.attrs, attrs)}
}

func (h feedHandler) WithGroup(string) slog.Handler { return h }

func (h feedHandler) Handle(_ context.Context, r slog.Record) error {
	e := Event{At: r.Time, Warning: r.Level >= slog.LevelWarn, Message: clip(r.Message)}
	for _, a := range slices.AppendSeq(slices.Clip(h.attrs), r.Attrs) {
		e.Facts = append(e.Facts, Fact{a.Key, clip(a.Value.Resolve().String())})
	}
	h.feed.add(e)
	return nil
}

func clip(text string) string {
	if len(text) <= maxTextBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxTextBytes], "") + "…"
}
