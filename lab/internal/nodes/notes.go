package nodes

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path/filepath"

	"github.com/minikafka/minikafka/internal/disk"
)

// A note is a small JSON file that the lab keeps beside the nodes' data, for a later start. Its last line may be a
// checksum, since one wrong digit in a skip of time would delete records.
const checksumLine = "\ncrc32 "

// ReadNote decodes a note into what a pointer points at, and leaves that alone if there is no such note.
func (s *Set) ReadNote(name string, into any) error { return s.folder.load(name, into) }

func checksumOf(text []byte) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE(text)) }

func (f *folder) load(name string, into any) error {
	path, _ := f.find(name)
	text, err := disk.ReadFile(f.fs, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	text, checksum, found := bytes.Cut(text, []byte(checksumLine))
	if found && string(bytes.TrimSpace(checksum)) != checksumOf(text) {
		return fmt.Errorf("%s does not match the checksum on its last line; restore or remove it", path)
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%s is damaged; restore or remove it: %w", path, err)
	}
	return nil
}

// writeNote replaces a note durably. An ephemeral folder has no later start, so nothing is written there.
func (s *Set) writeNote(path string, from any) error {
	if s.folder.ephemeral {
		return nil
	}
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	text = fmt.Appendf(text, "%s%s\n", checksumLine, checksumOf(text))
	return s.usingReserve(func() error { return s.folder.replace(path, text) })
}

// usingReserve tries a small write again with the space that the nodes set aside, so that a full disk can be reset.
func (s *Set) usingReserve(write func() error) error {
	err := write()
	for _, n := range s.nodes {
		if disk.IsFull(err) && n.Folders().ReleaseReserve() {
			err = write()
		}
	}
	return err
}

func (f *folder) replace(path string, text []byte) error {
	if err := f.fs.MkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	if err := disk.ReplaceFile(f.fs, path, text); err != nil {
		return err
	}
	return f.fs.SyncDir(filepath.Dir(path))
}
