package schema

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/minikafka/minikafka/internal/disk"
)

// maxFileBytes is above the registry's own limit, which has the better message.
const maxFileBytes = 2 << 20

// SplitFileName tells a schema's type by the ending of its file's name, and gives the name without that. The type is
// empty for any other file.
func SplitFileName(name string) (stem, schemaType string) {
	for ending, schemaType := range map[string]string{".avsc": "AVRO", ".proto": "PROTOBUF", ".schema.json": "JSON"} {
		if at := len(name) - len(ending); at > 0 && strings.EqualFold(name[at:], ending) {
			return name[:at], schemaType
		}
	}
	return name, ""
}

// ReadFile takes UTF-8, or UTF-16 with a byte order mark.
func ReadFile(input io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(disk.Text(input, encoding.Nop), maxFileBytes+1))
	switch {
	case err != nil:
		return "", err
	case len(text) > maxFileBytes:
		return "", errors.New("it is far larger than the 1 MiB that a schema may have")
	case !utf8.Valid(text) || bytes.ContainsRune(text, 0):
		return "", errors.New("it is not UTF-8; save the file as UTF-8")
	}
	return string(text), nil
}
