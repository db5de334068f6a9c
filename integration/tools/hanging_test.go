//go:build unix && long

package tools

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/tools/script"
)

// Without verification, a write that its coordinator never heard of stays open for ever.
func TestTransactionsFindsAndAbortsAHangingTransaction(t *testing.T) {
	t.Parallel()
	e := kit.Fresh(t, cluster.Options{Props: map[string]string{"transaction.partition.verification.enable": "false"}})
	topic := e.Topic(1, 1)
	const transactional = 0x10
	batch := kit.NewBatch(kit.KV("k", "hanging"))
	batch.Attributes, batch.ProducerID, batch.ProducerEpoch, batch.FirstSequence = transactional, 4242, 0, 0
	batch.FirstTimestamp = time.Now().Add(-time.Hour).UnixMilli()
	batch.MaxTimestamp = batch.FirstTimestamp
	req := kit.ProduceRequest(topic, 0, -1, kit.Encode(batch))
	req.Version, req.TransactionID = 11, new("lost")
	kit.Code(t, "write", kit.Do[*kmsg.ProduceResponse](e, 1, req).Topics[0].Partitions[0].ErrorCode, nil)
	script.Fill(e, topic, 0, "behind")

	out := script.Run(e, "kafka-transactions.sh find-hanging --broker-id 1")
	script.Same(t, "hanging", script.Table(out, "Topic", "ProducerId", "StartOffset"), topic+" 4242 0")
	script.Run(e, "kafka-transactions.sh abort --topic %s --partition 0 --start-offset 0", topic)
	script.Same(t, "read_committed", script.Values(script.Committed(e, topic)), "behind")
}
