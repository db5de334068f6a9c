package producer

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"
)

// FuzzRestore seals its input, or the CRC would turn nearly all of it away. What is restored must be kept as it is.
func FuzzRestore(f *testing.F) {
	f.Add(make([]byte, entryBytes))
	f.Add(slices.Concat(bytes.Repeat([]byte{1}, entryBytes), bytes.Repeat([]byte{0xff}, entryBytes)))
	f.Fuzz(func(t *testing.T, entries []byte) {
		sealed := append(make([]byte, entriesAt), entries[:len(entries)/entryBytes*entryBytes]...)
		binary.BigEndian.PutUint16(sealed, snapshotVersion)
		binary.BigEndian.PutUint32(sealed[countAt:], uint32(len(entries)/entryBytes))
		binary.BigEndian.PutUint32(sealed[crcAt:], checksum(sealed))
		first, err := Restore(sealed)
		if err != nil {
			return
		}
		second, err := Restore(first.Snapshot())
		if err != nil || !bytes.Equal(first.Snapshot(), second.Snapshot()) || !slices.Equal(first.open, second.open) {
			t.Errorf("%+v came back as %+v, %v", first, second, err)
		}
	})
}
