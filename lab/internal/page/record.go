package page

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/reading"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/lab/internal/inspect"
)

// recordPage is one record, whole.
type recordPage struct {
	frame
	Topic  string
	Record recordView
	Line   string
	// Editor has the fields of the form that sends it again: either "line", or those of the usual form.
	Editor url.Values
}

func (p *recordPage) Heading() (template, title string) {
	return "record", fmt.Sprintf("%s-%d at offset %d", p.Topic, p.Record.Partition, p.Record.Offset)
}

func (s *site) recordPage(r *http.Request) (Content, error) {
	ctx := r.Context()
	p := &recordPage{frame: s.frame(ctx), Topic: r.PathValue("topic")}
	partition, err := p.findPartition(p.Topic, r.PathValue("partition"))
	if err != nil {
		return nil, err
	}
	f := &fields{Values: url.Values{"offset": {r.PathValue("offset")}}}
	offset := orZero(number[int64](f, "offset"))
	if f.err != nil {
		return nil, f.err
	}
	raw, err := s.readRecord(ctx, partition, offset)
	if err != nil {
		return nil, err
	}
	decoded := *raw
	s.decoder(ctx, p.Topic)(&decoded)
	p.Record = viewOf(&decoded, wholeTextBytes)
	s.addDates(&p.Record, p.Topic, &decoded, wholeDates)
	p.Line = string(appendLine(nil, &api.LineWriter{}, decoded))
	p.Editor = s.textFields(ctx, p.Topic, &decoded)
	if p.Editor == nil {
		raw.TimestampMs = nil // The copy is a new record.
		p.Editor = url.Values{"line": {lineToSend(raw)}}
	}
	return p, nil
}

func (s *site) readRecord(ctx context.Context, in api.PartitionStatus, offset int64) (found *api.Record, _ error) {
	if strings.HasPrefix(in.Problem, offline) {
		return nil, refusal.Conflictf("%s-%d is %s", in.Topic, in.Partition, in.Problem)
	}
	selection := api.Selection{Partition: &in.Partition, Offset: offset}
	reader, err := reading.NewReader(s.Client.Source(), in.Topic, selection, "")
	if err == nil {
		err = reader.Read(ctx, 1, func(r *api.Record) (taken, more bool) {
			found = new(*r)
			return true, false
		})
	}
	why := "compaction has removed it, or it is a transaction's marker"
	switch {
	case err != nil || found != nil && found.Offset == offset:
		return found, err
	case offset < in.StartOffset:
		why = fmt.Sprintf("it was deleted, and the log now starts at %d", in.StartOffset)
	case offset >= in.EndOffset:
		why = fmt.Sprintf("the log ends at %d", in.EndOffset)
	case offset >= in.HighWatermark:
		why = "it is above the high watermark, where only the partition's page can show it"
	}
	return nil, refusal.NotFoundf("%s-%d has no record to show at offset %d: %s", in.Topic, in.Partition, offset, why)
}

// decoder changes nothing while the registry is off.
func (s *site) decoder(ctx context.Context, topic string) func(*api.Record) {
	if s.Registry != nil {
		if decode, err := s.Registry.Decoder(ctx, topic); err == nil {
			return decode
		}
	}
	return func(*api.Record) {}
}

// fitsField reports whether a text field gives these bytes back as they are.
func fitsField(data []byte, lineBreaks bool) bool {
	return utf8.Valid(data) && !bytes.ContainsFunc(data, func(r rune) bool {
		return isHidden(r) || r == '\r' || r == '\n' && !lineBreaks
	})
}

// textFields returns nil for a record that the usual form would change.
func (s *site) textFields(ctx context.Context, topic string, r *api.Record) url.Values {
	form := url.Values{"key": {string(r.Key)}, "value": {string(r.Value)}, "partition": {fmt.Sprint(*r.Partition)}}
	fits := fitsField(r.Key, false) && fitsField(r.Value, true) && (r.Key == nil || len(r.Key) > 0)
	isKept := func(text string) bool { return unpad(text) == text }
	fits = fits && isKept(string(r.Key))
	var headers []string
	for _, h := range r.Headers {
		fits = fits && isKept(h.Key) && isKept(string(h.Value))
		line := h.Key + "=" + string(h.Value)
		headers = append(headers, line)
		fits = fits && h.Value != nil && !strings.Contains(h.Key, "=") && fitsField([]byte(line), false)
	}
	form.Set("headers", strings.Join(headers, "\n"))
	if r.Value == nil {
		form.Set("tombstone", "on")
	}
	if r.KeySchemaID != 0 {
		form.Set("key-subject", s.subjectOf(ctx, topic+"-key", r.KeySchemaID))
		form.Set("key-schema", fmt.Sprint(r.KeySchemaID))
		form.Set("key-message", r.KeyMessage)
	}
	if r.ValueSchemaID != 0 {
		form.Set("subject", s.subjectOf(ctx, topic+"-value", r.ValueSchemaID))
		form.Set("schema", fmt.Sprint(r.ValueSchemaID))
		form.Set("message", r.ValueMessage)
	}
	if !fits {
		return nil
	}
	return form
}

