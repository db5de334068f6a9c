package httpapi

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/bulk"
	"github.com/minikafka/minikafka/internal/reading"
)

// A page of JSON ends at whichever of these it reaches first.
const (
	maxPageRecords = 10_000
	maxPageBytes   = 8 << 20
)

// recordsQuery is a request for a page.
type recordsQuery struct {
	Partition *int32       `query:"partition"` // Only this partition.
	Offset    int64        `query:"offset"`    // Where to begin in each partition.
	Max       *int         `query:"max"`       // How many records at most, from 1 up.
	Cursor    string       `query:"cursor"`    // The next or the resume of an earlier page. Repeat the other parameters.
	Key       *string      `query:"key"`       // Only records with this key.
	Headers   []string     `query:"header"`    // Only records with each of these KEY=VALUE headers.
	Contains  string       `query:"contains"`  // Only records whose value holds this text.
	Decode    bool         `query:"decode"`    // Turn keys and values that name a schema into JSON, before the filters.
	Committed bool         `query:"committed"` // Leave out aborted records, and stop at an open transaction.
	Last      int          `query:"last"`      // Begin with the newest this many that match.
	Since     api.Duration `query:"since"`     // Only records no older than this, such as 5m.
	FromEnd   bool         `query:"fromEnd"`   // Begin with the next record that is written.
	ByTime    bool         `query:"byTime"`    // Merge the partitions into one order, by time.
	Timeout   api.Duration `query:"timeout"`   // Wait this long, such as 10s, for min records.
	Min       int          `query:"min"`       // How many records to wait for; max by default, or else 1.
	// With base64, every key and value that is not null is {"base64": "…"}.
	// With binary, the answer is application/vnd.minikafka.records, which is far quicker for many records.
	Encoding string `query:"encoding" enum:"text,base64,binary"`
}

func (q *recordsQuery) selection() (api.Selection, error) {
	s := api.Selection{
		Partition: q.Partition, Offset: q.Offset, Last: q.Last, FromEnd: q.FromEnd,
		Since: time.Duration(q.Since), Timeout: time.Duration(q.Timeout),
		Decode: q.Decode, Committed: q.Committed, ByTime: q.ByTime, Match: &api.Match{Contains: q.Contains},
	}
	if q.Max != nil {
		s.Max = max(*q.Max, 1)
	}
	if q.Key != nil {
		s.Match.Key = api.Bytes(*q.Key)
	}
	for _, header := range q.Headers {
		key, value, found := strings.Cut(header, "=")
		if !found {
			return s, mustBe("header", "KEY=VALUE", header)
		}
		s.Match.Headers = append(s.Match.Headers, api.Header{Key: key, Value: api.Bytes(value)})
	}
	return s, nil
}

// awaited is how many records to wait for.
func (q *recordsQuery) awaited() int {
	if q.Max == nil {
		return cmp.Or(q.Min, 1)
	}
	return cmp.Or(q.Min, *q.Max, 1)
}

// recordsPage holds records in one of their two encodings in JSON.
type recordsPage[R any] struct {
	Records []R `json:"records"`
	bulk.Cursors
}

func serveRecords(r request) error {
	query, err := readQuery[recordsQuery](r)
	if err != nil {
		return err
	}
	selection, err := query.selection()
	if err != nil {
		return err
	}
	reader, err := reading.NewReader(r.Client.Source(), r.topic(), selection, query.Cursor)
	if err != nil {
		return err
	}
	switch query.Encoding {
	case "binary":
		return serveBulkPage(r, reader, query.awaited())
	case "base64":
		return servePage(r, reader, query.awaited(), inBase64)
	}
	return servePage(r, reader, query.awaited(), func(record api.Record) api.Record { return record })
}

func servePage[R any](r request, reader *reading.Reader, awaited int, encode func(api.Record) R) (err error) {
	page := recordsPage[R]{Records: []R{}}
	sizeBytes := 0
	page.Cursors, err = reader.Page(r.ctx, awaited, func(record *api.Record) (hadRoom bool) {
		if len(page.Records) == maxPageRecords || sizeBytes > maxPageBytes {
			return false
		}
		page.Records = append(page.Records, encode(*record))
		sizeBytes += record.SizeBytes()
		return true
	})
	if err == nil {
		write(r.w, http.StatusOK, page)
	}
	return err
}
