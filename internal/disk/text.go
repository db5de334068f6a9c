package disk

import (
	"bufio"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text reads a file as people save it, and gives UTF-8. A byte order mark says that it is UTF-8 or UTF-16, and is
// dropped. With encoding.Nop, a file that has none keeps its bytes.
func Text(input io.Reader, withoutBOM encoding.Encoding) io.Reader {
	const lowestFirstByteOfBOM = 0xef
	buffered := bufio.NewReader(input)
	// Looking for a whole mark would hold back a short line that is typed at a terminal.
	first, err := buffered.Peek(1)
	if err != nil {
		return failedReader{err}
	}
	if first[0] < lowestFirstByteOfBOM {
		return withoutBOM.NewDecoder().Reader(buffered)
	}
	return transform.NewReader(buffered, unicode.BOMOverride(withoutBOM.NewDecoder()))
}

type failedReader struct{ err error }

func (r failedReader) Read([]byte) (int, error) { return 0, r.err }
