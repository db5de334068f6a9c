package project

// This file turns TOML into a flat list of keys, each with its value and its line.

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/minikafka/minikafka/internal/textfile"
)

const maxFileBytes = 4 << 20

// entry is one key, however the file nests or spells it.
type entry struct {
	path   []string // As in topics, orders, partitions.
	origin string   // FILE:LINE
	value  any      // As the TOML library decodes it. A table is an entry too, before those that it holds.
	digits string   // A number with a point, as it is written. Its value cannot tell 3.10 from 3.1.
}

func (e entry) isTable() bool {
	_, ok := e.value.(map[string]any)
	return ok
}

// blame puts the entry's place and key before an error.
func (e entry) blame(err error) error {
	return fmt.Errorf("%s: %s: %w", e.origin, printable(strings.Join(e.path, ".")), err)
}

// printable keeps the file's text short, and its control characters away from the terminal.
func printable(text string) string {
	quoted := fmt.Sprintf("%.200q", text)
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return quoted
	}
	return fmt.Sprintf("%.200s", text)
}

func readEntries(path string) ([]entry, error) {
	name := fromHere(path)
	text, err := readText(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	l := lister{name: name, text: text, line: 1}
	if err := toml.Unmarshal(text, &l.document); err != nil {
		return nil, explainSyntax(name, text, err)
	}
	// The decoder keeps no lines, so the parser goes over the text again.
	var parser unstable.Parser
	parser.Reset(text)
	var table []string
	for parser.NextExpression() {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			l.add(table, node)
		} else {
			table = l.add(nil, node)
		}
	}
	return l.entries, parser.Error()
}

func readText(path string) ([]byte, error) {
	text, err := textfile.ReadFile(path, maxFileBytes)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, failed.Err // The caller names the file.
	}
	if !strings.Contains(text, "\n") { // TOML does not take a CR alone for the end of a line.
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	return []byte(text), err
}

// explainSyntax does not quote the line, which may hold a password.
func explainSyntax(name string, text []byte, err error) error {
	message := printable(strings.TrimPrefix(err.Error(), "toml: "))
	failure, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: this is not valid TOML: %s", name, message)
	}
	line, column := failure.Position()
	if r := runeAt(text, line, column); r > unicode.MaxASCII && r != utf8.RuneError { // The library names one byte of it.
		message = fmt.Sprintf("%#U may stand only inside quotes; type a plain space, quote or dash", r)
	}
	if strings.Contains(message, "escape") {
		message += `; in a path, write / for each \`
	}
	return fmt.Errorf("%s:%d: this is not valid TOML at column %d: %s", name, line, column, message)
}

// runeAt counts lines and bytes from 1.
func runeAt(text []byte, line, column int) rune {
	lines := bytes.Split(text, []byte("\n"))
	if line > len(lines) || column > len(lines[line-1]) {
		return utf8.RuneError
	}
	r, _ := utf8.DecodeRune(lines[line-1][column-1:])
	return r
}

// lister collects entries in the order of the text.
type lister struct {
	name     string
	text     []byte
	document map[string]any
	entries  []entry

	offset, line int // How far the lines have been counted.
}

// add lists a table's header or a key with its value, and returns its whole path.
func (l *lister) add(parent []string, node *unstable.Node) []string {
	path := slices.Clone(parent)
	for parts := node.Key(); parts.Next(); {
		path = append(path, string(parts.Node().Data))
		offset := int(parts.Node().Raw.Offset)
		l.line += bytes.Count(l.text[l.offset:offset], []byte("\n"))
		l.offset = offset
	}
	if value, ok := l.lookUp(path); ok {
		e := entry{path: path, origin: fmt.Sprint(l.name, ":", l.line), value: value}
		if node.Kind == unstable.KeyValue && node.Value().Kind == unstable.Float {
			e.digits = string(node.Value().Data)
		}
		l.entries = append(l.entries, e)
	}
	if node.Kind == unstable.KeyValue && node.Value().Kind == unstable.InlineTable {
		for children := node.Value().Children(); children.Next(); {
			l.add(path, children.Node())
		}
	}
	return path
}

// lookUp finds nothing inside a [[list of tables]]. No key takes one, so its header is refused.
func (l *lister) lookUp(path []string) (value any, found bool) {
	value = l.document
	for _, part := range path {
		table, ok := value.(map[string]any)
		if !ok {
			return nil, false
		}
		value = table[part]
	}
	return value, true
}
