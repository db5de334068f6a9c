package page

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/lab/internal/inspect"
)

func whole(text string) inspect.Excerpt {
	return inspect.Excerpt{Head: []byte(text), SizeBytes: int64(len(text))}
}

func TestADatumIsShownAsWhatItIs(t *testing.T) {
	deep := strings.Repeat("[", 4000) + strings.Repeat("]", 4000)
	for text, want := range map[string]Datum{
		"":                           {Kind: "empty"},
		"grüß\tdich\r\n":             {Kind: "text", Text: "grüß\tdich\r\n"},
		"42":                         {Kind: "text", Text: "42"},
		`{"a":`:                      {Kind: "text", Text: `{"a":`},
		`{"a":9007199254740993}`:     {Kind: "json", Text: "{\n  \"a\": 9007199254740993\n}"},
		deep:                         {Kind: "text", Text: deep},
		"\x00\x00\x00\x07":           {Kind: "hex", Text: "00 00 00 07"},
		"caf\xe9":                    {Kind: "hex", Text: "63 61 66 e9"},
		strings.Repeat("€", 10_000):  {Kind: "text", Text: strings.Repeat("€", maxTextBytes/3), Cut: true},
		strings.Repeat("\x80", 1000): {Kind: "hex", Text: strings.Repeat("80 ", maxHexBytes-1) + "80", Cut: true},
	} {
		want.SizeBytes = int64(len(text))
		if !reflect.DeepEqual(datumOf(whole(text)), want) {
			t.Errorf("%.40q gives %.40v", text, datumOf(whole(text)))
		}
	}
	if d := datumOf(inspect.Excerpt{}); d.Kind != "null" {
		t.Errorf("nil gives %v", d)
	}
}

func TestAStripAccountsForEverySegmentInFewBlocks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		axis := Axis{From: rapid.Int64Range(0, 1<<50).Draw(t, "start")}
		axis.To = axis.From
		var segments []Block
		for _, state := range []State{Deleted, Going, Clean, Dirty} {
			offsets := rapid.Int64Range(1, 1<<30).Draw(t, "offsets")
			for range rapid.IntRange(0, 5000).Draw(t, "segments") {
				segments = append(segments, Block{State: state, BaseOffset: axis.To, NextOffset: axis.To + offsets})
				axis.To += offsets
			}
		}
		segments = append(segments, Block{State: Active, BaseOffset: axis.To, NextOffset: axis.To})
		strip, drawn := axis.Draw(segments, nil), 0
		for _, b := range strip.Blocks {
			last := segments[drawn+b.Segments-1]
			if b.Index != drawn || b.State != last.State ||
				b.NextOffset != last.NextOffset || b.X < 0 || b.X+b.Width > 100 {
				t.Fatalf("after %d segments comes %+v", drawn, b)
			}
			drawn += b.Segments
		}
		ticks := len(axis.Ticks())
		if drawn != len(segments) || len(strip.Blocks) > 400 || ticks < 1 || ticks > 6 {
			t.Fatalf("%d of %d segments in %d blocks, with %d ticks", drawn, len(segments), len(strip.Blocks), ticks)
		}
	})
}

func TestLabelsNeverOverlap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		marks := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Mark {
			return Mark{Name: "a name", Offset: rapid.Int64Range(-5, 105).Draw(t, "offset"), Group: rapid.Bool().Draw(t, "group")}
		}), 0, 10).Draw(t, "marks")
		placed := Axis{0, 100}.placeMarks(marks)
		for i, m := range placed {
			left, right := m.reach()
			if slices.ContainsFunc(placed[:i], func(other Mark) bool {
				l, r := other.reach()
				return other.Y == m.Y && l < right && left < r
			}) {
				t.Fatalf("%+v overlaps one of %+v", m, placed[:i])
			}
		}
	})
}

func TestTextWithAControlCharacterIsStillText(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b[31mred": "␛[31mred", "8=FIX\x019=5\x01": "8=FIX␁9=5␁", "a\x00": "a␀", "x\u202ey\u0085z": "x⟨U+202E⟩y⟨U+0085⟩z",
	} {
		if d := datumOf(whole(text)); d.Kind != "text" || d.Text != want {
			t.Errorf("%q gives %v", text, d)
		}
	}
}

func TestACommandKeepsEachNameOneWord(t *testing.T) {
	for want, names := range map[string][]string{
		"orders": {"orders"}, "-- g -m": {"g", "-m"}, `'a b' 'it'"'"'s'`: {"a b", "it's"}, `$'a\x1b\x27'`: {"a\x1b'"}, "''": {""},
	} {
		if got := operand(names...); got != want {
			t.Errorf("%q gives %s", names, got)
		}
	}
}

func TestALineToSendHoldsADecodedStringAsTheDocumentThatItIs(t *testing.T) {
	got := lineToSend(&api.Record{Key: api.Bytes(`"tea"`), KeySchemaID: 1, ValueSchemaID: 2})
	if want := `{"key":"tea","value":null,"keySchemaId":1}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
