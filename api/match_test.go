package api

import "testing"

func TestASearchFindsWhatIsShown(t *testing.T) {
	order := Record{Key: Bytes("ab"), Value: Bytes(`{"customer":"Bob","to":["Zo\u00eb \ud83d\ude00","a,b"],"path":"\\u0041"}`)}
	binary := Record{Key: Bytes{0, 0, 0, 7}, Value: Bytes{0xca, 0xfe, 1}}
	for i, c := range []struct {
		match  Match
		record Record
		want   bool
	}{
		{Match{Contains: `"customer": "Bob"`}, order, true},
		{Match{Contains: `"Bob", "to": [ "Zoë 😀"`}, order, true},
		{Match{Contains: `["Zoë`}, order, true},
		{Match{Contains: `a, b`}, order, false},
		{Match{Contains: `"A"`}, order, false},
		{Match{Contains: "42"}, order, false},
		{Match{Key: Bytes("6162")}, order, false},
		{Match{Key: Bytes("00 00 00 07")}, binary, true},
		{Match{Key: Bytes("00000007"), Contains: "FE 01"}, binary, true},
		{Match{Key: Bytes("07")}, binary, false},
		{Match{Contains: " "}, binary, false},
	} {
		if c.match.Fits(&c.record) != c.want {
			t.Errorf("case %d, %+v: want %v", i, c.match, c.want)
		}
	}
}
