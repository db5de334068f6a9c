package page_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

// act posts a form of the page, given as names and values in turn, and wants some words in the reply.
func act(f labtest.Fixture, action string, form []string, words ...string) {
	f.T.Helper()
	values := url.Values{}
	for i := 0; i < len(form); i += 2 {
		values.Add(form[i], form[i+1])
	}
	req, err := http.NewRequestWithContext(f.Ctx, http.MethodPost, f.URL()+"/actions/"+action,
		strings.NewReader(values.Encode()))
	f.Must(err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	resp, err := http.DefaultClient.Do(req)
	f.Must(err)
	defer resp.Body.Close()
	var reply struct{ Command, Warning, Outcome, Error string }
	f.Must(json.NewDecoder(resp.Body).Decode(&reply))
	for _, word := range words {
		if text := fmt.Sprintf("%+v", reply); !strings.Contains(text, word) {
			f.T.Fatalf("%s %q: %s lacks %q", action, form, text, word)
		}
	}
}

func TestThePageAsksBeforeAWriteThatLooksLikeAMistake(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "users:3")
	act(f, "produce", []string{"topic", "users", "key", "a"}, "Warning:The value is empty")
	act(f, "produce", []string{"topic", "users", "key", "a", "value", "1", "tombstone", "on"}, "the value is left out")
	act(f, "produce", []string{"topic", "users", "key", "a", "tombstone", "on", "partition", "0"}, "in partition 1, not 0")
	act(f, "produce", []string{"topic", "users", "key", "a", "value", "1", "step", "preview"}, "Warning: Outcome: ")
	act(f, "produce", []string{"topic", "users", "value", "1", "headers", "x"}, "Error:a header is written KEY=VALUE")
	f.Holds("users", "")
	act(f, "produce", []string{"topic", "users", "key", "a", "value", "1\r\n2", "partition", "1"},
		`'{"key":"a","value":"1\n2","partition":1}' | minikafka produce --format=jsonl users`, "partition 1 at offset 0")
	act(f, "produce", []string{"topic", "users", "key", "a", "tombstone", "on", "partition", "2", "step", "confirmed"})
	f.Holds("users", "a=1\n2 a")
}

func TestThePageCreatesAltersAndDeletesATopic(t *testing.T) {
	f := labtest.Start(t, lab.Options{})
	f.Shows("/", "There are no topics yet", "Create")
	act(f, "create", []string{"name", "orders", "partitions", "2", "settings", "retention.ms=-1 file.delete.delay.ms=999999999"},
		"minikafka topic create --partitions=2 --config=retention.ms=-1 --config=file.delete.delay.ms=999999999 orders", "Outcome:created")
	f.Put("orders", "a=1", "b=2")
	act(f, "advance", []string{"duration", "soon"}, `Error:"soon" is not a duration`)
	act(f, "advance", []string{"duration", "8d"}, "Warning:This ages the whole cluster by 8d", "Outcome: ")
	f.Skip(8 * labtest.Day)
	f.Must(f.Commit("readers", "orders", 1))
	act(f, "alter", []string{"topic", "orders", "settings", "retention.ms=1000"}, "explain --with=retention.ms=1000 orders",
		"Group readers has not read offsets 1 of orders-0", "orders-0 loses offsets 0–1", "Outcome: ")
	unset := []string{"topic", "orders", "unset", "retention.ms"}
	act(f, "alter", unset, "--with=retention.ms=604800000", "orders-0 loses offsets 0–1")
	f.Holds("orders", "a=1 b=2")
	act(f, "alter", append(unset, "step", "confirmed"), "--delete-config=retention.ms", "Outcome:changed")
	f.Skip(labtest.Day)
	f.Shows("/topics/orders", "On disk 0 B Awaiting unlink 140 B")
	f.Shows("/", "Awaiting unlink 140 B", "orders 2 0 B + 140 B awaiting unlink", "deleted segment orders-0")
	f.Shows("/topics/orders/0?offset=1", "Offset 1 was deleted. The log now starts at 2.")
	act(f, "delete", []string{"topic", "orders"}, "Warning:This deletes orders")
	act(f, "delete", []string{"topic", "orders", "step", "confirmed"}, "Outcome:deleted")
	f.Must(f.CreateTopic(f.Ctx, lab.Topic{Name: "orders"}))
	for _, path := range []string{"/", "/topics/orders/0"} {
		labtest.Same(t, "events of the old topic on "+path, strings.Contains(f.Source(path, http.StatusOK), "deleted segment"), false)
	}
}

