package textfile

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

func TestTextIsUTF8OrWhatItsMarkSays(t *testing.T) {
	for saved, want := range map[string]string{
		"": "", "é": "é", "\ufeffé": "é", "\xff\xfe\xe9\x00": "é", "\xfe\xff\x00\xe9": "é",
		"a\r\nb\rcaf\xe9": "line 3: it is not UTF-8; save it as UTF-8", "a\x00b\x00": "line 1: it is not UTF-8; save it as UTF-8",
		strings.Repeat("x", 1025): "it is too large; it may have 1.0 KiB",
	} {
		got, err := Read(strings.NewReader(saved), 1024)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%.20q gives %q, want %q", saved, got, want)
		}
	}
}

func TestLinesAreTheSameHoweverTheyEndAndArrive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOf(rapid.SampledFrom([]string{"", "a", " b "})).Draw(t, "lines")
		ending := rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "ending")
		want = append(want, "last")
		text := strings.Join(want, ending) + ending[:len(ending)*rapid.IntRange(0, 1).Draw(t, "ends")]
		scanner := bufio.NewScanner(iotest.OneByteReader(strings.NewReader(text)))
		scanner.Split(SplitLines())
		var got []string
		for scanner.Scan() {
			got = append(got, scanner.Text())
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q gives %q", text, got)
		}
	})
}

func TestAStreamGivesEachValueWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"1 2\r\n\r{\n}\n\"a\"":            "1:1 1:2 3:{\n} 5:\"a\"",
		"[]\n[1,\n [2]\n] 3":              "2:1 3:[2] 4:3",
		"\n[1, 2":                         "2:1 2:2 line 2: the list that begins here does not end",
		"[1,\n]":                          "1:1 line 2: it is not JSON: invalid character ']' looking for beginning of value",
		"1\n{\"a\":":                      "1:1 line 2: the JSON that begins here does not end",
		"{\"a\": 1\n{}":                   "line 1: it is not JSON: invalid character '{' after object key:value pair, on line 2",
		"{\n\"a\": \"\xe9\"}":             "line 2: it is not UTF-8; save it as UTF-8",
		"{\x00}\x00":                      "line 1: it is not UTF-8; save it as UTF-8",
		"\n\"" + strings.Repeat("x", 200): "line 2: the JSON that begins here is longer than 100 bytes",
	} {
		var got []string
		for value, err := range (JSONStream{MaxBytes: 100, OpenLists: true}).Values(iotest.OneByteReader(strings.NewReader(text))) {
			if err != nil {
				got = append(got, err.Error())
			} else {
				got = append(got, fmt.Sprintf("%d:%s", value.Line, value.Text))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%.20q gives %q, want %q", text, got, want)
		}
	}
}

func TestTheShortcutForWholeLinesChangesNoValueLineOrError(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		`{"a": 1}`, `{"a": 1}`, "\n", "\n", "\r\n", "\r", " ", "{\"b\":\r\n2}", "[", "]", ",", "7", "{", "\"\xff\"",
	})
	list := func(s JSONStream, input io.Reader) (all []string) {
		for value, err := range s.Values(input) {
			all = append(all, fmt.Sprint(value.Line, string(value.Text), err))
		}
		return all
	}
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			text := strings.Join(rapid.SliceOfN(pieces, 0, 15).Draw(t, "text"), "")
			cut := rapid.IntRange(0, len(text)).Draw(t, "cut")
			inTwo := func() io.Reader { return io.MultiReader(strings.NewReader(text[:cut]), strings.NewReader(text[cut:])) }
			s := JSONStream{MaxBytes: 1000, OpenLists: true}
			want := list(s, inTwo())
			s.IsWhole = func(line []byte) bool { return line[0] == '{' && json.Valid(line) }
			if got := list(s, inTwo()); !slices.Equal(got, want) {
				t.Fatalf("%q gives %q, want %q", text, got, want)
			}
		}
	})
}

func TestTheShortcutIsTakenAgainAfterAValueThatSpansLines(t *testing.T) {
	var whole []bool
	for value := range (JSONStream{MaxBytes: 1000, IsWhole: json.Valid}).Values(strings.NewReader("{}\r\n{\r\n}\r\n\r\n {} \r\n")) {
		whole = append(whole, value.Whole)
	}
	if !slices.Equal(whole, []bool{true, false, true}) {
		t.Error(whole)
	}
}
