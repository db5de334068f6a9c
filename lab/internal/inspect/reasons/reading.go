package reasons

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/traffic/activity"
)

// This file has the rules that set a member's reads against its partitions.

const (
	// fetchPatience is how long a member may go without any Fetch. One partition may wait for longer, since a client
	// finishes the Fetch that it has under way, of up to 5 s, before it asks for another partition.
	fetchPatience     = 5 * time.Second
	partitionPatience = 12 * time.Second
	// commitPatience is twice the interval at which clients commit by default.
	commitPatience = 10 * time.Second
)

// reader is a member with what its client's connections have read.
type reader struct {
	*api.GroupMember
	reads       map[api.TopicPartition][]activity.Read
	lastFetchAt time.Time
	movedAt     time.Time // When a commit last moved one of its partitions on.
	uncertain   bool      // Some of its reads may not be known.
}

func newReader(m *api.GroupMember, connections []*activity.Connection, now time.Time) *reader {
	r := &reader{GroupMember: m, reads: map[api.TopicPartition][]activity.Read{}}
	for _, c := range connections {
		r.lastFetchAt = latest(r.lastFetchAt, c.LastFetchAt)
		if c.Open && c.Fetching {
			r.lastFetchAt = now
		}
		r.uncertain = r.uncertain || c.ReadsLost
		for _, read := range c.Reads {
			if c.Open || read.LastAt.After(m.JoinedAt) {
				tp := api.TopicPartition{Topic: read.Topic, Partition: read.Partition}
				r.reads[tp] = append(r.reads[tp], read)
			}
		}
	}
	return r
}

// readsOf prefers those that began after the member joined, as older ones may be another program's with the same id.
func (r *reader) readsOf(p *api.GroupPartition) []activity.Read {
	all := r.reads[api.TopicPartition{Topic: p.Topic, Partition: p.Partition}]
	own := slices.DeleteFunc(slices.Clone(all), func(read activity.Read) bool { return read.FirstAt.Before(r.JoinedAt) })
	if len(own) > 0 {
		return own
	}
	return all
}

func lastRead(reads []activity.Read) activity.Read {
	return slices.MaxFunc(reads, func(a, b activity.Read) int { return a.LastAt.Compare(b.LastAt) })
}

// Isolation tells whether a partition's reader has isolation.level=read_committed, if it has been seen to read there.
func Isolation(g *api.Group, p *api.GroupPartition, connections []activity.Connection) (readCommitted, known bool) {
	i := slices.IndexFunc(g.Members, func(m api.GroupMember) bool { return m.ID == p.Member })
	if i < 0 {
		return false, false
	}
	var own []*activity.Connection
	for j := range connections {
		if connections[j].Who == whoIs(&g.Members[i]) {
			own = append(own, &connections[j])
		}
	}
	reads := newReader(&g.Members[i], own, time.Time{}).readsOf(p)
	return len(reads) > 0 && lastRead(reads).ReadCommitted, len(reads) > 0
}

func (q *inquiry) checkPartitions() {
	var unavailable []string
	for i := range q.Group.Partitions {
		p := &q.Group.Partitions[i]
		const remedy = "A consumer jumps to where its auto.offset.reset says, or fails if that is none. " +
			"Move the group with minikafka group reset"
		switch {
		case p.HighWatermark == nil:
			unavailable = append(unavailable, namePartition(p))
		case p.Committed == nil:
		case *p.Committed < *p.StartOffset && q.Group.Type == api.ShareGroup: // Its next fetch moves it on.
		case *p.Committed < *p.StartOffset:
			q.add(api.ReasonOutOfRange, "The group%s is at offset %d of %s, but retention or a deletion has moved the "+
				"start to %d. %s, and keep records for longer.",
				readBy(p), *p.Committed, namePartition(p), *p.StartOffset, remedy)
		case *p.Committed > q.Partitions[i].End:
			q.add(api.ReasonOutOfRange, "The group%s is at offset %d of %s, but the log ends at %d. %s.",
				readBy(p), *p.Committed, namePartition(p), q.Partitions[i].End, remedy)
		}
	}
	if len(unavailable) > 0 {
		q.add(api.ReasonPartitionUnavailable, "Nobody can read %s, for lack of a leader that answers. "+
			"minikafka status says which broker to start.", list(unavailable))
	}
}

func readBy(p *api.GroupPartition) string {
	if p.Member == "" {
		return ""
	}
	return fmt.Sprintf(", read by client %q,", activity.ClipName(p.ClientID))
}

