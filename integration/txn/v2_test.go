//go:build unix

package txn

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestTransactionV2AddsPartitionsItselfAndRaisesTheEpochEachTime(t *testing.T) {
	e := shared(t)
	var level int16 // Clients choose the protocol by this feature.
	versions := &kmsg.ApiVersionsRequest{Version: 3, ClientSoftwareName: "acceptance", ClientSoftwareVersion: "1"}
	for _, f := range kit.Do[*kmsg.ApiVersionsResponse](e, 1, versions).FinalizedFeatures {
		if f.Name == "transaction.version" {
			level = f.MaxVersionLevel
		}
	}
	kit.Equal(t, "transaction.version is at least 2", level >= 2, true)

	topic, group, p := e.Topic(1, 1), e.Name(), newProducerV2(e)
	for round, outcome := range []bool{commit, commit, abort} {
		id, epoch := p.id, p.epoch
		p.write(topic, "v")
		p.offset(group, topic, int64(round))
		p.end(outcome)
		kit.Equal(t, "producer id", p.id, id)
		kit.Equal(t, "epoch", p.epoch, epoch+1)
		kit.Equal(t, "marker's epoch", kit.Batches(e.Fetch(1, topic, int64(2*round+1)).RecordBatches)[0].ProducerEpoch, epoch+1)
	}
	awaitCommitted(e, topic, "0:v 2:v")
	awaitStableOffset(e, group, topic, "1")
}

func TestTransactionV2KeepsDelayedRequestsOutOfTheNextTransaction(t *testing.T) {
	e := shared(t)
	topic, p := e.Topic(1, 1), newProducerV2(e)
	p.write(topic, "first")
	delayed := *p
	p.end(commit)
	p.write(topic, "second")

	kit.Code(t, "delayed write", delayed.tryWrite(topic, parse("late")...), kerr.InvalidProducerEpoch)
	kit.Code(t, "delayed commit", delayed.tryEnd(commit).ErrorCode, kerr.ProducerFenced)
	p.end(abort)
	awaitCommitted(e, topic, "0:first")
	kit.Equal(t, "read_uncommitted", uncommitted(e, topic), "0:first 2:second")
}
