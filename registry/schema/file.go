package schema

import (
	"io"
	"strings"

	"github.com/minikafka/minikafka/internal/textfile"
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

// ReadFile reads a schema as it was saved.
func ReadFile(input io.Reader) (string, error) { return textfile.Read(input, maxFileBytes) }
