package quorum

import "testing"

func TestAtMostOneSurvivorStands(t *testing.T) {
	voter := func(term, lastIndex uint64) Status { return Status{Voting: true, Term: term, LastIndex: lastIndex} }
	for name, c := range map[string]struct {
		survivors map[int32]Status
		want      int32
	}{
		"equal logs":           {map[int32]Status{2: voter(4, 9), 3: voter(4, 9)}, 2},
		"a longer log":         {map[int32]Status{2: voter(4, 8), 3: voter(4, 9)}, 3},
		"cut off":              {map[int32]Status{2: voter(4, 9)}, 0},
		"the other abstains":   {map[int32]Status{2: voter(4, 9), 3: {Term: 4}}, 0},
		"an election is begun": {map[int32]Status{2: voter(4, 9), 3: voter(5, 9)}, 0},
	} {
		for id := range c.survivors {
			if got := isSuccessor(id, c.survivors, 3); got != (id == c.want) {
				t.Errorf("%s: voter %d stands: %v", name, id, got)
			}
		}
	}
}
