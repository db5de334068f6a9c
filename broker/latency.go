package broker

import (
	"math/bits"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// The bounds of a histogram's buckets start at firstBound and grow fourfold, to 26 s. One more bucket takes the rest.
const (
	firstBound     = 25 * time.Microsecond
	latencyBuckets = 11
)

// Latency is how long the requests of one API took, from their arrival until their replies were ready.
type Latency struct {
	API   kmsg.Key
	Count uint64
	Sum   time.Duration
	// AtMost is how many took no longer than each bound.
	AtMost map[time.Duration]uint64
}

// histogram takes no lock, as every request adds to one.
type histogram struct {
	counts [latencyBuckets + 1]atomic.Uint64
	sum    atomic.Int64
}

func (h *histogram) observe(d time.Duration) {
	bucket := (bits.Len64(uint64(max(d-1, 0)/firstBound)) + 1) / 2
	h.counts[min(bucket, latencyBuckets)].Add(1)
	h.sum.Add(int64(d))
}

func (h *histogram) read(key kmsg.Key) Latency {
	l := Latency{API: key, Sum: time.Duration(h.sum.Load()), AtMost: map[time.Duration]uint64{}}
	for i := range latencyBuckets {
		l.Count += h.counts[i].Load()
		l.AtMost[firstBound<<(2*i)] = l.Count
	}
	l.Count += h.counts[latencyBuckets].Load()
	return l
}

// Latencies covers each of Kafka's APIs that this broker has served, in no order.
func (b *Broker) Latencies() (all []Latency) {
	for key, a := range b.server.apis {
		if l := a.latency.read(key); a.public() && l.Count > 0 {
			all = append(all, l)
		}
	}
	return all
}
