package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/internal/bulk"
	"github.com/minikafka/minikafka/internal/reading"
)

const (
	// followWait is how long one request of consume --follow stays open while nothing is written.
	followWait = 30 * time.Second
	// reconnectInterval is how often it tries again while the broker is away.
	reconnectInterval = 100 * time.Millisecond
)

type consumeCommand struct {
	Topic string `arg:"" help:"The topic."`

	Partition *int32   `group:"Which records" placeholder:"N" help:"Only this partition."`
	Key       *string  `group:"Which records" help:"Only those with this key."`
	Header    []string `group:"Which records" sep:"none" placeholder:"K=V" help:"Only those with this header. Repeatable."`
	Contains  string   `group:"Which records" placeholder:"TEXT" help:"Only those whose value holds this text."`
	Committed bool     `group:"Which records" help:"Leave out aborted records, and stop at an open transaction."`

	Offset  int64        `group:"Where to begin" placeholder:"N" help:"At this offset instead of the log start."`
	Last    *int         `group:"Where to begin" xor:"end" placeholder:"N" help:"With the newest N that match."`
	Since   api.Duration `group:"Where to begin" placeholder:"5m" help:"With those that are no older than this."`
	FromEnd bool         `group:"Where to begin" xor:"end" help:"With the next that is written."`

	Count   int          `group:"When to stop" placeholder:"N" help:"After this many records."`
	Timeout api.Duration `group:"When to stop" placeholder:"10s" help:"Wait this long for --count records, or for one, and fail if fewer come."` //nolint:lll // One sentence.
	Follow  bool         `group:"When to stop" short:"f" help:"Wait for new records instead of stopping at the end."`

	Decode   bool   `help:"Print Avro, Protobuf and JSON Schema records as JSON, which the filters then match."`
	ByTime   bool   `help:"Merge the partitions into one order, by time."`
	Encoding string `enum:"text,base64" default:"text" help:"Print keys, values and headers as text or base64."`
	Verbose  bool   `short:"v" help:"Print each record's partition, offset, time, key and headers too."`
	reportFlags
}

// pageRequest asks for the records after a cursor or, without one, for the first.
type pageRequest struct {
	cursor string
	max    int           // 0 is no limit.
	wait   time.Duration // For one record.
	buffer []byte        // Memory that the page may use.
}

// pageSource is the cluster that is read.
type pageSource func(context.Context, pageRequest) (bulk.Page, error)

// Run prints one value on each line, with control characters escaped. --json gives one exact record on each line.
func (c *consumeCommand) Run(ctx context.Context) error {
	if c.Offset < 0 || c.Count < 0 || c.Timeout < 0 {
		return errors.New("--offset, --count and --timeout cannot be negative")
	}
	if c.Other.Given() {
		return c.printOther(ctx)
	}
	return c.printAll(ctx, c.ownPage)
}

// printAll prints each page while the next is being read.
func (c *consumeCommand) printAll(ctx context.Context, source pageSource) error {
	out := newRecordPrinter(c)
	pages := make(chan []byte)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		for records := range pages {
			if err := out.print(records); err != nil {
				return err
			}
		}
		return nil
	})
	err := c.readPages(ctx, source, pages)
	close(pages)
	return out.finish(cmp.Or(group.Wait(), err))
}

