//go:build unix

package main

import "testing"

func TestAFigureIsTheMedianRunWithItsRange(t *testing.T) {
	for want, runs := range map[string][]float64{
		"": nil, "7.25": {7.25}, "20 (10–1,200)": {1200, 10, 20}, "15 (10–20)": {20, 10},
	} {
		if got := summary(runs); got != want {
			t.Errorf("%v: got %q, want %q", runs, got, want)
		}
	}
}

func TestMoreIsBetterOnlyForARate(t *testing.T) {
	us := &broker{figures: map[string][]float64{"fetch, MiB/s": {8, 9, 1}, "start, ms": {8}}}
	peer := &broker{figures: map[string][]float64{"fetch, MiB/s": {2}, "start, ms": {2}, "stop, ms": {1}}}
	for figure, want := range map[string]float64{"fetch, MiB/s": 4, "start, ms": 0.25, "stop, ms": 0} {
		if got, measured := timesBetter(figure, us, peer); got != want || measured != (want != 0) {
			t.Errorf("%s: got %v and %v, want %v", figure, got, measured, want)
		}
	}
}
