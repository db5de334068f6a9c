package quorum

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"runtime/debug"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"
)

// readLog returns every entry of a raft.db, or says how the file is damaged. It changes nothing.
// Bolt trusts its file: on a damaged one it panics, or reads past the end of its memory map.
func readLog(path string) (entries []*raft.Log, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if empty, err := checkHeaders(file); empty || err != nil {
		return nil, err
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			entries, err = nil, errors.New("its pages do not fit together")
		}
	}()
	options := &bbolt.Options{ReadOnly: true, PreLoadFreelist: true, Timeout: lockTimeout}
	indexes, err := readIndexes(file, options)
	if err != nil || len(indexes) == 0 {
		return nil, err
	}
	store, err := raftboltdb.New(raftboltdb.Options{Path: path, BoltOptions: options})
	if err != nil {
		return nil, err
	}
	defer store.Close()
	for _, index := range indexes {
		entry := new(raft.Log)
		if err := (checkedLog{store}).GetLog(index, entry); err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	for _, key := range [][]byte{[]byte("CurrentTerm"), []byte("LastVoteTerm"), keyAbstaining} {
		_, _ = store.GetUint64(key) // Better to panic here than in Raft.
	}
	return entries, nil
}

// checkHeaders reads the two pages that bolt writes in turn, one for each commit. Bolt itself would pass over a damaged
// one in silence, and so forget the last commit.
func checkHeaders(file *os.File) (empty bool, _ error) {
	const begin, pageSizeAt, pagesAt, checksumAt, headerBytes = 16, 8, 40, 56, 64
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return true, err
	}
	var pageBytes int64
	for page := range int64(2) {
		header, sum := make([]byte, headerBytes), fnv.New64a()
		if _, err := file.ReadAt(header, page*pageBytes+begin); err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		_, _ = sum.Write(header[:checksumAt])
		if sum.Sum64() != binary.NativeEndian.Uint64(header[checksumAt:]) {
			return false, fmt.Errorf("header %d does not match its checksum", page)
		}
		pageBytes = int64(binary.NativeEndian.Uint32(header[pageSizeAt:]))
		if want := pageBytes * int64(binary.NativeEndian.Uint64(header[pagesAt:])); info.Size() < want {
			return false, fmt.Errorf("it has %d of its %d bytes", info.Size(), want)
		}
	}
	return false, nil
}

// readIndexes checks the tree of pages, and lists the indexes of the entries.
func readIndexes(file *os.File, options *bbolt.Options) (indexes []uint64, _ error) {
	db, err := bbolt.Open(file.Name(), 0, options)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	err = db.View(func(tx *bbolt.Tx) error {
		roots, err := checkPages(tx, file)
		if err != nil {
			return err
		}
		// Bolt's own check runs on another goroutine, where a fault cannot be caught, so this one reads everything first.
		buckets := 0
		err = tx.ForEach(func(name []byte, bucket *bbolt.Bucket) error {
			buckets++
			if string(name) != "logs" && string(name) != "conf" {
				return errors.New("a bucket has lost its name")
			}
			// A small bucket has no page of its own, but a leaf inside its parent's.
			if root := int(bucket.Root()); root != 0 && !roots[root] || root == 0 && bucket.Stats().InlineBucketInuse == 0 {
				return errors.New("a bucket has lost its page")
			}
			return bucket.ForEach(func(key, _ []byte) error {
				if string(name) == "logs" {
					indexes = append(indexes, binary.BigEndian.Uint64(key))
				}
				return nil
			})
		})
		if err != nil || buckets == 1 {
			return cmp.Or(err, errors.New("a bucket is missing"))
		}
		for failure := range tx.Check() {
			err = cmp.Or(err, failure)
		}
		return err
	})
	return indexes, err
}
