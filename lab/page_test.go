package lab_test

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

	"github.com/minikafka/minikafka/lab"
	"github.com/minikafka/minikafka/lab/internal/page"
)

func (f fixture) browse(path, accept string) *http.Response {
	f.t.Helper()
	req, err := http.NewRequestWithContext(f.ctx, http.MethodGet, f.URL()+path, nil)
	f.must(err)
	req.Header.Set("Accept", accept)
	resp, err := http.DefaultClient.Do(req)
	f.must(err)
	return resp
}

func (f fixture) source(path string, status int) string {
	f.t.Helper()
	resp := f.browse(path, "*/*")
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode != status {
		f.t.Fatalf("%s: %s, %v: %s", path, resp.Status, err, body)
	}
	return string(body)
}

// shows wants these phrases, in order, in what a person would read on a page.
func (f fixture) shows(path string, phrases ...string) {
	f.t.Helper()
	text := regexp.MustCompile(`<[^>]*>`).ReplaceAllString(f.source(path, http.StatusOK), " ")
	text = strings.Join(strings.Fields(html.UnescapeString(text)), " ")
	rest := text
	for _, phrase := range phrases {
		var found bool
		if _, rest, found = strings.Cut(rest, phrase); !found {
			f.t.Fatalf("%s lacks %q:\n%s", path, phrase, text)
		}
	}
}

func TestThePartitionPageShowsGapsTombstonesAndMarkers(t *testing.T) {
	f := start(t, lab.Options{}, "users:1:1:cleanup.policy=compact")
	f.shows("/topics/users/0", "Nothing has been written", "kafka-console-producer.sh")
	f.put("users", "a=1", "a=2", `a={"n":3}`, "b")
	f.must(errorOf(f.Compact(f.ctx, "users")))
	producer := f.client(kgo.TransactionalID("t"))
	f.must(producer.BeginTransaction())
	f.must(producer.ProduceSync(f.ctx, &kgo.Record{Topic: "users", Key: []byte("c"), Value: []byte{0, 0xff}}).FirstErr())
	f.must(f.commit("readers", "users", 3))
	f.shows("/topics/users/0", "0–3 clean", "group readers 3", "last stable 4", "high watermark = log end 5",
		"compact-only", "not yet stable c 00 ff", "b † tombstone", `a { "n": 3 }`, "0–1 removed by compaction", "readers 3 2")
	f.must(producer.EndTransaction(f.ctx, kgo.TryAbort))
	for !strings.Contains(f.source("/topics/users/0", http.StatusOK), "abort marker") {
		time.Sleep(5 * time.Millisecond) // The marker follows the reply. The fixture's context bounds the wait.
	}
	f.shows("/topics/users/0?offset=1", "oldest first", "1 removed by compaction", `"n": 3`, "tombstone", "abort marker")
	f.shows("/topics/users/0?time=2001-01-01T00:00", "oldest first", `"n": 3`)
	f.shows("/topics/users/0?time=2999-01-01T00:00:01", "no records at that offset or time")
	f.shows("/topics/users", "users-0 healthy", "cleanup.policy compact")
	for path, status := range map[string]int{
		"/topics/users/1": 404, "/topics/users/x": 404, "/topics/x": 404, "/groups/x": 404,
		"/topics/users/0?offset=x": 400, "/topics/users/0?time=x": 400, "/topics/users/0?segments=99&node=7&before=-5": 200,
	} {
		f.source(path, status)
	}
}

func TestTheClusterPageWorksWithNoBrokerLeft(t *testing.T) {
	f := start(t, lab.Options{}, "orders")
	f.put("orders", "a=1")
	f.advance(8 * 24 * time.Hour)
	f.shows("/", "Node 1 running controller", "orders", "deleted segment orders-0", "retention.ms")
	f.must(f.Node(1).Kill(f.ctx))
	f.shows("/", "stopped", "minikafka node start 1", "orders-0 offline")
	f.shows("/topics/orders/0", "minikafka node start 1", "does not answer")
}

func TestIDsThatClientsChooseStayTextAndCanBeLinkedTo(t *testing.T) {
	f := start(t, lab.Options{Settings: map[string]string{"group.initial.rebalance.delay.ms": "0"}}, "orders")
	f.put("orders", "a=1", "b=2")
	const markup = `<x a="/?#%">`
	f.next(f.client(kgo.ConsumerGroup(markup), kgo.ClientID(markup), kgo.ConsumeTopics("orders")))
	f.must(f.commit("..", "orders", 1))
	path := "/groups/" + url.PathEscape(markup)
	f.shows(path, markup+" Stable", "1 member", markup, "orders-0", "Recent rebalances", "joined")
	f.shows("/groups/?id=..", ".. Empty", "orders-0 – 1 2 1")
	for _, link := range []string{path, "/groups/?id=.."} {
		if !strings.Contains(f.source("/groups", http.StatusOK), `href="`+strings.ReplaceAll(link, "+", "&#43;")+`"`) {
			t.Errorf("/groups has no link to %s", link)
		}
	}
	for _, path := range []string{"/", "/groups", path} {
		if strings.Contains(f.source(path, http.StatusOK), "<x") {
			t.Errorf("%s has the id as markup", path)
		}
	}
	resp := f.browse("/", "text/html")
	defer resp.Body.Close()
	if policy := resp.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") ||
		strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
}

