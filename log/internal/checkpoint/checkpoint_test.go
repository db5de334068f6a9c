package checkpoint

import (
	"errors"
	"fmt"
	"testing"
)

const file = "0\n2\norders 0 17\norders 1 250\n"

func TestEncodeWritesKafkasFormat(t *testing.T) {
	if got := string(Encode([]string{"orders 0 17", "orders 1 250"})); got != file {
		t.Errorf("got %q, want %q", got, file)
	}
}

func TestDecode(t *testing.T) {
	for text, want := range map[string]string{
		file:                          "[[orders 0 17] [orders 1 250]]",
		"0\n0\n":                      "[]",
		"0\r\n1 \r\norders  0 17\r\n": "[[orders 0 17]]",
	} {
		if rows, err := Decode([]byte(text), 3); err != nil || fmt.Sprint(rows) != want {
			t.Errorf("%q: got %v, %v; want %s", text, rows, err, want)
		}
	}
}

// A file cut inside its last number would otherwise give an offset that looks right.
func TestDecodeRefusesWhatIsNotAWholeFile(t *testing.T) {
	bad := []string{"1\n0\n", "0\n1\norders 0\n", "0\n1\norders 0 17\norders 1 250\n"}
	for n := range file {
		bad = append(bad, file[:n])
	}
	for _, text := range bad {
		if rows, err := Decode([]byte(text), 3); !errors.Is(err, ErrMalformed) {
			t.Errorf("%q: got %v, %v", text, rows, err)
		}
	}
}
