package audit

import (
	"fmt"
	"slices"
	"sort"
)

// span is the offsets from one up to another.
type span struct{ from, to int64 }

func (s span) length() int64 { return s.to - s.from }

func (s span) String() string {
	if s.length() == 1 {
		return fmt.Sprint(s.from)
	}
	return fmt.Sprint(s.from, "-", s.to-1)
}

// offsets names them with the noun.
func (s span) offsets() string {
	if s.length() == 1 {
		return "offset " + s.String()
	}
	return "offsets " + s.String()
}

// spans is a set of offsets. They are in order, and none touch.
type spans []span

func (all *spans) add(s span) {
	first := len(*all)
	for first > 0 && (*all)[first-1].to >= s.from { // Readers are mostly near the end.
		first--
	}
	last := first
	for ; last < len(*all) && (*all)[last].from <= s.to; last++ {
		s = span{min(s.from, (*all)[last].from), max(s.to, (*all)[last].to)}
	}
	*all = slices.Replace(*all, first, last, s)
}

// gaps returns the parts of s that are not in the set.
func (all *spans) gaps(s span) (gaps []span) {
	for _, have := range *all {
		if end := min(have.from, s.to); s.from < end {
			gaps = append(gaps, span{s.from, end})
		}
		s.from = max(s.from, have.to)
	}
	if s.from < s.to {
		gaps = append(gaps, s)
	}
	return gaps
}

// firstIn returns the first offset of s that is in the set.
func (all *spans) firstIn(s span) (offset int64, found bool) {
	i := sort.Search(len(*all), func(i int) bool { return (*all)[i].to > s.from })
	if i == len(*all) {
		return 0, false
	}
	offset = max((*all)[i].from, s.from)
	return offset, offset < s.to
}

// cut removes the offsets from one on.
func (all *spans) cut(from int64) {
	*all = slices.DeleteFunc(*all, func(s span) bool { return s.from >= from })
	if last := len(*all) - 1; last >= 0 {
		(*all)[last].to = min((*all)[last].to, from)
	}
}
