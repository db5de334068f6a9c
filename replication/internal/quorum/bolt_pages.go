package quorum

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"go.etcd.io/bbolt"
)

// newFilePages is the size of a file without buckets, which alone has a page without elements.
const newFilePages = 4

// checkPages looks for what bolt would not survive or not notice: a page that reaches outside the file, or pages that
// form a loop instead of trees. It returns the pages at the top of those trees.
func checkPages(tx *bbolt.Tx, file io.ReaderAt) (roots map[int]bool, _ error) {
	data := make([]byte, tx.DB().Info().PageSize)
	pages, free := int(tx.Size())/len(data), 0
	roots = map[int]bool{}
	var children []int
	for id := 2; id < pages; id++ {
		page, err := tx.Page(id)
		if err == nil {
			_, err = file.ReadAt(data, int64(id*len(data)))
		}
		switch {
		case err != nil:
			return nil, err
		case page.Type == "free":
			free++
			continue
		case id+page.OverflowCount >= pages:
			return nil, fmt.Errorf("page %d reaches past the end", id)
		case page.Type != "freelist" && pages > newFilePages:
			below, sound := readElements(data, page.Type, page.Count, page.OverflowCount)
			if !sound {
				return nil, fmt.Errorf("page %d does not add up", id)
			}
			roots[id], children = true, append(children, below...)
		}
		id += page.OverflowCount
	}
	for _, id := range children {
		if !roots[id] {
			return nil, fmt.Errorf("page %d is not in use, or has two parents", id)
		}
		delete(roots, id)
	}
	if free != tx.DB().Stats().FreePageN {
		return nil, errors.New("its list of free pages is wrong")
	}
	return roots, nil
}

// readElements returns a branch's children. A page is sound if its keys lie within it, the first of them right after
// the elements. A count that is too low would otherwise hide the last entries.
func readElements(page []byte, kind string, count, overflow int) (children []int, sound bool) {
	const headerBytes, elementBytes, childAt = 16, 16, 8
	keyAt, known := map[string]int{"branch": 0, "leaf": 4}[kind] // Where an element has its key's position and size.
	for i := range min(count, (len(page)-headerBytes)/elementBytes) {
		at := headerBytes + i*elementBytes
		field := func(offset int) int64 { return int64(binary.NativeEndian.Uint32(page[at+offset:])) }
		if i == 0 && field(keyAt) != int64(count*elementBytes) ||
			int64(at)+field(keyAt)+field(keyAt+4) > int64((overflow+1)*len(page)) {
			return nil, false
		}
		if kind == "branch" {
			children = append(children, int(binary.NativeEndian.Uint64(page[at+childAt:])))
		}
	}
	return children, known && count > 0
}
