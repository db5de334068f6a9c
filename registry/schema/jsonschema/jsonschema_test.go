package jsonschema

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/registry/schema/schematest"
)

var format = schematest.Format(Parse)

const tree = `{"type":"object","required":["id"],"additionalProperties":false,"$defs":{"id":{"type":"integer","minimum":1}},
	"properties":{"id":{"$ref":"#/$defs/id"},"price":{"multipleOf":0.01},"tag":{"oneOf":[{"enum":["a"]},{"type":"null"}]},
	"children":{"type":"array","uniqueItems":true,"items":{"$ref":"#"}}}}`

func TestBadSchemasAreRefused(t *testing.T) {
	format.Refuses(t, map[string]string{
		`{"$ref":"file:///etc/passwd"}`: "is not defined", `{"$ref":"#/nothing"}`: "leads nowhere", `{"type":"text"}`: "no type",
		`{"$ref":"#/a","a":{"allOf":[{"$ref":"#"}]}}`: "cycle", `{"properties":{"a":1}}`: "no schema",
	})
}

func TestTheReaderMustAdmitAllThatTheWriterDid(t *testing.T) {
	const closed = `"additionalProperties":false`
	format.Judges(t, [][3]string{
		{`{"properties":{}}`, `{"properties":{"a":{"type":"string"}}}`, "#/properties/a: new gives this property a type"},
		{`{` + closed + `}`, `{"properties":{"a":{"type":"string"}},` + closed + `}`, ""},
		{`{` + closed + `}`, `{"properties":{"a":{}},"required":["a"],` + closed + `}`, "requires it without a default"},
		{`{"properties":{"a":{}},` + closed + `}`, `{` + closed + `}`, "PROPERTY_REMOVED_FROM_CLOSED_CONTENT_MODEL"},
		{`{"type":"integer"}`, `{"type":["null","number"]}`, ""},
		{`{"type":["null","string"]}`, `{"type":"string"}`, "the null of old"},
		{`{"type":"string","enum":["a","b"]}`, `{"type":"string","enum":["a"]}`, `lacks the value "b"`},
		{`{"type":"object"}`, `{"type":"object","unevaluatedProperties":false}`, "old allows other properties"},
		{`{"unevaluatedProperties":false}`, `{"properties":{"a":{"type":"string"}},"unevaluatedProperties":false}`, ""},
		{`{"properties":{"a":{}},"unevaluatedProperties":false}`, `{"unevaluatedProperties":false}`, "PROPERTY_REMOVED"},
		{
			`{"allOf":[{"properties":{"a":{"type":"string"}}}],"unevaluatedProperties":false}`,
			`{"allOf":[{"properties":{"a":{"type":"null"}}}],"unevaluatedProperties":false}`, "#/properties/a",
		},
		{`{"type":"array"}`, `{"type":"array","unevaluatedItems":{"type":"null"}}`, "#/items"},
		{`{"prefixItems":[{}],"unevaluatedItems":false}`, `{"prefixItems":[{},{"type":"null"}],"unevaluatedItems":false}`, ""},
		{`{"items":{"type":"null"}}`, `{"items":[{"type":"null"}]}`, "ITEM_ADDED_TO_OPEN_CONTENT_MODEL"},
		{`{"items":[{"type":"null"}],"additionalItems":false}`, `{"items":{"type":"null"}}`, "SCHEMA_ADDED"},
		{`{"type":"string"}`, `{"$ref":"#/$defs/a","definitions":{"a":{"type":"null"}}}`, "new has null here"},
		{`{"type":"string"}`, `{"$ref":"#/$defs/a","definitions":{"a":false},"$defs":{"a":true}}`, ""},
		{tree, tree, ""},
		{tree, strings.Replace(tree, `"minimum":1`, `"minimum":2`, 1), "#/properties/id/minimum: it is 2 in new, and 1 in old"},
	})
}

func TestEncodeNamesTheField(t *testing.T) {
	s := format.Must(t, tree)
	for document, want := range map[string]string{
		`{"id":1.0,"price":0.07,"tag":null,"children":[{"id":2}]}`: "<nil>",
		`{"id":1,"children":[{"id":0}]}`:                           "field children[0].id: it is 0, and minimum is 1",
		`{"id":1,"children":[{"id":2},{"id":2}]}`:                  "field children: items at 0 and 1 are equal",
		`{"id":1,"tag":"b"}`:                                       "field tag: it fits no branch",
		`{"id":1,"x":1}`:                                           "field x: the schema does not allow it",
		`{}`:                                                       "field id: it is required",
	} {
		if _, err := s.Encode([]byte(document)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", document, err, want)
		}
	}
}

