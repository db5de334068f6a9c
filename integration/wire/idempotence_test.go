//go:build unix

package wire

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

func TestEveryInitProducerIDVersionHandsOutANewIDAtEpochZero(t *testing.T) {
	e := shared(t)
	seen := map[int64]bool{newProducer(e).id: true}
	everyVersion(t, e, kmsg.InitProducerID, 0, func(t *testing.T, e *kit.Env, v int16) {
		req := kmsg.NewPtrInitProducerIDRequest()
		req.Version = v
		resp := kit.Do[*kmsg.InitProducerIDResponse](e, 1, req)
		kit.Code(t, "init producer id", resp.ErrorCode, nil)
		kit.Equal(t, "epoch", resp.ProducerEpoch, 0)
		if resp.ProducerID < 0 || seen[resp.ProducerID] {
			t.Errorf("got id %d after %v", resp.ProducerID, seen)
		}
		seen[resp.ProducerID] = true
	})
}

// A client keeps up to five batches in flight and may have to send them all again.
func TestARetryOfAnyOfTheLastFiveBatchesGetsItsOriginalOffset(t *testing.T) {
	e := shared(t)
	topic, p := e.Topic(1, 1), newProducer(e)
	write(e, topic, letters("-"))
	var sent []kmsg.RecordBatch
	for i, s := range []string{"ab", "cd", "ef", "gh", "ij", "kl"} {
		sent = append(sent, p.batch(int32(2*i), s))
		write(e, topic, sent[i])
	}
	for _, b := range sent[1:] {
		kit.Equal(t, fmt.Sprint("retry of sequence ", b.FirstSequence), write(e, topic, b), int64(1+b.FirstSequence))
	}
	// An older batch may have been forgotten, but is never written twice.
	oldest := e.Produce(1, topic, kit.Encode(sent[0]))
	oneOf(t, "retry of the sixth last", oldest.ErrorCode, kerr.OutOfOrderSequenceNumber, kerr.DuplicateSequenceNumber, nil)
	write(e, topic, p.batch(12, "m"))
	kit.Equal(t, "records", joined(e.ReadAll(1, topic)), "-abcdefghijklm")
}

func TestAGapInTheSequenceIsRefusedUntilItIsFilled(t *testing.T) {
	e := shared(t)
	topic, p := e.Topic(1, 1), newProducer(e)
	write(e, topic, p.batch(0, "ab"))
	refused(e, topic, kit.Encode(p.batch(3, "d")), kerr.OutOfOrderSequenceNumber)
	write(e, topic, p.batch(2, "c"))
	write(e, topic, p.batch(3, "d"))
	kit.Equal(t, "records", joined(e.ReadAll(1, topic)), "abcd")
}

// A client raises its own epoch to start afresh after a batch that it gave up on (KIP-360).
func TestANewProducerEpochStartsAtSequenceZeroAndFencesTheOldOne(t *testing.T) {
	e := shared(t)
	topic, old := e.Topic(1, 1), newProducer(e)
	next := producer{old.id, old.epoch + 1}
	write(e, topic, old.batch(0, "a"))
	refused(e, topic, kit.Encode(next.batch(1, "x")), kerr.OutOfOrderSequenceNumber)
	kit.Equal(t, "offset of sequence 0 in the new epoch", write(e, topic, next.batch(0, "b")), 1)
	refused(e, topic, kit.Encode(old.batch(1, "y")), kerr.InvalidProducerEpoch)
	write(e, topic, next.batch(1, "c"))
	kit.Equal(t, "records", joined(e.ReadAll(1, topic)), "abc")
}

// The broker may have expired what it knew of a producer that is still running.
func TestAProducerUnknownToAPartitionInUseMayStartAtAnySequence(t *testing.T) {
	e := shared(t)
	topic, p := e.Topic(1, 1), newProducer(e)
	write(e, topic, letters("a"))
	kit.Equal(t, "offset of sequence 17", write(e, topic, p.batch(17, "b")), 1)
	refused(e, topic, kit.Encode(p.batch(19, "d")), kerr.OutOfOrderSequenceNumber)
	kit.Equal(t, "offset of sequence 18", write(e, topic, p.batch(18, "c")), 2)
}

// The crash comes second, so that the state to recover is partly from before the clean stop and partly from after.
func TestProducerStateSurvivesARestartAndThenACrash(t *testing.T) {
	e := kit.Fresh(t, cluster.Options{})
	topic, p := e.Topic(1, 1), newProducer(e)
	handedOut := map[int64]bool{p.id: true}
	var sent []kmsg.RecordBatch
	for _, signal := range []string{"SIGTERM", "SIGKILL"} {
		for range 2 {
			sent = append(sent, p.batch(int32(2*len(sent)), "ab"))
			write(e, topic, sent[len(sent)-1])
		}
		handedOut[newProducer(e).id] = true // This one never writes, so the log knows nothing of it.
		if signal == "SIGTERM" {
			kit.Must(t, e.Node(1).Stop())
		}
		e.Node(1).Kill()
		relaunch(e, topic)

		// Across a restart Kafka remembers each producer's last batch only. No retry may be written twice.
		for i, b := range sent {
			retry := e.Produce(1, topic, kit.Encode(b))
			if retry.ErrorCode == 0 || i == len(sent)-1 {
				kit.Code(t, "retry after "+signal, retry.ErrorCode, nil)
				kit.Equal(t, "its offset", retry.BaseOffset, int64(b.FirstSequence))
			}
		}
		kit.Equal(t, "log end after "+signal, logEnd(e, topic), int64(2*len(sent)))
		refused(e, topic, kit.Encode(p.batch(100, "x")), kerr.OutOfOrderSequenceNumber)
		for range 3 {
			id := newProducer(e).id
			kit.Equal(t, fmt.Sprintf("id %d handed out again after %s", id, signal), handedOut[id], false)
			handedOut[id] = true
		}
	}
}
