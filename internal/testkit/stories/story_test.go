package stories

import (
	"fmt"
	"testing"
)

func TestACommandHasWordsAndArguments(t *testing.T) {
	c := Parse("shrink  orders isr=1,2 now epoch=7\n")
	got := fmt.Sprintln(c.Verb, c.Words, c.IDs("isr"), c.IDs("elr"), c.Int("epoch", 0), c.Int("leader", -1))
	if want := "shrink [orders now] [1 2] [] 7 -1\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
