// Package measure writes a figure in the same words for the subcommands and the page.
package measure

import "github.com/dustin/go-humanize"

// Size writes bytes for people. If the count is incomplete, as some node did not answer, it says so.
func Size(bytes int64, incomplete bool) string {
	text := humanize.IBytes(uint64(max(bytes, 0)))
	switch {
	case !incomplete:
		return text
	case bytes == 0:
		return "unknown"
	}
	return "at least " + text
}
