package page

import (
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/refusal"
)

// fields reads what was typed into a form. It keeps the first mistake.
type fields struct {
	url.Values
	err error
}

func (f *fields) refuse(format string, args ...any) {
	if f.err == nil {
		f.err = refusal.Invalidf(format, args...)
	}
}

// word is a field without the spaces around it.
func (f *fields) word(name string) string { return strings.TrimSpace(f.Get(name)) }

// text is a field as it was typed. A browser may send a line break as CRLF.
func (f *fields) text(name string) string { return strings.ReplaceAll(f.Get(name), "\r\n", "\n") }

// lines are those of a field that are not blank.
func (f *fields) lines(name string) (lines []string) {
	for line := range strings.SplitSeq(f.text(name), "\n") {
		if strings.TrimSpace(line) != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// number is nil if the field is empty.
func number[T int16 | int32 | int64](f *fields, name string) *T {
	text := f.word(name)
	if text == "" {
		return nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || int64(T(n)) != n {
		f.refuse("%s must be a number, not %q", name, text)
	}
	return new(T(n))
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

func (f *fields) duration(name string) (d api.Duration) {
	if text := f.word(name); text != "" {
		if err := d.UnmarshalText([]byte(text)); err != nil {
			f.refuse("%v", err)
		}
	}
	return d
}

// headers reads KEY=VALUE from each line.
func (f *fields) headers(name string) (headers []api.Header) {
	for _, line := range f.lines(name) {
		key, value, found := strings.Cut(line, "=")
		if headers = append(headers, api.Header{Key: key, Value: api.Bytes(value)}); !found {
			f.refuse("a header is written KEY=VALUE, not %q", line)
		}
	}
	return headers
}

// timeMs is nil if the field is empty.
func (f *fields) timeMs(name string) *int64 {
	text := f.word(name)
	if text == "" {
		return nil
	}
	ms, err := clock.ParseUTCTime(text, time.Now())
	if err != nil {
		f.refuse("%v", err)
	}
	return new(max(ms, 0))
}
