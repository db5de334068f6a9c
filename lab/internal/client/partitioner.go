package client

import (
	"encoding/binary"
	"math"

	"github.com/minikafka/minikafka/lab/internal/api"
)

func (c *Client) partitionFor(r api.Record, partitions int) int32 {
	switch {
	case r.Partition != nil:
		return *r.Partition
	case r.Key != nil:
		return int32(murmur2(r.Key) & math.MaxInt32 % uint32(partitions))
	default:
		return int32((c.keyless.Add(1) - 1) % uint32(partitions))
	}
}

// murmur2 is Austin Appleby's hash with the seed that Kafka's producers use, so a key lands where they would put it.
func murmur2(data []byte) uint32 {
	const seed, m = 0x9747b28c, 0x5bd1e995
	h := seed ^ uint32(len(data))
	for ; len(data) >= 4; data = data[4:] {
		k := binary.LittleEndian.Uint32(data) * m
		h = h*m ^ (k^k>>24)*m
	}
	if len(data) > 0 {
		var tail [4]byte
		copy(tail[:], data)
		h = (h ^ binary.LittleEndian.Uint32(tail[:])) * m
	}
	h = (h ^ h>>13) * m
	return h ^ h>>15
}