func TestThePageCountsSegmentsAndListsTheLiveOnesFirst(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "users:1:1:cleanup.policy=compact:min.cleanable.dirty.ratio=1:min.compaction.lag.ms=9999999", "orders")
	for range 20 {
		f.Put("users", "a=1")
		f.Must(labtest.ErrorOf(f.Roll(f.Ctx, "users")))
	}
	act(f, "compact", []string{"topic", "users"}, "users: compacted 20 segments")
	f.Shows("/topics/users/0", "Segments on node 1", "0–19 clean", "20– active", "replaced")
	f.Put("orders", "a=1")
	act(f, "advance", []string{"duration", "8d", "step", "confirmed"}, "orders: deleted 1 segment")
}

func TestThePageShowsWhatIsTrueOfTheReplicas(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 3}, "orders:1:1", "wide:3:1")
	f.Put("orders", "a=1")
	f.Put("wide", "a=1")
	home := f.Partition("orders").Leader
	f.Must(labtest.ErrorOf(f.Admin().AlterBrokerConfigs(f.Ctx, []kadm.AlterConfig{{Name: "log.retention.ms", Value: new("123456")}}, home)))
	for !strings.Contains(f.Source("/topics/orders", http.StatusOK), "123456") { // The fixture's context bounds the wait.
		time.Sleep(5 * time.Millisecond)
	}
	f.Shows("/topics/orders", fmt.Sprint("on its replicas: node ", home), "retention.ms 123456")
	f.Shows("/topics/wide", "retention.ms 123456", fmt.Sprint("on node ", home))
	f.Shows("/topics/wide", "retention.ms 604800000")
	f.Must(f.Node(home).Pause(f.Ctx))
	f.Shows("/topics/orders/0", "resume that")
	f.Must(f.Node(home).Kill(f.Ctx))
	f.Shows("/topics/orders", "On disk unknown", "so its part is missing", "offline", "unknown unknown", "settings are unknown")
	f.Shows("/", "On disk", "so its part is missing", "orders 1 unknown")
	f.Shows("/", "offline", "lab: kill")
	for i := range int32(3) {
		_, _ = f.Produce(f.Ctx, "wide", lab.Record{Value: lab.Bytes("later"), Partition: &i}) // One of them is offline.
	}
	f.Shows("/topics/wide/records", "leaves out 1 partition", "is offline: its only replica", "later", "later")
	for i, addr := range f.Addrs() {
		labtest.Same(t, "offers "+addr, strings.Contains(f.Source("/clients", http.StatusOK)+f.Source("/groups", http.StatusOK), addr),
			int32(i+1) != home)
	}
}

func TestThePageActsOnGroupsAndFaults(t *testing.T) {
	f := labtest.Start(t, lab.Options{Audit: true, Waive: []string{"not-shaken"}}, "orders")
	f.Put("orders", "a=1", "b=2")
	f.Shows("/trace")
	member := f.Member("reader", "orders")
	f.Next(member)
	f.Shows("/clients", "reader", "orders")
	f.Shows("/trace?client=reader&api=JoinGroup", "--client-id=reader", "JoinGroup", "ok", "the first step of every join")
	act(f, "rebalance", []string{"group", "g"}, "minikafka group rebalance g", "Outcome:done")
	act(f, "evict", []string{"group", "g", "member", "reader"}, "Outcome:evicted")
	f.Must(f.Commit("idle", "orders", 2))
	act(f, "reset", []string{"group", "idle", "to", "earliest", "step", "confirmed"}, "the lag is 2")
	f.Shows("/groups/idle", "minikafka explain --group=idle", "no-members")
	act(f, "add-fault", []string{"api", "Produce", "error", "INVALID_RECORD", "count", "1"}, "fault 1 is in force")
	labtest.Same(t, "the write fails", f.Send(f.Once(), "orders", "x") != nil, true)
	act(f, "start-chaos", []string{"seed", "7", "kinds", "delay, error"}, "--seed=7 --kinds=delay,error", "the seed 7")
	f.Shows("/faults", "spent 1 of 1 minikafka fault add --api=Produce --error=INVALID_RECORD --count=1", "Chaos on seed 7", "Audit")
	act(f, "stop-chaos", nil, "chaos is off")
	act(f, "clear", nil)
	f.Shows("/faults", "0 faults", "Chaos off")
}

