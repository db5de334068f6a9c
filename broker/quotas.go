package broker

import (
	"errors"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/quota"
)

// maxRequestTime is the most that one request counts against request_percentage. Any that takes longer is waiting.
const maxRequestTime = time.Millisecond

var errConnectionRate = errors.New("its address is over its connection_creation_rate")

// quotas are the limits on one connection's requests. A request that is over one gets its reply at once, with a
// throttle time, and the next request waits that long (KIP-219). The methods that handlers call take nil as no limit.
type quotas struct {
	meters *quota.Meters

	// The limits were found for these.
	index    uint64
	user     string
	clientID string

	produce, fetch, requestTime, mutations quota.Limit
	windows, mutationWindows               quota.Windows

	pause      time.Duration // That the request in hand has earned so far.
	mutedUntil time.Time
}

// applyQuotas holds a client's request back for as long as its last one was told, and finds its limits.
func (d *door) applyQuotas(r *request, firstRequest bool) error {
	if r.fromNode() {
		return nil
	}
	if r.caller.quotas == nil {
		r.caller.quotas = &quotas{meters: &d.meters}
	}
	q := r.caller.quotas
	if err := r.rest(time.Until(q.mutedUntil)); err != nil {
		return err
	}
	q.findLimits(r)
	if firstRequest {
		if err := q.admitConnection(r); err != nil {
			return err
		}
	}
	if r.caller.session.Principal() != "" { // A login is never throttled.
		r.quotas = q
	}
	return nil
}

func (r *request) rest(pause time.Duration) error {
	if pause > 0 {
		r.caller.sendEarlier()
		clock.Sleep(r.ctx, pause)
		r.view = r.door.view()
	}
	return r.ctx.Err()
}

func (q *quotas) findLimits(r *request) {
	_, user, _ := strings.Cut(r.caller.session.Principal(), ":")
	if q.index == r.view.Index && q.user == user && q.clientID == r.ClientID {
		return
	}
	q.index, q.user, q.clientID = r.view.Index, user, strings.Clone(r.ClientID)
	find := func(key string) quota.Limit { return quota.Find(r.view.Quotas, key, user, q.clientID) }
	q.produce, q.fetch = find(quota.ProduceBytes), find(quota.FetchBytes)
	q.requestTime, q.mutations = find(quota.RequestTime), find(quota.Mutations)
	settings := &r.view.Config.Quotas
	q.windows = quota.Windows{Count: settings.Windows, Size: settings.WindowSize}
	q.mutationWindows = quota.Windows{Count: settings.MutationWindows, Size: settings.MutationWindowSize}
}

// use counts an amount, and returns the pause that it earns.
func (q *quotas) use(limit quota.Limit, amount float64) time.Duration {
	if limit.PerSecond == 0 {
		return 0
	}
	return q.meters.Use(limit, q.windows, amount, time.Now())
}

// tryUse is use that counts the amount only if it earns no pause.
func (q *quotas) tryUse(limit quota.Limit, amount float64) time.Duration {
	pause := q.use(limit, amount)
	if pause > 0 {
		q.use(limit, -amount)
	}
	return pause
}

// admitConnection gives an address that connects too often one window to get back under its rate (KIP-612).
func (q *quotas) admitConnection(r *request) error {
	limit := quota.FindForIP(r.view.Quotas, r.caller.host)
	pause := q.tryUse(limit, 1)
	if err := r.rest(min(pause, q.windows.Size)); err != nil || pause == 0 || q.tryUse(limit, 1) == 0 {
		return err
	}
	return errConnectionRate
}

// capFetch keeps a fetch small enough to pass the quota some day.
func (q *quotas) capFetch(maxBytes int) int {
	if q == nil || q.fetch.PerSecond == 0 {
		return maxBytes
	}
	return int(min(float64(maxBytes), q.fetch.PerSecond*q.windows.Burst().Seconds()))
}

// allowFetch counts the bytes, unless they would put the client over its quota. Then it must get none.
func (q *quotas) allowFetch(sizeBytes int) bool {
	if q == nil {
		return true
	}
	// One batch may be larger than the cap. It counts as the cap, or it could never be read.
	q.pause = q.tryUse(q.fetch, float64(q.capFetch(sizeBytes)))
	return q.pause == 0
}

// countShared counts bytes that are sent whatever the quota, since their records are locked already.
func (q *quotas) countShared(sizeBytes int) {
	if q != nil {
		q.pause = q.use(q.fetch, float64(sizeBytes))
	}
}

// allowMutations counts partitions that are about to be made or deleted (KIP-599). A client that knows the error is
// refused while it is overdrawn. An older one is only paused.
func (q *quotas) allowMutations(partitions int, knowsError bool) bool {
	if q == nil || q.mutations.PerSecond == 0 || partitions <= 0 {
		return true
	}
	now := time.Now()
	q.pause = q.meters.Take(q.mutations, q.mutationWindows, 0, now)
	if q.pause > 0 && knowsError {
		return false
	}
	q.pause = q.meters.Take(q.mutations, q.mutationWindows, float64(partitions), now)
	return true
}

// charge counts a request that has been handled, and puts the pause that it has earned in its reply.
func (q *quotas) charge(r *request, o *outcome) {
	pause := q.pause
	q.pause = 0
	if req, ok := r.body.(*kmsg.ProduceRequest); ok {
		pause = q.use(q.produce, float64(recordBytes(req)))
	}
	const percent = 100
	took := min(r.door.uptime()-r.arrived, maxRequestTime)
	pause = max(pause, min(q.use(q.requestTime, took.Seconds()*percent), q.windows.Size))
	if pause == 0 {
		return
	}
	if reply, ok := o.reply.(kmsg.SetThrottleResponse); ok {
		reply.SetThrottle(int32(pause.Milliseconds()))
	} else if o.fetched != nil {
		o.fetched.ThrottleMillis = int32(pause.Milliseconds())
	} else if !o.withheld {
		return // The client could not be told why it waits.
	}
	q.mutedUntil = time.Now().Add(pause)
}

func recordBytes(req *kmsg.ProduceRequest) (n int) {
	for _, t := range req.Topics {
		for _, p := range t.Partitions {
			n += len(p.Records)
		}
	}
	return n
}
