package page

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/minikafka/minikafka/internal/measure"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/lab/internal/feed"
)

// Event is a line of the log, arranged for reading: what happened, to what, and why.
type Event struct {
	At                    time.Time
	Warning               bool
	Node                  string
	Message, Subject, Why string
	Link                  string // To the subject's page.
	Facts                 []string
}

// events arranges up to a number of the newest events, newest first. Given a partition, it keeps those that name it.
// Otherwise it leaves out the routine of the internal topics, whose hundred partitions would bury the rest.
func (s *site) events(ctx context.Context, partition string, most int) (events []Event) {
	for _, e := range ofLivingTopics(s.Details.Events(ctx), s.Process.Metadata()) {
		if len(events) < most && (partition == "" && !e.IsRoutine() || partition != "" && names(e, partition)) {
			events = append(events, eventOf(e))
		}
	}
	return events
}

var (
	leadingPartition = lazyPattern(`^(?:deleting |copying |cannot replicate )?([\w.-]+-\d+)[ :]`)
	birthOrDeath     = lazyPattern(`^(?:created|deleted) topic ([\w.-]+)`)
)

// ofLivingTopics turns events round, to the newest first. It drops those about the partitions of a topic that has been
// deleted since, even if another has taken its name.
func ofLivingTopics(all []feed.Event, image *metadata.Image) (kept []feed.Event) {
	bornLater := map[string]bool{}
	for i, e := range slices.Backward(all) {
		if strings.HasSuffix(e.Message, "more changes like these") && i > 0 && all[i-1].IsRoutine() {
			continue // It goes with the lines that it stands for.
		}
		partition := e.Fact("partition")
		if found := birthOrDeath().FindStringSubmatch(e.Message); found != nil {
			bornLater[found[1]] = true
		} else if found := leadingPartition().FindStringSubmatch(e.Message); found != nil {
			partition = found[1]
		}
		topic := partition[:max(strings.LastIndexByte(partition, '-'), 0)]
		if topic == "" || image.Topics[topic] != nil && !bornLater[topic] {
			kept = append(kept, e)
		}
	}
	return kept
}

func names(e feed.Event, subject string) bool {
	return e.Fact("partition") == subject ||
		slices.Contains(strings.FieldsFunc(e.Message, func(r rune) bool { return strings.ContainsRune(" :,;", r) }), subject)
}

func eventOf(e feed.Event) Event {
	out := Event{At: e.At, Warning: e.Warning, Message: e.Message}
	for _, f := range e.Facts {
		switch dash := strings.LastIndexByte(f.Value, '-'); {
		case f.Key == "logger" || f.Value == "false":
		case f.Key == "node":
			out.Node = f.Value
		case f.Key == "reason" || f.Key == "cause" || f.Key == "error":
			out.Why = cmp.Or(out.Why, f.Value)
		case f.Key == "partition" && dash > 0:
			out.Subject, out.Link = f.Value, "/topics/"+f.Value[:dash]+"/"+f.Value[dash+1:]
		case f.Key == "group":
			out.Subject, out.Link = f.Value, groupPath(f.Value)
		case f.Key == "bytes":
			bytes, _ := strconv.ParseInt(f.Value, 10, 64) // The log wrote it from a number.
			out.Facts = append(out.Facts, measure.Size(bytes))
		default:
			out.Facts = append(out.Facts, f.Key+" "+f.Value)
		}
	}
	return out
}

// lazyPattern is compiled on first use, so that a start does not pay for the page.
func lazyPattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}
