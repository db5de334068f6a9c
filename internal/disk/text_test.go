package disk

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding"
)

func TestTextFollowsAByteOrderMark(t *testing.T) {
	for saved, want := range map[string]string{
		"": "", "a\xff": "a\xff", "\xff": "\xff", "\ufeffa\xff": "a\xff", "\xff\xfe\xe9\x00": "é", "\xfe\xff\x00\xe9": "é",
	} {
		if got, err := io.ReadAll(Text(strings.NewReader(saved), encoding.Nop)); string(got) != want || err != nil {
			t.Errorf("%q gives %q, %v", saved, got, err)
		}
	}
}

func TestTextGivesAShortLineWithoutReadingOn(t *testing.T) {
	input := strings.NewReader("b\n")
	n, err := Text(io.MultiReader(strings.NewReader("a\n"), input), encoding.Nop).Read(make([]byte, 10))
	if n != 2 || err != nil || input.Len() != 2 {
		t.Errorf("read %d bytes, with the error %v, and left %d", n, err, input.Len())
	}
}

func TestTextKeepsAnError(t *testing.T) {
	if _, err := io.ReadAll(Text(iotest.ErrReader(io.ErrClosedPipe), encoding.Nop)); !errors.Is(err, io.ErrClosedPipe) {
		t.Error(err)
	}
}
