package page_test

import (
	"bufio"
	"fmt"
	"html"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
	"github.com/minikafka/minikafka/lab/internal/page"
)

func TestThePartitionPageShowsGapsTombstonesAndMarkers(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "users:1:1:cleanup.policy=compact")
	f.Shows("/topics/users/0", "Nothing has been written", "kafka-console-producer.sh")
	f.Put("users", "a=1", "a=2", `a={"n":3}`, "b")
	f.Must(labtest.ErrorOf(f.Compact(f.Ctx, "users")))
	producer := f.Client(kgo.TransactionalID("t"))
	f.Must(producer.BeginTransaction())
	f.Must(producer.ProduceSync(f.Ctx, &kgo.Record{Topic: "users", Key: []byte("c"), Value: []byte{0, 0xff}}).FirstErr())
	f.Must(f.Commit("readers", "users", 3))
	f.Shows("/topics/users/0", "0–3 clean", "group readers 3", "last stable 4", "high watermark = log end 5",
		"compact-only", "not yet stable c 00 ff", "b † tombstone", `a { "n": 3 }`, "0–1 removed by compaction", "readers 3 2")
	f.Must(producer.EndTransaction(f.Ctx, kgo.TryAbort))
	for !strings.Contains(f.Source("/topics/users/0", http.StatusOK), "abort marker") {
		time.Sleep(5 * time.Millisecond) // The marker follows the reply. The fixture's context bounds the wait.
	}
	f.Shows("/topics/users/0?offset=1", "oldest first", "1 removed by compaction", `"n": 3`, "tombstone", "abort marker")
	f.Shows("/topics/users/0?time=2001-01-01T00:00", "oldest first", `"n": 3`)
	f.Shows("/topics/users/0?time=2999-01-01T00:00:01", "no records at that offset or time")
	f.Shows("/topics/users", "users-0 healthy", "cleanup.policy compact")
	for path, status := range map[string]int{
		"/topics/users/1": 404, "/topics/users/x": 404, "/topics/x": 404, "/groups/x": 404,
		"/topics/users/0?offset=x": 400, "/topics/users/0?time=x": 400, "/topics/users/0?segments=99&node=7&before=-5": 200,
	} {
		f.Source(path, status)
	}
}

func TestTheClusterPageWorksWithNoBrokerLeft(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders")
	f.Put("orders", "a=1")
	f.Skip(8 * 24 * time.Hour)
	f.Shows("/", "Node 1 running controller", "orders", "deleted segment orders-0", "retention.ms")
	f.Must(f.Node(1).Kill(f.Ctx))
	f.Shows("/", "stopped", "minikafka node start 1", "orders-0 offline")
	f.Shows("/topics/orders/0", "minikafka node start 1", "does not answer")
}

func TestIDsThatClientsChooseStayTextAndCanBeLinkedTo(t *testing.T) {
	f := labtest.Start(t, lab.Options{Settings: map[string]string{"group.initial.rebalance.delay.ms": "0"}}, "orders")
	f.Put("orders", "a=1", "b=2")
	const markup = `<x a="/?#%">`
	f.Next(f.Client(kgo.ConsumerGroup(markup), kgo.ClientID(markup), kgo.ConsumeTopics("orders")))
	f.Must(f.Commit("..", "orders", 1))
	path := "/groups/" + url.PathEscape(markup)
	f.Shows(path, markup+" Stable", "1 member", markup, "orders-0", "Recent rebalances", "joined")
	f.Shows("/groups/?id=..", ".. Empty", "orders-0 – 1 2 1")
	for _, link := range []string{path, "/groups/?id=.."} {
		if !strings.Contains(f.Source("/groups", http.StatusOK), `href="`+strings.ReplaceAll(link, "+", "&#43;")+`"`) {
			t.Errorf("/groups has no link to %s", link)
		}
	}
	for _, path := range []string{"/", "/groups", path} {
		if strings.Contains(f.Source(path, http.StatusOK), "<x") {
			t.Errorf("%s has the id as markup", path)
		}
	}
	resp := f.Browse("/", "text/html")
	defer resp.Body.Close()
	if policy := resp.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") ||
		strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
}

