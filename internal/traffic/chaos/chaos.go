// Package chaos decides which requests of clients go wrong, and when the cluster is shaken. It causes only what a real
// cluster does and a well-configured client must survive.
//
// Every choice follows from the seed, the test's name and how many requests of the same API came before, never from
// the clock. Faults come early and then thin out, so that a short test meets several and a long one still gets its work
// done.
package chaos

import (
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/traffic/fault"
)

// Kind is a kind of fault.
type Kind string

// These four befall one request.
const (
	LostRequest Kind = "lost-request"
	LostReply   Kind = "lost-reply"
	Error       Kind = "error"
	Delay       Kind = "delay"
)

// These four are shakes: a request sets them off, and they befall the cluster.
const (
	MoveLeader      Kind = "move-leader"
	MoveCoordinator Kind = "move-coordinator"
	Rebalance       Kind = "rebalance"
	KillNode        Kind = "kill-node"
)

// Kinds lists them all.
func Kinds() []Kind {
	return []Kind{LostRequest, LostReply, Error, Delay, MoveLeader, MoveCoordinator, Rebalance, KillNode}
}

// Intensity is how often faults come.
type Intensity string

// The intensities.
const (
	Low    Intensity = "low"
	Medium Intensity = "medium"
	High   Intensity = "high"
)

// gap is the most requests of an API that pass between its first faults.
func (i Intensity) gap() int { return map[Intensity]int{Low: 12, Medium: 3, High: 1}[i] }

// Options are what the user chose.
type Options struct {
	Seed      int64
	Kinds     []Kind
	Intensity Intensity
	// Test is the name of the one that is shaken, if any. Each has its own draws.
	Test string
	// Pins, unless they are nil, are the only faults, and nothing is drawn.
	Pins []Pin
}

// RandomSeed returns one that is short enough to type.
func RandomSeed() int64 { return rand.Int64N(1_000_000) }

// Fault is one that was drawn, with the request that it was drawn for.
type Fault struct {
	Kind   Kind
	API    kmsg.Key
	Number int // Among the requests of that API since the start or the last reset, from 1.
	Client string
	Node   int32
	Target
	Text string // What happened.
	Met  bool   // A client ran into it. A shake may pass unnoticed.

	recorded bool
}

// maxFaults bounds the history. The oldest go first.
const maxFaults = 1000

const (
	minDelay = 20 * time.Millisecond
	maxDelay = 250 * time.Millisecond
)

// Plan is one spell of chaos. It is safe for concurrent use.
type Plan struct {
	Options
	shakes chan Fault

	mu         sync.Mutex
	round      uint64 // How many resets there have been.
	streams    map[kmsg.Key]*stream
	history    []*Fault
	total, met int
	unmet      map[Kind]*Fault // The latest shake of each kind, until a client meets it.
}

// stream is the draws for one API.
type stream struct {
	random     *rand.Rand
	seen, next int
	deck       []Kind // Dealt to the end before it is shuffled again, so that every kind has its turn.
}

// New starts a spell. The caller carries out its Shakes.
func New(o Options) *Plan {
	return &Plan{
		Options: o, shakes: make(chan Fault, len(Kinds())), streams: map[kmsg.Key]*stream{}, unmet: map[Kind]*Fault{},
	}
}

// NextRound follows a reset. The counts begin again, so one test's timing does not change the faults of the next.
func (p *Plan) NextRound() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.round++
	clear(p.streams)
	clear(p.unmet)
}

// Draw counts a client's request, and returns the rule that is to hit it, if any.
// fresh says that its connection has carried nothing but a login so far.
func (p *Plan) Draw(from fault.Origin, req kmsg.Request, fresh bool) *fault.Rule {
	api := kmsg.Key(req.Key())
	menu := menuOf(api)
	if menu.kinds == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.stream(api)
	s.seen++
	kind, pause := p.choose(s, api, menu)
	if kind == "" {
		return nil
	}
	if fresh && (kind == LostRequest || kind == LostReply) && api != kmsg.Produce && api != kmsg.Fetch {
		return nil // Some clients take a connection that closes at once for a missing login, and give up.
	}
	f := Fault{Kind: kind, API: api, Number: s.seen, Client: from.ClientID, Node: from.Node, Target: targetOf(from, req)}
	rule := ruleFor(kind, req, menu.refusal, pause)
	if rule != nil {
		f.Text, f.Met = describe(rule), true
		p.record(&f)
	} else if slices.Index(Kinds(), kind) >= slices.Index(Kinds(), MoveLeader) {
		select {
		case p.shakes <- f:
		default:
		}
	}
	return rule
}

// choose returns the kind of fault for the request that the stream has just seen, if any, and how long a delay lasts.
func (p *Plan) choose(s *stream, api kmsg.Key, menu menu) (Kind, time.Duration) {
	if p.Pins != nil {
		return pinnedAt(p.Pins, api, s.seen), maxDelay
	}
	if s.seen < s.next {
		return "", 0
	}
	// At least one request passes after a fault, so a retry succeeds.
	s.next = s.seen + 2 + s.random.IntN(min(p.Intensity.gap()*(1+s.seen/8), p.Intensity.gap()*100))
	kind := p.deal(s, menu.kinds)
	spread := s.random.IntN(int((maxDelay - minDelay).Milliseconds()))
	return kind, minDelay + time.Duration(spread)*time.Millisecond
}

func (p *Plan) stream(api kmsg.Key) *stream {
	if p.streams[api] == nil {
		test := uint64(crc32.ChecksumIEEE([]byte(p.Test)))
		random := rand.New(rand.NewPCG(uint64(p.Seed), test<<32|p.round<<16|uint64(api)))
		p.streams[api] = &stream{random: random, next: 1 + random.IntN(p.Intensity.gap())}
	}
	return p.streams[api]
}

// deal returns no kind if the user has chosen none that fits the API.
func (p *Plan) deal(s *stream, fitting []Kind) (kind Kind) {
	if len(s.deck) == 0 {
		s.deck = slices.DeleteFunc(slices.Clone(fitting), func(k Kind) bool { return !slices.Contains(p.Kinds, k) })
		s.random.Shuffle(len(s.deck), func(i, j int) { s.deck[i], s.deck[j] = s.deck[j], s.deck[i] })
	}
	if len(s.deck) > 0 {
		kind, s.deck = s.deck[0], s.deck[1:]
	}
	return kind
}

func (p *Plan) record(f *Fault) {
	f.recorded = true
	p.history = append(p.history[max(0, len(p.history)+1-maxFaults):], f)
	p.total++
	if f.Met {
		p.met++
	}
}

// History returns the last faults in order, how many there were in all, and how many of those a client met.
func (p *Plan) History() (last []Fault, total, met int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, f := range p.history {
		last = append(last, *f)
	}
	return last, p.total, p.met
}
