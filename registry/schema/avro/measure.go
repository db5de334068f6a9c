package avro

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/minikafka/minikafka/registry/schema"
)

// meter walks a payload and allocates nothing. A few bytes can claim a billion items that take no space, so what they
// would become as JSON is added up before any is made.
type meter struct {
	rest      []byte
	sizeBytes int64
	err       error
}

var errShort = errors.New("it ends before its schema does")

func measure(root *node, payload []byte) error {
	m := meter{rest: payload}
	m.value(root, 0)
	if m.err == nil && len(m.rest) > 0 {
		return fmt.Errorf("%d bytes follow the value", len(m.rest))
	}
	return m.err
}

func (m *meter) fail(err error) {
	if m.err == nil {
		m.err = err
	}
}

func (m *meter) long() int64 {
	number, size := binary.Varint(m.rest)
	if size <= 0 {
		m.fail(errShort)
		return 0
	}
	m.rest = m.rest[size:]
	return number
}

func (m *meter) skip(count int64) {
	if count < 0 || count > int64(len(m.rest)) {
		m.fail(errShort)
		return
	}
	m.rest, m.sizeBytes = m.rest[count:], m.sizeBytes+count
}

func (m *meter) index(of *node, count int) int {
	i := m.long()
	if i < 0 || i >= int64(count) {
		m.fail(fmt.Errorf("%.100s has no choice number %d", describe(of), i))
	}
	return int(i)
}

func (m *meter) value(n *node, depth int) {
	const leastBytes = 4 // Of any value in JSON, with its comma, roughly.
	m.sizeBytes += leastBytes
	if m.sizeBytes > schema.MaxDecodedBytes {
		m.fail(schema.ErrTooLarge)
	} else if depth > schema.MaxDepth {
		m.fail(fmt.Errorf("it is nested more than %d deep", schema.MaxDepth))
	}
	if m.err != nil {
		return
	}
	switch n.kind {
	case "boolean":
		m.skip(1)
	case "int", "long":
		m.long()
	case "float":
		m.skip(4)
	case "double":
		m.skip(8)
	case "bytes", "string":
		m.skip(m.long())
	case "fixed":
		m.skip(int64(n.size))
	case "enum":
		i := m.index(n, len(n.symbols))
		if m.err == nil {
			m.sizeBytes += int64(len(n.symbols[i]))
		}
	case "union":
		i := m.index(n, len(n.branches))
		if m.err == nil {
			m.value(n.branches[i], depth)
		}
	case "record":
		for _, f := range n.fields {
			m.sizeBytes += int64(len(f.name))
			m.value(f.typ, depth+1)
		}
	case "array", "map":
		m.blocks(n, depth)
	}
}

func (m *meter) blocks(n *node, depth int) {
	for count := m.long(); count != 0 && m.err == nil; count = m.long() {
		if count < 0 { // The block's size in bytes follows.
			count = -count
			m.long()
		}
		if count < 0 || count > schema.MaxDecodedBytes {
			m.fail(fmt.Errorf("it claims %d items", uint64(count)))
		}
		for ; count > 0 && m.err == nil; count-- {
			if n.kind == "map" {
				m.skip(m.long())
			}
			m.value(n.element, depth+1)
		}
	}
}
