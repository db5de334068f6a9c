package page

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/lab/internal/inspect"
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

// events arranges up to a number of the newest events, newest first. Given a partition, it keeps those about it.
// Otherwise it leaves out the routine of the internal topics, whose hundred partitions would bury the rest.
func (s *site) events(ctx context.Context, partition string, most int) (events []Event) {
	for _, e := range ofExistingTopics(s.Inspector.Events(ctx), s.Nodes.Metadata()) {
		wanted := e.Fact("partition") == partition
		if partition == "" {
			wanted = !e.IsRoutine()
		}
		if wanted && len(events) < most {
			events = append(events, eventOf(e))
		}
	}
	return events
}

// ofExistingTopics puts the newest event first. It drops those about the partitions of a topic that has been
// deleted since, even if another has taken its name.
func ofExistingTopics(all []inspect.Event, image *metadata.Image) (kept []inspect.Event) {
	bornLater := map[string]bool{}
	for _, e := range slices.Backward(all) {
		if e.Fact("change") != "" {
			bornLater[e.Fact("topic")] = true
		}
		topic, _ := e.Partition()
		if topic == "" || image.Topics[topic] != nil && !bornLater[topic] {
			kept = append(kept, e)
		}
	}
	return kept
}

func eventOf(e inspect.Event) Event {
	out := Event{At: e.At, Warning: e.Warning, Message: e.Message}
	topic, index := e.Partition()
	for _, f := range e.Facts {
		switch {
		case f.Key == "logger" || f.Key == "change" || f.Value == "false":
		case isRepeated(e, f):
		case f.Key == "node":
			out.Node = f.Value
		case f.Key == "reason" || f.Key == "cause" || f.Key == "error":
			out.Why = cmp.Or(out.Why, f.Value)
		case f.Key == "partition" && topic != "":
			out.Subject, out.Link = f.Value, "/topics/"+topic+"/"+index
		case f.Key == "group":
			out.Subject = f.Value
			out.Link = groupPath(f.Value)
		case f.Key == "bytes":
			bytes, _ := strconv.ParseInt(f.Value, 10, 64) // The log wrote it from a number.
			out.Facts = append(out.Facts, disk.FormatSize(bytes))
		default:
			out.Facts = append(out.Facts, f.Key+" "+f.Value)
		}
	}
	return out
}

// isRepeated reports a fact that would only repeat a name in the message.
func isRepeated(e inspect.Event, f inspect.Fact) bool {
	topic, _ := e.Partition()
	isName := f.Key == "partition" && topic != "" || f.Key == "topic" && e.Fact("change") != ""
	return isName && strings.Contains(e.Message, f.Value)
}
