package remote

import (
	"context"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign/records"
	"github.com/minikafka/minikafka/internal/bulk"
	"github.com/minikafka/minikafka/internal/reading"
)

// printOther reads another cluster. The pages that a minikafka would make are then made in this process.
func (c *consumeCommand) printOther(ctx context.Context) error {
	if c.HTTP != "" {
		return errTwoClusters
	}
	selection, err := c.selection()
	if err != nil {
		return err
	}
	cluster, err := c.Other.Connect(ctx)
	if err != nil {
		return err
	}
	defer cluster.Close()
	source, err := records.NewSource(cluster)
	if err != nil {
		return err
	}
	defer source.Close()
	return c.printAll(ctx, func(ctx context.Context, r pageRequest) (bulk.Page, error) {
		selection.Max, selection.Timeout = r.max, r.wait
		reader, err := reading.NewReader(source, c.Topic, selection, r.cursor)
		if err != nil {
			return bulk.Page{}, err
		}
		return reader.BulkPage(ctx, 1, r.buffer)
	})
}

func (c *consumeCommand) selection() (api.Selection, error) {
	s := api.Selection{
		Partition: c.Partition, Offset: c.Offset, Since: time.Duration(c.Since), FromEnd: c.FromEnd,
		Decode: c.Decode, Committed: c.Committed, ByTime: c.ByTime, Match: &api.Match{Contains: c.Contains},
	}
	if c.Last != nil {
		s.Last, s.FromEnd = *c.Last, *c.Last == 0
	}
	if c.Key != nil {
		s.Match.Key = api.Bytes(*c.Key)
	}
	var err error
	s.Match.Headers, err = parseHeaders(c.Header)
	return s, err
}
