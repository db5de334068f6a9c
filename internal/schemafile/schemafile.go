// Package schemafile reads a schema as people save it.
package schemafile

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/minikafka/minikafka/internal/disk"
)

// maxBytes is above the registry's own limit, which has the better message.
const maxBytes = 2 << 20

// Split tells a schema's type by the ending of its file's name, and gives the name without that. The type is empty
// for any other file.
func Split(name string) (stem, schemaType string) {
	for ending, schemaType := range map[string]string{".avsc": "AVRO", ".proto": "PROTOBUF", ".schema.json": "JSON"} {
		if at := len(name) - len(ending); at > 0 && strings.EqualFold(name[at:], ending) {
			return name[:at], schemaType
		}
	}
	return name, ""
}

// Read takes UTF-8, or UTF-16 with a byte order mark.
func Read(input io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(disk.Text(input, encoding.Nop), maxBytes+1))
	switch {
	case err != nil:
		return "", err
	case len(text) > maxBytes:
		return "", errors.New("it is far larger than the 1 MiB that a schema may have")
	case !utf8.Valid(text) || bytes.ContainsRune(text, 0):
		return "", errors.New("it is not UTF-8; save the file as UTF-8")
	}
	return string(text), nil
}
