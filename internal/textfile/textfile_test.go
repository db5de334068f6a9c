package textfile

import (
	"bufio"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/go-json-experiment/json/jsontext"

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
		"[1,\n]":                          "1:1 line 2: it is not JSON: invalid character ',' at start of value",
		"1\n{\"a\":":                      "1:1 line 2: the JSON that begins here does not end",
		"{\"a\": 1\n{}":                   "line 1: it is not JSON: invalid character '{' after object value (expecting ',' or '}'), on line 2",
		"{\n\"a\": \"\xe9\"}":             "line 2: it is not UTF-8; save it as UTF-8",
		"{\x00}\x00":                      "line 1: it is not UTF-8; save it as UTF-8",
		"\n\"" + strings.Repeat("x", 200): "line 2: the JSON that begins here is longer than 100 bytes",
	} {
		var got []string
		for value, err := range (JSONStream[jsontext.Value]{MaxBytes: 100, OpenLists: true}).Values(iotest.OneByteReader(strings.NewReader(text))) {
			if err != nil {
				got = append(got, err.Error())
			} else {
				got = append(got, fmt.Sprintf("%d:%s", value.Line, *value.Decoded))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%.20q gives %q, want %q", text, got, want)
		}
	}
}
