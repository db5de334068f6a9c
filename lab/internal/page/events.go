package page

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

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

// Events arranges up to a number of the newest events, newest first. Given a subject, it keeps those that name it.
// Otherwise it leaves out the routine of the internal topics, whose hundred partitions would bury the rest.
func Events(all []feed.Event, subject string, most int) (events []Event) {
	for _, e := range slices.Backward(all) {
		if len(events) < most && (subject == "" && !isRoutine(e) || subject != "" && names(e, subject)) {
			events = append(events, eventOf(e))
		}
	}
	return events
}

func isRoutine(e feed.Event) bool {
	first, _, _ := strings.Cut(cmp.Or(e.Fact("partition"), e.Message), "-")
	return !e.Warning && metadata.IsInternal(first)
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
			out.Facts = append(out.Facts, size(bytes))
		default:
			out.Facts = append(out.Facts, f.Key+" "+f.Value)
		}
	}
	return out
}
