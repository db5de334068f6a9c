package activity

import (
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
)

const (
	maxRefusalsPerConn = 8
	maxTrackedReads    = 250_000
	maxReadsOfClosed   = 32
)

// Origin is where a connection has arrived.
type Origin struct {
	Node           int32
	Listener, Host string
	Logger         *slog.Logger
}

// Conn records one connection. Its methods may be called from several goroutines, but only one calls Begin and Close.
type Conn struct {
	recorder *Recorder
	origin   Origin
	clientID string // As it was sent.
	listed   bool   // It is among the recorder's clients.

	mu          sync.Mutex
	seen        Connection // Without its Reads.
	reads       map[partition]*Read
	fullFetches int
}

type partition struct {
	topic string
	index int32
}

// NewConn costs little, and leaves no trace until the connection sends something.
func (r *Recorder) NewConn(origin Origin) *Conn { return &Conn{recorder: r, origin: origin} }

// Begin notes that a request has arrived. A connection that changes its client id counts as another from then on.
func (c *Conn) Begin(clientID string, req kmsg.Request, image *metadata.Image, now time.Time) {
	if !c.listed || clientID != c.clientID {
		c.list(clientID, now)
	}
	switch req := req.(type) { // A fetch may wait for long, and is reading all the while.
	case *kmsg.FetchRequest:
		c.beginFetch(req, image, now)
	case *kmsg.ShareFetchRequest:
		c.mu.Lock()
		defer c.mu.Unlock()
		c.seen.Fetching, c.seen.LastFetchAt, c.seen.WorkedAt = true, now, now
		for _, t := range req.Topics {
			if topic := image.TopicByID(t.TopicID); topic != nil {
				c.seen.ReadTopics = addName(c.seen.ReadTopics, topic.Name)
			}
		}
	}
}

func (c *Conn) list(clientID string, now time.Time) {
	c.unlist()
	who := Who{ClipName(clientID), c.origin.Host}
	c.mu.Lock()
	c.seen = Connection{
		Who: who, Node: c.origin.Node, Listener: c.origin.Listener, Open: true, FirstAt: now, LastAt: now,
		Software: c.seen.Software, Version: c.seen.Version,
	}
	c.mu.Unlock()
	c.clientID, c.listed = clientID, true
	c.recorder.add(c, who)
}

func (c *Conn) unlist() {
	if c.listed {
		c.recorder.remove(c)
		c.forget()
		c.listed = false
	}
}

func (c *Conn) beginFetch(req *kmsg.FetchRequest, image *metadata.Image, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seen.Fetching, c.seen.LastFetchAt, c.seen.WorkedAt = true, now, now
	if req.SessionEpoch <= 0 || c.fullFetches == 0 {
		c.fullFetches++
	}
	for i := range req.ForgottenTopics {
		dropped := &req.ForgottenTopics[i]
		for _, index := range dropped.Partitions {
			if read := c.reads[partition{topicName(image, dropped.Topic, dropped.TopicID), index}]; read != nil {
				read.LastAt, read.inFullFetch = now, 0
			}
		}
	}
	for i := range req.Topics {
		asked := &req.Topics[i]
		topic := image.Topics[topicName(image, asked.Topic, asked.TopicID)]
		for j := range asked.Partitions {
			p := &asked.Partitions[j]
			if topic.Partition(p.Partition) == nil {
				continue
			}
			if read := c.track(partition{topic.Name, p.Partition}, p.FetchOffset, now); read != nil {
				read.OutOfRange = read.OutOfRange && read.Offset == p.FetchOffset
				read.Offset, read.LastAt, read.ReadCommitted = p.FetchOffset, now, req.IsolationLevel == 1
				read.inFullFetch = c.fullFetches
			}
		}
	}
}

// track returns nil past the limit. The caller holds the lock.
func (c *Conn) track(p partition, offset int64, now time.Time) *Read {
	if read := c.reads[p]; read != nil {
		return read
	}
	c.seen.ReadTopics = addName(c.seen.ReadTopics, p.topic)
	if c.recorder.trackedReads.Load() >= maxTrackedReads {
		c.seen.ReadsLost = true
		return nil
	}
	c.recorder.trackedReads.Add(1)
	if c.reads == nil {
		c.reads = map[partition]*Read{}
	}
	c.reads[p] = &Read{Topic: p.topic, Partition: p.index, FirstOffset: offset, FirstAt: now}
	return c.reads[p]
}

// note updates what is known of the connection from a request that has been answered.
func (c *Conn) note(e *Exchange, failed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	seen := &c.seen
	seen.Principal, seen.LastAt = e.Principal, e.EndedAt
	if !failed && e.Key != kmsg.Fetch {
		if seen.SucceededAt == nil {
			seen.SucceededAt = map[string]time.Time{}
		}
		seen.SucceededAt[APIName(e.Key)] = e.EndedAt
	}
	switch req := e.Request.(type) {
	case *kmsg.TxnOffsetCommitRequest:
		seen.CommitsFor = addName(seen.CommitsFor, ClipName(req.Group))
	case *kmsg.ApiVersionsRequest:
		if req.ClientSoftwareName != "" {
			seen.Software, seen.Version = ClipName(req.ClientSoftwareName), ClipName(req.ClientSoftwareVersion)
		}
	case *kmsg.InitProducerIDRequest:
		c.noteTransactionalID(req.TransactionalID)
	case *kmsg.ProduceRequest:
		c.noteTransactionalID(req.TransactionID)
		for i := range req.Topics {
			topic := e.Image.Topics[topicName(e.Image, req.Topics[i].Topic, req.Topics[i].TopicID)]
			if topic != nil && (!failed || tookAny(e, topic)) {
				c.noteWrite(topic.Name, e.EndedAt)
			}
		}
	case *kmsg.FetchRequest, *kmsg.ShareFetchRequest:
		c.noteFetched(e)
	case *kmsg.FindCoordinatorRequest, *kmsg.JoinGroupRequest, *kmsg.ConsumerGroupHeartbeatRequest,
		*kmsg.ShareGroupHeartbeatRequest, *kmsg.StreamsGroupHeartbeatRequest, *kmsg.OffsetCommitRequest:
		for _, group := range groupsOf(req) {
			seen.Groups = addName(seen.Groups, group)
		}
	}
	if !worksAtAnyBroker(e.Key) {
		seen.WorkedAt = e.EndedAt
	} else if e.Advertised != "" {
		seen.Directions++
		seen.DirectedAt, seen.Advertised, seen.Reached = e.EndedAt, e.Advertised, e.Reached
	}
}

