// Package shrink finds the fewest faults of chaos under which a command still fails. It leaves out ever smaller parts
// of the list, and keeps each list that fails, until no single fault can go. The method is known as delta debugging.
package shrink

import (
	"errors"
	"slices"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/traffic/chaos"
)

// Checks is how often a list is run to see whether its failure is steady.
const Checks = 3

// Fails runs the command with just these faults, which may be none.
type Fails func([]api.ChaosFault) (bool, error)

// Result is the shortest list that has failed.
type Result struct {
	Faults      []api.ChaosFault
	FailedAgain int // Of the Checks.
}

// Fewest returns the best Result so far beside any error.
func Fewest(all []api.ChaosFault, fails Fails) (Result, error) {
	if failed, err := fails(nil); err != nil {
		return Result{}, err
	} else if failed {
		return Result{}, errors.New("it fails with no fault at all, so there is nothing to shrink")
	}
	best := Result{}
	if err := reproduce(distinct(all), fails); err != nil {
		return best, err
	}
	best.Faults = distinct(all)
	for size := (len(best.Faults) + 1) / 2; len(best.Faults) > 1; {
		shorter, err := dropAPart(best.Faults, size, fails)
		switch {
		case err != nil:
			return best, err
		case shorter != nil:
			best.Faults = shorter
			size = min(size, (len(shorter)+1)/2)
		case size > 1:
			size = (size + 1) / 2
		default:
			return check(best, fails)
		}
	}
	return check(best, fails)
}

// distinct keeps one fault for each request. A reset begins the count anew, so a number can come twice.
func distinct(all []api.ChaosFault) (faults []api.ChaosFault) {
	for _, f := range all {
		sameRequest := func(other api.ChaosFault) bool { return other.API == f.API && other.Request == f.Request }
		if !slices.ContainsFunc(faults, sameRequest) {
			faults = append(faults, f)
		}
	}
	return faults
}

func reproduce(faults []api.ChaosFault, fails Fails) error {
	for i := 0; i < Checks && len(faults) > 0; i++ {
		if failed, err := fails(faults); failed || err != nil {
			return err
		}
	}
	return errors.New("the same faults do not fail again, so the failure depends on timing too; try another seed")
}

// dropAPart returns the first list that still fails without one part of this size, or nil.
// It begins at the end, since a failure has the fewest causes there.
func dropAPart(faults []api.ChaosFault, size int, fails Fails) ([]api.ChaosFault, error) {
	for to := len(faults); to > 0; to -= size {
		rest := without(faults, max(to-size, 0), to)
		if failed, err := fails(rest); failed || err != nil {
			return rest, err
		}
	}
	return nil, nil
}

// without leaves out the faults from one index up to another. A client sends a request again that was lost or refused,
// so each such fault that goes brings the later requests of its API forward by one.
func without(faults []api.ChaosFault, from, to int) []api.ChaosFault {
	rest := slices.Concat(faults[:from], faults[to:])
	for i, kept := range rest {
		for _, gone := range faults[from:to] {
			if gone.API == kept.API && gone.Request < kept.Request && isRetried(chaos.Kind(gone.Kind)) {
				rest[i].Request--
			}
		}
	}
	return distinct(rest)
}

func isRetried(kind chaos.Kind) bool {
	return kind == chaos.LostRequest || kind == chaos.LostReply || kind == chaos.Error
}

func check(result Result, fails Fails) (Result, error) {
	for range Checks {
		failed, err := fails(result.Faults)
		if err != nil {
			return result, err
		}
		if failed {
			result.FailedAgain++
		}
	}
	return result, nil
}
