//go:build unix

package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

func TestConsumePrintsTheSameOfAnotherClusterAsOfItsOwn(t *testing.T) {
	s := newSandbox(t)
	f := labtest.Open(t, lab.Options{Brokers: 2, SchemaRegistry: true}, "orders:3", "typed")
	for i := range 9 {
		f.Must(labtest.ErrorOf(f.Produce(f.Ctx, "orders", lab.Record{
			Key: lab.Bytes(fmt.Sprint("k", i%2)), Value: lab.Bytes(fmt.Sprint("v\xff", i)), Partition: new(int32(2 - i%3)),
			Headers:     []lab.Header{{Key: "h", Value: lab.Bytes(fmt.Sprint(i / 4))}},
			TimestampMs: new(time.Now().Add(time.Duration(i-9) * time.Hour).UnixMilli()),
		})))
	}
	first, second := f.Client(kgo.TransactionalID("a")), f.Client(kgo.TransactionalID("b"))
	transact := func(c *kgo.Client, value string) {
		f.Must(c.BeginTransaction())
		f.Must(f.Send(c, "orders", value))
	}
	for _, place := range []string{"before", "behind"} { // An open transaction hides the fates of those behind it.
		for _, end := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit} {
			transact(first, fmt.Sprint(place, end))
			f.Must(first.EndTransaction(f.Ctx, end))
		}
		if place == "before" {
			transact(second, "open")
		}
	}
	transact(first, "also open") // It begins only once the markers before it are written.
	f.Must(labtest.ErrorOf(f.RegisterSchema(f.Ctx, "a/b", lab.SchemaSource{Text: `{"type": "enum", "name": "Tea", "symbols": ["GREEN"]}`})))
	f.Must(labtest.ErrorOf(f.RegisterSchema(f.Ctx, "list", lab.SchemaSource{
		Text: `{"type": "array", "items": "Tea"}`, References: []lab.SchemaReference{{Name: "Tea", Subject: "a/b"}},
	})))
	f.Must(labtest.ErrorOf(f.ProduceWith(f.Ctx, "typed", lab.ProduceOptions{Subject: "list"},
		lab.Record{Value: lab.Bytes(`["GREEN"]`)}, lab.Record{Value: lab.Bytes("\x00\x00\x00\x00\x09")}, lab.Record{})))
	f.Must(labtest.ErrorOf(f.DeleteSchema(f.Ctx, "list", lab.SchemaDeletion{})))
	topics := f.Topics()

	other := " --bootstrap-server " + f.Addrs()[0] + " --schema-registry-url " + f.RegistryURL()
	for flags, want := range map[string]string{
		"orders --json": `"aborted":true`, "orders -v --by-time": "(uncommitted)", "orders --committed": "beforetrue",
		"orders --last 4 --json": "also open", "orders --since 150m --encoding base64": "dv84", "orders --count 2 -f": "v",
		"orders --key k1 --header h=1 --contains v": "7", "orders --partition 1 --offset 2 -v": "h=1", "orders --last 0": "",
		"typed --decode --json": `"value":["GREEN"]`,
	} {
		own, got := s.launch("consume "+flags+" --http "+f.URL()).ends(0), s.launch("consume "+flags+other).ends(0)
		if got != own || !strings.Contains(got, want) {
			t.Errorf("%s prints\n%s\nwant %q in\n%s", flags, got, want, own)
		}
	}
	s.refuses("consume none"+other, `there is no topic "none"`)
	s.refuses("consume none --timeout 1ms"+other, "0 of 1 records", `there is no topic "none"`)
	s.refuses("consume typed --decode --bootstrap-server "+f.Addrs()[0], "--schema-registry-url")
	s.refuses("consume typed --http "+f.URL()+other, "give one of them")
	groups, err := f.Admin().ListGroups(f.Ctx)
	f.Must(err)
	if len(groups) > 0 || !slices.EqualFunc(f.Topics(), topics, func(a, b lab.Topic) bool { return a.Name == b.Name }) {
		t.Errorf("the reads left %v and %v", groups, f.Topics())
	}

	follower := s.launch("consume typed -f --offset 2" + other)
	line, _ := follower.stdout.ReadString('\n')
	f.Put("typed", "k=later")
	next, _ := follower.stdout.ReadString('\n')
	labtest.Same(t, "what is followed", line+next, "null\nlater\n")
}

func TestACloneStartsWithTheRecordsOfItsSource(t *testing.T) {
	s := newSandbox(t)
	f := labtest.Open(t, lab.Options{}, "orders:2")
	f.Put("orders", "a=old", "b=tea", "a")
	s.has(s.launch("clone . --last 2 --bootstrap-server "+f.Addrs()[0]).ends(0), "Copied 1 topic, 0 schemas and 2 records", "minikafka up")
	labtest.Same(t, "the records", s.launch("run -- minikafka consume orders").ends(0), "tea\nnull\n")
	s.refuses("clone . --bootstrap-server "+f.Addrs()[0], "overwrites nothing")
	s.refuses("clone other", "--bootstrap-server")
}
