package httpapi_test

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/bulk"
	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

func TestABulkBodyIsWrittenInPiecesAndAFailureSaysHowFarItCame(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders")
	options := []byte("{}\n")
	small, lost := bulk.Append(nil, &api.Record{}), bulk.Append(nil, &api.Record{Partition: new(int32(1))})
	twenty := bytes.Repeat(bulk.Append(nil, &api.Record{Value: make([]byte, 1_000_000)}), 20)
	for _, c := range []struct {
		body   []byte
		status int
		want   string
		end    int64
	}{
		{slices.Concat(options, small, lost), 404, "partition", 0},
		{slices.Concat(options, small, small[:len(small)-1]), 400, "record 2: the lengths", 0},
		{slices.Concat([]byte("{\"subjet\": \"a\"}\n"), twenty), 400, "subjet", 0},
		{small, 400, "must begin with a line of JSON", 0},
		{bulk.Append(options, &api.Record{Value: twenty}), 413, "a record is larger", 0},
		{slices.Concat(options, twenty), 200, `"count": 20`, 20},
		{slices.Concat(options, twenty, lost), 500, "the first 16 records were written", 36},
	} {
		req, err := http.NewRequestWithContext(f.Ctx, http.MethodPost, f.URL()+"/v1/topics/orders/records", bytes.NewReader(c.body))
		f.Must(err)
		req.Header.Set("Content-Type", bulk.MediaType)
		resp, err := http.DefaultClient.Do(req)
		f.Must(err)
		answer, _ := io.ReadAll(resp.Body)
		resp.Body.Close()
		if resp.StatusCode != c.status || !strings.Contains(string(answer), c.want) {
			t.Errorf("got %d %s, want %d %q", resp.StatusCode, answer, c.status, c.want)
		}
		f.Spans("orders", 0, c.end)
	}
}
