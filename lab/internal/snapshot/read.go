package snapshot

import (
	"archive/tar"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"path/filepath"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/log"
)

// Reader is an archive whose manifest has been read and checked, and whose segments come next.
type Reader struct {
	*Manifest
	archive  *tar.Reader
	checksum hash.Hash32
	buffer   []byte
}

// Read reads the start of an archive.
func Read(from io.Reader) (*Reader, error) {
	r := &Reader{&Manifest{}, tar.NewReader(from), newChecksum(), make([]byte, copyBytes)}
	text, err := r.text(manifestName)
	if err != nil {
		return nil, refusal.Invalidf("this is not a minikafka snapshot, or is cut short; give the file just as "+
			"minikafka snapshot save wrote it, without compression: %v", err)
	}
	var head struct{ Format int }
	err = json.Unmarshal(text, &head)
	if head.Format > Format {
		return nil, refusal.Invalidf("the snapshot has format %d, and this minikafka reads up to format %d; "+
			"use a newer minikafka", head.Format, Format)
	}
	if err == nil {
		err = json.Unmarshal(text, r.Manifest)
	}
	if err == nil {
		text, err = r.text(metadataName)
	}
	if err == nil {
		r.Image, err = metadata.DecodeImage(text)
	}
	if err == nil {
		err = r.check()
	}
	if err != nil {
		return nil, damaged(err)
	}
	r.dropLocalSettings()
	return r, nil
}

func damaged(cause error) error {
	if errors.Is(cause, io.ErrUnexpectedEOF) || errors.Is(cause, io.EOF) {
		return refusal.Invalidf("the snapshot is cut short; copy it again, or save it again")
	}
	return refusal.Invalidf("the snapshot cannot be loaded, as %v; copy it again, or save it again", cause)
}

// next moves to a plain file that must have this name.
func (r *Reader) next(name string) (sizeBytes int64, _ error) {
	header, err := r.archive.Next()
	if err != nil {
		return 0, err
	}
	if header.Name != name || header.Typeflag != tar.TypeReg {
		return 0, fmt.Errorf("it holds %.100q in place of the file %s", header.Name, name)
	}
	return header.Size, nil
}

func (r *Reader) text(name string) ([]byte, error) {
	sizeBytes, err := r.next(name)
	if err != nil {
		return nil, err
	}
	if sizeBytes > maxTextBytes {
		return nil, fmt.Errorf("its %s is larger than the limit of %d MiB", name, maxTextBytes>>20)
	}
	return io.ReadAll(io.TeeReader(r.archive, r.checksum))
}

// Unpack writes the segments of the next of the Logs into a folder. Only End says that they are what was saved.
func (r *Reader) Unpack(l *log.Copy, fsys disk.FS, dir string) error {
	return r.eachSegment(l, func(s *log.SegmentCopy) error {
		file, err := fsys.Create(filepath.Join(dir, s.File()))
		if err != nil {
			return err
		}
		return cmp.Or(r.copyTo(io.NewOffsetWriter(file, 0)), file.Sync(), file.Close())
	})
}

// Skip passes over the next of the Logs.
func (r *Reader) Skip(l *log.Copy) error {
	return r.eachSegment(l, func(*log.SegmentCopy) error { return r.copyTo(io.Discard) })
}

func (r *Reader) eachSegment(l *log.Copy, read func(*log.SegmentCopy) error) error {
	for _, s := range l.Segments {
		sizeBytes, err := r.next(pathOf(l, &s))
		if err == nil && sizeBytes != s.SizeBytes {
			err = fmt.Errorf("%s has not the size that the manifest gives", pathOf(l, &s))
		}
		if err != nil {
			return damaged(err)
		}
		if err := read(&s); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) copyTo(w io.Writer) error {
	_, err := io.CopyBuffer(io.MultiWriter(w, r.checksum), r.archive, r.buffer)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return damaged(err)
	}
	return err
}

// End follows the last of the Logs, and checks the whole archive against its checksum.
func (r *Reader) End() error {
	want := fmt.Sprintf("%08x\n", r.checksum.Sum32())
	got, err := r.text(checksumName)
	if err == nil && string(got) != want {
		err = errors.New("its checksum does not match")
	}
	if err != nil {
		return damaged(err)
	}
	if _, err := r.archive.Next(); !errors.Is(err, io.EOF) {
		return damaged(cmp.Or(err, errors.New("something follows its checksum")))
	}
	return nil
}
