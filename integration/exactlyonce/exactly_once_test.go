//go:build unix && long

package exactlyonce

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/replication/rig"
)

// copiesPerFault is how many records of each partition the next fault waits for, so that it lands on a working cluster.
const copiesPerFault = 50

func TestEachRecordIsCopiedOnce(t *testing.T) {
	r := rig.ThreeVoters(t)
	source, target := createTopic(r), createTopic(r)
	copiers := []*copier{startCopier(r, source, target), startCopier(r, source, target)}
	live := follow(r, target)
	stopFeeding := feed(r, source)

	r.Strike(target, faults(r, copiers), func() {
		least, _ := live.seen()
		for p := range least {
			least[p] += copiesPerFault
		}
		awaitRecords(t, live, least)
	})
	fed := stopFeeding()

	// One reader saw the copy grow through every fault. The other sees what is left of it after them.
	for _, reader := range []*checker{live, follow(r, target)} {
		awaitRecords(t, reader, fed)
		got, err := reader.seen()
		kit.Must(t, err)
		kit.Equal(t, "records in each partition", got, fed)
	}
	t.Logf("%v records copied once", fed)
}

func createTopic(r *rig.Rig) string {
	name, replicas := r.Name(), [][]int32{{1, 2, 3}, {2, 3, 1}, {3, 1, 2}}
	kit.Code(r.T, "create", r.Create(1, rig.CreateRequest(name, replicas, "min.insync.replicas=2")), nil)
	r.AwaitInSync(name, partitions)
	return name
}

// feed writes to each partition until stop is called, which says how many records each has got.
func feed(r *rig.Rig, topic string) (stop func() [partitions]int) {
	client := r.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.UnknownTopicRetries(-1))
	feeding, stopFeeding := context.WithCancel(r.T.Context())
	var fed [partitions]int
	ended := make(chan error, 1)
	go func() {
		var err error
		for ; feeding.Err() == nil && err == nil; time.Sleep(2 * time.Millisecond) {
			var records []*kgo.Record
			for p := range fed {
				records = append(records, &kgo.Record{Topic: topic, Partition: int32(p), Value: []byte(strconv.Itoa(fed[p]))})
				fed[p]++
			}
			err = client.ProduceSync(r.T.Context(), records...).FirstErr()
		}
		ended <- err
	}()
	return func() [partitions]int {
		stopFeeding()
		kit.Must(r.T, <-ended)
		return fed
	}
}

// follow reads a topic's committed records from its start until the test ends.
func follow(r *rig.Rig, topic string) *checker {
	client := r.Client(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxWait(500*time.Millisecond))
	c, ctx := &checker{}, r.T.Context()
	go func() {
		for ctx.Err() == nil {
			for _, record := range client.PollFetches(ctx).Records() {
				c.see(record.Partition, record.Offset, string(record.Value))
			}
		}
	}()
	return c
}

func awaitRecords(t *testing.T, c *checker, least [partitions]int) {
	t.Helper()
	kit.Eventually(t, func() error {
		got, err := c.seen()
		kit.Must(t, err)
		for p := range got {
			if got[p] < least[p] {
				return fmt.Errorf("the copy is stuck at %v records, want %v", got, least)
			}
		}
		return nil
	})
}

func faults(r *rig.Rig, copiers []*copier) []rig.Fault {
	const nodeMissed, copierMissed = rig.Detection + time.Second, sessionTimeout + time.Second
	anyNode := func(rng *rand.Rand) int32 { return 1 + rng.Int32N(3) }
	anyCopier := func(rng *rand.Rand) *copier { return copiers[rng.IntN(len(copiers))] }
	killNodes := func(rng *rand.Rand, longest time.Duration, ids ...int32) {
		for _, id := range ids {
			r.Kill(id)
		}
		rig.Linger(rng, 0, longest)
		r.Start(ids...)
	}
	return []rig.Fault{
		{Name: "kill a node", Inject: func(_ string, rng *rand.Rand) { killNodes(rng, nodeMissed, anyNode(rng)) }},
		{Name: "kill all nodes", Inject: func(_ string, rng *rand.Rand) { killNodes(rng, time.Second, 1, 2, 3) }},
		{Name: "kill a copier", Inject: func(_ string, rng *rand.Rand) { anyCopier(rng).signal(syscall.SIGKILL) }},
		{Name: "kill a copier and a node", Inject: func(_ string, rng *rand.Rand) {
			anyCopier(rng).signal(syscall.SIGKILL)
			killNodes(rng, time.Second, anyNode(rng))
		}},
		{Name: "freeze a node", Inject: func(_ string, rng *rand.Rand) {
			id := anyNode(rng)
			r.Pause(id)
			rig.Linger(rng, time.Second, nodeMissed+time.Second)
			r.Resume(id)
		}},
		{Name: "freeze a copier until the other has its partitions", Inject: func(_ string, rng *rand.Rand) {
			c := anyCopier(rng)
			c.signal(syscall.SIGSTOP)
			rig.Linger(rng, copierMissed, copierMissed+2*time.Second)
			c.signal(syscall.SIGCONT)
		}},
	}
}
