package page

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/minikafka/minikafka/internal/disk"
)

// Across a strip, places and widths are percentages, so that it fits any window. Down it, they are pixels.
const (
	axisWidth     = 94.0 // The rest is for an empty active segment, which covers no offsets.
	emptyWidth    = 5.5
	narrowest     = 0.6  // Segments of one state are drawn as one block until it is this wide.
	letterWidth   = 0.85 // In the narrowest window.
	firstRowY     = 62
	rowHeight     = 17
	maxLabelRunes = 28
)

// State is what a segment is to retention and compaction. It is also a class of the stylesheet.
type State string

// The states.
const (
	Active   State = "active"
	Closed   State = "closed" // In a topic that is not compacted.
	Clean    State = "clean"
	Dirty    State = "dirty"
	Going    State = "going"
	Deleted  State = "deleted"  // Its files await their unlink.
	Replaced State = "replaced" // Likewise, and its compacted copy is drawn in its place.
)

// Words is the state for people.
func (s State) Words() string {
	if s == Going {
		return "about to go"
	}
	return string(s)
}

// Axis is the offsets that the strips of a partition share.
type Axis struct{ From, To int64 }

func (a Axis) place(offset int64) float64 {
	share := float64(min(max(offset, a.From), a.To)-a.From) / float64(max(a.To-a.From, 1))
	return math.Round(share*axisWidth*100) / 100
}

// Tick is an offset that is written on the axis.
type Tick struct {
	Offset int64
	X      float64
}

// Ticks are up to six round offsets.
func (a Axis) Ticks() (ticks []Tick) {
	step := int64(1)
	for i := 0; (a.To-a.From)/step > 5; i++ {
		step = step * [...]int64{4, 5, 4}[i%3] / 2 // 1, 2, 5, 10, 20…
	}
	for offset := a.From + (step-a.From%step)%step; offset <= a.To; offset += step {
		ticks = append(ticks, Tick{offset, a.place(offset)})
	}
	return ticks
}

// Block is one segment, or a run of narrow ones.
type Block struct {
	State                  State
	BaseOffset, NextOffset int64
	SizeBytes              int64
	Why                    string

	Index, Segments int // Of its first segment, and how many it stands for.
	X, Width        float64
}

// Labels are what fits inside the block.
func (b Block) Labels() []string {
	labels := []string{offsets(b.BaseOffset, b.NextOffset), b.State.Words()}
	if b.SizeBytes == 0 && b.NextOffset == b.BaseOffset {
		labels[0] = "empty"
	}
	return slices.DeleteFunc(labels, func(text string) bool { return textWidth(text) > b.Width })
}

// Middle is where its labels are centred.
func (b Block) Middle() float64 { return b.X + b.Width/2 }

// Mark is an offset that has a name, such as the high watermark or a group's position.
type Mark struct {
	Name   string
	Offset int64
	Group  bool

	X      float64
	Y      int
	OnLeft bool // Its label is on the left of its line.
}

func (m Mark) reach() (left, right float64) {
	if m.OnLeft {
		return m.X - textWidth(m.Name), m.X
	}
	return m.X, m.X + textWidth(m.Name)
}

// Strip is one replica's log, drawn.
type Strip struct {
	Blocks []Block
	Marks  []Mark
	Height int
}

// Draw lays out segments, in their order, and marks. However many segments there are, the blocks are a few hundred.
func (a Axis) Draw(segments []Block, marks []Mark) Strip {
	s := Strip{Marks: a.placeMarks(marks)}
	for i, b := range segments {
		if b.State == Replaced {
			continue
		}
		b.Index = i
		b.Segments = 1
		b.X = a.place(b.BaseOffset)
		b.Width = a.place(b.NextOffset) - b.X
		if n := len(s.Blocks) - 1; n >= 0 && s.Blocks[n].State == b.State && max(s.Blocks[n].Width, b.Width) < narrowest {
			run := &s.Blocks[n]
			run.NextOffset = b.NextOffset
			run.Width = b.X + b.Width - run.X
			run.Segments++
			run.SizeBytes += b.SizeBytes
			continue
		}
		if b.State == Active {
			b.Width = max(b.Width, narrowest)
		}
		if b.State == Active && b.NextOffset == b.BaseOffset {
			b.Width = emptyWidth
		}
		s.Blocks = append(s.Blocks, b)
	}
	for _, m := range s.Marks {
		s.Height = max(s.Height, m.Y+rowHeight/2)
	}
	return s
}

// placeMarks joins the log's marks that share an offset, and puts each label below those that it would run into.
// Labels point towards the middle and the innermost go first, so that lines pass beside labels and not through them.
func (a Axis) placeMarks(marks []Mark) (placed []Mark) {
	for _, m := range marks {
		if i := slices.IndexFunc(placed, func(p Mark) bool { return p.Offset == m.Offset }); i >= 0 && !m.Group {
			placed[i].Name += " = " + m.Name
			continue
		}
		m.Name = shorten(m.Name, maxLabelRunes)
		m.X = a.place(m.Offset)
		m.OnLeft = m.X > 50
		placed = append(placed, m)
	}
	slices.SortStableFunc(placed, func(a, b Mark) int { return cmp.Compare(math.Abs(a.X-50), math.Abs(b.X-50)) })
	for i := range placed {
		m := &placed[i]
		m.Name += " " + strconv.FormatInt(m.Offset, 10)
		m.Y = firstRowY
		if m.Group {
			m.Name = "▲ group " + m.Name
		}
		left, right := m.reach()
		for _, above := range placed[:i] {
			if l, r := above.reach(); l <= right && left <= r {
				m.Y = max(m.Y, above.Y+rowHeight)
			}
		}
	}
	return placed
}

func textWidth(text string) float64 { return float64(utf8.RuneCountInString(text)) * letterWidth }

// Title is the block's tooltip.
func (b Block) Title() string {
	title := fmt.Sprintf("%s, offsets %s, %s, %s\n",
		count(b.Segments, "segment"), offsets(b.BaseOffset, b.NextOffset), disk.FormatSize(b.SizeBytes), b.State.Words())
	return strings.TrimSpace(title + b.Why)
}
