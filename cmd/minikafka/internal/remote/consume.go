package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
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
	apiFlags
}

type recordsPage struct {
	Records                []json.RawMessage
	Next, Resume, TimedOut string
}

// Run prints one value on each line, with control characters escaped. --json gives one exact record on each line.
func (c *consumeCommand) Run(ctx context.Context) error {
	if c.Offset < 0 || c.Count < 0 || c.Timeout < 0 {
		return errors.New("--offset, --count and --timeout cannot be negative")
	}
	out := recordPrinter{consumeCommand: c, Printer: console.NewPrinter(os.Stdout)}
	query, deadline := c.query(), time.Now().Add(time.Duration(c.Timeout))
	for wait := time.Duration(c.Timeout); ; {
		page, err := c.nextPage(ctx, query, out.printed, wait)
		if err != nil {
			return err
		}
		if err := out.print(page.Records); err != nil {
			return err
		}
		enough := out.printed >= max(c.Count, 1)
		switch left := time.Until(deadline); {
		case enough && c.Count > 0:
			return out.finish(nil)
		case page.Next != "":
			wait = 0
		case c.Timeout > 0 && left <= 0 && !enough:
			return out.finish(c.tooFew(out.printed, page.TimedOut))
		case c.Timeout > 0 && left > 0 && (c.Follow || !enough):
			wait = left
		case c.Timeout == 0 && c.Follow:
			wait = followWait
		default:
			return out.finish(nil)
		}
		query.Set("cursor", page.Resume)
	}
}

func (c *consumeCommand) query() url.Values {
	query := url.Values{"header": c.Header, "encoding": {c.Encoding}, "offset": {fmt.Sprint(c.Offset)}}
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

// nextPage has the broker hold the request for up to wait, until there is a record. Once a read has begun, one that
// follows or waits outlasts a restart of the broker.
func (c *consumeCommand) nextPage(ctx context.Context, query url.Values, printed int, wait time.Duration,
) (*recordsPage, error) {
	query.Set("min", "1")
	if c.Count > 0 {
		query.Set("max", fmt.Sprint(c.Count-printed))
	}
	began, told := time.Now(), false
	for {
		query.Set("timeout", wait.String())
		page, err := fetch[recordsPage](ctx, &c.apiFlags, get(topicPath(c.Topic, "records?"+query.Encode())))
		refused, _ := errors.AsType[*refusalError](err)
		passing := refused == nil || refused.status == http.StatusConflict || refused.status >= http.StatusInternalServerError
		switch {
		case err == nil, c.Timeout > 0 && time.Since(began) > time.Duration(c.Timeout), !c.Follow && c.Timeout == 0:
			return page, err
		case !query.Has("cursor") && (refused == nil || !passing), !passing && refused.status != http.StatusNotFound:
			return nil, err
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
