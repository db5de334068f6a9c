package quickjson

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// nearlyJSON is often valid, and otherwise wrong in a small way.
func nearlyJSON() *rapid.Generator[string] {
	inString := rapid.SampledFrom([]string{
		"a", "12345678", " ", "é", "#", `\"`, `\\`, `\/`, `\n`, `\u00e9`, `\ud83d`, `\ude00`, `\u12`, `\x`, "\t", "\x7f", `\`,
	})
	text := rapid.Map(rapid.SliceOfN(inString, 0, 6), func(parts []string) string { return `"` + strings.Join(parts, "") + `"` })
	token := rapid.SampledFrom(strings.Split(`{|}|[|]|,|:| |0|-|1|.|e|E+|null|true|fals|{"a":|[1,|{ "a" : [ ] }`, "|"))
	return rapid.Map(rapid.SliceOfN(rapid.OneOf(text, token), 1, 5), func(parts []string) string { return strings.Join(parts, "") })
}

func readsAsPackageJSON(t interface{ Fatalf(string, ...any) }, text []byte) {
	valid := json.Valid(text) && len(bytes.TrimSpace(text)) == len(text)
	if got := Valid(text); got != valid && (got || len(text) < maxDepth) {
		t.Fatalf("Valid(%q) is %v", text, got)
	}
	if !valid || !utf8.Valid(text) {
		return
	}
	var compact bytes.Buffer
	if _ = json.Compact(&compact, text); !bytes.Equal(AppendCompact(nil, text), compact.Bytes()) {
		t.Fatalf("%q is compacted to %q", text, AppendCompact(nil, text))
	}
	var want string
	if text[0] == '"' && (json.Unmarshal(text, &want) != nil || string(Unquote(text)) != want) {
		t.Fatalf("%s is unquoted to %q, want %q", text, Unquote(text), want)
	}
}

func TestTextIsReadAsPackageJSONReadsIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, text := range rapid.SliceOfN(nearlyJSON(), 50, 50).Draw(t, "texts") {
			readsAsPackageJSON(t, []byte(text))
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(`{"a": [1.5e-3, null, true], "b": "\ud83d\ude00 \"x\""}`))
	f.Add([]byte(`"\ud83d\ude00 \"x\" \ud83d"`))
	f.Fuzz(func(t *testing.T, text []byte) { readsAsPackageJSON(t, text) })
}

func TestMembersAndItemsComeInOrder(t *testing.T) {
	var got []string
	ok := Members([]byte(`{ "a" : [1, {"b": 2}] , "c":"}" }`), func(name, value []byte) bool {
		got = append(got, string(name), string(value))
		Items(value, func(item []byte) bool { got = append(got, string(item)); return true })
		return true
	})
	if want := `a|[1, {"b": 2}]|1|{"b": 2}|c|"}"`; !ok || strings.Join(got, "|") != want {
		t.Errorf("got %q, %v", got, ok)
	}
	if Members([]byte(`{"a": 1}`), func(_, _ []byte) bool { return false }) || Valid(bytes.Repeat([]byte("["), 1<<20)) {
		t.Error("a member that was not taken, or endless nesting, is accepted")
	}
}

func TestStringsAreWrittenAsPackageJSONWritesThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text") + "<\u2028\ufffd\b&" + string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
		want, _ := json.Marshal(text)
		var plain bytes.Buffer
		encoder := json.NewEncoder(&plain)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(text)
		if got := AppendString(nil, []byte(text)); !bytes.Equal(got, want) {
			t.Fatalf("got %s, want %s", got, want)
		}
		if got := AppendPlainString(nil, []byte(text)); string(got)+"\n" != plain.String() {
			t.Fatalf("got %s, want %s", got, &plain)
		}
	})
}
