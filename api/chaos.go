package api

// ChaosOptions say how clients are to be shaken.
type ChaosOptions struct {
	// Seed decides the faults. Without one, a random one is chosen.
	Seed *int64 `json:"seed,omitempty"`
	// Kinds are some of lost-request, lost-reply, error, delay, move-leader, move-coordinator, rebalance and kill-node.
	// None means all.
	Kinds []string `json:"kinds,omitempty"`
	// Intensity is low, medium or high. The default is medium.
	Intensity string `json:"intensity,omitempty" enum:"low,medium,high"`
}

// Chaos is the spell of chaos that is on, or else the last one.
type Chaos struct {
	Running   bool         `json:"running"`
	Seed      *int64       `json:"seed,omitempty"` // Absent if there has been none.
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
	Request  int    `json:"request"` // That request's number among those of its API, since the start or the last reset.
	ClientID string `json:"clientId"`
	Node     int32  `json:"node"`
	Text     string `json:"text"`
	Met      bool   `json:"met"` // A client ran into it. A move, a rebalance or a kill may pass unnoticed.
}
