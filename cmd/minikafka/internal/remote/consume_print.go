package remote

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
)

// recordPrinter prints records in the form that consume's flags ask for.
type recordPrinter struct {
	*consumeCommand
	*console.Printer
	printed, aborted int
	lastReason       string // Why the last value was not decoded.
}

func (p *recordPrinter) print(records []json.RawMessage) error {
	for _, text := range records {
		var err error
		p.printed++
		if p.JSON {
			err = p.printJSON(text)
		} else {
			err = p.printText(text)
		}
		if err != nil {
			return err
		}
	}
	return p.Flush()
}

func (p *recordPrinter) printJSON(text json.RawMessage) error {
	if p.Decode {
		return p.printDecoded(text)
	}
	var line bytes.Buffer
	if err := json.Compact(&line, text); err != nil {
		return err
	}
	_, err := p.Out.Write(append(line.Bytes(), '\n'))
	return err
}

// printDecoded gives a decoded key or value as a document, and not as a string or base64 that holds one.
func (p *recordPrinter) printDecoded(text json.RawMessage) error {
	var line struct {
		Key     json.RawMessage `json:"key"`
		Value   json.RawMessage `json:"value"`
		Headers json.RawMessage `json:"headers,omitempty"`
		api.Record
	}
	if err := cmp.Or(json.Unmarshal(text, &line), json.Unmarshal(text, &line.Record)); err != nil {
		return err
	}
	if line.KeySchemaID != 0 {
		line.Key = json.RawMessage(line.Record.Key)
	}
	if line.ValueSchemaID != 0 {
		line.Value = json.RawMessage(line.Record.Value)
	}
	return json.NewEncoder(p.Out).Encode(line)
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

func (p *recordPrinter) printText(text json.RawMessage) error {
	var r api.Record
	if err := json.Unmarshal(text, &r); err != nil {
		return err
	}
	if r.Aborted {
		p.aborted++
	}
	if r.ValueSchemaID != 0 && p.Encoding == "text" {
		r.Value = printableJSON(r.Value)
	}
	if !p.Verbose {
		if r.ValueError != "" && r.ValueError != p.lastReason { // A run of records with one reason gets one line.
			fmt.Fprintln(os.Stderr, console.Printable(fmt.Sprintf("minikafka: offset %d of %s-%d is shown raw: %s",
				r.Offset, p.Topic, *r.Partition, r.ValueError)))
		}
		p.lastReason = r.ValueError
		p.Linef("%s", p.show(r.Value))
		return nil
	}
	if p.printed == 1 {
		p.Row("PARTITION", "OFFSET", "TIME", "KEY", "VALUE", "HEADERS")
	}
	var notes []string
	for _, h := range r.Headers {
		notes = append(notes, h.Key+"="+p.show(h.Value))
	}
	for _, reason := range undecoded(&r) {
		notes = append(notes, "("+reason+")")
	}
	if r.Aborted {
		notes = append(notes, "(aborted)")
	} else if r.Uncommitted {
		notes = append(notes, "(uncommitted)")
	}
	cells := []string{
		fmt.Sprint(*r.Partition), fmt.Sprint(r.Offset),
		time.UnixMilli(*r.TimestampMs).UTC().Format("2006-01-02T15:04:05.000Z"), p.show(r.Key), p.show(r.Value),
	}
	if notes != nil {
		cells = append(cells, strings.Join(notes, " "))
	}
	p.Row(cells...)
	return nil
}

// printableJSON escapes what the printer would, but in JSON's way, so that produce can read the line.
func printableJSON(document []byte) (out []byte) {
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

func (p *recordPrinter) show(data api.Bytes) string {
	switch {
	case data == nil:
		return "null"
	case p.Encoding == "base64":
		return base64.StdEncoding.EncodeToString(data)
	}
	return string(data)
}

// finish says on stderr what a bare value cannot, and passes an error on.
func (p *recordPrinter) finish(err error) error {
	if p.aborted > 0 && !p.Verbose {
		fmt.Fprintf(os.Stderr,
			"minikafka: %d of these records were aborted; -v marks them, and --committed leaves them out\n", p.aborted)
	}
	return err
}
