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
	const gap, bufferBytes = 2, 64 << 10
	out := bufio.NewWriterSize(w, bufferBytes)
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

// Line is Linef for bytes, and quick enough for millions. It goes with no table.
func (p *Printer) Line(text []byte) {
	_, _ = p.Out.Write(append(appendPrintable(p.Out.AvailableBuffer(), text), '\n'))
}

// Flush writes out all that was printed.
func (p *Printer) Flush() error {
	_ = p.table.Flush()
	return p.Out.Flush()
}

// Printable escapes control characters, and bytes that are not UTF-8.
func Printable(text string) string { return string(appendPrintable(nil, []byte(text))) }

func appendPrintable(out, text []byte) []byte {
	copied := 0
	for at := 0; at < len(text); {
		if ' ' <= text[at] && text[at] <= '~' {
			at++
			continue
		}
		r, size := utf8.DecodeRune(text[at:])
		if !strconv.IsPrint(r) || r == utf8.RuneError {
			quoted := strconv.Quote(string(text[at : at+size]))
			out = append(append(out, text[copied:at]...), quoted[1:len(quoted)-1]...)
			copied = at + size
		}
		at += size
	}
	return append(out, text[copied:]...)
}

// Terminal is stderr if a person is looking at it, and otherwise nil.
func Terminal() io.Writer {
	if isatty.IsTerminal(os.Stderr.Fd()) {
		return os.Stderr
	}
	return nil
}
