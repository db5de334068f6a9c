package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/mattn/go-isatty"

	"github.com/minikafka/minikafka/lab"
)

// printer writes lines and tables for people. Whatever it is given stays text: it cannot steer the terminal.
type printer struct {
	out   *bufio.Writer // It keeps the first error for flush.
	table *tabwriter.Writer
}

func newPrinter(w io.Writer) *printer {
	const gap = 2
	out := bufio.NewWriter(w)
	return &printer{out, tabwriter.NewWriter(out, 0, 0, gap, ' ', 0)}
}

// row adds to a table, whose columns line up until the next linef.
func (p *printer) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = printable(cell)
	}
	_, _ = io.WriteString(p.table, strings.Join(cells, "\t")+"\n")
}

func (p *printer) linef(format string, args ...any) {
	_ = p.table.Flush()
	_, _ = p.out.WriteString(printable(fmt.Sprintf(format, args...)) + "\n")
}

func (p *printer) flush() error {
	_ = p.table.Flush()
	return p.out.Flush()
}

func (p *printer) remarks(r lab.Remarks) {
	if len(r.Warnings)+len(r.SilentNodes) > 0 {
		p.linef("")
	}
	for _, w := range r.Warnings {
		p.linef("Warning, %s: %s.", w.Topic, w.Message)
	}
	for _, id := range r.SilentNodes {
		p.linef("Warning: node %d is stopped or did not answer, so its part is missing.", id)
	}
}

// printable escapes control characters, and bytes that are not UTF-8.
func printable(text string) string {
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if strconv.IsPrint(r) && r != utf8.RuneError {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		}
		text = text[size:]
	}
	return out.String()
}

// terminal is stderr if a person is looking at it, and otherwise nil.
func terminal() io.Writer {
	if isatty.IsTerminal(os.Stderr.Fd()) {
		return os.Stderr
	}
	return nil
}
