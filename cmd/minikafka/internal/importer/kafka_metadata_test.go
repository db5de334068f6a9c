package importer

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol/record"
)

// writeKafkaFile writes metadata records as one batch.
func writeKafkaFile(dataDir, name string, base record.Offset, values ...[]byte) {
	var builder record.Builder
	for _, value := range values {
		builder.Add(0, nil, value)
	}
	batch := builder.Build()
	batch.SetBaseOffset(base)
	dir := filepath.Join(dataDir, "__cluster_metadata-0")
	check(os.MkdirAll(dir, 0o755))
	check(os.WriteFile(filepath.Join(dir, name), batch, 0o644))
}

func TestKafkasMetadataIsASnapshotAndTheLogAfterIt(t *testing.T) {
	old, kept, noTags := metadata.UUID{1}, metadata.UUID{2}, []byte{0}
	topic := func(name string, id metadata.UUID) []byte {
		return slices.Concat(kbin.AppendCompactString([]byte{1, topicRecord, 0}, name), id[:], noTags)
	}
	second, oneAndTwo, onlyTwo, none := []byte{0, 0, 0, 1}, []byte{3, 0, 0, 0, 1, 0, 0, 0, 2}, []byte{2, 0, 0, 0, 2}, []byte{1}
	partition := slices.Concat([]byte{1, partitionRecord, 0}, second, kept[:], oneAndTwo, oneAndTwo, none, none,
		[]byte{0, 0, 0, 1, 0, 0, 0, 4, 0, 0, 0, 9}, noTags)
	uncleanElection := slices.Concat([]byte{1, partitionChangeRecord, 0}, second, kept[:],
		[]byte{3, isrTag, 5}, onlyTwo, []byte{leaderTag, 4, 0, 0, 0, 2, recoveryTag, 1, 1})
	removal := slices.Concat([]byte{1, removeTopicRecord, 0}, old[:], noTags)

	dir, snapshot := t.TempDir(), "00000000000000000007-0000000001.checkpoint"
	writeKafkaFile(dir, snapshot, 0, topic("old", old), topic("kept", kept), partition)
	writeKafkaFile(dir, "00000000000000000006.log", 6, topic("before", metadata.UUID{3}))
	writeKafkaFile(dir, "00000000000000000007.log", 7, removal, uncleanElection)
	c := must(readKafkaMetadata(dir, "id"))
	equal(t, "topics", slices.Sorted(maps.Keys(c.topics)), "[kept]")
	equal(t, "deleted", c.deletedIDs[old], "true")
	p := c.topics["kept"].Partitions[1]
	equal(t, "replicas, ISR, unclean epoch, position", fmt.Sprint(p.Replicas, p.ISR, p.UncleanEpoch, c.position), "[1 2] [2] 5 9")

	check(os.Remove(filepath.Join(dir, "__cluster_metadata-0", snapshot)))
	_, err := readKafkaMetadata(dir, "id")
	equal(t, "refused without its beginning", err != nil, "true")
}
