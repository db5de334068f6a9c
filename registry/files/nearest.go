package files

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// nearest keeps the files that lie nearest to their user, so that v2/order.avsc takes its types from v2, not v1.
func nearest(user *File, candidates []*File) (best []*File) {
	most := 0
	for _, f := range candidates {
		switch points := closeness(user, f); {
		case points > most:
			best, most = []*File{f}, points
		case points == most:
			best = append(best, f)
		}
	}
	return best
}

// closeness counts the folders that two files are both in, and one more if they lie side by side.
func closeness(a, b *File) (points int) {
	for dir := path.Dir(a.Name); dir != "."; dir = path.Dir(dir) {
		if strings.HasPrefix(b.Name, dir+"/") {
			points++
		}
	}
	if path.Dir(a.Name) == path.Dir(b.Name) {
		points++
	}
	return points
}

// onlyNearest is nil without a candidate. It refuses to guess between two that differ in more than their spaces, since
// records would be written with the wrong types.
func onlyNearest(user *File, name string, candidates []*File) (only *File, _ error) {
	for _, f := range nearest(user, candidates) {
		if only == nil {
			only = f
		} else if !slices.Equal(strings.Fields(f.Text), strings.Fields(only.Text)) {
			return nil, fmt.Errorf("%s uses %.200q, which may be %s or %s; remove one, or move the right one nearer to it",
				user.Path, name, only.Path, f.Path)
		}
	}
	return only, nil
}
