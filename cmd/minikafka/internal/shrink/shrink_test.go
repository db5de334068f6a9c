package shrink

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/traffic/chaos"
)

// send plays a producer that sends each record until it is acknowledged. It returns the records whose reply was lost.
func send(records int, faults []api.ChaosFault) (doubled []int) {
	for record, request := 1, 1; record <= records; request++ {
		at := slices.IndexFunc(faults, func(f api.ChaosFault) bool { return f.Request == request })
		if at >= 0 && faults[at].Kind == "lost-reply" {
			doubled = append(doubled, record)
		}
		if at < 0 || faults[at].Kind == "delay" {
			record++
		}
	}
	return doubled
}

func draw(random *rand.Rand) (faults []api.ChaosFault) {
	kinds := []string{"lost-reply", "lost-request", "error", "delay"}
	for request := 1; len(faults) < 30; request += 2 + random.IntN(3) {
		faults = append(faults, api.ChaosFault{Kind: kinds[len(faults)%len(kinds)], API: "Produce", Request: request})
	}
	return faults
}

func TestThirtyFaultsComeDownToThoseThatMatter(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		all := draw(random)
		needed := send(100, all)
		random.Shuffle(len(needed), func(i, j int) { needed[i], needed[j] = needed[j], needed[i] })
		needed = needed[:1+seed%2]
		runs := 0
		result, err := Fewest(all, func(faults []api.ChaosFault) (bool, error) {
			runs++
			doubled := send(100, faults)
			return !slices.ContainsFunc(needed, func(record int) bool { return !slices.Contains(doubled, record) }), nil
		})
		if err != nil || len(result.Faults) != len(needed) || result.FailedAgain != Checks || runs > 20*len(needed) {
			t.Fatalf("seed %d: got %+v and %v in %d runs for the records %v", seed, result, err, runs, needed)
		}
	}
}

func TestAFailureThatIsNotTheFaultsIsSaidToBeSo(t *testing.T) {
	all := draw(rand.New(rand.NewPCG(1, 0)))
	for want, fails := range map[string]bool{"no fault at all": true, "do not fail again": false} {
		result, err := Fewest(all, func([]api.ChaosFault) (bool, error) { return fails, nil })
		if err == nil || !strings.Contains(err.Error(), want) || result.Faults != nil {
			t.Errorf("got %+v and %v, want %q", result, err, want)
		}
	}
}

func TestAnEarlyEndLeavesTheShortestListThatFailed(t *testing.T) {
	timeUp := errors.New("time is up")
	result, err := Fewest(draw(rand.New(rand.NewPCG(1, 0))), func(faults []api.ChaosFault) (bool, error) {
		if len(faults) > 0 && len(faults) < 15 {
			return false, timeUp
		}
		return len(faults) > 0, nil
	})
	if !errors.Is(err, timeUp) || len(result.Faults) != 15 {
		t.Errorf("got %d faults and %v", len(result.Faults), err)
	}
}

func TestEveryKindIsPutInWords(t *testing.T) {
	if got := Describe(api.ChaosFault{Kind: "lost-reply", API: "Produce", Request: 3}); got != "the reply to the third Produce was lost" {
		t.Error(got)
	}
	for _, kind := range chaos.Kinds() {
		if got := Describe(api.ChaosFault{Kind: string(kind), API: "Fetch", Request: 21}); !strings.Contains(got, "the 21st Fetch") {
			t.Errorf("%s: %s", kind, got)
		}
	}
}
