// Package checkpoint reads and writes the text format of Kafka's checkpoint files: a version, a count, and then
// that many lines of fields. The count is what shows that a file was cut short.
package checkpoint

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const version = "0"

// ErrMalformed means that a file is not a whole checkpoint.
var ErrMalformed = errors.New("malformed checkpoint file")

// Encode returns the file that holds these lines.
func Encode(lines []string) []byte {
	out := fmt.Appendf(nil, "%s\n%d\n", version, len(lines))
	for _, line := range lines {
		out = append(append(out, line...), '\n')
	}
	return out
}

// Decode returns the fields of each line, of which there must be width.
func Decode(data []byte, width int) ([][]string, error) {
	text, whole := strings.CutSuffix(string(data), "\n")
	lines := strings.Split(text, "\n")
	if !whole || len(lines) < 2 || strings.TrimSpace(lines[0]) != version ||
		strings.TrimSpace(lines[1]) != strconv.Itoa(len(lines)-2) {
		return nil, ErrMalformed
	}
	rows := make([][]string, len(lines)-2)
	for i, line := range lines[2:] {
		rows[i] = strings.Fields(line)
		if len(rows[i]) != width {
			return nil, fmt.Errorf("%w: line %d does not have %d fields", ErrMalformed, i+3, width)
		}
	}
	return rows, nil
}