func TestStreamsAreLimitedAndUnreadOnesHoldNothingUp(t *testing.T) {
	f := start(t, lab.Options{}, "orders")
	var last io.Reader
	for i := range page.MaxStreams + 1 {
		resp := f.browse("/topics/orders/0", "text/event-stream")
		defer resp.Body.Close()
		same(t, "refused", resp.StatusCode == http.StatusTooManyRequests, i == page.MaxStreams)
		if i < page.MaxStreams {
			last = resp.Body
		}
	}
	f.put("orders", "a=arrived")
	for line, lines := "", bufio.NewReader(last); !strings.Contains(line, "arrived"); {
		var err error
		line, err = lines.ReadString('\n')
		f.must(err)
	}
	f.must(f.Close())
}

func TestThePageGathersFromNodesInOtherProcesses(t *testing.T) {
	t.Parallel()
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	voter := probe.Addr().String()
	_ = probe.Close()
	node := func(id int, roles, listeners string) fixture {
		return open(t, lab.Options{Settings: map[string]string{
			"node.id": fmt.Sprint(id), "process.roles": roles, "controller.quorum.voters": "1@" + voter,
			"group.initial.rebalance.delay.ms": "0", "offsets.topic.num.partitions": "1",
			"controller.listener.names": "CONTROLLER", "listeners": "PLAINTEXT://127.0.0.1:0" + listeners,
		}})
	}
	first := node(1, "broker,controller", ",CONTROLLER://"+voter)
	second := node(2, "broker", "")
	first.must(first.CreateTopic(first.ctx, lab.Topic{Name: "orders", ReplicationFactor: 2}))
	first.must(first.send(first.client(), "orders", "copied"))
	first.must(first.commit("readers", "orders", 0))
	second.shows("/topics/orders/0?node=1", "Node 1", "log end 1", "Node 2", "log end 1", "one process", "on node 1", "copied")
	second.shows("/groups/readers", "orders-0 – 0 1 1")
	second.shows("/", "orders", "Events", "orders", "node 1")

	requests, err := second.FollowTrace(second.ctx, lab.TraceFilter{ClientID: "far", API: "Fetch"})
	second.must(err)
	member := first.member("far", "orders")
	first.must(member.CommitRecords(first.ctx, first.next(member)))
	for r := range requests {
		same(t, "the first fetch", summary(r), "far Fetch orders 0..0")
		break
	}
	for _, f := range []fixture{first, second} {
		f.explains("caught-up")
		f.lists(`"clientId":"far"`, `"groups":["g"],"reads":["orders"]`)
		epoch := f.group().Epoch
		f.must(errorOf(f.EvictMember(f.ctx, "g", "far")))
		same(t, "the epoch has risen", f.group().Epoch > epoch, true)
	}
}

func TestPagingEitherWayMeetsEachRecordOnce(t *testing.T) {
	f := start(t, lab.Options{}, "users:1:1:cleanup.policy=compact:segment.bytes=4096")
	var records []lab.Record
	for i := range 3000 { // A dense run, a long gap, a sparse run, and a dense one.
		key := "overwritten"
		if i < 150 || i > 2000 && i%37 == 0 || i > 2950 {
			key = fmt.Sprint(i)
		}
		records = append(records, lab.Record{Key: lab.Bytes(key), Value: lab.Bytes("v")})
	}
	f.must(errorOf(f.Produce(f.ctx, "users", records...)))
	f.must(errorOf(f.Compact(f.ctx, "users")))
	var want []string
	for r, err := range f.Consume(f.ctx, "users", lab.Selection{}) {
		f.must(err)
		want = append(want, fmt.Sprint(r.Offset))
	}
	walk := func(query, label string) (got []string) {
		for link := []string{"", query}; link != nil; {
			source := f.source("/topics/users/0"+html.UnescapeString(link[1]), http.StatusOK)
			for _, row := range regexp.MustCompile(`id="record-(\d+)"`).FindAllStringSubmatch(source, -1) {
				got = append(got, row[1])
			}
			link = regexp.MustCompile(`href="([^"#]*)#records">` + label).FindStringSubmatch(source)
		}
		return got
	}
	same(t, "forwards", walk("?offset=0", "Later"), want)
	slices.Reverse(want)
	same(t, "backwards", walk("", "← Earlier"), want)
}
