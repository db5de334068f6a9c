// Package fault makes chosen requests fail, wait or vanish, so that a test can see what its client does then.
//
// It knows no API in particular. Kafka's requests and responses share a shape, in which a list of topics holds lists
// of partitions and so on, and shape.go finds its way through that by reflection. None of it runs without a rule.
package fault

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// MaxRules bounds the work that each request costs.
const MaxRules = 1000

// Rule picks requests of one API, and says what befalls them. A filter that is empty or nil matches all.
type Rule struct {
	API       kmsg.Key
	Node      *int32
	ClientID  string
	Group     string
	Topic     string
	Partition *int32

	Delay        time.Duration // Comes first, and may go with any of the next three.
	Error        *kerr.Error   // Replaces the work, for the parts of the request that match.
	DropRequest  bool          // Closes the connection instead of doing the work.
	DropResponse bool          // Does the work, and then closes the connection.

	Count int // How many requests it hits; 0 is without end.
}

// Check refuses a filter that no request of the API could match.
func (r *Rule) Check() error {
	can := filtersOf(r.API)
	for _, f := range []struct {
		name          string
		set, possible bool
	}{
		{"topic", r.Topic != "", can.topic},
		{"partition", r.Partition != nil, can.partition},
		{"group", r.Group != "", can.group},
	} {
		if f.set && !f.possible {
			return fmt.Errorf("a %s request cannot be picked by %s; leave that filter out", r.API.Name(), f.name)
		}
	}
	return nil
}

// Entry is a rule in force.
type Entry struct {
	Rule
	ID   int
	Hits int
}

func (e *Entry) spent() bool { return e.Count > 0 && e.Hits >= e.Count }

// Set is the rules of one cluster. The zero value and nil have none.
type Set struct {
	live atomic.Int32 // How many are not spent. While none is, a request costs this one load.

	mu      sync.Mutex
	entries []Entry
	cleared chan struct{} // Closed by the next Clear; nil while there are no entries.
	added   atomic.Pointer[chan struct{}]
}

// Add puts a rule in force.
func (s *Set) Add(r Rule) (Entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.entries) == MaxRules {
		return Entry{}, fmt.Errorf("there are %d faults already, which is the limit; clear them first", MaxRules)
	}
	if s.cleared == nil {
		s.cleared = make(chan struct{})
	}
	entry := Entry{Rule: r, ID: len(s.entries) + 1}
	s.entries = append(s.entries, entry)
	s.live.Add(1)
	s.EndWaits()
	return entry, nil
}

// List returns the rules with their hits, spent ones included.
func (s *Set) List() []Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.entries)
}

// Clear removes every rule.
func (s *Set) Clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cleared != nil {
		close(s.cleared)
	}
	s.entries, s.cleared = nil, nil
	s.live.Store(0)
}

// EndWaits has each fetch that is waiting answered now.
func (s *Set) EndWaits() {
	if waiting := s.added.Swap(nil); waiting != nil {
		close(*waiting)
	}
}

// Added is closed by the next Add or EndWaits. A fetch that is waiting by then ends, so that the next one meets the new
// rule.
func (s *Set) Added() <-chan struct{} {
	for s != nil {
		if waiting := s.added.Load(); waiting != nil {
			return *waiting
		}
		s.added.CompareAndSwap(nil, new(make(chan struct{})))
	}
	return nil
}

// Covers reports whether any rule may hit a request of this API.
func (s *Set) Covers(api kmsg.Key) bool {
	if s == nil || s.live.Load() == 0 {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.entries, func(e Entry) bool { return e.API == api && !e.spent() })
}

// Origin is where a request was received, and from whom.
type Origin struct {
	Node      int32
	ClientID  string
	TopicName func(id [16]byte) string
}

// Verdict is what the rules have made of one request.
type Verdict struct {
	Delay                     time.Duration
	Cleared                   <-chan struct{} // Cuts the delay short, or one test's fault would hold up the next test.
	DropRequest, DropResponse bool
	// Refusal answers the parts that were taken out of the request. It is nil if none were.
	Refusal kmsg.Response
	// Whole says that nothing is left of the request.
	Whole bool
}

// String says what was done to the request, and is empty if nothing was.
func (v Verdict) String() string {
	var done []string
	if v.Delay > 0 {
		done = append(done, "delayed by "+v.Delay.String())
	}
	if v.Refusal != nil {
		done = append(done, "refused")
	}
	if v.DropRequest {
		done = append(done, "dropped the request")
	} else if v.DropResponse {
		done = append(done, "dropped the response")
	}
	return strings.Join(done, ", ")
}

// And adds the verdict on what this one has left of the request.
func (v Verdict) And(rest Verdict) Verdict {
	v.Delay += rest.Delay
	v.DropRequest, v.DropResponse = rest.DropRequest, v.DropResponse || rest.DropResponse
	if rest.Refusal != nil {
		v.Refusal, v.Whole = Merge(rest.Refusal, v.Refusal), rest.Whole
	}
	return v
}

// Judge applies the rules in the order in which they were added, and takes the parts that are to fail out of req.
func (s *Set) Judge(from Origin, req kmsg.Request) (v Verdict) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range s.entries {
		e := &s.entries[i]
		if v.Whole || v.DropRequest || e.spent() || e.API.Int16() != req.Key() ||
			e.Node != nil && *e.Node != from.Node || e.ClientID != "" && e.ClientID != from.ClientID {
			continue
		}
		refusal, hit, whole := cut(&e.Rule, from, req)
		if !hit {
			continue
		}
		e.Hits++
		if e.spent() {
			s.live.Add(-1)
		}
		v.Delay, v.Cleared = v.Delay+e.Delay, s.cleared
		v.DropRequest, v.DropResponse = e.DropRequest, v.DropResponse || e.DropResponse
		if e.Error != nil {
			v.Refusal, v.Whole = Merge(refusal, v.Refusal), whole
		}
	}
	return v
}
