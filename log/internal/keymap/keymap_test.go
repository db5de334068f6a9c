package keymap

import (
	"fmt"
	"testing"
	"unsafe"

	"github.com/minikafka/minikafka/protocol/record"
)

func TestTheMapHoldsAsManyKeysAsKafkasAndStaysWithinItsBuffer(t *testing.T) {
	const bufferBytes, base = 240_000, 1 << 40
	m := New(base, bufferBytes, 0.9)
	if size := len(m.slots) * int(unsafe.Sizeof(slot{})); size > bufferBytes/10 {
		t.Errorf("an empty map takes %d bytes", size)
	}
	entry := func(key, offset record.Offset) Entry { return m.Entry(fmt.Append(nil, key), offset) }
	var count record.Offset
	for m.Put(entry(count, base+count)) {
		count++
	}
	if withLast := len(m.slots) * int(unsafe.Sizeof(slot{})) * 3 / 2; count != 9000 || withLast > bufferBytes {
		t.Errorf("it took %d keys in %d bytes", count, withLast)
	}
	for i := range count + 1 {
		if m.Superseded(entry(i, base+i)) || m.Superseded(entry(i, base+i-1)) != (i < count) {
			t.Fatalf("key %d has the wrong offset", i)
		}
	}
	if !m.Put(entry(0, base+count)) || m.Put(entry(0, base+1<<32)) {
		t.Error("a full map must take a key that it has, but no offset that it cannot hold")
	}
}
