package disk

import "github.com/dustin/go-humanize"

// FormatSize writes bytes for people.
func FormatSize(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }

// FormatCountedSize is FormatSize for a sum. If that is incomplete, as some node did not answer, it says so.
func FormatCountedSize(bytes int64, incomplete bool) string {
	switch {
	case !incomplete:
		return FormatSize(bytes)
	case bytes == 0:
		return "unknown"
	}
	return "at least " + FormatSize(bytes)
}