func (c *consumeCommand) readPages(ctx context.Context, source pageSource, pages chan<- []byte) error {
	deadline := time.Now().Add(time.Duration(c.Timeout))
	request := pageRequest{max: c.Count, wait: time.Duration(c.Timeout)}
	var printing []byte // The page before. Its memory is free once the printer has taken the next.
	for read := 0; ; {
		page, err := c.nextPage(ctx, source, request)
		if err != nil {
			return err
		}
		select {
		case pages <- page.Records:
		case <-ctx.Done():
			return ctx.Err()
		}
		count, _, _ := bulk.Whole(page.Records) // The printer reports damage.
		read += count
		request = pageRequest{cursor: page.Resume, max: max(c.Count-read, 0), buffer: printing}
		printing = page.Records
		enough := read >= max(c.Count, 1)
		switch left := time.Until(deadline); {
		case enough && c.Count > 0:
			return nil
		case page.Next != "":
		case c.Timeout > 0 && left <= 0 && !enough:
			return c.tooFew(read, page.TimedOut)
		case c.Timeout > 0 && left > 0 && (c.Follow || !enough):
			request.wait = left
		case c.Timeout == 0 && c.Follow:
			request.wait = followWait
		default:
			return nil
		}
	}
}

func (c *consumeCommand) query() url.Values {
	query := url.Values{"header": c.Header, "encoding": {"binary"}, "min": {"1"}, "offset": {fmt.Sprint(c.Offset)}}
	query.Set("contains", c.Contains)
	query.Set("since", c.Since.String())
	query.Set("committed", fmt.Sprint(c.Committed))
	query.Set("byTime", fmt.Sprint(c.ByTime))
	query.Set("fromEnd", fmt.Sprint(c.FromEnd || c.Last != nil && *c.Last == 0))
	if c.Decode {
		query.Set("decode", "true")
	}
	if c.Last != nil {
		query.Set("last", fmt.Sprint(*c.Last))
	}
	if c.Partition != nil {
		query.Set("partition", fmt.Sprint(*c.Partition))
	}
	if c.Key != nil {
		query.Set("key", *c.Key)
	}
	return query
}

// ownPage asks a minikafka, which holds the request until there is a record.
func (c *consumeCommand) ownPage(ctx context.Context, r pageRequest) (bulk.Page, error) {
	query := c.query()
	query.Set("cursor", r.cursor)
	query.Set("timeout", r.wait.String())
	if r.max > 0 {
		query.Set("max", fmt.Sprint(r.max))
	}
	answer, err := c.doInto(ctx, get(topicPath(c.Topic, "records?"+query.Encode())), bulk.PageMemory(r.buffer))
	if err != nil {
		return bulk.Page{}, err
	}
	line, records, _ := bytes.Cut(answer, []byte("\n"))
	cursors, err := parseAnswer[bulk.Cursors](line)
	if err != nil {
		return bulk.Page{}, err
	}
	records = append(answer[:0], records...) // At the front, so that all of the memory serves again.
	return bulk.Page{Cursors: *cursors, Records: records}, nil
}

// nextPage lets a read that follows or waits outlast a restart of the broker, once it has begun.
func (c *consumeCommand) nextPage(ctx context.Context, source pageSource, r pageRequest) (bulk.Page, error) {
	began, told := time.Now(), false
	for {
		page, err := source(ctx, r)
		refused, _ := errors.AsType[*refusalError](err)
		passing := refused == nil || refused.status == http.StatusConflict || refused.status >= http.StatusInternalServerError
		switch {
		case err == nil, ctx.Err() != nil, errors.Is(err, reading.ErrDenied):
			return page, err
		case c.Timeout > 0 && time.Since(began) > time.Duration(c.Timeout), !c.Follow && c.Timeout == 0:
			return page, err
		case r.cursor == "" && (refused == nil || !passing), !passing && refused.status != http.StatusNotFound:
			return page, err
		case !told:
			fmt.Fprintf(os.Stderr, "minikafka: %v; trying again\n", err)
			told = true
		}
		time.Sleep(reconnectInterval)
	}
}

// tooFew keeps what the broker said beside its own count, such as that there is no such topic.
func (c *consumeCommand) tooFew(printed int, timedOut string) error {
	message := fmt.Sprintf("%d of %d records came from %s within %v", printed, max(c.Count, 1), c.Topic, c.Timeout)
	if _, cause, found := strings.Cut(timedOut, ": "); found {
		message += ": " + cause
	}
	return errors.New(console.Printable(message))
}
