//go:build unix

package main

import (
	"bytes"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

func (g *generator) addBatches(req *kmsg.ProduceRequest) {
	withProducer := oneOf(g, true, true, false)
	if withProducer && g.txn != "" {
		req.TransactionID = &g.txn
	}
	for _, topic := range req.Topics {
		for i := range topic.Partitions {
			records := make([]kit.Record, oneOf(g, 1, 1, 2, 3))
			for j := range records {
				records[j] = kit.Record{Key: mostly(g, []byte("k"), nil), Value: []byte("v"), Time: g.now - 1000*oneOf[int64](g, 1, 2, 3)}
			}
			batch := kit.NewBatch(records...)
			key := fmt.Sprint(g.producer, topic.TopicID, topic.Partitions[i].Partition)
			skew := mostly[int32](g, 0, -1, 1)
			if withProducer {
				batch.ProducerID, batch.ProducerEpoch, batch.FirstSequence = g.producer.id, g.producer.epoch, g.sequences[key]+skew
			}
			if req.TransactionID != nil {
				batch.Attributes |= 0x10
			}
			topic.Partitions[i].Records = g.encode(batch, len(req.Topics)+len(topic.Partitions) == 2)
			g.written = append(g.written, key)
		}
	}
}

// encode compresses one batch in three, and damages one in ten of those that travel alone.
func (g *generator) encode(batch kmsg.RecordBatch, alone bool) []byte {
	damage := mostly(g, "", "count", "delta", "magic", "codec", "short body", "trailing", "joined", "crc", "cut", "twice")
	g.damaged = alone && damage != ""
	if !alone {
		damage = ""
	}
	codecs := []kgo.CompressionCodec{kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()}
	codec := oneOf(g, codecs...)
	if oneOf(g, true, false, false) {
		compressor, _ := kgo.DefaultCompressor(codec)
		parts := [][]byte{batch.Records}
		if damage == "joined" {
			parts = [][]byte{batch.Records[:3], batch.Records[3:]}
		}
		batch.Records = nil
		for _, part := range parts {
			packed, used := compressor.Compress(new(bytes.Buffer), part)
			batch.Records, batch.Attributes = append(batch.Records, packed...), batch.Attributes|int16(used)
		}
	}
	switch damage {
	case "count":
		batch.NumRecords++
	case "delta":
		batch.LastOffsetDelta++
	case "magic":
		batch.Magic = 3
	case "codec":
		batch.Attributes |= 7
	case "short body":
		batch.Records = batch.Records[:len(batch.Records)-1]
	case "trailing":
		batch.Records = append(batch.Records, "some more bytes"...)
	}
	raw := kit.Encode(batch)
	switch damage {
	case "crc":
		raw[17]++
	case "cut":
		raw = raw[:len(raw)-1]
	case "twice":
		raw = append(raw, raw...)
	}
	return raw
}
