package shard

import (
	"context"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/log"
)

// Record is one keyed change of state. A nil Value is a tombstone.
type Record struct {
	Key, Value []byte
}

// Producer is the writer of a transactional batch.
type Producer struct {
	ID    int64
	Epoch int16
}

// Marker ends a producer's transaction in one partition.
type Marker struct {
	Commit             bool
	CoordinatorEpoch   int32
	TransactionVersion int8
}

// Batch is written whole or not at all. It holds either records or a marker.
type Batch struct {
	Records  []Record
	Producer *Producer // Nil outside a transaction.
	Marker   *Marker
	Guard    log.Guard // From the verification of the producer's transaction.
}

// Journal is a partition of an internal topic, for as long as this node leads it in one epoch.
// An error that is a *kerr.Error reaches the client as it is.
type Journal interface {
	// Replay waits until all that earlier leaders wrote is committed, visits every batch in order, and returns the
	// offset after the last. A batch may come in several parts, each valid only during its visit.
	Replay(ctx context.Context, visit func(Batch) error) (end int64, err error)
	// Append writes a batch and returns the offset after it.
	Append(Batch) (end int64, err error)
	// AwaitCommitted returns once everything before end is replicated.
	AwaitCommitted(ctx context.Context, end int64) error
}

// Lease is one term of leadership over one partition. A topic that is created anew has another id.
type Lease struct {
	TopicID     [16]byte
	Partition   int32
	LeaderEpoch int32
}

// PartitionFor picks the partition that holds a group or a transactional id.
func PartitionFor(key string, partitions int32) int32 { return metadata.PartitionFor(key, partitions) }
