package schema

import "testing"

func TestAReportKeepsItsFirstProblems(t *testing.T) {
	var r Report
	for i := range 2 * MaxProblems {
		r.Addf("CODE", "/a", "problem %d", i)
	}
	if len(r.Problems) != MaxProblems || r.Problems[0] != "/a: problem 0 (CODE)" {
		t.Errorf("got %q", r.Problems)
	}
}
