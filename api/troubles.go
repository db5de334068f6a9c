package api

// Troubles is what a failed test should know.
type Troubles struct {
	// Text has a line for each warning, each kind of refused request, and each reason of a group that is stuck.
	// It is empty if there are none.
	Text string `json:"text"`
}
