// Package console prints for people at a terminal, and sets the exit status.
package console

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
)

// Printer writes lines and tables for people. Whatever it is given stays text: it cannot steer the terminal.
type Printer struct {
	Out   *bufio.Writer // For bytes that must stay as they are. It keeps the first error for Flush.
	table *tabwriter.Writer
}

// NewPrinter buffers what it prints until Flush.
func NewPrinter(w io.Writer) *Printer {
	const gap = 2
	out := bufio.NewWriter(w)
	return &Printer{out, tabwriter.NewWriter(out, 0, 0, gap, ' ', 0)}
}

// Row adds to a table, whose columns line up until the next Linef.
func (p *Printer) Row(cells ...string) {
	for i, cell := range cells {
		cells[i] = Printable(cell)
	}
	_, _ = io.WriteString(p.table, strings.Join(cells, "\t")+"\n")
}

// Linef prints one line, and ends the table before it.
func (p *Printer) Linef(format string, args ...any) {
	_ = p.table.Flush()
	_, _ = p.Out.WriteString(Printable(fmt.Sprintf(format, args...)) + "\n")
}

// Flush writes out all that was printed.
func (p *Printer) Flush() error {
	_ = p.table.Flush()
	return p.Out.Flush()
}

// Printable escapes control characters, and bytes that are not UTF-8.
func Printable(text string) string {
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

// Terminal is stderr if a person is looking at it, and otherwise nil.
func Terminal() io.Writer {
	if isatty.IsTerminal(os.Stderr.Fd()) {
		return os.Stderr
	}
	return nil
}
