// Package promises checks that a program which follows the docs still works: the Go names that they show compile, and
// the last release's routes, JSON fields, metrics, subcommands, flags and settings all exist as they did. testdata
// holds what that release had. At the next release, record its own with
//
//	go test ./integration/promises -release
package promises
