//go:build unix

package rig

import (
	"math/rand/v2"
	"os"
	"strconv"
	"time"

	"github.com/minikafka/minikafka/integration/kit"
)

// Fault breaks something and puts it back. It need not wait for replicas to catch up.
type Fault struct {
	Name   string
	Inject func(topic string, rng *rand.Rand)
}

// Linger sleeps for a random time in a range.
func Linger(rng *rand.Rand, least, most time.Duration) {
	time.Sleep(least + time.Duration(rng.Int64N(int64(most-least))))
}

// Strike deals faults from a shuffled deck for CHAOS_SECONDS (default 30), and until each has had a turn. It waits for
// the clients to make progress before and after each, and heals the cluster at the end.
//
// CHAOS_SEED repeats an earlier run's choices, though not its timing.
func (r *Rig) Strike(topic string, faults []Fault, awaitProgress func()) {
	seed := r.setting("CHAOS_SEED", rand.Uint64N(1e9))
	seconds := r.setting("CHAOS_SECONDS", 30)
	r.T.Logf("CHAOS_SEED=%d CHAOS_SECONDS=%d", seed, seconds)
	rng := rand.New(rand.NewPCG(seed, 0))

	began := time.Now()
	awaitProgress()
	for dealt := 0; dealt < len(faults) || time.Since(began) < time.Duration(seconds)*time.Second; dealt++ {
		if dealt%len(faults) == 0 {
			rng.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
		}
		fault := faults[dealt%len(faults)]
		r.T.Logf("fault at %.1f s: %s", time.Since(began).Seconds(), fault.Name)
		fault.Inject(topic, rng)
		awaitProgress()
	}
	r.Heal()
}

func (r *Rig) setting(name string, otherwise uint64) uint64 {
	if os.Getenv(name) == "" {
		return otherwise
	}
	value, err := strconv.ParseUint(os.Getenv(name), 10, 64)
	kit.Must(r.T, err)
	return value
}
