package disk

import (
	"cmp"

	"golang.org/x/sys/unix"
)

// blockBytes is the unit of a volume's block counts. On Linux, Bsize is only the best size for a read, and on a folder
// that is shared with a virtual machine it can be 256 times the unit.
func blockBytes(s *unix.Statfs_t) uint64 { return uint64(cmp.Or(s.Frsize, s.Bsize)) }
