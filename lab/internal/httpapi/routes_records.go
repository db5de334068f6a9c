package httpapi

import (
	"context"
	"iter"
	"net/http"
	"strconv"

	"github.com/minikafka/minikafka/lab/internal/api"
	"github.com/minikafka/minikafka/lab/internal/refusal"
)

// A page of records ends at whichever of these it reaches first.
const (
	maxPageRecords = 10_000
	maxPageBytes   = 8 << 20
)

// Records writes and reads records.
type Records interface {
	Produce(ctx context.Context, topic string, records ...api.Record) ([]api.Written, error)
	Consume(ctx context.Context, topic string, s api.Selection) iter.Seq2[api.Record, error]
}

type recordsBody struct {
	Records []api.Record `json:"records"`
}

type writtenBody struct {
	Written []api.Written `json:"written"`
}

func (a *API) recordRoutes() []Route {
	return []Route{
		{"POST /v1/topics/{topic}/records", Exchange(func(r *http.Request, in recordsBody) (writtenBody, error) {
			written, err := a.Records.Produce(r.Context(), r.PathValue("topic"), in.Records...)
			return writtenBody{written}, err
		})},
		{"GET /v1/topics/{topic}/records", Reply(a.serveRecords)},
	}
}

func (a *API) serveRecords(r *http.Request) (page recordsBody, _ error) {
	s := api.Selection{Max: maxPageRecords}
	for name, values := range r.URL.Query() {
		n, err := strconv.ParseInt(values[0], 10, 64)
		switch {
		case name != "partition" && name != "offset" && name != "max":
			return page, refusal.Invalidf("there is no parameter %q; choose from partition, offset, max", name)
		case err != nil || n < 0 || name == "partition" && n != int64(int32(n)):
			return page, refusal.Invalidf("%s must be a number from 0 up, not %q", name, values[0])
		case name == "partition":
			s.Partition = new(int32(n))
		case name == "offset":
			s.Offset = n
		default:
			s.Max = int(min(max(n, 1), maxPageRecords))
		}
	}
	page.Records = []api.Record{}
	sizeBytes := 0
	for record, err := range a.Records.Consume(r.Context(), r.PathValue("topic"), s) {
		if err != nil {
			return page, err
		}
		page.Records = append(page.Records, record)
		if sizeBytes += record.SizeBytes(); sizeBytes > maxPageBytes {
			break
		}
	}
	return page, nil
}
