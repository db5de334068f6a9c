package main

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/minikafka/minikafka/lab"
)

// recordPrinter prints records in the form that consume's flags ask for.
type recordPrinter struct {
	*consumeCommand
	*printer
	printed, aborted int
}

func (p *recordPrinter) print(records []json.RawMessage) error {
	for _, text := range records {
		var err error
		if p.printed++; p.JSON {
			err = p.printJSON(text)
		} else {
			err = p.printText(text)
		}
		if err != nil {
			return err
		}
	}
	return p.flush()
}

func (p *recordPrinter) printJSON(text json.RawMessage) error {
	var line bytes.Buffer
	if err := json.Compact(&line, text); err != nil {
		return err
	}
	_, err := p.out.Write(append(line.Bytes(), '\n'))
	return err
}

func (p *recordPrinter) printText(text json.RawMessage) error {
	var r lab.Record
	if err := json.Unmarshal(text, &r); err != nil {
		return err
	}
	if r.Aborted {
		p.aborted++
	}
	if !p.Verbose {
		p.linef("%s", p.show(r.Value))
		return nil
	}
	if p.printed == 1 {
		p.row("PARTITION", "OFFSET", "TIME", "KEY", "VALUE", "HEADERS")
	}
	var notes []string
	for _, h := range r.Headers {
		notes = append(notes, h.Key+"="+p.show(h.Value))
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
	p.row(cells...)
	return nil
}

func (p *recordPrinter) show(data lab.Bytes) string {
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
