//go:build unix

package txn

import (
	"testing"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestOpenAndAbortedTransactionsSurviveRestartAndKill(t *testing.T) {
	e := kit.Fresh(t, options)
	for _, kill := range []bool{false, true} {
		topic, group, p := e.Topic(1, 1), e.Name(), newProducer(e)
		p.write(topic, "committed")
		p.end(commit)
		p.write(topic, "aborted")
		p.end(abort)
		p.write(topic, "open")
		p.offset(group, topic, 9)

		restart(e, kill, topic)
		awaitCommitted(e, topic, "0:committed")
		eventuallyEqual(t, "high watermark", func() int64 { return fetchCommitted(e, topic, 0).HighWatermark }, 5)
		kit.Equal(t, "last stable offset", fetchCommitted(e, topic, 0).LastStableOffset, 4)
		kit.Equal(t, "the pending offset", groupOffset(e, group, topic, true), "UNSTABLE_OFFSET_COMMIT")
		kit.Equal(t, "state", p.describe().State, "Ongoing")

		p.write(topic, "more")
		p.end(commit)
		awaitCommitted(e, topic, "0:committed 4:open 5:more")
		awaitStableOffset(e, group, topic, "9")
	}
}
