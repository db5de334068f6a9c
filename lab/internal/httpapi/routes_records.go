package httpapi

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/refusal"
	"github.com/minikafka/minikafka/lab/internal/client"
)

// A page of records ends at whichever of these it reaches first.
const (
	maxPageRecords = 10_000
	maxPageBytes   = 8 << 20
)

// Records writes and reads records.
type Records interface {
	ProduceWith(ctx context.Context, topic string, o api.ProduceOptions, records ...api.Record) ([]api.Written, error)
	NewReader(topic string, s api.Selection, cursor string) (*client.Reader, error)
}

type produceBody struct {
	Records []api.Record `json:"records"`
	api.ProduceOptions
}

type writtenBody struct {
	Written []api.Written `json:"written"`
}

// recordsPage holds records in one of their two encodings.
type recordsPage[R any] struct {
	Records []R    `json:"records"`
	Next    string `json:"next,omitempty"`
	Resume  string `json:"resume"`
	// TimedOut says how few came, and what else was wrong.
	TimedOut string `json:"timedOut,omitempty"`
}

func (a *API) recordRoutes() []Route {
	plain := Reply(func(r *http.Request) (recordsPage[api.Record], error) {
		return readPage(a.Records, r, func(r api.Record) api.Record { return r })
	})
	encoded := Reply(func(r *http.Request) (recordsPage[base64Record], error) {
		return readPage(a.Records, r, inBase64)
	})
	return []Route{
		{"POST /v1/topics/{topic}/records", Exchange(func(r *http.Request, in produceBody) (writtenBody, error) {
			written, err := a.Records.ProduceWith(r.Context(), r.PathValue("topic"), in.ProduceOptions, in.Records...)
			return writtenBody{written}, err
		})},
		{"GET /v1/topics/{topic}/records", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Query().Get("encoding") == "base64" {
				encoded.ServeHTTP(w, r)
			} else {
				plain.ServeHTTP(w, r)
			}
		})},
	}
}

// recordsQuery is a request for a page.
type recordsQuery struct {
	api.Selection
	cursor  string
	atLeast int // How many records to wait for.
}

func parseRecordsQuery(query url.Values) (q recordsQuery, _ error) {
	q.Match = &api.Match{}
	err := parameters{
		"partition": func(text string) error {
			q.Partition = new(int32)
			return intoNumber(q.Partition)(text)
		},
		"offset": intoNumber(&q.Offset), "since": intoDuration(&q.Since), "last": intoNumber(&q.Last),
		"fromEnd": intoFlag(&q.FromEnd), "committed": intoFlag(&q.Committed), "byTime": intoFlag(&q.ByTime),
		"max": intoNumber(&q.Max), "min": intoNumber(&q.atLeast), "timeout": intoDuration(&q.Timeout),
		"cursor": intoText(&q.cursor), "contains": intoText(&q.Match.Contains), "decode": intoFlag(&q.Decode),
		"key": func(text string) error {
			q.Match.Key = api.Bytes(text)
			return nil
		},
		"header": func(text string) error {
			key, value, found := strings.Cut(text, "=")
			if q.Match.Headers = append(q.Match.Headers, api.Header{Key: key, Value: api.Bytes(value)}); !found {
				return errors.New("KEY=VALUE")
			}
			return nil
		},
		"encoding": func(text string) error {
			if text != "base64" && text != "text" {
				return errors.New("text or base64")
			}
			return nil
		},
	}.read(query, "partition", "offset", "max")
	if q.atLeast = cmp.Or(q.atLeast, q.Max, 1); query.Has("max") {
		q.Max = max(q.Max, 1)
	}
	q.Max = min(cmp.Or(q.Max, maxPageRecords), maxPageRecords)
	return q, err
}

func readPage[R any](records Records, r *http.Request, encode func(api.Record) R) (page recordsPage[R], _ error) {
	q, err := parseRecordsQuery(r.URL.Query())
	if err != nil {
		return page, err
	}
	reader, err := records.NewReader(r.PathValue("topic"), q.Selection, q.cursor)
	if err != nil {
		return page, err
	}
	page.Records = []R{}
	sizeBytes, more := 0, false
	err = reader.Read(r.Context(), q.atLeast, func(record api.Record) (taken, _ bool) {
		if more = len(page.Records) == q.Max || sizeBytes > maxPageBytes; !more {
			page.Records, sizeBytes = append(page.Records, encode(record)), sizeBytes+record.SizeBytes()
		}
		return !more, true
	})
	switch {
	case errors.Is(err, refusal.ErrTimeout):
		page.TimedOut = err.Error()
	case err != nil && len(page.Records) == 0:
		return page, err
	case err != nil: // What could be read comes first, and the next page has the error.
		more = true
	}
	if page.Resume = reader.Cursor(); more {
		page.Next = page.Resume
	}
	return page, nil
}