func TestThePageDecodesRecordsAndComparesSchemas(t *testing.T) {
	f := labtest.Start(t, lab.Options{SchemaRegistry: true}, "orders")
	for _, more := range []string{"", `,{"name":"note","type":"string","default":""}`} {
		f.Must(labtest.ErrorOf(f.RegisterSchema(f.Ctx, "orders-value", lab.SchemaSource{
			Text: `{"type":"record","name":"Order","fields":[{"name":"item","type":"string"}` + more + `]}`,
		})))
	}
	f.Shows("/schemas", "orders-value AVRO 2")
	f.Shows("/schemas/orders-value", "From version 1 to 2", `+ "name": "note"`)
	act(f, "produce", []string{"topic", "orders", "value", `{"item":"tea"}`, "subject", "orders-value"}, "offset 0")
	f.Put("orders", "k=plain")
	for _, path := range []string{"/topics/orders/records?contains=tea", "/topics/orders/0", "/topics/orders/0/0"} {
		f.Shows(path, `"item": "tea"`, "decoded with schema 2")
	}
	f.Shows("/topics/orders/0/0", "Encode the value with its own schema")
	lines := f.Source("/topics/orders/records.jsonl", http.StatusOK)
	labtest.Same(t, lines, strings.Contains(lines, `"value":{"item":"tea"`) && !strings.Contains(lines, "Error"), true)
}

func TestARecordThatNoFieldCanHoldIsSentAgainUnchanged(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders")
	sent := lab.Record{Key: lab.Bytes{}, Value: lab.Bytes("a\r\n\x1b[1m\u202e"), Headers: []lab.Header{{Key: "h"}}}
	f.Must(labtest.ErrorOf(f.Produce(f.Ctx, "orders", sent)))
	f.Shows("/topics/orders/0/0", "a ␛[1m⟨U+202E⟩")
	line := regexp.MustCompile(`<textarea name="line"[^>]*>([^<]*)`).FindStringSubmatch(f.Source("/topics/orders/0/0", 200))
	act(f, "produce-line", []string{"topic", "orders", "line", html.UnescapeString(line[1])}, "offset 1")
	for r, err := range f.Consume(f.Ctx, "orders", lab.Selection{}) {
		f.Must(err)
		labtest.Same(t, "the record", lab.Record{Key: r.Key, Value: r.Value, Headers: r.Headers}, sent)
	}
	labtest.Same(t, "past the end", strings.Contains(f.Source("/topics/orders/0/9", http.StatusNotFound), "the log ends at 2"), true)
}

func TestASearchTellsAbortedAndOpenRecordsFromCommittedOnes(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders")
	producer := f.Client(kgo.TransactionalID("t"))
	f.Must(producer.BeginTransaction())
	f.Must(f.Send(producer, "orders", "dropped"))
	f.Shows("/topics/orders/records", "uncommitted null dropped")
	f.Must(producer.EndTransaction(f.Ctx, kgo.TryAbort))
	f.Must(producer.BeginTransaction())
	f.Must(f.Send(producer, "orders", "pending"))
	f.Shows("/topics/orders/records", "uncommitted null pending", "aborted null dropped")
	f.Shows("/topics/orders/0", "not yet stable null pending", "aborted null dropped")
	f.Shows("/topics/orders/records?committed=on", "No record matches")
}

