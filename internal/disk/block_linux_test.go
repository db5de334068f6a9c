package disk

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestSpaceIsCountedInFragments(t *testing.T) {
	got := spaceOf(&unix.Statfs_t{Bsize: 1 << 20, Frsize: 4096, Blocks: 10, Bavail: 3})
	if want := (Space{TotalBytes: 40960, FreeBytes: 12288}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
