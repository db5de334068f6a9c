package api

// Troubles is what a failed test should know.
type Troubles struct {
	// Text has a line for each warning, each kind of refused request, and each reason of a group that is stuck.
	// Then it says who wrote and read each topic. It is empty if no client has done anything.
	Text string `json:"text"`
}