func TestABrowserIsRefusedWithAPageAndAProgramWithJSON(t *testing.T) {
	guarded, plain := labtest.Start(t, lab.Options{Users: map[string]string{"ada": "secret"}}), labtest.Open(t, lab.Options{})
	for _, c := range []struct {
		labtest.Fixture
		path, accept string
		status       int
		want         string
	}{
		{guarded, "/groups", "text/html", 401, "<h1>Sign in"},
		{guarded, "/groups", "*/*", 401, `"error"`},
		{guarded, "/v1/status", "text/html", 401, `"error"`},
		{plain, "/nowhere", "text/html", 404, "<p>there is no page at /nowhere"},
	} {
		resp := c.Browse(c.path, c.accept)
		body, err := io.ReadAll(resp.Body)
		c.Must(errors.Join(err, resp.Body.Close()))
		labtest.Same(t, c.path+" has "+c.want, resp.StatusCode == c.status && strings.Contains(string(body), c.want), true)
	}
}

func TestThePageAsksNothingThatItWouldThenRefuse(t *testing.T) {
	f := labtest.Start(t, labtest.QuickGroups(map[string]string{"delete.topic.enable": "false"}),
		"orders:2", "users:1:1:cleanup.policy=compact")
	f.Must(f.Commit("idle", "orders", 0))
	f.Member("busy", "orders")
	f.Must(f.Wait(f.Ctx, lab.Condition{Group: "g", Members: new(1)}))
	for _, c := range []struct {
		action, want string
		form         []string
	}{
		{"reset", "has members", []string{"group", "g", "to", "earliest"}},
		{"reset", "cannot reset to", []string{"group", "idle", "to", "erliest"}},
		{"delete-group", "has members", []string{"group", "g"}},
		{"delete-group", "no group", []string{"group", "gone"}},
		{"delete", "delete.topic.enable=false", []string{"topic", "orders"}},
		{"advance", "only moves forward", []string{"duration", "0s"}},
		{"advance", "200 years", []string{"duration", "80000d"}},
		{"alter", "INVALID_PARTITIONS", []string{"topic", "orders", "partitions", "1"}},
		{"alter", "segment.bites", []string{"topic", "orders", "partitions", "3", "settings", "segment.bites=1"}},
		{"produce", "INVALID_RECORD", []string{"topic", "users"}},
		{"produce", "no partition 7", []string{"topic", "orders", "key", "a", "value", "1", "partition", "7"}},
		{"clear-audit", "--audit", nil},
	} {
		act(f, c.action, c.form, "Warning: Outcome: Error:", c.want)
	}
}

func TestSpacesAroundANameGoUnlessTheyAreQuoted(t *testing.T) {
	f := labtest.Start(t, lab.Options{Trace: true}, "orders")
	act(f, "produce", []string{"topic", "orders", "key", " a ", "value", "1", "headers", " h = x "}, "--key=a --header=h=x")
	act(f, "produce", []string{"topic", "orders", "key", `"a "`, "value", "2"})
	act(f, "produce", []string{"topic", "orders", "key", `"a"`, "value", "3"})
	f.Holds("orders", `a=1 a =2 "a"=3`)
	f.Shows("/topics/orders/records?key=a+&header=h+%3D+x&contains=+1", "1 record")
	labtest.Same(t, "a padded key is edited as JSON", strings.Contains(f.Source("/topics/orders/0/1", 200), `name="line"`), true)
	act(f, "add-fault", []string{"api", "OffsetCommit", "delay", "1ms", "group", "g ", "client", " shop"}, "--group=g --client-id=shop")

	f.Must(f.Send(f.Client(kgo.ClientID("shop")), "orders", "4"))
	f.Must(f.Send(f.Client(kgo.ClientID("padded ")), "orders", "5"))
	f.Shows("/trace?api=Produce&client=shop+", "1 request")
	link := regexp.MustCompile(`href="(/trace\?client=[^"]*padded[^"]*)"`).FindStringSubmatch(f.Source("/clients", 200))
	f.Shows(html.UnescapeString(link[1])+"&api=Produce", "1 request")
}