func (c *Conn) noteTransactionalID(id *string) {
	if id != nil && *id != c.seen.TransactionalID {
		c.seen.TransactionalID = strings.Clone(ClipName(*id))
	}
}

func (c *Conn) noteWrite(topic string, at time.Time) {
	seen := &c.seen
	if _, known := seen.WrittenAt[topic]; !known {
		seen.WrittenTopics = addName(seen.WrittenTopics, topic)
		kept := map[string]time.Time{}
		for _, name := range seen.WrittenTopics {
			kept[name] = seen.WrittenAt[name]
		}
		seen.WrittenAt = kept
	}
	seen.WrittenAt[topic] = at
}

// tookAny reports whether a Produce request was accepted for some partition of a topic.
func tookAny(e *Exchange, topic *metadata.Topic) bool {
	reply, _ := e.Reply.(*kmsg.ProduceResponse)
	accepted := func(p kmsg.ProduceResponseTopicPartition) bool { return p.ErrorCode == 0 }
	return reply != nil && slices.ContainsFunc(reply.Topics, func(t kmsg.ProduceResponseTopic) bool {
		return topicName(e.Image, t.Topic, t.TopicID) == topic.Name && slices.ContainsFunc(t.Partitions, accepted)
	})
}

// worksAtAnyBroker picks what a client sends over its bootstrap connection, before it goes where it is told to.
func worksAtAnyBroker(key kmsg.Key) bool {
	return slices.Contains([]kmsg.Key{
		kmsg.ApiVersions, kmsg.SASLHandshake, kmsg.SASLAuthenticate, kmsg.Metadata, kmsg.FindCoordinator,
		kmsg.InitProducerID, kmsg.DescribeCluster,
	}, key)
}

func (c *Conn) noteFetched(e *Exchange) {
	c.seen.Fetching, c.seen.LastFetchAt = false, e.EndedAt
	for _, f := range e.Fetched {
		read := c.reads[partition{f.Topic, f.Partition}]
		if read == nil {
			continue
		}
		read.LastAt, read.OutOfRange = e.EndedAt, f.outOfRange()
		if f.ErrorCode == 0 {
			read.AnsweredAt = e.EndedAt
		}
		if f.Next > f.From {
			read.SentUpTo = f.Next
			read.LastSentAt = e.EndedAt
			if read.FirstSentAt.IsZero() {
				read.FirstSentAt = e.EndedAt
			}
		}
	}
}

func (c *Conn) noteRefusal(r Refusal) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r.Count, r.Since = 1, r.At
	c.seen.Refusals = slices.DeleteFunc(c.seen.Refusals, func(old Refusal) bool {
		same := old.API == r.API && old.Error == r.Error && old.Group == r.Group && old.Topic == r.Topic
		if same && r.At.Sub(old.At) <= runGap {
			r.Count += old.Count
			r.Since = old.Since
		}
		return same
	})
	c.seen.Refusals = pushBounded(c.seen.Refusals, r, maxRefusalsPerConn)
}

func (c *Conn) copy(withReadsOf func(topic string) bool) Connection {
	c.mu.Lock()
	defer c.mu.Unlock()
	out := c.seen
	out.Groups, out.Refusals = slices.Clone(out.Groups), slices.Clone(out.Refusals)
	out.ReadTopics, out.WrittenTopics = slices.Clone(out.ReadTopics), slices.Clone(out.WrittenTopics)
	out.CommitsFor, out.SucceededAt = slices.Clone(out.CommitsFor), maps.Clone(out.SucceededAt)
	out.WrittenAt = maps.Clone(out.WrittenAt)
	for p, read := range c.reads {
		if !withReadsOf(p.topic) {
			continue
		}
		out.Reads = append(out.Reads, *read)
		if read.inFullFetch == c.fullFetches {
			out.Reads[len(out.Reads)-1].LastAt = out.LastFetchAt
		}
	}
	return out
}

func (c *Conn) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.recorder.trackedReads.Add(-int64(len(c.reads)))
	s := &c.seen
	c.reads, s.Groups, s.ReadTopics, s.WrittenTopics, s.Refusals, s.ReadsLost = nil, nil, nil, nil, nil, false
	s.CommitsFor, s.WrittenAt = nil, nil
}

// topicName allows for the versions that name a topic by its id.
func topicName(image *metadata.Image, name string, id metadata.UUID) string {
	if name != "" || id == (metadata.UUID{}) {
		return name
	}
	if t := image.TopicByID(id); t != nil {
		return t.Name
	}
	return id.String()
}