func (q *inquiry) checkReaders() {
	held := map[string][]int{}
	for i, p := range q.Group.Partitions {
		if p.HighWatermark != nil {
			held[p.Member] = append(held[p.Member], i)
		}
	}
	for i := range q.Group.Members {
		m := &q.Group.Members[i]
		r := newReader(m, q.byClient[whoIs(m)], q.Now)
		if denied := q.checkDenied(r); !denied && q.Group.State == stateStable {
			q.checkReader(r, held[m.ID])
		}
	}
}

// checkDenied looks for a topic that the member may not read.
func (q *inquiry) checkDenied(r *reader) (denied bool) {
	for _, refusal := range q.recentRefusals(whoIs(r.GroupMember), anyConnection) {
		readSince := false
		for tp, reads := range r.reads {
			readSince = readSince || tp.Topic == refusal.Topic && lastRead(reads).AnsweredAt.After(refusal.At)
		}
		if refusal.Error == "TOPIC_AUTHORIZATION_FAILED" && refusal.API != "Produce" && refusal.Group == "" &&
			slices.Contains(r.Topics, refusal.Topic) && !readSince {
			denied = true
			q.add(api.ReasonDenied, "Client %s probably may not read topic %q: a %s with its client id got %s",
				nameMember(r.GroupMember), refusal.Topic, refusal.API, describeRefusal(&refusal, q.Now))
		}
	}
	return denied
}

func (q *inquiry) checkReader(r *reader, held []int) {
	for _, i := range held {
		r.movedAt = latest(r.movedAt, q.Partitions[i].MovedAt)
	}
	var skipped, unfetched, uncommitted []string
	for _, i := range held {
		p, detail := &q.Group.Partitions[i], &q.Partitions[i]
		reads := r.readsOf(p)
		if q.isUnfetched(r, p, detail, reads) {
			unfetched = append(unfetched, namePartition(p))
		}
		if len(reads) == 0 {
			continue
		}
		if first, ok := startedAtLatest(p, detail, reads); ok {
			skipped = append(skipped, fmt.Sprintf("%s at offset %d", namePartition(p), first))
		}
		if q.isUncommitted(r, p, detail, reads) {
			uncommitted = append(uncommitted, namePartition(p))
		}
		q.checkPosition(r, p, detail, lastRead(reads))
		q.checkReplica(r, p, detail, lastRead(reads))
	}
	who := nameMember(r.GroupMember)
	if len(skipped) > 0 {
		q.add(api.ReasonStartedAtLatest, "The group had no commits, and client %s probably began %s, after the records that "+
			"were there already. Set auto.offset.reset=earliest and use a new group.id, or stop the consumer and run "+
			"minikafka group reset with --to earliest.", who, list(skipped))
	}
	if q.isHeldUp() {
		return
	}
	if len(unfetched) > 0 {
		q.add(api.ReasonNotFetching, "Client %s holds %s, and probably does not read there: %s, and its last heartbeat was "+
			"%s ago. If it is alive, check that it polls, has not paused them, and can reach the advertised address. "+
			"If it was killed, free them with minikafka group evict.",
			who, list(unfetched), q.lastFetch(r), silence(r.GroupMember))
	}
	if len(uncommitted) > 0 {
		q.add(api.ReasonNotCommitting, "Client %s was probably sent records of %s over %s ago, and has committed nothing "+
			"since. They will be read again after a restart or a rebalance. Commit after processing, or turn on "+
			"enable.auto.commit.", who, list(uncommitted), clock.Span(q.commitPatience()))
	}
}

func (q *inquiry) lastFetch(r *reader) string {
	switch {
	case r.lastFetchAt.IsZero():
		return "no Fetch has come with its client id"
	case q.Now.Sub(r.lastFetchAt) < fetchPatience:
		return "Fetches with its client id leave out the records that wait there"
	}
	return "the last Fetch with its client id was " + since(q.Now, r.lastFetchAt) + " ago"
}

// isUnfetched takes a recent commit for a sign that the member is still working through what it has fetched.
func (q *inquiry) isUnfetched(r *reader, p *api.GroupPartition, detail *Partition, reads []activity.Read) bool {
	if q.SomeUnseen || r.uncertain || q.mayBeRestoring(r) {
		return false
	}
	busyAt := r.AssignedAt
	if len(reads) > 0 && lastRead(reads).SentUpTo > *cmp.Or(p.Committed, new(int64)) {
		busyAt = latest(busyAt, r.movedAt)
	}
	if q.Now.Sub(latest(busyAt, r.lastFetchAt)) > fetchPatience {
		return true
	}
	waiting := detail.Unread > 0
	if len(reads) > 0 {
		last := lastRead(reads)
		busyAt = latest(busyAt, last.LastAt)
		waiting = waiting && max(last.Offset, last.SentUpTo) < detail.LastStable
	}
	return waiting && q.Now.Sub(busyAt) > partitionPatience
}

