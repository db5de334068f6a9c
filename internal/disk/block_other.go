//go:build unix && !linux

package disk

import "golang.org/x/sys/unix"

// blockBytes is the unit of a volume's block counts.
func blockBytes(s *unix.Statfs_t) uint64 { return uint64(s.Bsize) }
