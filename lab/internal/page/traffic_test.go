package page_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

func TestAnErrorComesWithItsRemedyOrItsSource(t *testing.T) {
	f := labtest.Start(t, lab.Options{Trace: true}, "orders", "users:1:1:cleanup.policy=compact")
	labtest.Same(t, "a record without a key fails", f.Send(f.Once(kgo.ClientID("keyless")), "users", "x") != nil, true)
	f.Inject(lab.Fault{API: "Produce", Topic: "orders", Error: "INVALID_RECORD"})
	labtest.Same(t, "the fault hits", f.Send(f.Once(kgo.ClientID("victim")), "orders", "x") != nil, true)
	labtest.Same(t, "the topic exists", labtest.ErrorOf(f.Admin().CreateTopic(f.Ctx, 1, 1, nil, "orders")) != nil, true)

	const own, injected = "a compacted topic needs a key", "INVALID_RECORD injected by fault"
	f.Shows("/clients", "keyless", "Last error: INVALID_RECORD Produce users", own, "victim", injected, "fault clear")
	f.Shows("/trace", "TOPIC_ALREADY_EXISTS, which is routine", "victim", injected, "fault clear", "keyless", own)
}

func TestNothingIsCalledHealthyWhileItIsBrokenOnPurpose(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 3}, "orders:1:3", "spared")
	f.Inject(lab.Fault{API: "Fetch", Topic: "orders", Error: "NOT_LEADER_OR_FOLLOWER"})
	for _, path := range []string{"/", "/topics/orders", "/topics/orders/0", "/groups", "/clients", "/trace"} {
		f.Shows(path, "Fault 1 is in force: it refuses Fetch for topic orders")
		labtest.Same(t, path+" says healthy", strings.Contains(f.Source(path, http.StatusOK), "healthy"), false)
	}
	f.Shows("/topics/spared", "spared-0 healthy")
	f.ClearFaults()
	f.Shows("/", "healthy")

	follower := f.Partition("orders").Leader%3 + 1
	f.Must(f.Node(follower).Stop(f.Ctx))
	f.Shows("/topics/orders/0", fmt.Sprint("Node ", follower, " out of sync stopped lag unknown"))
	f.Must(labtest.ErrorOf(f.StartChaos(lab.ChaosOptions{Kinds: []string{"delay"}})))
	f.Shows("/", "Chaos is on")
	for producer := f.Client(); f.Chaos().Total == 0; { // Chaos that no client has met fails a test.
		f.Must(f.Send(producer, "orders", "x"))
	}
}

func TestAStoppedTraceTakesNoNewRequests(t *testing.T) {
	f := labtest.Start(t, lab.Options{Trace: true}, "orders")
	producer := f.Client()
	f.Must(f.Send(producer, "orders", "before"))
	place := regexp.MustCompile(`data-pause="(\d+)"`).FindStringSubmatch(f.Source("/trace?api=Produce", http.StatusOK))
	f.Must(f.Send(producer, "orders", "after"))
	f.Shows("/trace?api=Produce&stopped="+place[1], "1 request")
	f.Shows("/trace?api=Produce", "2 requests")
}
