package snapshot

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"github.com/minikafka/minikafka/internal/refusal"
)

// copyBytes is how much of a segment is in memory at a time.
const copyBytes = 256 << 10

// Write writes an archive, with the Data of each segment. If it refuses the manifest, it has written nothing.
func Write(to io.Writer, m *Manifest) error {
	m.Format = Format
	m.dropLocalSettings()
	if err := m.check(); err != nil {
		return refusal.Conflictf("the cluster cannot be saved: %v", err)
	}
	manifest, err := json.Marshal(m)
	if err != nil {
		return err
	}
	image, err := m.Image.Encode()
	if err != nil {
		return err
	}
	archive, checksum, buffer := tar.NewWriter(to), newChecksum(), make([]byte, copyBytes)
	add := func(name string, sizeBytes int64, data io.Reader) {
		if err == nil {
			err = archive.WriteHeader(&tar.Header{Name: name, Size: sizeBytes, Mode: 0o644, ModTime: m.SavedAt})
		}
		if err == nil {
			_, err = io.CopyBuffer(io.MultiWriter(archive, checksum), data, buffer)
		}
	}
	addText := func(name string, text []byte) { add(name, int64(len(text)), bytes.NewReader(text)) }
	addText(manifestName, manifest)
	addText(metadataName, image)
	for _, l := range m.Logs {
		for _, s := range l.Segments {
			add(pathOf(l, &s), s.SizeBytes, s.Data)
		}
	}
	addText(checksumName, fmt.Appendf(nil, "%08x\n", checksum.Sum32()))
	if err != nil {
		return err
	}
	return archive.Close()
}
