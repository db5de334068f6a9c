package api

import (
	"fmt"
	"strings"
)

// ChaosOptions say how clients are to be shaken.
type ChaosOptions struct {
	// Seed decides the faults. Without one, a random one is chosen.
	Seed *int64 `json:"seed,omitempty"`
	// Kinds are some of lost-request, lost-reply, error, delay, move-leader, move-coordinator, rebalance and kill-node.
	// None means all.
	Kinds []string `json:"kinds,omitempty"`
	// Intensity is low, medium or high. The default is medium.
	Intensity string `json:"intensity,omitempty" enum:"low,medium,high"`
	// Faults pins the only faults that there will be, and nothing is drawn. Each is KIND:API:NUMBER, such as
	// lost-reply:Produce:3 for the reply to the third Produce of a test. The limit is 1,000.
	Faults []string `json:"faults,omitempty"`
	// Test is the name of the only test to shake. None means all.
	Test string `json:"test,omitempty"`
}

// Flags spell the options for the command line.
func (o ChaosOptions) Flags() (flags []string) {
	add := func(flag, value string) {
		if value != "" {
			flags = append(flags, flag, value)
		}
	}
	switch {
	case len(o.Faults) > 0:
		add("--chaos-faults", strings.Join(o.Faults, ","))
	case o.Seed == nil:
		add("--chaos", "random")
	case *o.Seed < 0: // Apart, it would pass for a flag.
		flags = append(flags, fmt.Sprint("--chaos=", *o.Seed))
	default:
		add("--chaos", fmt.Sprint(*o.Seed))
	}
	add("--chaos-kinds", strings.Join(o.Kinds, ","))
	add("--chaos-intensity", o.Intensity)
	add("--chaos-test", o.Test)
	return flags
}

// Chaos is the spell of chaos that is on, or else the last one.
type Chaos struct {
	Running   bool         `json:"running"`
	Seed      *int64       `json:"seed,omitempty"` // Absent if there has been none.
	Pinned    bool         `json:"pinned"`         // The faults were given, so the seed has decided nothing.
	Kinds     []string     `json:"kinds"`
	Intensity string       `json:"intensity"`
	Faults    []ChaosFault `json:"faults"` // The last 1,000, in order.
	Total     int          `json:"total"`
	Met       int          `json:"met"` // How many of the total a client ran into.
	// Unshaken says that no client has met a fault in this spell or an earlier one, so chaos has tested nothing.
	Unshaken bool `json:"unshaken"`
}

// NotShaken is the code with which a run fails if its chaos is Unshaken. It is waived like a finding of the audit.
const NotShaken = "not-shaken"

// NotShakenText goes with that code.
const NotShakenText = "No client met a fault, so chaos has tested nothing. Check that the clients use this cluster, " +
	"and send more requests or raise the intensity. Moves and kills need several brokers, and topics with replicas."

// ChaosFault is one thing that chaos did.
type ChaosFault struct {
	Kind     string `json:"kind"`
	API      string `json:"api"`     // Of the request that it hit, or that set it off.
	Request  int    `json:"request"` // Its number among those of its API, since the test began or the last reset.
	ClientID string `json:"clientId"`
	Node     int32  `json:"node"`
	Text     string `json:"text"`
	Met      bool   `json:"met"` // A client ran into it. A move, a rebalance or a kill may pass unnoticed.
}

// Pin spells the fault for ChaosOptions.Faults.
func (f ChaosFault) Pin() string { return fmt.Sprintf("%s:%s:%d", f.Kind, f.API, f.Request) }
