package api

// AuditOptions shape an audit's report.
type AuditOptions struct {
	// Final says that the application has ended, so a transaction that is still open is abandoned.
	Final bool `query:"final"`
	// Waive are codes that do not count, beside those that were waived at the start.
	Waive []string `query:"waive,commas"`
}

// Audit is what the brokers saw the application get wrong.
type Audit struct {
	Findings []Finding `json:"findings"` // They fail a run.
	Notes    []Finding `json:"notes"`    // They do not.
	Waived   []Finding `json:"waived"`
	// BlindSpots say where the audit reached a limit, and may have missed something.
	BlindSpots []string `json:"blindSpots"`
}

// Finding is one mistake of one client.
type Finding struct {
	Code     string `json:"code"` // Such as duplicate-write.
	ClientID string `json:"clientId"`
	Text     string `json:"text"`  // The first time that it was made: the offsets, the evidence and the remedy.
	Count    int    `json:"count"` // How often it was seen.
}
