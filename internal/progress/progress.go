// Package progress shows a person how far a long task has come.
package progress

import (
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	interval  = 200 * time.Millisecond
	eraseLine = "\r\x1b[K"
)

// Line keeps one line of a terminal up to date. A task that ends quickly never shows. It is safe for concurrent use.
type Line struct {
	terminal io.Writer

	mu    sync.Mutex
	due   time.Time
	shown bool
}

// NewLine shows nothing if the terminal is nil.
func NewLine(terminal io.Writer) *Line {
	return &Line{terminal: terminal, due: time.Now().Add(interval)}
}

// Showf replaces the line, unless it was shown just now. The caller quotes what is not its own text.
func (l *Line) Showf(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.terminal != nil && time.Now().After(l.due) {
		fmt.Fprint(l.terminal, eraseLine+fmt.Sprintf(format, args...))
		l.due, l.shown = time.Now().Add(interval), true
	}
}

// Clear makes way for other output.
func (l *Line) Clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.shown {
		fmt.Fprint(l.terminal, eraseLine)
		l.shown = false
	}
}
