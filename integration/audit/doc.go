// Package audit checks the audit's findings against what is known to be true.
//
// In a history, a seeded model of an application talks to a real cluster. It makes only the mistakes that its seed
// allows, between clears, resets, skips of time and failovers. In the table, eight client libraries each run correct
// applications and mistaken ones, and the test counts the truth from what was sent, stored, handled and committed.
// Each mistake is then made again with its finding's remedy applied.
//
// Both begin at -seed, which is 0 unless given. The same seed gives a history the same steps, and the table the same chaos.
// A failure keeps the brokers' log, trace and data folders and the application's output, and prints "kept PATH".
//
//	go test ./integration/audit -histories 2000
//	go test ./integration/audit -seed 157 -histories 1                # replays one history
//	go test -tags long ./integration/audit -run Truth -v -seeds 10    # needs KAFKA_HOME, Python and Node
package audit
