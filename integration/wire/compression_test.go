//go:build unix

package wire

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/integration/kit"
)

// prose is about 150 KB of compressible records, enough to span several blocks of snappy or lz4.
func prose() []kit.Record {
	var records []kit.Record
	base := fromNow(-time.Minute)
	for i := range 100 {
		r := kit.KV(fmt.Sprint("key ", i), strings.Repeat(fmt.Sprint("line number ", i, "\n"), 100))
		r.Time = base + int64(i*37%100)
		records = append(records, r)
	}
	return records
}

func readsBack(e *kit.Env, topic string, offset int64, want []kit.Record) {
	e.T.Helper()
	got, _ := kit.Records(e.T, e.Fetch(1, topic, offset), offset, kgo.ReadUncommitted())
	if len(got) != len(want) {
		e.T.Fatalf("read %d records, want %d", len(got), len(want))
	}
	for i, r := range got {
		same := bytes.Equal(r.Key, want[i].Key) && bytes.Equal(r.Value, want[i].Value) && r.Timestamp.UnixMilli() == want[i].Time
		if !same || r.Offset != offset+int64(i) {
			e.T.Fatalf("record %d came back changed: offset %d, key %q, time %d", i, r.Offset, r.Key, r.Timestamp.UnixMilli())
		}
	}
}

// Java frames snappy in the xerial way. librdkafka and the Go clients may send one raw block.
func TestByDefaultABatchIsServedAsTheProducerCompressedIt(t *testing.T) {
	e := shared(t)
	topic, records := e.Topic(1, 1), prose()
	for _, c := range codecs {
		subtest(t, e, c.name, func(t *testing.T, e *kit.Env) {
			sent := c.compress(kit.NewBatch(records...))
			offset := write(e, topic, sent)
			stored := storedBatch(e, topic, offset)
			kit.Equal(t, "codec", stored.Attributes&codecBits, c.id)
			kit.Equal(t, "same compressed bytes", bytes.Equal(stored.Records, sent.Records), true)
			readsBack(e, topic, offset, records)
		})
	}
}

func TestATopicsCompressionTypeReencodesEveryOtherCodec(t *testing.T) {
	e := shared(t)
	records := prose()
	for id, target := range []string{"uncompressed", "gzip", "snappy", "lz4", "zstd"} {
		topic := e.Topic(1, 1, "compression.type="+target)
		for _, c := range codecs {
			subtest(t, e, c.name+" to "+target, func(t *testing.T, e *kit.Env) {
				offset := write(e, topic, c.compress(kit.NewBatch(records...)))
				stored := storedBatch(e, topic, offset)
				kit.Equal(t, "codec", stored.Attributes&codecBits, int16(id))
				readsBack(e, topic, offset, records)
				if target == "lz4" { // Java cannot read a frame whose blocks refer to each other.
					kit.Equal(t, "independent blocks flag", stored.Records[4]&0x20, 0x20)
				}
			})
		}
	}
}

// Version 7 is how a producer shows that it knows of zstd (KIP-110).
func TestZstdIsRefusedBelowProduceVersionSeven(t *testing.T) {
	e := shared(t)
	topic := e.Topic(1, 1)
	req := kit.ProduceRequest(topic, 0, -1, kit.Encode(zstd.compress(letters("a"))))
	req.Version = 6
	kit.Code(t, "version 6", produce(e, req).ErrorCode, kerr.UnsupportedCompressionType)
	req.Version = 7
	kit.Equal(t, "offset at version 7", produce(e, req).BaseOffset, 0)
}

func TestAClientLibraryProducesAndConsumesWithEveryCodec(t *testing.T) {
	e := shared(t)
	topic := e.Topic(3, 1)
	want := map[string]string{}
	for i, c := range []kgo.CompressionCodec{
		kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression(),
	} {
		var records []*kgo.Record
		for _, r := range prose() {
			records = append(records, &kgo.Record{Topic: topic, Key: fmt.Appendf(r.Key, " codec %d", i), Value: r.Value})
		}
		kit.Must(t, e.Client(kgo.ProducerBatchCompression(c)).ProduceSync(e.Ctx, records...).FirstErr())
		for _, r := range records {
			want[fmt.Sprint(r.Partition, "@", r.Offset)] = string(r.Key) + string(r.Value)
		}
	}
	kit.Equal(t, "distinct offsets acknowledged", len(want), 500)
	consumer := e.Client(kgo.ConsumeTopics(topic))
	for len(want) > 0 {
		fetches := consumer.PollFetches(e.Ctx)
		kit.Must(t, fetches.Err())
		for _, r := range fetches.Records() {
			at := fmt.Sprint(r.Partition, "@", r.Offset)
			if want[at] != string(r.Key)+string(r.Value) {
				t.Fatalf("%s holds key %q, which was not acknowledged there", at, r.Key)
			}
			delete(want, at)
		}
	}
}