// mayBeRestoring is for a thread of Kafka Streams, which pauses a task's input while it reads the task's changelog.
func (q *inquiry) mayBeRestoring(r *reader) bool {
	application, _, isThread := strings.Cut(r.ClientID, "-StreamThread-")
	return isThread && slices.ContainsFunc(q.Connections, func(c activity.Connection) bool {
		return strings.HasPrefix(c.ClientID, application) && strings.HasSuffix(c.ClientID, "-restore-consumer") &&
			q.Now.Sub(c.LastFetchAt) < partitionPatience
	})
}

// startedAtLatest also holds once the client has committed the place where it began, as Java's does within seconds.
func startedAtLatest(p *api.GroupPartition, detail *Partition, reads []activity.Read) (offset int64, ok bool) {
	first := slices.MinFunc(reads, func(a, b activity.Read) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })
	onlyItsStart := p.Committed != nil && *p.Committed == first.FirstOffset && detail.IsFirstCommit &&
		!detail.MovedAt.Before(first.FirstAt.Truncate(time.Millisecond))
	return first.FirstOffset, first.FirstOffset > *p.StartOffset && first.FirstOffset <= detail.End &&
		(p.Committed == nil || onlyItsStart)
}

// commitPatience allows for the longer default intervals of Kafka Streams, 30 s, and of Connect, 60 s.
func (q *inquiry) commitPatience() time.Duration {
	switch {
	case q.Group.Assignor == "stream", q.Group.Type == api.StreamsGroup:
		return 30*time.Second + commitPatience
	case strings.HasPrefix(q.ID, "connect-"):
		return time.Minute + commitPatience
	}
	return commitPatience
}

// isUncommitted counts from the first records that it was sent if it has not committed since, and else from the last.
// A commit in any partition shows a member that is working through a backlog.
func (q *inquiry) isUncommitted(r *reader, p *api.GroupPartition, detail *Partition, reads []activity.Read) bool {
	read := lastRead(reads)
	if detail.Unread == 0 || read.FirstSentAt.IsZero() || p.Committed != nil && *p.Committed >= read.SentUpTo {
		return false
	}
	var committedAt time.Time
	for i := range q.Group.Partitions {
		if other := &q.Group.Partitions[i]; other.Member == r.ID {
			committedAt = latest(committedAt, other.CommittedAt)
		}
	}
	from := read.FirstSentAt
	if committedAt.After(from) {
		from = latest(read.LastSentAt, committedAt)
	}
	return q.Now.Sub(latest(from, r.AssignedAt)) > q.commitPatience()
}

func (q *inquiry) checkPosition(r *reader, p *api.GroupPartition, detail *Partition, read activity.Read) {
	if read.OutOfRange && (p.Committed == nil || *p.Committed != read.Offset) {
		q.add(api.ReasonOutOfRange, "Client %s probably asked for offset %d of %s, which holds only those from %d "+
			"up to %d. %s.", nameMember(r.GroupMember), read.Offset, namePartition(p), *p.StartOffset, detail.End,
			activity.Remedy("OFFSET_OUT_OF_RANGE"))
	}
	t := detail.Transaction
	if t == nil || !read.ReadCommitted || max(read.Offset, read.SentUpTo) < detail.LastStable {
		return
	}
	q.add(api.ReasonOpenTransaction, "Client %s probably reads with isolation.level=read_committed, and waits at "+
		"offset %d of %s behind %s.", nameMember(r.GroupMember), detail.LastStable, namePartition(p), t.describe())
}

// checkReplica looks for a reader that stays with the follower in its rack, although that has fallen behind.
func (q *inquiry) checkReplica(r *reader, p *api.GroupPartition, detail *Partition, read activity.Read) {
	if max(read.Offset, read.SentUpTo) >= detail.LastStable {
		return
	}
	for _, c := range q.byClient[whoIs(r.GroupMember)] {
		if c.Open && slices.Contains(detail.OutOfSync, c.Node) && slices.Contains(c.Reads, read) {
			q.add(api.ReasonNotReplicated, "Client %s probably reads %s from broker %d, which has fallen out of the ISR. "+
				"A consumer with client.rack stays with its follower for minutes. Bring that back with minikafka node heal.",
				nameMember(r.GroupMember), namePartition(p), c.Node)
		}
	}
}

func (t *Transaction) describe() string {
	evidence := fmt.Sprintf("transaction %q, which has been open for %s. Commit or abort it; otherwise the broker "+
		"aborts it at its timeout of %s", t.ID, clock.Span(t.Age), clock.Span(t.Timeout))
	if t.ID == "" {
		evidence = fmt.Sprintf("a transaction of producer %d that no coordinator reports. If it stays, abort it with "+
			"kafka-transactions.sh", t.ProducerID)
	}
	return evidence
}
