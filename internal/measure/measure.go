// Package measure writes a figure in the same words for the log, the subcommands and the page.
package measure

import "github.com/dustin/go-humanize"

// Size writes bytes for people.
func Size(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }

// CountedSize is Size for a sum. If that is incomplete, as some node did not answer, it says so.
func CountedSize(bytes int64, incomplete bool) string {
	switch {
	case !incomplete:
		return Size(bytes)
	case bytes == 0:
		return "unknown"
	}
	return "at least " + Size(bytes)
}
