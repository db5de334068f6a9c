//go:build unix

package storage

import (
	"testing"
	"time"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestCompactAloneIgnoresTheRetentionLimits(t *testing.T) {
	p := newCompacted(shared(t), "retention.ms=1", "retention.bytes=1")
	old := ago(48 * time.Hour)
	p.writeAt(old, "a=1 b=1 a=2")
	p.fill(old)
	await(t, "records", p.contents, "1:b=1 2:a=2")
	letRetentionRun(p.Env)
	kit.Equal(t, "start", p.start(), 0)
	kit.Equal(t, "records", p.contents(), "1:b=1 2:a=2")
}

func TestCompactWithDeleteAlsoExpiresTheLatestValueOfAKey(t *testing.T) {
	e := shared(t)
	for _, policy := range []string{"compact,delete", "delete,compact"} {
		p := newCompacted(e, "cleanup.policy="+policy)
		old := ago(2 * time.Hour)
		p.writeAt(old, "a=1 a=2")
		p.append(sized(segmentBytes, old, "big")) // Too large for the cleaner to merge with younger records.
		p.write("b=1 b=2")
		p.seal()
		await(t, policy, p.contents, "1:a=2 2:big=... 4:b=2")

		p.set("retention.ms=" + oneHour)
		await(t, "start", p.start, 3)
		kit.Equal(t, policy, p.contents(), "4:b=2")
	}
}

func TestTheCleanupPolicyOfALiveTopicCanBeSwitchedBothWays(t *testing.T) {
	p := newCompacted(shared(t), "cleanup.policy=delete")
	p.write("a=1 a=2")
	p.append(kit.Batch(kit.Record{Value: []byte("no key")}))
	p.seal()
	letCleanerRun(p.Env)
	kit.Equal(t, "records under delete", p.contents(), "0:a=1 1:a=2 2:=no ")

	p.set("cleanup.policy=compact")
	await(t, "records under compact", p.contents, "1:a=2")

	p.set("cleanup.policy=delete")
	p.write("a=3 a=4")
	p.seal()
	letCleanerRun(p.Env)
	kit.Equal(t, "records under delete again", p.contents(), "1:a=2 4:a=3 5:a=4")
	p.set("retention.ms=1")
	await(t, "start", p.start, 7)
}
