// Package logging writes the broker's own log: one short line for each event, at levels that can change while it runs.
//
// A part of the broker names its logger with log.With("logger", name). Whatever a message or an attribute holds,
// an event stays on one line and sends no control character to the terminal.
package logging

import (
	"context"
	"io"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// nameKey is the attribute that names a logger.
const nameKey = "logger"

// New returns a logger that writes lines such as
//
//	2026-01-02 15:04:05.000 INFO  cleaner: compacted orders-0 node=1 bytes=1024
func New(w io.Writer, level slog.Level) *slog.Logger {
	return slog.New(&lineHandler{mu: new(sync.Mutex), w: w, level: level})
}

type lineHandler struct {
	mu    *sync.Mutex // Shared with every derived handler, as w is.
	w     io.Writer
	level slog.Level

	name  string
	group string // With its trailing dot.
	attrs []byte
}

func (h *lineHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }

func (h *lineHandler) WithGroup(name string) slog.Handler {
	next := *h
	next.group += name + "."
	return &next
}

func (h *lineHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	next := *h
	next.attrs = slices.Clone(h.attrs)
	for _, a := range attrs {
		if a.Key == nameKey {
			next.name = a.Value.String()
		} else {
			next.attrs = appendAttr(next.attrs, h.group, a)
		}
	}
	return &next
}

func (h *lineHandler) Handle(_ context.Context, r slog.Record) error {
	line := r.Time.AppendFormat(make([]byte, 0, 256), "2006-01-02 15:04:05.000 ")
	line = append(line, (levelName(r.Level) + "  ")[:len("ERROR ")]...)
	if h.name != "" {
		line = append(appendText(line, h.name), ": "...)
	}
	line = append(appendText(line, r.Message), h.attrs...)
	for a := range r.Attrs {
		line = appendAttr(line, h.group, a)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	_, err := h.w.Write(append(line, '\n'))
	return err
}

func appendAttr(line []byte, group string, a slog.Attr) []byte {
	value := a.Value.Resolve()
	if value.Kind() == slog.KindGroup {
		if a.Key != "" {
			group += a.Key + "."
		}
		for _, member := range value.Group() {
			line = appendAttr(line, group, member)
		}
		return line
	}
	if a.Key == "" {
		return line
	}
	line = append(appendText(append(line, ' '), group+a.Key), '=')
	text := value.String()
	if text == "" || strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || r == '"' || unprintable(r) }) {
		return strconv.AppendQuote(line, text)
	}
	return append(line, text...)
}

// appendText escapes only what could end the line or steer a terminal.
func appendText(line []byte, text string) []byte {
	for _, r := range text {
		if unprintable(r) {
			quoted := strconv.QuoteRuneToASCII(r)
			line = append(line, quoted[1:len(quoted)-1]...)
		} else {
			line = utf8.AppendRune(line, r)
		}
	}
	return line
}

func unprintable(r rune) bool { return r == utf8.RuneError || !strconv.IsPrint(r) }
