package broker

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestALatencyFallsUnderEveryBoundThatIsNotBelowIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		took := firstBound<<rapid.IntRange(0, 24).Draw(t, "shift") + time.Duration(rapid.IntRange(-1, 1).Draw(t, "off"))
		var h histogram
		h.observe(took)
		l := h.read(0)
		for bound, count := range l.AtMost {
			if (count == 1) != (took <= bound) || l.Count != 1 || l.Sum != took {
				t.Fatalf("%v gives %+v", took, l)
			}
		}
	})
}
