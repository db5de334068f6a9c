package jsontree

import (
	"strings"
	"testing"
)

func TestOrderAndNumbersStayAsWritten(t *testing.T) {
	v, err := Parse(` {"b": 1.50, "a": ["<\u00e9>", null, true, {}], "b": 1e3} `)
	if err != nil || v.String() != `{"b":1e3,"a":["<é>",null,true,{}]}` || v.Sorted() != `{"a":["<é>",null,true,{}],"b":1e3}` {
		t.Errorf("got %s and %s, %v", v, v.Sorted(), err)
	}
}

func TestBadJSONNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"a\": 1,\n\"b\" 2}": "line 3", "{} x": "more follows", "[1,": "ends too soon", strings.Repeat("[", 1e6): "nested",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", text, err, want)
		}
	}
}
