package nodes_test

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

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

// through is a producer that makes one attempt, and begins at one node.
func through(f labtest.Fixture, id int32) *kgo.Client {
	return f.Once(kgo.SeedBrokers(f.Addrs()[id-1]))
}

// inSync compares the ISR of orders-0 as a client of one node is told it.
func inSync(f labtest.Fixture, via int32, want ...int32) {
	f.T.Helper()
	req := kmsg.NewPtrMetadataRequest()
	req.Topics = []kmsg.MetadataRequestTopic{{Topic: new("orders")}}
	resp, err := req.RequestWith(f.Ctx, through(f, via).SeedBrokers()[0])
	f.Must(err)
	slices.Sort(want)
	labtest.Same(f.T, "the ISR", slices.Sorted(slices.Values(resp.Topics[0].Partitions[0].ISR)), want)
}

func TestBelowMinInsyncReplicasOnlyAcksAllIsRefused(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 3}, "orders:1:3:min.insync.replicas=2")
	f.Must(f.Node(1).Kill(f.Ctx))
	f.Must(f.Send(through(f, 3), "orders", "a"))
	f.Must(f.Node(2).Kill(f.Ctx))
	f.Fails(f.Send(through(f, 3), "orders", "refused"), kerr.NotEnoughReplicas)
	f.Fails(labtest.ErrorOf(f.Produce(f.Ctx, "orders", lab.Record{})), lab.ErrConflict, "NOT_ENOUGH_REPLICAS")
	f.Must(f.Send(f.Once(kgo.RequiredAcks(kgo.LeaderAck())), "orders", "b"))
	f.Holds("orders", "a")
	if problem := f.Partition("orders").Problem; !strings.Contains(problem, "min.insync.replicas is 2") {
		t.Errorf("the status says %q", problem)
	}

	f.Must(f.Node(1).Start(f.Ctx))
	f.Must(f.Send(through(f, 1), "orders", "c"))
	f.Holds("orders", "a b c")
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
				f := labtest.Start(t, lab.Options{Brokers: 3}, "orders:1:3")
				f.Put("orders", "before")
				addrs, replicas := f.Addrs(), f.Partition("orders").Replicas
				victim, other := f.Node(replicas[0]), replicas[1]
				if voter != lab.Running {
					victim = victim.WithController()
				}
				f.Must(errors.Join(c.hit(victim, f.Ctx), c.hit(victim, f.Ctx)))
				inSync(f, other, replicas[1], replicas[2])
				state := f.Status(f.Ctx).Nodes[replicas[0]-1]
				labtest.Same(t, "the states", [2]lab.State{state.Broker, state.Voter}, [2]lab.State{c.state, voter})
				f.Must(f.Send(through(f, other), "orders", "during"))

				f.Must(errors.Join(c.mend(victim, f.Ctx), c.mend(victim, f.Ctx)))
				inSync(f, replicas[0], 1, 2, 3)
				labtest.Same(t, "addresses", f.Addrs(), addrs)
				f.Holds("orders", "before during")
			})
		}
	}
}

func TestALaggingFollowerLeavesTheISRWithoutBeingFenced(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 3, Settings: map[string]string{"replica.lag.time.max.ms": "1000"}}, "orders:1:3")
	replicas := f.Partition("orders").Replicas
	f.Must(f.Node(replicas[2]).Lag(f.Ctx))
	f.Must(f.Send(f.Once(), "orders", "waits for the ISR to shrink"))
	inSync(f, replicas[0], replicas[0], replicas[1])
	labtest.Same(t, "fenced", f.Status(f.Ctx).Nodes[replicas[2]-1].Fenced, false)

	f.Must(f.Node(replicas[2]).Heal(f.Ctx))
	inSync(f, replicas[2], 1, 2, 3)
}

func TestAWholeClusterComesBackFromACrash(t *testing.T) {
	t.Parallel()
	for _, brokers := range []int32{1, 3} {
		t.Run(strconv.Itoa(int(brokers)), func(t *testing.T) {
			f := labtest.Start(t, lab.Options{Brokers: int(brokers)}, "orders:1:"+strconv.Itoa(int(brokers)))
			f.Put("orders", "before")
			for i := range brokers {
				f.Must(f.Node(i + 1).WithController().Kill(f.Ctx))
			}
			labtest.Same(t, "the controller", f.Status(f.Ctx).Controller, -1)
			f.Fails(labtest.ErrorOf(f.Produce(f.Ctx, "orders")), lab.ErrConflict, "node start")
			for i := range brokers {
				f.Must(f.Node(i + 1).Start(f.Ctx))
			}
			f.Must(f.Send(f.Once(), "orders", "after"))
			f.Holds("orders", "before after")
		})
	}
}

func TestAPausedSoleBrokerAnswersOnlyAfterResume(t *testing.T) {
	f := labtest.Start(t, lab.Options{})
	client := f.Client()
	f.Must(f.Node(1).Pause(f.Ctx))
	short, cancel := context.WithTimeout(f.Ctx, 100*time.Millisecond)
	defer cancel()
	answered := make(chan error, 1)
	go func() { answered <- client.Ping(f.Ctx) }()
	select {
	case err := <-answered:
		t.Fatalf("a paused broker answered: %v", err)
	case <-short.Done():
	}
	f.Fails(f.CreateTopic(f.Ctx, lab.Topic{Name: "orders"}), lab.ErrConflict, "heal")
	f.Must(f.Node(1).Resume(f.Ctx))
	f.Must(<-answered)
}

func TestNodeVerbsRefuseWhatCannotBe(t *testing.T) {
	f := labtest.Start(t, lab.Options{})
	f.Fails(f.Node(7).Kill(f.Ctx), lab.ErrNotFound, "choose from 1")
	f.Fails(f.Node(1).Isolate(f.Ctx), lab.ErrConflict, "--brokers 3")
	f.Fails(f.Node(1).Lag(f.Ctx), lab.ErrConflict, "--brokers 3")
	for _, addr := range []string{"", "host", ":1", "host:0", "host:65536", "0.0.0.0:9092", "two words:9092"} {
		f.Fails(f.Node(1).Advertise(f.Ctx, "", addr), lab.ErrInvalid, "HOST:PORT")
	}
	f.Fails(f.Node(1).Advertise(f.Ctx, "OTHER", "localhost:1"), lab.ErrNotFound, "PLAINTEXT")
	f.Must(f.Node(1).Stop(f.Ctx))
	f.Fails(f.Node(1).Pause(f.Ctx), lab.ErrConflict, "node start 1")
}

func TestEveryNodeGivesOutANewAdvertisedAddressEvenAfterARestart(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 3}, "orders:3:3")
	_, port, _ := net.SplitHostPort(f.Addrs()[1])
	f.Must(f.Node(2).Advertise(f.Ctx, "", "localhost:"+port))
	for range 2 {
		for id := range int32(3) {
			resp, err := kmsg.NewPtrMetadataRequest().RequestWith(f.Ctx, through(f, id+1).SeedBrokers()[0])
			f.Must(err)
			labtest.Same(t, "the host of node 2", resp.Brokers[1].Host, "localhost")
		}
		f.Must(errors.Join(f.Node(2).Kill(f.Ctx), f.Node(2).Start(f.Ctx)))
	}
}
