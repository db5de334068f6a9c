package page_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

func TestARecordIsWrittenWithItsTopicsSchemaOrAgainWithItsOwn(t *testing.T) {
	f := labtest.Start(t, lab.Options{SchemaRegistry: true}, "orders")
	register := func(text string) {
		f.Must(labtest.ErrorOf(f.RegisterSchema(f.Ctx, "orders-value", lab.SchemaSource{Text: text})))
	}
	register(`"int"`)
	act(f, "produce", []string{"topic", "orders", "value", "7"}, "--subject=orders-value", "at offset 0")
	act(f, "produce", []string{"topic", "orders", "value", "tea"}, "does not fit")
	register(`"double"`)
	if page := f.Source("/topics/orders/0/0", http.StatusOK); !strings.Contains(page, `name="schema" value="1" checked`) {
		t.Error("the form does not offer the record's own schema")
	}
	act(f, "produce", []string{"topic", "orders", "value", "8", "subject", "orders-value", "schema", "1"}, `"valueSchemaId":1`)
	act(f, "produce", []string{"topic", "orders", "value", "raw", "subject", ""}, "at offset 2")
	f.Selects("orders", lab.Selection{}, "\x00\x00\x00\x00\x01\x0e \x00\x00\x00\x00\x01\x10 raw")

	register(`["double", "null"]`)
	if page := f.Source("/schemas/orders-value", http.StatusOK); strings.Contains(page, "<option selected>2") {
		t.Error("the comparison would keep version 2 for its base")
	}
}

func TestAPreviewOfCompactionCountsWhatWouldGo(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 2}, "events:2:2")
	f.Put("events", "a=1", "a=2", "b=1", "c=1")
	f.Must(labtest.ErrorOf(f.Produce(f.Ctx, "events", lab.Record{Key: []byte("b")}, lab.Record{Value: []byte("keyless")})))
	x, err := f.Explain(f.Ctx, "events", lab.ExplainOptions{With: map[string]string{"cleanup.policy": "compact"}})
	f.Must(err)
	labtest.Same(t, "the counts", *x.Effect.Compaction, lab.Compaction{Records: 6, Keyless: 1, Superseded: 2, Tombstones: 1})

	f.Must(f.AlterTopic(f.Ctx, "events", lab.TopicChange{Set: map[string]string{"cleanup.policy": "compact"}}))
	f.Must(labtest.ErrorOf(f.Roll(f.Ctx, "events")))
	f.Must(labtest.ErrorOf(f.Compact(f.Ctx, "events")))
	left := 0
	for _, err := range f.Consume(f.Ctx, "events", lab.Selection{}) {
		f.Must(err)
		left++
	}
	labtest.Same(t, "the records that are left, with the tombstone", left, 3)
}

func TestASearchSaysWhatItShowsAndWhyItCannot(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 2}, "orders:2")
	old := make([]lab.Record, 60)
	for i := range old {
		old[i] = lab.Record{Value: []byte("old"), TimestampMs: new(int64(1_700_000_000_000))}
	}
	f.Must(f.AlterTopic(f.Ctx, "orders", lab.TopicChange{Set: map[string]string{"retention.ms": "-1"}}))
	f.Must(labtest.ErrorOf(f.Produce(f.Ctx, "orders", old...)))
	f.Put("orders", "k=new")
	f.Shows("/topics/orders/records", "50 records on this page")
	f.Shows("/topics/orders/records?time=1700000001", "1 record ")
	f.Shows("/topics/orders/records?partition=9", "choose from 0 to 1")

	f.Must(f.Node(2).Kill(f.Ctx))
	if page := f.Source("/topics/orders/records.jsonl", http.StatusConflict); !strings.Contains(page, "the download would lack") {
		t.Error(page)
	}
}
