package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/minikafka/minikafka/lab"
)

const followInterval = 200 * time.Millisecond

type consumeCommand struct {
	Topic     string `arg:"" help:"The topic."`
	Partition *int32 `placeholder:"N" help:"Only this partition."`
	Offset    int64  `placeholder:"N" help:"Begin at this offset instead of the log start."`
	Count     int    `placeholder:"N" help:"Stop after this many records."`
	Follow    bool   `short:"f" help:"Wait for new records instead of stopping at the end."`
	Verbose   bool   `short:"v" help:"Print each record's partition, offset, time and key too."`
	apiFlags
}

// Run prints one value on each line, with control characters escaped. --json gives one exact record on each line.
func (c *consumeCommand) Run(ctx context.Context) error {
	if c.Offset < 0 || c.Count < 0 {
		return errors.New("--offset and --count cannot be negative")
	}
	partitions, err := c.partitions(ctx)
	if err != nil {
		return err
	}
	p := newPrinter(os.Stdout)
	if c.Verbose && !c.JSON {
		p.row("PARTITION", "OFFSET", "TIME", "KEY", "VALUE")
	}
	next, printed := map[int32]int64{}, 0
	for i := 0; ; {
		index := partitions[i]
		page, err := fetch[struct{ Records []lab.Record }](ctx, &c.apiFlags,
			get(topicPath(c.Topic, fmt.Sprintf("records?partition=%d&offset=%d", index, max(c.Offset, next[index])))))
		if err != nil {
			return errors.Join(p.flush(), err)
		}
		for _, r := range page.Records {
			if err := c.print(p, &r); err != nil {
				return err
			}
			if next[index], printed = r.Offset+1, printed+1; printed == c.Count {
				return p.flush()
			}
		}
		if len(page.Records) == 0 {
			i = (i + 1) % len(partitions)
		}
		if atEnd := i == 0 && len(page.Records) == 0; atEnd {
			if err := p.flush(); err != nil || !c.Follow {
				return err
			}
			time.Sleep(followInterval)
		}
	}
}

func (c *consumeCommand) partitions(ctx context.Context) ([]int32, error) {
	if c.Partition != nil {
		return []int32{*c.Partition}, nil
	}
	list, err := fetch[topicList](ctx, &c.apiFlags, get("/v1/topics"))
	if err != nil {
		return nil, err
	}
	indexes := []int32{0} // Asking for it gets the broker's message about an unknown topic.
	if i := slices.IndexFunc(list.Topics, func(t lab.Topic) bool { return t.Name == c.Topic }); i >= 0 {
		for index := int32(1); index < list.Topics[i].Partitions; index++ {
			indexes = append(indexes, index)
		}
	}
	return indexes, nil
}

func (c *consumeCommand) print(p *printer, r *lab.Record) error {
	switch {
	case c.JSON:
		return json.NewEncoder(p.out).Encode(r)
	case c.Verbose:
		p.row(fmt.Sprint(*r.Partition), fmt.Sprint(r.Offset),
			time.UnixMilli(*r.TimestampMs).UTC().Format("2006-01-02T15:04:05.000Z"), orNull(r.Key), orNull(r.Value))
	default:
		p.linef("%s", orNull(r.Value))
	}
	return nil
}

func orNull(b lab.Bytes) string {
	if b == nil {
		return "null"
	}
	return string(b)
}
