package page

import (
	"fmt"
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

// name is a field that must match exactly, such as an id or a key. See unpad.
func (f *fields) name(field string) string { return unpad(f.Get(field)) }

// unpad drops the spaces around a text, as they are mostly left over from pasting. Those that are meant stand inside
// double quotes. Any other quotes are part of the text, since a key is often a JSON string.
func unpad(text string) string {
	text = strings.TrimSpace(text)
	inner, opened := strings.CutPrefix(text, `"`)
	inner, closed := strings.CutSuffix(inner, `"`)
	if opened && closed && inner != strings.TrimSpace(inner) {
		return inner
	}
	return text
}

// asTyped is what a field must hold for a text to keep its spaces.
func asTyped(text string) string {
	if text != strings.TrimSpace(text) {
		return `"` + text + `"`
	}
	return text
}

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
		headers = append(headers, api.Header{Key: unpad(key), Value: api.Bytes(unpad(value))})
		if !found {
			f.refuse("a header is written KEY=VALUE, not %q", line)
		}
	}
	return headers
}

// headerFlags gives headers to a command.
func headerFlags(headers []api.Header) string {
	var pairs []string
	for _, h := range headers {
		pairs = append(pairs, h.Key+"="+string(h.Value))
	}
	return flags("header", pairs)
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
	if digits := len(text); text == fmt.Sprint(ms) && (digits == 9 || digits == 10) { // As milliseconds, early in 1970.
		ms = time.Unix(ms, 0).UnixMilli()
	}
	return new(max(ms, 0))
}
