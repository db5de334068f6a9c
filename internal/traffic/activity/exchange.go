package activity

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
)

// Exchange is a request with its outcome, as the door sees it.
type Exchange struct {
	ClientID, Principal string
	Key                 kmsg.Key
	Version             int16
	Request             kmsg.Request  // Its byte fields are not looked at.
	Reply               kmsg.Response // Nil if there is none, and for a Fetch that has read its partitions.
	Image               *metadata.Image
	EndedAt             time.Time
	Took                time.Duration

	Fetched []Fetched
	Written []Written // Only while someone traces.

	// Idle says that it is a heartbeat which changed nothing, and came too soon after the last to be worth tracing.
	Idle bool

	Fault     string    // What an injected fault did to it.
	Injection Injection // Set if that included refusing it, or some of it.
	Why       string    // What the broker knows of a refusal that the reply has no place for.
	Denied    string    // The last ACL check that failed. Not each of those leads to a refusal.

	// Advertised is set if the reply gave this broker's address, and that is not the one that the client has Reached.
	Advertised, Reached string
	// SeesAllBrokers says that the recorder would know if the client were at work on another broker.
	SeesAllBrokers bool
}

// Fetched is one partition of a Fetch reply. It holds the offsets from From up to Next.
type Fetched struct {
	Topic      string
	Partition  int32
	From, Next int64
	ErrorCode  int16
}

func (f Fetched) outOfRange() bool { return f.ErrorCode == kerr.OffsetOutOfRange.Code }

// Written is the size of one batch of a Produce request.
type Written struct {
	Topic     string
	Partition int32
	Records   int64
}

// End notes how a request has ended.
func (c *Conn) End(e *Exchange) {
	failed := e.failed()
	c.note(e, failed)
	if e.Advertised != "" && e.SeesAllBrokers {
		c.warnIfUnreachable(Who{ClipName(e.ClientID), c.origin.Host}, e.EndedAt)
	}
	entry := c.recorder.traceExchange(c.origin, e, failed)
	if entry == nil {
		return
	}
	for _, r := range entry.refusals() {
		c.noteRefusal(r)
		c.logRefusal(entry.Who, r)
	}
}

// Trace counts and traces a request without listing its sender as a client.
func (r *Recorder) Trace(from Origin, e *Exchange) { r.traceExchange(from, e, e.failed()) }

// traceExchange returns the entry, if it made one.
func (r *Recorder) traceExchange(from Origin, e *Exchange, failed bool) *Entry {
	if !failed && e.Fault == "" && (e.Idle || !r.Tracing()) {
		return nil
	}
	entry := &Entry{
		Who: Who{ClipName(e.ClientID), from.Host}, Principal: e.Principal, Node: from.Node,
		API: APIName(e.Key), Version: e.Version, Groups: groupsOf(e.Request), Fault: e.Fault, At: e.EndedAt, Took: e.Took,
		Injection: e.Injection,
	}
	entry.fill(e)
	entry.Routine = entry.Error != "" && e.Injection == ""
	for _, name := range entry.errorNames() {
		r.count(ErrorKind{from.Node, entry.API, name})
		entry.Routine = entry.Routine && IsRoutine(entry.API, name)
	}
	r.record(entry)
	return entry
}

// failed takes a short cut for the hot paths.
func (e *Exchange) failed() bool {
	switch reply := e.Reply.(type) {
	case nil:
		return slices.ContainsFunc(e.Fetched, func(f Fetched) bool { return f.ErrorCode != 0 })
	case *kmsg.ProduceResponse:
		for i := range reply.Topics {
			for j := range reply.Topics[i].Partitions {
				if reply.Topics[i].Partitions[j].ErrorCode != 0 {
					return true
				}
			}
		}
		return false
	default:
		return hasError(reply)
	}
}

// fill lists the parts of an exchange. Those that failed come first, then those that moved records.
func (entry *Entry) fill(e *Exchange) {
	for _, wanted := range []func(found) bool{
		func(f found) bool { return f.code != 0 },
		func(f found) bool { return f.Records > 0 },
		func(f found) bool { return f.Partition < 0 || e.Key != kmsg.Metadata },
	} {
		e.eachPart(func(f found) {
			if wanted(f) {
				entry.addPart(f, e.Image)
			}
		})
	}
	for _, w := range e.Written {
		if p := entry.part(w.Topic, w.Partition); p != nil && p.Error == "" && p.Offset >= 0 {
			p.Records = w.Records
		}
	}
	if strings.HasSuffix(entry.Error, "_AUTHORIZATION_FAILED") && e.Injection == "" {
		entry.Message = e.Denied
	}
	entry.Message = clip(cmp.Or(e.Why, entry.Message), maxMessageBytes)
}

func (e *Exchange) eachPart(visit func(found)) {
	for _, f := range e.Fetched {
		visit(found{Part: Part{Topic: f.Topic, Partition: f.Partition, Offset: f.From, Records: f.Next - f.From},
			code: f.ErrorCode})
	}
	if e.Reply != nil {
		eachShared(e.Reply, visit)
		walk(e.Reply, visit)
	}
	walk(e.Request, visit)
}

func (entry *Entry) addPart(f found, image *metadata.Image) {
	f.Error = ErrorName(f.code)
	if entry.Error == "" {
		entry.Error, entry.Message = f.Error, f.message
	}
	f.Topic = ClipName(topicName(image, f.Topic, f.topicID))
	if f.Topic == "" {
		return
	}
	switch known := entry.part(f.Topic, f.Partition); {
	case known != nil && known.Offset < 0:
		known.Offset = f.Offset
	case known != nil:
	case f.Partition < 0 && f.code == 0 && entry.names(f.Topic):
	case len(entry.Parts) < maxParts:
		entry.Parts = append(entry.Parts, f.Part)
	default:
		entry.MoreParts = true
	}
}

// refusals has one element for each error and topic.
func (entry *Entry) refusals() (all []Refusal) {
	r := Refusal{API: entry.API, Error: entry.Error, Message: entry.Message, Injection: entry.Injection, At: entry.At}
	if len(entry.Groups) > 0 {
		r.Group = entry.Groups[0]
	}
	for _, p := range entry.Parts {
		part := r
		part.Topic = p.Topic
		part.Error = p.Error
		if p.Error != r.Error {
			part.Message = ""
		}
		if p.Error != "" && len(all) < maxRefusalsPerConn && !slices.Contains(all, part) {
			all = append(all, part)
		}
	}
	if len(all) == 0 && r.Error != "" {
		return []Refusal{r}
	}
	return all
}

// NoteAutoCreated remembers that a topic was made because this client asked for it.
func (c *Conn) NoteAutoCreated(topic *metadata.Topic) {
	who, r := Who{ClipName(c.clientID), c.origin.Host}, c.recorder
	c.origin.Logger.Info("created a topic on first use; if its name is misspelt, fix the client",
		"topic", topic.Name, "client", who.ClientID, "host", who.Host)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.autoCreated = pushBounded(r.autoCreated, AutoCreated{who, topic.ID, time.Now()}, maxAutoCreated)
}

// APIName is Kafka's name for an API.
func APIName(key kmsg.Key) string {
	if key == kmsg.AlterPartitionAssignments { // kmsg has its own.
		return "AlterPartitionReassignments"
	}
	return key.Name()
}

// ErrorName is Kafka's name for an error code, and empty for 0.
func ErrorName(code int16) string {
	switch code {
	case 0:
		return ""
	case kerr.NotLeaderForPartition.Code: // kerr keeps its older name.
		return "NOT_LEADER_OR_FOLLOWER"
	}
	return kerr.TypedErrorForCode(code).Message
}
