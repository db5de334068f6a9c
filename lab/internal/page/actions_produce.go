package page

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/lab/internal/client"
)

// produce writes one record from a form's key, value and headers.
func (s *site) produce(f *fields) action {
	key := f.name("key")
	value := f.text("value")
	tombstone := f.Has("tombstone")
	r := api.Record{Headers: f.headers("headers"), Partition: number[int32](f, "partition")}
	if key != "" {
		r.Key = api.Bytes(key)
	}
	if !tombstone {
		r.Value = api.Bytes(value)
	}
	r.KeySchemaID = orZero(number[int32](f, "key-schema"))
	r.ValueSchemaID = orZero(number[int32](f, "schema"))
	r.KeyMessage, r.ValueMessage = f.word("key-message"), f.word("message")
	s.chooseSubject(f, "key-subject", "-key", r.Key, r.KeySchemaID)
	s.chooseSubject(f, "subject", "-value", r.Value, r.ValueSchemaID)
	warning := when(tombstone && value != "", "A tombstone has no value, so the value is left out.")
	if !tombstone && value == "" && f.Get("step") != "preview" { // Until it is sent, the value may be yet to come.
		warning = "The value is empty. This is no tombstone: it writes a value of zero bytes."
	}
	a := s.write(f, r, warning)
	isOneLine := tombstone || !strings.ContainsAny(value, "\r\n\x00")
	if isOneLine && !r.NamesSchema() {
		a.command = when(!tombstone, `printf '%s\n' `+quote(value)+" | ") + command("produce",
			when(r.Partition != nil, fmt.Sprint("--partition ", orZero(r.Partition))), flag("key", key),
			headerFlags(r.Headers), when(tombstone, "--null"), subjectFlags(f), operand(f.Get("topic")))
	}
	return a
}

// chooseSubject fills in the topic's own subject, for a form that has no field for it. A record that keeps its own
// schema needs none.
func (s *site) chooseSubject(f *fields, field, ending string, data api.Bytes, ownSchema int32) {
	const patience = 2 * time.Second
	if ownSchema != 0 {
		f.Set(field, "")
	}
	if f.Has(field) || data == nil || s.Registry == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	usual := f.Get("topic") + ending
	switch _, err := s.Schemas.Schema(ctx, usual, 0); {
	case err == nil:
		f.Set(field, usual)
	case !errors.Is(err, refusal.ErrNotFound):
		f.refuse("the registry cannot say whether there is a schema %s: %v", usual, err)
	}
}

// produceLine writes one record from a line of JSON, which can hold what a text field cannot.
func (s *site) produceLine(f *fields) action {
	var records []api.Record
	for line, err := range api.ReadLines(strings.NewReader(strings.ReplaceAll(f.text("line"), "\n", " ")), time.Now()) {
		records = append(records, line.Record)
		if err != nil {
			f.refuse("%v", err)
		}
	}
	if len(records) == 0 {
		f.refuse(`there is no record; write one such as {"key": "7", "value": "tea"}`)
		return action{}
	}
	return s.write(f, records[0], "")
}

func subjectFlags(f *fields) string {
	return strings.TrimSpace(flag("subject", f.word("subject")) + " " + flag("key-subject", f.word("key-subject")))
}

func (s *site) write(f *fields, r api.Record, warning string) action {
	topic := f.Get("topic")
	o := api.ProduceOptions{Subject: f.word("subject"), KeySubject: f.word("key-subject")}
	return action{
		command: `printf '%s\n' ` + quote(lineToSend(&r)) + " | " +
			command("produce --format=jsonl", subjectFlags(f), operand(topic)),
		warn: func(ctx context.Context) (string, error) {
			stray, err := s.warnOfStrayKey(ctx, topic, o, r)
			return strings.TrimSpace(warning + "\n" + stray), err
		},
		check: func(ctx context.Context) error { return s.Client.CheckProduce(ctx, topic, o, r) },
		run: func(ctx context.Context) (string, error) {
			written, err := s.Client.ProduceWith(ctx, topic, o, r)
			if err != nil {
				return "", err
			}
			return fmt.Sprintf("written to partition %d at offset %d", written[0].Partition, written[0].BaseOffset) +
				when(written[0].PastRetention > 0, ", but stamped so long ago that retention may delete it"), nil
		},
	}
}

// warnOfStrayKey speaks up if a record is sent to another partition than its key belongs in.
func (s *site) warnOfStrayKey(ctx context.Context, name string, o api.ProduceOptions, r api.Record) (string, error) {
	topic, err := s.Client.Topic(name)
	if err != nil || r.Key == nil || r.Partition == nil {
		return "", err
	}
	if (o.KeySubject != "" || r.KeySchemaID != 0) && s.Registry != nil { // A producer places a key by its encoded bytes.
		encoded, err := s.Registry.Encode(ctx, name, o, []api.Record{r})
		if err != nil {
			return "", err
		}
		r = encoded[0]
	}
	asJava, err := client.NewPartitioner("")
	if err != nil {
		return "", err
	}
	home, _ := asJava(r.Key, topic.Partitions)
	return when(home != *r.Partition, fmt.Sprintf("Java's producer and minikafka produce put this key in partition %d, "+
		"not %d. A value or a tombstone in partition %[2]d does not replace the key's records in partition %[1]d.",
		home, *r.Partition)), nil
}