// subjectOf is the usual subject if there is one, or else one whose latest schema has an id.
func (s *site) subjectOf(ctx context.Context, usual string, id int32) string {
	subjects, _ := s.Schemas.Subjects(ctx) // Without any, the record still has its own schema.
	if slices.ContainsFunc(subjects, func(s api.Subject) bool { return s.Name == usual }) {
		return usual
	}
	if i := slices.IndexFunc(subjects, func(s api.Subject) bool { return s.ID == id }); i >= 0 {
		return subjects[i].Name
	}
	return ""
}

// recordView is a record made readable, in a bounded size.
type recordView struct {
	Partition            int32
	Offset, TimestampMs  int64
	Key, Value           Datum
	Headers              []headerView
	MoreHeaders          int
	Aborted, Uncommitted bool
}

type headerView struct {
	Key   string
	Value Datum
}

func viewOf(r *api.Record, textBytes int) recordView {
	datum := func(data api.Bytes, limit int) Datum {
		return datumWithin(inspect.Excerpt{Head: data, SizeBytes: int64(len(data))}, limit)
	}
	v := recordView{
		Partition: *r.Partition, Offset: r.Offset, TimestampMs: *r.TimestampMs, Aborted: r.Aborted,
		Uncommitted: r.Uncommitted, Key: datum(r.Key, textBytes), Value: datum(r.Value, textBytes),
	}
	v.Key.SchemaID = r.KeySchemaID
	v.Key.Undecoded = when(looksFramed(r.Key), r.KeyError)
	v.Value.SchemaID = r.ValueSchemaID
	v.Value.Undecoded = when(looksFramed(r.Value), r.ValueError)
	shown := min(len(r.Headers), max(textBytes/maxHexBytes, 1))
	for _, h := range r.Headers[:shown] {
		v.Headers = append(v.Headers, headerView{visible(shorten(h.Key, maxHexBytes)), datum(h.Value, textBytes)})
	}
	v.MoreHeaders = len(r.Headers) - shown
	return v
}

// The most dates that are spelled out for one key or value.
const (
	rowDates   = 8
	wholeDates = 200
)

// addDates spells out the dates and times of a decoded record, which Avro's JSON has as numbers.
func (s *site) addDates(v *recordView, topic string, r *api.Record, most int) {
	add := func(d *Datum, subject string, document []byte) {
		if d.SchemaID == 0 || len(document) > wholeTextBytes {
			return
		}
		for _, date := range s.Schemas.Registry.Dates(subject, d.SchemaID, document, most) {
			d.Dates = append(d.Dates, visible(date))
		}
	}
	add(&v.Key, topic+"-key", r.Key)
	add(&v.Value, topic+"-value", r.Value)
}

// entryView is an entry of one replica's log.
type entryView struct {
	inspect.Entry
	Record recordView
}

// viewOfEntry decodes a key and a value only if the entry has all their bytes.
func (s *site) viewOfEntry(e inspect.Entry, topic string, partition int32, decode func(*api.Record)) entryView {
	r := api.Record{
		Key: e.Key.Head, Value: e.Value.Head, Partition: &partition, Offset: e.Offset, TimestampMs: &e.TimestampMs,
		Aborted: e.Aborted,
	}
	for _, h := range e.Headers {
		r.Headers = append(r.Headers, api.Header{Key: h.Key, Value: h.Value.Head})
	}
	whole := int64(len(r.Key)+len(r.Value)) == e.Key.SizeBytes+e.Value.SizeBytes
	if whole && e.Marker == "" {
		decode(&r)
	}
	v := viewOf(&r, maxTextBytes)
	s.addDates(&v, topic, &r, rowDates)
	v.MoreHeaders = e.MoreHeaders
	if !whole {
		v.Key = datumOf(e.Key)
		v.Value = datumOf(e.Value)
	}
	for i := range v.Headers {
		v.Headers[i].Value = datumOf(e.Headers[i].Value)
	}
	return entryView{e, v}
}
