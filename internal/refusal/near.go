package refusal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest returns a clause, to follow a name that nothing has, with the nearest that exist, if any is near.
func Suggest(name string, known []string) string {
	const maxSuggested, longest = 3, 256
	type candidate struct {
		name     string
		distance int
	}
	var near []candidate
	wanted, most := strings.ToLower(strings.TrimSpace(name)), max(len(name)/3, min(len(name)/2, 2))
	for _, other := range known {
		if other == name || len(name) > longest || max(len(other)-len(wanted), len(wanted)-len(other)) > most {
			continue
		}
		if distance := levenshtein.ComputeDistance(wanted, strings.ToLower(other)); distance <= most {
			near = append(near, candidate{other, distance})
		}
	}
	if len(near) == 0 {
		return ""
	}
	slices.SortFunc(near, func(a, b candidate) int { return cmp.Or(a.distance-b.distance, cmp.Compare(a.name, b.name)) })
	var names []string
	for _, c := range near[:min(len(near), maxSuggested)] {
		names = append(names, fmt.Sprintf("%q", c.name))
	}
	return " (did you mean " + strings.Join(names, " or ") + "?)"
}

// offer follows a name that nothing has with what was probably meant, and with the choices. Of many choices, it lists
// those that are most like the name, and among equals the first.
func offer(name string, known []string) string {
	const maxListed, listedOfMany = 20, 6
	names := slices.Sorted(slices.Values(known))
	suggestion := Suggest(name, names)
	if len(names) > maxListed {
		names = slices.Clone(known)
		likeness := map[string]int{}
		for _, other := range names {
			likeness[other] = sharedRuns(name, other)
		}
		slices.SortStableFunc(names, func(a, b string) int { return likeness[b] - likeness[a] })
		names = append(names[:listedOfMany], fmt.Sprintf("and %d more", len(names)-listedOfMany))
	}
	return suggestion + "; choose from " + strings.Join(names, ", ")
}

// sharedRuns counts the runs of three letters in a name that another has too. It finds a name of which only a word is
// right, as an edit distance does not.
func sharedRuns(name, other string) (shared int) {
	const run, longest = 3, 256
	name = strings.ToLower(name[:min(len(name), longest)])
	other = strings.ToLower(other)
	for i := range len(name) - run + 1 {
		if strings.Contains(other, name[i:i+run]) {
			shared++
		}
	}
	return shared
}
