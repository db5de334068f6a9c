package measure

import "testing"

func TestAnIncompleteSizeIsNeverAPlainNumber(t *testing.T) {
	for want, got := range map[string]string{
		"0 B": Size(0, false), "unknown": Size(0, true), "at least 2.0 KiB": Size(2048, true),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
