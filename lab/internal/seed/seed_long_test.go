//go:build long

package seed

import "testing"

func TestAReplacementOnThreeBrokersIsWholeOrAbsentAfterACrash(t *testing.T) {
	const stride = 11 // Each start waits for an election.
	for _, s := range scenarios(t, 3) {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			checkCrashes(t, s, 3, stride, false)
		})
	}
}
