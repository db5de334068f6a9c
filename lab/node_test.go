package lab_test

import (
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/lab"
)

// through is a producer that makes one attempt, and begins at one node.
func (f fixture) through(id int32) *kgo.Client { return f.once(kgo.SeedBrokers(f.Addrs()[id-1])) }

// inSync compares the ISR of orders-0 as a client of one node is told it.
func (f fixture) inSync(via int32, want ...int32) {
	f.t.Helper()
	req := kmsg.NewPtrMetadataRequest()
	req.Topics = []kmsg.MetadataRequestTopic{{Topic: new("orders")}}
	resp, err := req.RequestWith(f.ctx, f.through(via).SeedBrokers()[0])
	f.must(err)
	slices.Sort(want)
	same(f.t, "the ISR", slices.Sorted(slices.Values(resp.Topics[0].Partitions[0].ISR)), want)
}

func TestBelowMinInsyncReplicasOnlyAcksAllIsRefused(t *testing.T) {
	f := start(t, lab.Options{Brokers: 3}, "orders:1:3:min.insync.replicas=2")
	f.must(f.Node(1).Kill(f.ctx))
	f.must(f.send(f.through(3), "orders", "a"))
	f.must(f.Node(2).Kill(f.ctx))
	f.fails(f.send(f.through(3), "orders", "refused"), kerr.NotEnoughReplicas)
	f.fails(errorOf(f.Produce(f.ctx, "orders", lab.Record{})), lab.ErrConflict, "NOT_ENOUGH_REPLICAS")
	f.must(f.send(f.once(kgo.RequiredAcks(kgo.LeaderAck())), "orders", "b"))
	f.holds("orders", "a")
	if problem := f.partition("orders").Problem; !strings.Contains(problem, "min.insync.replicas is 2") {
		t.Errorf("the status says %q", problem)
	}

	f.must(f.Node(1).Start(f.ctx))
	f.must(f.send(f.through(1), "orders", "c"))
	f.holds("orders", "a b c")
}

func TestALeaderThatIsBrokenIsReplacedAndRejoinsWhenMended(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		hit, mend func(lab.Node, context.Context) error
		state     lab.State
	}{
		"kill":    {lab.Node.Kill, lab.Node.Start, lab.Stopped},
		"stop":    {lab.Node.Stop, lab.Node.Start, lab.Stopped},
		"pause":   {lab.Node.Pause, lab.Node.Resume, lab.Paused},
		"isolate": {lab.Node.Isolate, lab.Node.Heal, lab.Isolated},
	} {
		for _, voter := range []lab.State{lab.Running, c.state} {
			t.Run(name+"/voter "+string(voter), func(t *testing.T) {
				f := start(t, lab.Options{Brokers: 3}, "orders:1:3")
				f.put("orders", "before")
				addrs, replicas := f.Addrs(), f.partition("orders").Replicas
				victim, other := f.Node(replicas[0]), replicas[1]
				if voter != lab.Running {
					victim = victim.WithController()
				}
				f.must(errors.Join(c.hit(victim, f.ctx), c.hit(victim, f.ctx)))
				f.inSync(other, replicas[1], replicas[2])
				state := f.Status(f.ctx).Nodes[replicas[0]-1]
				same(t, "the states", [2]lab.State{state.Broker, state.Voter}, [2]lab.State{c.state, voter})
				f.must(f.send(f.through(other), "orders", "during"))

				f.must(errors.Join(c.mend(victim, f.ctx), c.mend(victim, f.ctx)))
				f.inSync(replicas[0], 1, 2, 3)
				same(t, "addresses", f.Addrs(), addrs)
				f.holds("orders", "before during")
			})
		}
	}
}

