//go:build unix && long

package ecosystem

import (
	"fmt"
	"regexp"
	"strconv"
	"testing"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/tools/script"
)

const checker = "kafka-run-class.sh org.apache.kafka.tools."

func TestClientCompatibilityTestFindsEveryFeature(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	t.Cleanup(func() { _, _ = e.Admin.DeleteTopic(e.Ctx, "newtopic") }) // The checker's own.
	out := script.Run(e, checker+"ClientCompatibilityTest --topic %s --num-cluster-nodes 1 --cluster-id-supported true "+
		"--offsets-for-times-supported true --create-topics-supported true --describe-configs-supported true "+
		"--describe-acls-supported true --idempotent-producer-supported true --expect-record-too-large-exception false", e.Topic(1, 1))
	script.Mentions(t, out, "SUCCESS.")
}

// The checker compares the last value of each key that it wrote with the last that it reads back.
func TestLogCompactionTesterFindsTheLastValueOfEveryKey(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	out := script.Run(e, checker+"LogCompactionTester --messages 300000 --duplicates 20 --percent-deletes 10 --sleep 10") // Seconds.
	script.Mentions(t, out, "Data verification is completed", " 0 mismatches")
	m := regexp.MustCompile(`(\d+) rows of data consumed`).FindStringSubmatch(out)
	if m == nil {
		t.Fatal("the checker did not say how much it read")
	}
	if consumed, _ := strconv.Atoi(m[1]); consumed == 0 || consumed >= 300000 {
		t.Errorf("%d of 300000 records were left, want some of them compacted away", consumed)
	}
}

func TestVerifiableConsumerReadsWhatVerifiableProducerWasPromised(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	topic, group := e.Topic(3, 1), e.Name()
	type event struct {
		Name, Value       string
		Partition, Offset int
		Success           bool
	}
	placed := func(out, name string) (records []string) {
		for _, v := range script.JSON[event](t, out) {
			if v.Name == name {
				records = append(records, fmt.Sprint(v.Partition, "@", v.Offset, "=", v.Value))
			}
			if v.Name == "offsets_committed" && !v.Success {
				t.Error("a commit failed")
			}
		}
		return script.Sorted(records)
	}

	acked := placed(script.Run(e, "kafka-verifiable-producer.sh --topic %s --max-messages 5000 --acks -1 --repeating-keys 50", topic),
		"producer_send_success")
	kit.Equal(t, "records acknowledged", len(acked), 5000)
	read := placed(script.Run(e, "kafka-verifiable-consumer.sh --topic %s --group-id %s --max-messages %d --verbose", topic, group, len(acked)),
		"record_data")
	script.Same(t, "records", read, acked...)

	var ends []string
	listed, err := e.Admin.ListEndOffsets(e.Ctx, topic)
	kit.Must(t, err)
	for p, end := range listed[topic] {
		ends = append(ends, fmt.Sprint(p, end.Offset))
	}
	script.Same(t, "committed offsets", script.Offsets(e, group, topic), script.Sorted(ends)...)
}

// It aborts every other transaction on average, and goes back to the offsets that the group has committed.
func TestTransactionalMessageCopierCopiesOnceDespiteRandomAborts(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	input, output, group := e.Topic(1, 1), e.Topic(1, 1), e.Name()
	script.Fill(e, input, 0, script.Numbers(0, 1000)...)
	script.Run(e, checker+"TransactionalMessageCopier --broker-list %s --input-topic %s --input-partition 0 --output-topic %s "+
		"--consumer-group %s --transactional-id %s --transaction-size 40 --enable-random-aborts",
		script.Bootstrap(e), input, output, group, e.Name())

	kit.Eventually(t, func() error {
		return script.Differ("committed records", script.Values(script.Committed(e, output)), script.Numbers(0, 1000)...)
	})
	kit.Eventually(t, func() error { return script.Differ("committed offsets", script.Offsets(e, group, input), "0 1000") })
}
