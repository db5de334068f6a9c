package shrink

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/traffic/chaos"
)

// Pins spell the faults for --chaos-faults.
func Pins(faults []api.ChaosFault) (pins []string) {
	for _, f := range faults {
		pins = append(pins, f.Pin())
	}
	return pins
}

// Describe puts a fault in words.
func Describe(f api.ChaosFault) string {
	sentences := map[chaos.Kind]string{
		chaos.LostRequest:     "the %s %s was lost",
		chaos.LostReply:       "the reply to the %s %s was lost",
		chaos.Error:           "the %s %s was refused with an error that asks for a retry",
		chaos.Delay:           "the %s %s was held up",
		chaos.MoveLeader:      "a leader moved at the %s %s",
		chaos.MoveCoordinator: "the coordinator moved at the %s %s",
		chaos.Rebalance:       "the group rebalanced at the %s %s",
		chaos.KillNode:        "a node was killed at the %s %s",
	}
	return fmt.Sprintf(sentences[chaos.Kind(f.Kind)], ordinal(f.Request), f.API)
}

func ordinal(n int) string {
	words := []string{"first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"}
	if n <= len(words) {
		return words[n-1]
	}
	return humanize.Ordinal(n)
}