func TestALaggingFollowerLeavesTheISRWithoutBeingFenced(t *testing.T) {
	f := start(t, lab.Options{Brokers: 3, Settings: map[string]string{"replica.lag.time.max.ms": "1000"}}, "orders:1:3")
	replicas := f.partition("orders").Replicas
	f.must(f.Node(replicas[2]).Lag(f.ctx))
	f.must(f.send(f.once(), "orders", "waits for the ISR to shrink"))
	f.inSync(replicas[0], replicas[0], replicas[1])
	same(t, "fenced", f.Status(f.ctx).Nodes[replicas[2]-1].Fenced, false)

	f.must(f.Node(replicas[2]).Heal(f.ctx))
	f.inSync(replicas[2], 1, 2, 3)
}

func TestAWholeClusterComesBackFromACrash(t *testing.T) {
	t.Parallel()
	for _, brokers := range []int32{1, 3} {
		t.Run(strconv.Itoa(int(brokers)), func(t *testing.T) {
			f := start(t, lab.Options{Brokers: int(brokers)}, "orders:1:"+strconv.Itoa(int(brokers)))
			f.put("orders", "before")
			for i := range brokers {
				f.must(f.Node(i + 1).WithController().Kill(f.ctx))
			}
			same(t, "the controller", f.Status(f.ctx).Controller, -1)
			f.fails(errorOf(f.Produce(f.ctx, "orders")), lab.ErrConflict, "node start")
			for i := range brokers {
				f.must(f.Node(i + 1).Start(f.ctx))
			}
			f.must(f.send(f.once(), "orders", "after"))
			f.holds("orders", "before after")
		})
	}
}

func TestAPausedSoleBrokerAnswersOnlyAfterResume(t *testing.T) {
	f := start(t, lab.Options{})
	client := f.client()
	f.must(f.Node(1).Pause(f.ctx))
	short, cancel := context.WithTimeout(f.ctx, 100*time.Millisecond)
	defer cancel()
	answered := make(chan error, 1)
	go func() { answered <- client.Ping(f.ctx) }()
	select {
	case err := <-answered:
		t.Fatalf("a paused broker answered: %v", err)
	case <-short.Done():
	}
	f.fails(f.CreateTopic(f.ctx, lab.Topic{Name: "orders"}), lab.ErrConflict, "heal")
	f.must(f.Node(1).Resume(f.ctx))
	f.must(<-answered)
}

func TestNodeVerbsRefuseWhatCannotBe(t *testing.T) {
	f := start(t, lab.Options{})
	f.fails(f.Node(7).Kill(f.ctx), lab.ErrNotFound, "choose from 1")
	f.fails(f.Node(1).Isolate(f.ctx), lab.ErrConflict, "--brokers 3")
	f.fails(f.Node(1).Lag(f.ctx), lab.ErrConflict, "--brokers 3")
	for _, addr := range []string{"", "host", ":1", "host:0", "host:65536", "0.0.0.0:9092", "two words:9092"} {
		f.fails(f.Node(1).Advertise(f.ctx, "", addr), lab.ErrInvalid, "HOST:PORT")
	}
	f.fails(f.Node(1).Advertise(f.ctx, "OTHER", "localhost:1"), lab.ErrNotFound, "PLAINTEXT")
	f.must(f.Node(1).Stop(f.ctx))
	f.fails(f.Node(1).Pause(f.ctx), lab.ErrConflict, "node start 1")
}

func TestEveryNodeGivesOutANewAdvertisedAddressEvenAfterARestart(t *testing.T) {
	f := start(t, lab.Options{Brokers: 3}, "orders:3:3")
	_, port, _ := net.SplitHostPort(f.Addrs()[1])
	f.must(f.Node(2).Advertise(f.ctx, "", "localhost:"+port))
	for range 2 {
		for id := range int32(3) {
			resp, err := kmsg.NewPtrMetadataRequest().RequestWith(f.ctx, f.through(id + 1).SeedBrokers()[0])
			f.must(err)
			same(t, "the host of node 2", resp.Brokers[1].Host, "localhost")
		}
		f.must(errors.Join(f.Node(2).Kill(f.ctx), f.Node(2).Start(f.ctx)))
	}
}
