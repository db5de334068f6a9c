package client

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"hash/fnv"
	"maps"
	"math"
	"slices"
	"sync/atomic"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/refusal"
)

// Partitioner picks the partition of a record by its key. It reports false for a key that it leaves to chance.
type Partitioner func(key []byte, partitions int32) (int32, bool)

// NewPartitioner finds one by the name of its hash. The default is murmur2.
func NewPartitioner(name string) (Partitioner, error) {
	all := map[string]Partitioner{"murmur2": asJava, "crc32": asLibrdkafka, "fnv1a": asSarama}
	name, err := refusal.Choose("partitioner", cmp.Or(name, "murmur2"), slices.Collect(maps.Keys(all)),
		func(name string) string { return name })
	return all[name], err
}

func asJava(key []byte, partitions int32) (int32, bool) {
	return int32(murmur2(key)&math.MaxInt32) % partitions, key != nil
}

// asLibrdkafka is its default, consistent_random, to which an empty key is no key.
func asLibrdkafka(key []byte, partitions int32) (int32, bool) {
	return int32(crc32.ChecksumIEEE(key) % uint32(partitions)), len(key) > 0
}

// asSarama takes the hash as signed, and drops the sign of the remainder.
func asSarama(key []byte, partitions int32) (int32, bool) {
	hash := fnv.New32a()
	hash.Write(key)
	remainder := int32(hash.Sum32()) % partitions
	return max(remainder, -remainder), key != nil
}

// Place is the partition for a record: its own, or its key's, or else the next in turn.
func (pick Partitioner) Place(r *api.Record, partitions int32, keyless *atomic.Uint32) int32 {
	if r.Partition != nil {
		return *r.Partition
	}
	if index, ok := pick(r.Key, partitions); ok {
		return index
	}
	return int32((keyless.Add(1) - 1) % uint32(partitions))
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
