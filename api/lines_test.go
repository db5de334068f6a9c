package api

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

var now = time.UnixMilli(1_000_000_000)

func readAll(text string) (records []Record, _ error) {
	for line, err := range ReadLines(strings.NewReader(text), now) {
		if err != nil {
			return records, err
		}
		records = append(records, line.Record)
	}
	return records, nil
}

func TestWhatConsumePrintsIsReadBackExactly(t *testing.T) {
	data := rapid.OneOf(rapid.Just[Bytes](nil), rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) Bytes { return append(Bytes{}, b...) }),
		rapid.Map(rapid.SampledFrom([]string{`{"base64":"/w=="}`, "null", "7", " a\n", "<ü>"}), func(s string) Bytes { return Bytes(s) }))
	rapid.Check(t, func(t *rapid.T) {
		want := Record{
			Key: data.Draw(t, "key"), Value: data.Draw(t, "value"),
			TimestampMs: new(rapid.Int64().Draw(t, "time")), Partition: new(rapid.Int32Min(0).Draw(t, "partition")),
		}
		for range rapid.IntRange(0, 3).Draw(t, "headers") {
			want.Headers = append(want.Headers, Header{Key: rapid.String().Draw(t, "name"), Value: data.Draw(t, "header")})
		}
		marshalled, _ := json.Marshal(want)
		for _, line := range [][]byte{marshalled, new(LineWriter).Append(nil, &want)} {
			if got, err := readAll(string(line)); err != nil || !reflect.DeepEqual(got, []Record{want}) {
				t.Fatalf("%s gives %+v, %v", line, got, err)
			}
		}
	})
}

func TestAHandWrittenFileReadsAlikeHoweverItIsSaved(t *testing.T) {
	const clean = `{"key": 7, "value": {"tea": [1.50, "grün"], "base64": 1}, "headers": {"b": "1", "a": null}, "timestamp": "-2d"}` + "\n" + `{"key": "k"}`
	want := []Record{{
		Key: Bytes("7"), Value: Bytes(`{"tea":[1.50,"grün"],"base64":1}`), TimestampMs: new(now.UnixMilli() - 172_800_000),
		Headers: []Header{{Key: "b", Value: Bytes("1")}, {Key: "a"}},
	}, {Key: Bytes("k")}}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{clean, wide, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r"),
		"[" + strings.NewReplacer("\n", ",\n", ", ", ",\n  ").Replace(clean) + "]",
		"\n " + strings.ReplaceAll(clean, "\n", " \r\n\t\r\n") + "\r\n"} {
		if got, err := readAll(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v, %v", text, got, err)
		}
	}
}

func TestTheDumpsOfOtherToolsAreRead(t *testing.T) {
	want := []Record{{
		Key: Bytes("a"), Value: Bytes("tea"), Headers: []Header{{Key: "via", Value: Bytes("web")}},
		TimestampMs: new(int64(1769860800000)), Partition: new(int32(1)),
	}}
	for tool, text := range map[string]string{
		"kcat": `{"topic":"t","partition":1,"offset":4,"tstype":"create","ts":1769860800000,"broker":1,"headers":["via","web"],"key":"a","payload":"tea"}`,
		"rpk": `{"topic": "t", "key": "a", "value": "tea", "headers": [{"key": "via", "value": "web"}],
			"timestamp": 1769860800000, "partition": 1, "offset": 4}`,
		"kafka-ui": `{"Value": "tea", "Offset": 4, "Key": "a", "Partition": 1, "Headers": {"via": "web"},
			"Timestamp": "2026-01-31T12:00:00.000Z", "TimestampType": "CREATE_TIME"}`,
	} {
		if got, err := readAll(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", tool, got, err)
		}
	}
}

func TestABadLineIsNamedWithItsCause(t *testing.T) {
	for line, want := range map[string]string{
		`{"vaule": "x"}`: `unknown field "vaule"`, `{"value": "caf` + "\xe9\"}": "not UTF-8", `{"value":`: "does not end",
		`{"value": 1},`: "not JSON", `[[{"value": 1}]]`: "not a JSON object", `{}`: "neither", `{'value': 1}`: "not JSON",
		`{"value": {"base64": "!"}}`: "value: ", `{"key": 1, "timestamp": "2d"}`: "-8d", `{"key": 1, "partition": "0"}`: "partition cannot be a string",
		`{"key": 1, "headers": [null]}`: "one has no name", `{"key": 1, "headers": [{"value": "v"}]}`: "one has no name",
		`{"key": 1, "headers": ["a"]}`: "headers: ", `"` + strings.Repeat("x", 2*MaxLineBytes): "longer than",
		`{"payload": null, "payload_error": "bad"}`: "without -s", `{"value": 1, "payload": 1}`: "not both", `{"paylod": 1}`: "unknown field",
		`{"key": 1, "topic": "a"} {"key": 1, "topic": "b"}`: "give each topic a file",
	} {
		if _, err := readAll("{\"key\": 1}\n\n" + line); err == nil || !strings.HasPrefix(err.Error(), "line 3: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s gives %v, want %q", line, err, want)
		}
	}
}

func TestALineHasEveryFieldThatPackageJSONWouldWrite(t *testing.T) {
	r := Record{
		Key: Bytes("k"), Headers: []Header{{Key: "h"}}, TimestampMs: new(int64(-1)), Partition: new(int32(2)), Offset: 3,
		Aborted: true, Uncommitted: true, ValueSchemaID: 5, KeyMessage: "a", ValueMessage: "b", KeyError: "c", ValueError: "d",
	}
	if want, _ := json.Marshal(r); !bytes.Equal(new(LineWriter).Append(nil, &r), want) {
		t.Errorf("got %s, want %s", new(LineWriter).Append(nil, &r), want)
	}
	decoded := Record{Key: Bytes("{\"a\":\n \"< b\"}"), KeySchemaID: 4, Value: Bytes("v")}
	const want = `{"key":{"a":"< b"},"value":{"base64":"dg=="},"offset":0,"keySchemaId":4}`
	if got := (&LineWriter{Base64: true}).Append(nil, &decoded); string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(`{"key": {"base64": "/w=="}, "value": [1], "headers": {"a": {"b": 1}}, "timestamp": "-1d"}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		for line, err := range ReadLines(bytes.NewReader(text), now) {
			printed, _ := json.Marshal(line.Record)
			if err == nil {
				if again, err := readAll(string(printed)); err != nil || !reflect.DeepEqual(again[0], line.Record) {
					t.Fatalf("%s gives %+v, %v", printed, again, err)
				}
			}
		}
	})
}
