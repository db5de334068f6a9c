//go:build unix

package wire

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestABatchThatFailsItsCRCIsRefusedAsCorrupt(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1)
	intact := kit.Encode(letters("abc"))
	for name, position := range map[string]int{"the CRC": 17, "the base timestamp": 34, "a value": len(intact) - 2} {
		subtest(t, e, name, func(_ *testing.T, e *kit.Env) {
			damaged := slices.Clone(intact)
			damaged[position] ^= 1
			refused(e, topic, damaged, kerr.CorruptMessage)
		})
	}
	kit.Equal(t, "offset of the next batch", write(e, topic, letters("d")), 0)
}

// Each of these has a correct CRC, so only a broker that reads the batch can tell. Stored, it would stop consumers.
func TestAMalformedRecordSetIsRefusedAndLeavesNoTrace(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1)
	changed := func(change func(*kmsg.RecordBatch)) []byte {
		b := letters("abc")
		change(&b)
		return kit.Encode(b)
	}
	good := kit.Encode(letters("abc"))
	for _, c := range []struct {
		name string
		raw  []byte
	}{
		{"magic 1", oldMessage()},
		{"magic 3", changed(func(b *kmsg.RecordBatch) { b.Magic = 3 })},
		{"no batch", []byte{}},
		{"half a batch", good[:len(good)-10]},
		{"two batches", slices.Concat(good, good)},
		{"no records", kit.Encode(withRecords(letters("a")))},
		{"negative count", changed(func(b *kmsg.RecordBatch) { b.NumRecords = -1 })},
		{"last offset delta beyond the count", changed(func(b *kmsg.RecordBatch) { b.LastOffsetDelta = 9 })},
		{"fewer records than counted", changed(func(b *kmsg.RecordBatch) { b.NumRecords, b.LastOffsetDelta = 4, 3 })},
		{"more records than counted", changed(func(b *kmsg.RecordBatch) { b.NumRecords, b.LastOffsetDelta = 2, 1 })},
		{"last record cut short", changed(func(b *kmsg.RecordBatch) { b.Records = b.Records[:len(b.Records)-2] })},
		{"control batch", changed(func(b *kmsg.RecordBatch) { b.Attributes = controlBit })},
		{"producer id without a sequence", changed(func(b *kmsg.RecordBatch) { b.ProducerID, b.ProducerEpoch = 1<<40, 0 })},
	} {
		subtest(t, e, c.name, func(_ *testing.T, e *kit.Env) {
			refused(e, topic, c.raw, kerr.InvalidRecord, kerr.CorruptMessage)
		})
	}
	kit.Equal(t, "offset of the next batch", write(e, topic, letters("d")), 0)
	kit.Equal(t, "records", joined(e.ReadAll(1, topic)), "d")
}

func TestMaxMessageBytesBoundsTheWholeBatchToTheByte(t *testing.T) {
	e := shared(t)
	for _, c := range []struct {
		name    string
		configs []string
		limit   int
	}{
		{"default", nil, 1<<20 + 12},
		{"lowered", []string{"max.message.bytes=51200"}, 51200},
		{"raised", []string{"max.message.bytes=3000000"}, 3_000_000},
	} {
		subtest(t, e, c.name, func(t *testing.T, e *kit.Env) {
			topic := e.Topic(1, 1, c.configs...)
			refused(e, topic, kit.Encode(sized(c.limit+1)), kerr.MessageTooLarge)
			refused(e, topic, kit.Encode(sized(10<<20)), kerr.MessageTooLarge)
			kit.Equal(t, "offset of a batch at the limit", write(e, topic, sized(c.limit)), 0)
			kit.Equal(t, "bytes fetched", len(e.Fetch(1, topic, 0).RecordBatches), c.limit)
		})
	}
}

// The client fails each record that the response names with its own reason (KIP-467).
func TestACompactedTopicRefusesABatchWithNullKeysAndNamesThem(t *testing.T) {
	e := shared(t)
	keyless := kit.Record{Value: []byte("v")}
	b := kit.NewBatch(kit.KV("a", "1"), keyless, kit.KV("b", "2"), keyless)
	p := refused(e, e.Topic(1, 1, "cleanup.policy=compact"), kit.Encode(b), kerr.InvalidRecord)
	equalSlices(t, "records blamed", blamed(p), 1, 3)
	kit.Equal(t, "offset on a topic that is not compacted", write(e, e.Topic(1, 1), b), 0)
}
