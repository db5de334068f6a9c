// Package promises checks that a program written against the last release still works: its Go names, routes, JSON
// fields, metrics, subcommands, flags and settings all exist as they did. testdata holds what that release had.
// At the next release, record its own with
//
//	go test -tags long ./integration/promises -release
package promises
