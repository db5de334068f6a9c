package remote

import (
	"encoding/base64"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/internal/bulk"
	"github.com/minikafka/minikafka/internal/progress"
)

// recordPrinter prints records in the form that consume's flags ask for.
type recordPrinter struct {
	*consumeCommand
	*console.Printer
	lines            api.LineWriter
	progress         *progress.Line
	printed, aborted int
	lastReason       string // Why the last value was not decoded.
}

// tableRows is how many rows line up with each other. A table is held in memory until it ends.
const tableRows = 10_000

func newRecordPrinter(c *consumeCommand) *recordPrinter {
	p := &recordPrinter{consumeCommand: c, Printer: console.NewPrinter(os.Stdout), progress: progress.NewLine(nil)}
	p.lines.Base64 = c.Encoding == "base64"
	if info, err := os.Stdout.Stat(); err == nil && info.Mode().IsRegular() { // A pipe may end at the terminal too.
		p.progress = progress.NewLine(console.Terminal())
	}
	return p
}

// print takes records in their binary form.
func (p *recordPrinter) print(records []byte) error {
	for r, err := range bulk.Records(records) {
		if err != nil {
			return fmt.Errorf("the broker's answer is not what this version of minikafka expects: %w", err)
		}
		p.printed++
		if p.JSON {
			_, _ = p.Out.Write(append(p.lines.Append(p.Out.AvailableBuffer(), r), '\n')) // Flush has the error.
		} else {
			p.printText(r)
		}
	}
	p.progress.Showf("read %s records", humanize.Comma(int64(p.printed)))
	return p.Flush()
}

// undecoded says why a part of a record is shown raw.
func undecoded(r *api.Record) (reasons []string) {
	if r.KeyError != "" {
		reasons = append(reasons, "the key is shown raw: "+r.KeyError)
	}
	if r.ValueError != "" {
		reasons = append(reasons, "the value is shown raw: "+r.ValueError)
	}
	return reasons
}

func (p *recordPrinter) printText(r *api.Record) {
	if r.Aborted {
		p.aborted++
	}
	if r.ValueSchemaID != 0 && p.Encoding == "text" {
		r.Value = printableJSON(r.Value)
	}
	if p.Verbose {
		p.printRow(r)
		return
	}
	if r.ValueError != "" && r.ValueError != p.lastReason { // A run of records with one reason gets one line.
		p.progress.Clear()
		fmt.Fprintln(os.Stderr, console.Printable(fmt.Sprintf("minikafka: offset %d of %s-%d is shown raw: %s",
			r.Offset, p.Topic, *r.Partition, r.ValueError)))
	}
	p.lastReason = r.ValueError
	p.Line(p.show(r.Value))
}

func (p *recordPrinter) printRow(r *api.Record) {
	if p.printed == 1 {
		p.Row("PARTITION", "OFFSET", "TIME", "KEY", "VALUE", "HEADERS")
	}
	var notes []string
	for _, h := range r.Headers {
		notes = append(notes, h.Key+"="+string(p.show(h.Value)))
	}
	for _, reason := range undecoded(r) {
		notes = append(notes, "("+reason+")")
	}
	if r.Aborted {
		notes = append(notes, "(aborted)")
	} else if r.Uncommitted {
		notes = append(notes, "(uncommitted)")
	}
	cells := []string{
		fmt.Sprint(*r.Partition), fmt.Sprint(r.Offset),
		time.UnixMilli(*r.TimestampMs).UTC().Format("2006-01-02T15:04:05.000Z"),
		string(p.show(r.Key)), string(p.show(r.Value)),
	}
	if notes != nil {
		cells = append(cells, strings.Join(notes, " "))
	}
	p.Row(cells...)
	if p.printed%tableRows == 0 {
		_ = p.Flush() // The next Flush has the error too.
	}
}

// printableJSON escapes what the printer would, but in JSON's way, so that produce can read the line.
func printableJSON(document []byte) (out []byte) {
	if !slices.ContainsFunc(document, func(c byte) bool { return c < ' ' || c > '~' }) {
		return document
	}
	for _, r := range string(document) {
		if strconv.IsPrint(r) {
			out = utf8.AppendRune(out, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out
}

func (p *recordPrinter) show(data api.Bytes) []byte {
	switch {
	case data == nil:
		return []byte("null")
	case p.lines.Base64:
		return base64.StdEncoding.AppendEncode(nil, data)
	}
	return data
}

// finish says on stderr what a bare value cannot, and passes an error on.
func (p *recordPrinter) finish(err error) error {
	p.progress.Clear()
	if p.aborted > 0 && !p.Verbose {
		fmt.Fprintf(os.Stderr,
			"minikafka: %d of these records were aborted; -v marks them, and --committed leaves them out\n", p.aborted)
	}
	return err
}
