package api

// What a test may ask to have reset before it begins.
const (
	// ResetAuto is ResetAll if no client is connected. Otherwise it undoes what the last test made, and keeps and empties
	// what was there before it or is still in use.
	ResetAuto    = "auto"
	ResetAll     = "all"     // As Reset does.
	ResetRecords = "records" // As EmptyTopics does, and the faults too.
	ResetNothing = "nothing"
)

// TestOptions describe a test that begins.
type TestOptions struct {
	// Name must be the same in every run, since chaos draws the test's faults from it and the seed.
	Name string `json:"name"`
	// Reset says what is removed of the tests before it: auto, all, records or nothing. The default is auto.
	Reset string `json:"reset,omitempty" enum:"auto,all,records,nothing"`
	// LongLived says that an application outlives the tests. Auto then keeps its topics even while it has no connection.
	LongLived bool `json:"longLived,omitempty"`
}

// Test is one that has begun.
type Test struct {
	ID int64 `json:"id"`
}

// TestEnd says how a test has gone by its own assertions.
type TestEnd struct {
	Failed bool `json:"failed,omitempty"`
	// Command runs the test alone. The report puts it into the line that replays the test's chaos.
	Command []string `json:"command,omitempty"`
}

// Verdict is what the broker makes of a test.
type Verdict struct {
	// Passed is false if the test failed by itself, or the audit has findings.
	Passed   bool      `json:"passed"`
	Findings []Finding `json:"findings"`
	// Report is for people. After a test that did not pass, it has the findings, what chaos did and the Troubles.
	Report string `json:"report"`
	// Notes say what may have kept the test from being isolated, such as a group that did not finish its work.
	Notes []string `json:"notes"`
}
