// Package clock is the seam for wall time, and the place where time is skipped. It also has the waits that end with a
// context: Sleep and Mutex.
//
// Clients stamp records with real time, so a broker clock that simply jumped ahead would expire every new record
// on arrival. A Clock therefore answers two questions apart: what time it is, which is always real, and how old
// something is, which includes every skip made since. Liveness (Raft, sessions, replica lag) uses package time.
package clock

import (
	"maps"
	"math"
	"slices"
	"sync/atomic"
	"time"
)

// Clock tells the time and the age of things.
type Clock interface {
	// Now is the real time. It serves for stamps and for validating them.
	Now() time.Time
	// Since is the real time since t plus every skip made after t. It serves for every age.
	// Never pass it a deadline: skips made before the deadline would not count.
	Since(t time.Time) time.Duration
	// Of is the clock for the records of one topic, which leaves out the skips from before the topic was emptied.
	Of(topic string) Clock
}

// Skip is one jump in age: whatever was stamped before At is older by By. A negative one makes it younger.
type Skip struct {
	At time.Time     `json:"at"`
	By time.Duration `json:"by"`
}

// Skipped is all the time that has been skipped.
type Skipped struct {
	Skips []Skip `json:"skips"` // Oldest first.
	// Exempt says, by topic, how many of the first skips do not age its records. Those skips were made before the topic
	// was emptied, so whatever it holds now came after them, however old its timestamp is.
	Exempt map[string]int `json:"exempt,omitempty"`
	// Spared has, by topic, the negative skips that it kept through a reset. Without them, records that came from an old
	// snapshot would expire.
	Spared map[string][]Skip `json:"spared,omitempty"`
}

// Exempting returns a copy in which none of the skips so far ages the records of some topics.
func (s Skipped) Exempting(topics []string) Skipped {
	s = s.Without(func(topic string) bool { return slices.Contains(topics, topic) })
	if len(s.Skips) == 0 {
		return s
	}
	exempt := map[string]int{}
	maps.Copy(exempt, s.Exempt)
	for _, topic := range topics {
		exempt[topic] = len(s.Skips)
	}
	s.Exempt = exempt
	return s
}

// Without returns a copy that says nothing of some topics in particular.
func (s Skipped) Without(isDropped func(topic string) bool) Skipped {
	s.Exempt, s.Spared = maps.Clone(s.Exempt), maps.Clone(s.Spared)
	maps.DeleteFunc(s.Exempt, func(topic string, _ int) bool { return isDropped(topic) })
	maps.DeleteFunc(s.Spared, func(topic string, _ []Skip) bool { return isDropped(topic) })
	return s
}

// Sparing returns a copy in which the records of some topics keep only the negative skips that they had before.
func (s Skipped) Sparing(topics []string, before Skipped) Skipped {
	s = s.Exempting(topics)
	for _, topic := range topics {
		kept := slices.Clone(before.Spared[topic])
		for i, skip := range before.Skips {
			if skip.By < 0 && i >= before.Exempt[topic] {
				kept = append(kept, skip)
			}
		}
		if len(kept) == 0 {
			continue
		}
		if s.Spared == nil {
			s.Spared = map[string][]Skip{}
		}
		s.Spared[topic] = kept
	}
	return s
}

// Since is the age of a timestamp in a topic. It saturates instead of overflowing.
func (s Skipped) Since(topic string, t time.Time) time.Duration {
	age := time.Since(t)
	for _, skip := range s.Spared[topic] {
		age = skip.addTo(age, t)
	}
	for i, skip := range s.Skips {
		if i >= s.Exempt[topic] {
			age = skip.addTo(age, t)
		}
	}
	return age
}

func (s Skip) addTo(age time.Duration, stamp time.Time) time.Duration {
	if !s.At.After(stamp) {
		return age
	}
	return min(age, math.MaxInt64-max(s.By, 0)) + s.By
}

// Wall is the system clock with skips. The zero value has none.
type Wall struct {
	// candidates are the skips in force and, while Expect lasts, those that may replace them.
	candidates atomic.Pointer[[]Skipped]
}

// Now is the real time.
func (*Wall) Now() time.Time { return time.Now() }

// Since is the real time since t plus every skip made after t.
func (w *Wall) Since(t time.Time) time.Duration { return w.since("", t) }

// Of is the clock for the records of one topic.
func (w *Wall) Of(topic string) Clock { return topicClock{w, topic} }

func (w *Wall) since(topic string, t time.Time) time.Duration {
	candidates := w.candidates.Load()
	if candidates == nil {
		return time.Since(t)
	}
	youngest := time.Duration(math.MaxInt64)
	for _, skipped := range *candidates {
		youngest = min(youngest, skipped.Since(topic, t))
	}
	return youngest
}

// Skipped is the skips in force. The caller must not change them.
func (w *Wall) Skipped() Skipped {
	if candidates := w.candidates.Load(); candidates != nil {
		return (*candidates)[0]
	}
	return Skipped{}
}

// Set replaces the skips in force.
func (w *Wall) Set(s Skipped) { w.candidates.Store(&[]Skipped{s}) }

// Expect is for the time in which a cluster's contents are replaced, along with their skips. Until the next Set, every
// age is the lowest of them all, so that neither the old records nor the new ones expire by the other's skips.
func (w *Wall) Expect(next ...Skipped) {
	candidates := append([]Skipped{w.Skipped()}, next...)
	w.candidates.Store(&candidates)
}

// Skips lists the skips in force, oldest first. The caller must not change the list.
func (w *Wall) Skips() []Skip { return w.Skipped().Skips }

// SetSkips is Set with no topic exempt.
func (w *Wall) SetSkips(skips []Skip) { w.Set(Skipped{Skips: slices.Clone(skips)}) }

type topicClock struct {
	*Wall
	topic string
}

func (c topicClock) Since(t time.Time) time.Duration { return c.since(c.topic, t) }

// NewSkip dates a skip at the next whole millisecond and returns once that has come. Record timestamps are whole
// milliseconds, so every record stamped before the call is covered and none stamped after it.
func NewSkip(by time.Duration) Skip {
	at := time.UnixMilli(time.Now().UnixMilli() + 1)
	time.Sleep(time.Until(at))
	return Skip{At: at, By: by}
}