func TestStreamsAreLimitedAndUnreadOnesHoldNothingUp(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders")
	var last io.Reader
	for i := range page.MaxStreams + 1 {
		resp := f.Browse("/topics/orders/0", "text/event-stream")
		defer resp.Body.Close()
		labtest.Same(t, "refused", resp.StatusCode == http.StatusTooManyRequests, i == page.MaxStreams)
		if i < page.MaxStreams {
			last = resp.Body
		}
	}
	f.Put("orders", "a=arrived")
	for line, lines := "", bufio.NewReader(last); !strings.Contains(line, "arrived"); {
		var err error
		line, err = lines.ReadString('\n')
		f.Must(err)
	}
	f.Must(f.Close())
}

func TestThePageGathersFromNodesInOtherProcesses(t *testing.T) {
	t.Parallel()
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	voter := probe.Addr().String()
	_ = probe.Close()
	node := func(id int, roles, listeners string) labtest.Fixture {
		return labtest.Open(t, lab.Options{Settings: map[string]string{
			"node.id": fmt.Sprint(id), "process.roles": roles, "controller.quorum.voters": "1@" + voter,
			"group.initial.rebalance.delay.ms": "0", "offsets.topic.num.partitions": "1",
			"controller.listener.names": "CONTROLLER", "listeners": "PLAINTEXT://127.0.0.1:0" + listeners,
		}})
	}
	first := node(1, "broker,controller", ",CONTROLLER://"+voter)
	second := node(2, "broker", "")
	first.Must(first.CreateTopic(first.Ctx, lab.Topic{Name: "orders", ReplicationFactor: 2}))
	first.Must(first.Send(first.Client(), "orders", "copied"))
	first.Must(first.Commit("readers", "orders", 0))
	second.Shows("/topics/orders/0?node=1", "Node 1", "log end 1", "Node 2", "log end 1", "one process", "on node 1", "copied")
	second.Shows("/groups/readers", "orders-0 – 0 1 1")
	second.Shows("/", "orders", "Events", "orders", "node 1")

	requests, err := second.FollowTrace(second.Ctx, lab.TraceFilter{ClientID: "far", API: "Fetch"})
	second.Must(err)
	member := first.Member("far", "orders")
	first.Must(member.CommitRecords(first.Ctx, first.Next(member)))
	for r := range requests {
		labtest.Same(t, "the first fetch", labtest.Summary(r), "far Fetch orders 0..0")
		break
	}
	for _, f := range []labtest.Fixture{first, second} {
		f.Explains("caught-up")
		f.Lists(`"clientId":"far"`, `"groups":["g"],"reads":["orders"]`)
		epoch := f.TheGroup().Epoch
		f.Must(labtest.ErrorOf(f.EvictMember(f.Ctx, "g", "far")))
		labtest.Same(t, "the epoch has risen", f.TheGroup().Epoch > epoch, true)
	}
}

func TestPagingEitherWayMeetsEachRecordOnce(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "users:1:1:cleanup.policy=compact:segment.bytes=4096")
	var records []lab.Record
	for i := range 3000 { // A dense run, a long gap, a sparse run, and a dense one.
		key := "overwritten"
		if i < 150 || i > 2000 && i%37 == 0 || i > 2950 {
			key = fmt.Sprint(i)
		}
		records = append(records, lab.Record{Key: lab.Bytes(key), Value: lab.Bytes("v")})
	}
	f.Must(labtest.ErrorOf(f.Produce(f.Ctx, "users", records...)))
	f.Must(labtest.ErrorOf(f.Compact(f.Ctx, "users")))
	var want []string
	for r, err := range f.Consume(f.Ctx, "users", lab.Selection{}) {
		f.Must(err)
		want = append(want, fmt.Sprint(r.Offset))
	}
	walk := func(query, label string) (got []string) {
		for link := []string{"", query}; link != nil; {
			source := f.Source("/topics/users/0"+html.UnescapeString(link[1]), http.StatusOK)
			for _, row := range regexp.MustCompile(`id="record-(\d+)"`).FindAllStringSubmatch(source, -1) {
				got = append(got, row[1])
			}
			link = regexp.MustCompile(`href="([^"#]*)#records">` + label).FindStringSubmatch(source)
		}
		return got
	}
	labtest.Same(t, "forwards", walk("?offset=0", "Later"), want)
	slices.Reverse(want)
	labtest.Same(t, "backwards", walk("", "← Earlier"), want)
}
