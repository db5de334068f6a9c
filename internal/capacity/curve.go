package capacity

import "sort"

// curve joins points by straight lines, and is level beyond its ends. It has a point at least, in the order of x.
type curve []point

type point struct{ x, y float64 }

func (c curve) at(x float64) float64 {
	i := sort.Search(len(c), func(i int) bool { return c[i].x >= x })
	if i == 0 || i == len(c) {
		return c[min(i, len(c)-1)].y
	}
	a, b := c[i-1], c[i]
	return a.y + (b.y-a.y)*(x-a.x)/(b.x-a.x)
}

// inverse gives, for a y, the x at which the curve first rises to it.
func (c curve) inverse() curve {
	inverse, highest := make(curve, len(c)), c[0].y
	for i, p := range c {
		highest = max(highest, p.y)
		inverse[i] = point{highest, p.x}
	}
	return inverse
}
