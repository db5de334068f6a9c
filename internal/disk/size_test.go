package disk

import "testing"

func TestAnIncompleteSizeIsNeverAPlainNumber(t *testing.T) {
	for want, got := range map[string]string{
		"0 B": FormatCountedSize(0, false), "unknown": FormatCountedSize(0, true), "at least 2.0 KiB": FormatCountedSize(2048, true),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
