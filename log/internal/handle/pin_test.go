package handle

import (
	"errors"
	"fmt"
	"testing"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/testkit/fake"
)

func TestPinsTakeNoDescriptorUntilTheirFilesAreRetired(t *testing.T) {
	const files, maxOpen = 10, 3
	fsys := fake.NewDisk()
	pool := NewPool(fsys, maxOpen, func() {})
	var handles []*Handle
	var pins []Pin
	for i := range files {
		path := fmt.Sprint("/", i)
		if err := disk.WriteFile(fsys, path, []byte{byte(i)}); err != nil {
			t.Fatal(err)
		}
		handles = append(handles, pool.Handle(path))
		pin, err := handles[i].Pin()
		if err != nil {
			t.Fatal(err)
		}
		pins = append(pins, pin)
	}
	if open := fsys.OpenFiles(); open != 0 {
		t.Fatalf("%d files are open", open)
	}
	for i, h := range handles {
		h.Retire()
		if err := fsys.Remove(fmt.Sprint("/", i)); err != nil {
			t.Fatal(err)
		}
	}
	for i, pin := range pins {
		got := []byte{255}
		_, err := pin.ReadAt(got, 0)
		if i < maxOpen && (err != nil || got[0] != byte(i)) || i >= maxOpen && !errors.Is(err, ErrRetired) {
			t.Errorf("file %d: read %v, %v", i, got, err)
		}
		pin.Release()
	}
	if rescued := pool.rescued.Load(); rescued != 0 {
		t.Errorf("%d files stay open", rescued)
	}
}
