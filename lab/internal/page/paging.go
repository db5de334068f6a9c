package page

import (
	"maps"
	"net/url"
	"strconv"
)

// Paged is the part of a long list that a page shows.
type Paged[T any] struct {
	Rows               []T
	First, Last, Total int // Counted from 1.
	// Links to other pages. Those that would lead nowhere are empty.
	Start, Previous, Next, End string
}

// Paginate shows the rows of the page whose number is in a parameter of the query.
func Paginate[T any](all []T, perPage int, query url.Values, parameter string) Paged[T] {
	number, _ := strconv.Atoi(query.Get(parameter)) // Anything else means the first.
	pages := max((len(all)+perPage-1)/perPage, 1)
	number = min(max(number, 1), pages)
	from := (number - 1) * perPage
	to := min(number*perPage, len(all))
	p := Paged[T]{Rows: all[from:to], First: from + 1, Last: to, Total: len(all)}
	link := func(number int) string {
		changed := url.Values{}
		maps.Copy(changed, query)
		changed.Set(parameter, strconv.Itoa(number))
		return "?" + changed.Encode() + "#" + parameter
	}
	if number > 1 {
		p.Start = link(1)
		p.Previous = link(number - 1)
	}
	if number < pages {
		p.Next = link(number + 1)
		p.End = link(pages)
	}
	return p
}