func TestTheKeywordsOfEveryDraftAreChecked(t *testing.T) {
	for _, row := range [][3]string{ // A schema, a document that fits, and one that does not.
		{`{"$schema":"http://json-schema.org/draft-04/schema#","minimum":1,"exclusiveMinimum":true}`, `2`, `1`},
		{`{"$schema":"http://json-schema.org/draft-06/schema#","exclusiveMaximum":1}`, `-1e999999999`, `1`},
		{`{"$schema":"http://json-schema.org/draft-07/schema#","if":{"type":"null"},"then":false,"format":"date"}`, `"a"`, `null`},
		{`{"$schema":"https://json-schema.org/draft/2019-09/schema","dependentRequired":{"a":["b"]}}`, `{"b":1}`, `{"a":1}`},
		{`{"$schema":"https://json-schema.org/draft/2020-12/schema","prefixItems":[true],"items":false}`, `[1]`, `[1,2]`},
		{`{"items":[true],"additionalItems":false,"maxItems":18446744073709551615}`, `[1]`, `[1,2]`},
		{`{"dependencies":{"a":{"required":["b","b"]}}}`, `{"a":1,"b":1}`, `{"a":1}`},
		{`{"pattern":"(?=b)","maxLength":1}`, `"a"`, `"ab"`},
		{`{"const":9007199254740993}`, `9007199254740993`, `9007199254740992`},
	} {
		s := format.Must(t, row[0])
		if _, err := s.Encode([]byte(row[1])); err != nil {
			t.Errorf("%s refuses %s: %v", row[0], row[1], err)
		}
		if _, err := s.Encode([]byte(row[2])); err == nil {
			t.Errorf("%s admits %s", row[0], row[2])
		}
	}
}

func TestADeepTreeOfTaggedAlternativesIsChecked(t *testing.T) {
	const branch = `{"properties":{"op":{"const":"%s"},"of":{"$ref":"#"}}}`
	s := format.Must(t, fmt.Sprintf(`{"oneOf":[`+branch+`,`+branch+`]}`, "not", "any"))
	if _, err := s.Encode([]byte(strings.Repeat(`{"op":"any","of":`, 60) + `{"op":"not"}` + strings.Repeat("}", 60))); err != nil {
		t.Error(err)
	}
}

func TestASchemaThatTheLibraryCouldNotFinishIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"anyOf":[{"$ref":"#"}]}`:                              "the limit is 200",
		`{"anyOf":[` + strings.Repeat("{},", maxParts) + `{}]}`: "the limit is 20000",
	} {
		if _, err := format.Must(t, text).Encode([]byte("1")); !strings.HasSuffix(fmt.Sprint(err), want) {
			t.Errorf("%.40s: got %v, want %q", text, err, want)
		}
	}
}

func TestAlternativesThatDoubleAtEachStepEnd(t *testing.T) {
	text := `{"$ref":"#/0","60":true`
	for i := range 60 {
		text += fmt.Sprintf(`,"%d":{"allOf":[{"$ref":"#/%d"},{"$ref":"#/%[2]d"}]}`, i, i+1)
	}
	if _, err := format.Must(t, text+"}").Encode([]byte("1")); !strings.Contains(fmt.Sprint(err), "too many") {
		t.Error(err)
	}
}

func FuzzJSONSchema(f *testing.F) {
	format.Fuzz(f, tree, `{"anyOf":[{"$ref":"#"},{"not":{"const":1}}],"items":[true],"dependencies":{"a":["b"],"c":{}}}`)
}

func TestWhatNoPartSpeaksOfMustFitTheUnevaluatedKeywords(t *testing.T) {
	s := format.Must(t, `{"unevaluatedProperties": false, "unevaluatedItems": {"type": "null"},
		"allOf": [{"properties": {"a": true}, "prefixItems": [true]}],
		"anyOf": [true, {"properties": {"b": {"type": "string"}}}, {"contains": {"const": 7}, "type": "array"}],
		"if": {"required": ["a"]}, "then": {"patternProperties": {"^c": true}}}`)
	for document, fits := range map[string]bool{
		`{"a":1,"b":"x","c1":1}`: true, `{"b":1}`: false, `{"c1":1}`: false, `{"a":1,"d":1}`: false,
		`[1,null,7]`: true, `[1,2]`: false, `5`: true,
	} {
		if _, err := s.Encode([]byte(document)); (err == nil) != fits {
			t.Errorf("%s: %v", document, err)
		}
	}
}

func TestWhatIsShownIsWrittenBackAsTheSameBytes(t *testing.T) {
	scalars := []string{`null`, `true`, `1.50`, `-0`, `1E400`, `9007199254740993`, `""`, `"Zoë <&>"`, `"\n\u0000"`, `"\ud83d"`,
		`{"a":1,"a":2}`}
	s, random := format.Must(t, `{}`), rand.New(rand.NewPCG(1, 0))
	var document func(depth int) string
	document = func(depth int) string {
		switch random.IntN(depth + 1) {
		case 0:
			return scalars[random.IntN(len(scalars))]
		case 1:
			return "[" + document(depth-1) + "," + document(depth-1) + "]"
		}
		return `{"z":` + document(depth-1) + `,"a":` + document(depth-1) + "}"
	}
	for range 1000 {
		format.RoundTrips(t, s, []byte(document(3)))
	}
}
