package console

import (
	"strings"
	"testing"
)

func TestTextCannotSteerTheTerminalOrBreakATable(t *testing.T) {
	var out strings.Builder
	p := NewPrinter(&out)
	p.Row("a\tb", "é")
	p.Row("\x1b[2J", "\xff")
	p.Linef("%s", "one\ntwo")
	if err := p.Flush(); err != nil {
		t.Fatal(err)
	}
	if want := "a\\tb     é\n\\x1b[2J  \\xff\none\\ntwo\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}
