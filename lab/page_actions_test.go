package lab_test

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

	"github.com/minikafka/minikafka/lab"
)

// act posts a form of the page, given as names and values in turn, and wants some words in the reply.
func (f fixture) act(action string, form []string, words ...string) {
	f.t.Helper()
	values := url.Values{}
	for i := 0; i < len(form); i += 2 {
		values.Add(form[i], form[i+1])
	}
	req, err := http.NewRequestWithContext(f.ctx, http.MethodPost, f.URL()+"/actions/"+action,
		strings.NewReader(values.Encode()))
	f.must(err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	resp, err := http.DefaultClient.Do(req)
	f.must(err)
	defer resp.Body.Close()
	var reply struct{ Command, Warning, Outcome, Error string }
	f.must(json.NewDecoder(resp.Body).Decode(&reply))
	for _, word := range words {
		if text := fmt.Sprintf("%+v", reply); !strings.Contains(text, word) {
			f.t.Fatalf("%s %q: %s lacks %q", action, form, text, word)
		}
	}
}

func TestThePageAsksBeforeAWriteThatLooksLikeAMistake(t *testing.T) {
	f := start(t, lab.Options{}, "users:3")
	f.act("produce", []string{"topic", "users", "key", "a"}, "Warning:The value is empty")
	f.act("produce", []string{"topic", "users", "key", "a", "value", "1", "tombstone", "on"}, "the value is left out")
	f.act("produce", []string{"topic", "users", "key", "a", "tombstone", "on", "partition", "0"}, "in partition 1, not 0")
	f.act("produce", []string{"topic", "users", "key", "a", "value", "1", "step", "preview"}, "Warning: Outcome: ")
	f.act("produce", []string{"topic", "users", "value", "1", "headers", "x"}, "Error:a header is written KEY=VALUE")
	f.holds("users", "")
	f.act("produce", []string{"topic", "users", "key", "a", "value", "1\r\n2", "partition", "1"},
		`'{"key":"a","value":"1\n2","partition":1}' | minikafka produce --format=jsonl users`, "partition 1 at offset 0")
	f.act("produce", []string{"topic", "users", "key", "a", "tombstone", "on", "partition", "2", "step", "confirmed"})
	f.holds("users", "a=1\n2 a")
}

func TestThePageCreatesAltersAndDeletesATopic(t *testing.T) {
	f := start(t, lab.Options{})
	f.shows("/", "There are no topics yet", "Create")
	f.act("create", []string{"name", "orders", "partitions", "2", "settings", "retention.ms=-1 file.delete.delay.ms=999999999"},
		"minikafka topic create --partitions=2 --config=retention.ms=-1 --config=file.delete.delay.ms=999999999 orders", "Outcome:created")
	f.put("orders", "a=1", "b=2")
	f.act("advance", []string{"duration", "soon"}, `Error:"soon" is not a duration`)
	f.act("advance", []string{"duration", "8d"}, "Warning:This ages the whole cluster by 8d", "Outcome: ")
	f.advance(8 * day)
	f.must(f.commit("readers", "orders", 1))
	f.act("alter", []string{"topic", "orders", "settings", "retention.ms=1000"}, "explain --with=retention.ms=1000 orders",
		"Group readers has not read offsets 1 of orders-0", "orders-0 loses offsets 0–1", "Outcome: ")
	unset := []string{"topic", "orders", "unset", "retention.ms"}
	f.act("alter", unset, "--with=retention.ms=604800000", "orders-0 loses offsets 0–1")
	f.holds("orders", "a=1 b=2")
	f.act("alter", append(unset, "step", "confirmed"), "--delete-config=retention.ms", "Outcome:changed")
	f.advance(day)
	f.shows("/topics/orders", "On disk 0 B Awaiting unlink 140 B")
	f.shows("/", "Awaiting unlink 140 B", "orders 2 0 B + 140 B awaiting unlink", "deleted segment orders-0")
	f.shows("/topics/orders/0?offset=1", "Offset 1 was deleted. The log now starts at 2.")
	f.act("delete", []string{"topic", "orders"}, "Warning:This deletes orders")
	f.act("delete", []string{"topic", "orders", "step", "confirmed"}, "Outcome:deleted")
	f.must(f.CreateTopic(f.ctx, lab.Topic{Name: "orders"}))
	for _, path := range []string{"/", "/topics/orders/0"} {
		same(t, "events of the old topic on "+path, strings.Contains(f.source(path, http.StatusOK), "deleted segment"), false)
	}
}

func TestThePageCountsSegmentsAndListsTheLiveOnesFirst(t *testing.T) {
	f := start(t, lab.Options{}, "users:1:1:cleanup.policy=compact:min.cleanable.dirty.ratio=1:min.compaction.lag.ms=9999999", "orders")
	for range 20 {
		f.put("users", "a=1")
		f.must(errorOf(f.Roll(f.ctx, "users")))
	}
	f.act("compact", []string{"topic", "users"}, "users: compacted 20 segments")
	f.shows("/topics/users/0", "Segments on node 1", "0–19 clean", "20– active", "replaced")
	f.put("orders", "a=1")
	f.act("advance", []string{"duration", "8d", "step", "confirmed"}, "orders: deleted 1 segment")
}

func TestThePageShowsWhatIsTrueOfTheReplicas(t *testing.T) {
	f := start(t, lab.Options{Brokers: 3}, "orders:1:1", "wide:3:1")
	f.put("orders", "a=1")
	f.put("wide", "a=1")
	home := f.partition("orders").Leader
	f.must(errorOf(f.admin().AlterBrokerConfigs(f.ctx, []kadm.AlterConfig{{Name: "log.retention.ms", Value: new("123456")}}, home)))
	for !strings.Contains(f.source("/topics/orders", http.StatusOK), "123456") { // The fixture's context bounds the wait.
		time.Sleep(5 * time.Millisecond)
	}
	f.shows("/topics/orders", fmt.Sprint("on its replicas: node ", home), "retention.ms 123456")
	f.shows("/topics/wide", "retention.ms 123456", fmt.Sprint("on node ", home))
	f.shows("/topics/wide", "retention.ms 604800000")
	f.must(f.Node(home).Pause(f.ctx))
	f.shows("/topics/orders/0", "resume that")
	f.must(f.Node(home).Kill(f.ctx))
	f.shows("/topics/orders", "On disk unknown", "so its part is missing", "offline", "unknown unknown", "settings are unknown")
	f.shows("/", "On disk", "so its part is missing", "orders 1 unknown")
	f.shows("/", "offline", "lab: kill")
	for i := range int32(3) {
		_, _ = f.Produce(f.ctx, "wide", lab.Record{Value: lab.Bytes("later"), Partition: &i}) // One of them is offline.
	}
	f.shows("/topics/wide/records", "leaves out 1 partition", "is offline: its only replica", "later", "later")
	for i, addr := range f.Addrs() {
		same(t, "offers "+addr, strings.Contains(f.source("/clients", http.StatusOK)+f.source("/groups", http.StatusOK), addr),
			int32(i+1) != home)
	}
}

func TestThePageActsOnGroupsAndFaults(t *testing.T) {
	f := start(t, lab.Options{Audit: true, Settings: map[string]string{"group.initial.rebalance.delay.ms": "0"}}, "orders")
	f.put("orders", "a=1", "b=2")
	f.shows("/trace")
	member := f.member("reader", "orders")
	f.next(member)
	f.shows("/clients", "reader", "orders")
	f.shows("/trace?client=reader&api=JoinGroup", "--client-id=reader", "JoinGroup", "ok", "the first step of every join")
	f.act("rebalance", []string{"group", "g"}, "minikafka group rebalance g", "Outcome:done")
	f.act("evict", []string{"group", "g", "member", "reader"}, "Outcome:evicted")
	f.must(f.commit("idle", "orders", 2))
	f.act("reset", []string{"group", "idle", "to", "earliest", "step", "confirmed"}, "the lag is 2")
	f.shows("/groups/idle", "minikafka explain --group=idle", "no-members")
	f.act("add-fault", []string{"api", "Produce", "error", "INVALID_RECORD", "count", "1"}, "fault 1 is in force")
	same(t, "the write fails", f.send(f.once(), "orders", "x") != nil, true)
	f.act("start-chaos", []string{"seed", "7", "kinds", "delay, error"}, "--seed=7 --kinds=delay,error", "the seed 7")
	f.shows("/faults", "spent 1 of 1 minikafka fault add --api=Produce --error=INVALID_RECORD --count=1", "Chaos on seed 7", "Audit")
	f.act("stop-chaos", nil, "chaos is off")
	f.act("clear", nil)
	f.shows("/faults", "0 faults", "Chaos off")
}

func TestThePageDecodesRecordsAndComparesSchemas(t *testing.T) {
	f := start(t, lab.Options{SchemaRegistry: true}, "orders")
	for _, more := range []string{"", `,{"name":"note","type":"string","default":""}`} {
		f.must(errorOf(f.RegisterSchema(f.ctx, "orders-value", lab.SchemaSource{
			Text: `{"type":"record","name":"Order","fields":[{"name":"item","type":"string"}` + more + `]}`,
		})))
	}
	f.shows("/schemas", "orders-value AVRO 2")
	f.shows("/schemas/orders-value", "From version 1 to 2", `+ "name": "note"`)
	f.act("produce", []string{"topic", "orders", "value", `{"item":"tea"}`, "subject", "orders-value"}, "offset 0")
	f.put("orders", "k=plain")
	for _, path := range []string{"/topics/orders/records?contains=tea", "/topics/orders/0", "/topics/orders/0/0"} {
		f.shows(path, `"item": "tea"`, "decoded with schema 2")
	}
	f.shows("/topics/orders/0/0", "Encode the value with the latest of")
	lines := f.source("/topics/orders/records.jsonl", http.StatusOK)
	same(t, lines, strings.Contains(lines, `"value":{"item":"tea"`) && !strings.Contains(lines, "Error"), true)
}

func TestARecordThatNoFieldCanHoldIsSentAgainUnchanged(t *testing.T) {
	f := start(t, lab.Options{}, "orders")
	sent := lab.Record{Key: lab.Bytes{}, Value: lab.Bytes("a\r\n\x1b[1m\u202e"), Headers: []lab.Header{{Key: "h"}}}
	f.must(errorOf(f.Produce(f.ctx, "orders", sent)))
	f.shows("/topics/orders/0/0", "a ␛[1m⟨U+202E⟩")
	line := regexp.MustCompile(`<textarea name="line"[^>]*>([^<]*)`).FindStringSubmatch(f.source("/topics/orders/0/0", 200))
	f.act("produce-line", []string{"topic", "orders", "line", html.UnescapeString(line[1])}, "offset 1")
	for r, err := range f.Consume(f.ctx, "orders", lab.Selection{}) {
		f.must(err)
		same(t, "the record", lab.Record{Key: r.Key, Value: r.Value, Headers: r.Headers}, sent)
	}
	same(t, "past the end", strings.Contains(f.source("/topics/orders/0/9", http.StatusNotFound), "the log ends at 2"), true)
}

func TestASearchTellsAbortedAndOpenRecordsFromCommittedOnes(t *testing.T) {
	f := start(t, lab.Options{}, "orders")
	producer := f.client(kgo.TransactionalID("t"))
	f.must(producer.BeginTransaction())
	f.must(f.send(producer, "orders", "dropped"))
	f.shows("/topics/orders/records", "uncommitted null dropped")
	f.must(producer.EndTransaction(f.ctx, kgo.TryAbort))
	f.must(producer.BeginTransaction())
	f.must(f.send(producer, "orders", "pending"))
	f.shows("/topics/orders/records", "uncommitted null pending", "aborted null dropped")
	f.shows("/topics/orders/0", "not yet stable null pending", "aborted null dropped")
	f.shows("/topics/orders/records?committed=on", "No record matches")
}

func TestABrowserIsRefusedWithAPageAndAProgramWithJSON(t *testing.T) {
	guarded, plain := start(t, lab.Options{Users: map[string]string{"ada": "secret"}}), open(t, lab.Options{})
	for _, c := range []struct {
		fixture
		path, accept string
		status       int
		want         string
	}{
		{guarded, "/groups", "text/html", 401, "<h1>Sign in"},
		{guarded, "/groups", "*/*", 401, `"error"`},
		{guarded, "/v1/status", "text/html", 401, `"error"`},
		{plain, "/nowhere", "text/html", 404, "<p>there is no page at /nowhere"},
	} {
		resp := c.browse(c.path, c.accept)
		body, err := io.ReadAll(resp.Body)
		c.must(errors.Join(err, resp.Body.Close()))
		same(t, c.path+" has "+c.want, resp.StatusCode == c.status && strings.Contains(string(body), c.want), true)
	}
}
