package main

import (
	"strings"
	"testing"
)

func TestTheReplayNamesTheSeedThatWasDrawn(t *testing.T) {
	for given, want := range map[string]string{
		"run --chaos random -- app --chaos random": "run --chaos 7 -- app --chaos random",
		"run --chaos=random app":                   "run --chaos=7 app",
		"run --chaos 7 -- app --chaos=random":      "run --chaos 7 -- app --chaos=random",
	} {
		if got := strings.Join(withSeed(strings.Fields(given), 7), " "); got != want {
			t.Errorf("%s: got %s", given, got)
		}
	}
}
