package metadata

import (
	"math"
	"unicode/utf16"
)

// PartitionFor picks the partition that holds a group or a transactional id. It uses Java's String.hashCode, so the
// recipes that operators know for finding a group's partition hold here too.
func PartitionFor(key string, partitions int32) int32 {
	var hash int32
	for _, unit := range utf16.Encode([]rune(key)) {
		hash = 31*hash + int32(unit)
	}
	if hash == math.MinInt32 {
		return 0
	}
	return max(hash, -hash) % partitions
}
