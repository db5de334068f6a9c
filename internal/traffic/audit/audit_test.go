package audit

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/traffic/activity"
	"github.com/minikafka/minikafka/protocol/record"
)

// story is a cluster with one topic, "t", of which the rules see partition 0 unless a step says otherwise.
type story struct {
	*Auditor
	image      *metadata.Image
	conn       chan struct{}
	software   string
	operator   bool
	partition  int32
	start, end int64
	epoch      int32
	epochEnds  map[int32]int64
	compacted  []int64
	skipped    time.Duration
}

func newStory() *story {
	draft := new(metadata.Image).Draft()
	draft.Edit(metadata.Edit{Topic: &metadata.Topic{Name: "t", ID: metadata.UUID{1}, Partitions: make([]metadata.Partition, 2)}})
	s := &story{image: draft.Image, conn: make(chan struct{}), epochEnds: map[int32]int64{}, software: "kgo"}
	s.Auditor = New(s)
	return s
}

func (s *story) Start(Partition) int64         { return s.start }
func (s *story) End(Partition) int64           { return s.end }
func (s *story) Since(time.Time) time.Duration { return s.skipped }

func (s *story) EpochEnd(_ Partition, epoch int32) (int64, bool) {
	s.epochEnds[s.epoch] = s.end
	return s.epochEnds[epoch], true
}

func (s *story) Offsets(_ Partition, from, to int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for offset := from; offset <= min(to, s.end); offset++ {
			if (offset == to || offset < s.end && !slices.Contains(s.compacted, offset)) && !yield(offset) {
				return
			}
		}
	}
}

func (s *story) reconnect() {
	close(s.conn)
	s.conn = make(chan struct{})
}

func (s *story) failOver(keep int64) { s.epochEnds[s.epoch], s.end, s.epoch = keep, keep, s.epoch+1 }

func (s *story) arrive(body kmsg.Request) *Request {
	return s.Arrive(Arrival{Client: "app", Software: s.software, Operator: s.operator, Conn: s.conn, Body: body, Image: s.image})
}

func (s *story) ask(body kmsg.Request, reply kmsg.Response) {
	s.arrive(body).Leave(&Outcome{Body: body, Reply: reply})
}

// send takes records as KEY=VALUE@TIME, and a fate: "acked", "lost", "refused" or "transactional".
func (s *story) send(records, fate string) {
	var builder record.Builder
	for text := range strings.FieldsSeq(records) {
		text, at, _ := strings.Cut(text, "@")
		key, value, _ := strings.Cut(text, "=")
		builder.Add(int64(len(at)), []byte(key), append([]byte(nil), value...))
	}
	batch := builder.Build()
	req := &kmsg.ProduceRequest{Acks: 1, Topics: []kmsg.ProduceRequestTopic{{
		Topic: "t", Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: s.partition, Records: batch}},
	}}}
	r, result := s.arrive(req), kmsg.ProduceResponseTopicPartition{Partition: s.partition}
	stored := Stored{s.image.Topics["t"], s.partition, true, batch, s.end, s.end + int64(batch.Count()), s.epoch, nil}
	if fate == "transactional" {
		stored.TransactionalID = new("x")
	}
	if fate == "refused" {
		result.ErrorCode = kerr.NotLeaderForPartition.Code
	} else {
		s.end = stored.To
		r.Stored(stored)
	}
	r.Leave(&Outcome{Body: req, Lost: fate == "lost", Reply: &kmsg.ProduceResponse{
		Topics: []kmsg.ProduceResponseTopic{{Topic: "t", Partitions: []kmsg.ProduceResponseTopicPartition{result}}},
	}})
	if fate == "lost" {
		s.reconnect()
	}
}

func (s *story) fill(records int) {
	for range records {
		s.send(fmt.Sprint("=", s.end), "acked")
	}
}

// join is how a consumer begins: it is told the group's offset, and fetches.
func (s *story) join(told, from, to int64) {
	s.ask(&kmsg.OffsetFetchRequest{Group: "g"}, &kmsg.OffsetFetchResponse{Topics: []kmsg.OffsetFetchResponseTopic{{
		Topic: "t", Partitions: []kmsg.OffsetFetchResponseTopicPartition{{Offset: told}},
	}}})
	s.fetch(from, to)
}

func (s *story) fetch(from, to int64) {
	f, req := activity.Fetched{Topic: "t", From: from, Next: to}, new(kmsg.FetchRequest)
	if from < s.start {
		f.Next, f.ErrorCode = from, kerr.OffsetOutOfRange.Code
	}
	s.arrive(req).Leave(&Outcome{Body: req, Fetched: []activity.Fetched{f}})
}

func (s *story) commit(member string, offset int64) {
	s.ask(&kmsg.OffsetCommitRequest{Group: "g", MemberID: member, Topics: []kmsg.OffsetCommitRequestTopic{{
		Topic: "t", Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: offset}},
	}}}, &kmsg.OffsetCommitResponse{Topics: []kmsg.OffsetCommitResponseTopic{{
		Topic: "t", Partitions: []kmsg.OffsetCommitResponseTopicPartition{{}},
	}}})
}

func (s *story) initTransactions() {
	s.ask(&kmsg.InitProducerIDRequest{TransactionalID: new("x"), TransactionTimeoutMillis: 1000}, &kmsg.InitProducerIDResponse{})
}

// commitTransaction writes one record and its marker.
func (s *story) commitTransaction() {
	s.send("=a", "transactional")
	s.end++
	s.compacted = append(s.compacted, s.end-1)
	s.ask(&kmsg.EndTxnRequest{TransactionalID: "x", Commit: true}, &kmsg.EndTxnResponse{})
}

// restamping sends as a client that does not name itself. Each step is RECORDS:FATE.
func (s *story) restamping(steps ...string) {
	s.software = ""
	for i, step := range steps {
		records, fate, _ := strings.Cut(step, ":")
		s.send(records+"@"+strings.Repeat("+", i), fate)
	}
}

func (s *story) asOperator(do func()) {
	s.operator = true
	do()
	s.operator = false
}

func (s *story) readFiveOfTen() { s.fill(10); s.join(-1, 0, 5); s.commit("m", 5) }

const blind = "a blind spot"

var stories = []struct {
	name, want string
	tell       func(s *story)
}{
	{"a retry after a lost reply", DuplicateWrite, func(s *story) { s.send("=a =b", "lost"); s.send("=a =b", "acked") }},
	{"a retry in a larger batch", DuplicateWrite, func(s *story) { s.send("=b", "lost"); s.send("=a =b =c", "acked") }},
	{"equal payloads", "", func(s *story) { s.send("=a", "acked"); s.send("=a", "acked") }},
	{"equal payloads, one reply lost", blind, func(s *story) { s.send("=a", "acked"); s.send("=a", "lost"); s.send("=a", "acked") }},
	{"equal payloads, the first reply lost", blind, func(s *story) { s.send("=a", "lost"); s.send("=a", "acked"); s.send("=a", "acked") }},
	{"a retry far from equal payloads", DuplicateWrite, func(s *story) {
		s.send("=a@1", "acked")
		s.send("=a@22", "acked")
		s.send("=b@333", "lost")
		s.send("=b@333", "acked")
	}},
	{"a retry of all that was in flight", DuplicateWrite + " " + ReorderedWrite, func(s *story) {
		s.send("=a", "refused")
		s.send("=b", "acked")
		s.send("=a", "acked")
		s.send("=b", "acked")
	}},
	{"an equal payload at a later time", "", func(s *story) { s.send("=a", "lost"); s.send("=a@later", "acked") }},
	{"a retry whose first copy was cut", "", func(s *story) { s.send("=a", "lost"); s.failOver(0); s.send("=a", "acked") }},
	{"a duplicate before a reset", DuplicateWrite, func(s *story) { s.send("=a", "lost"); s.send("=a", "acked"); s.AroundReset(nil)() }},
	{"a restamped retry", DuplicateWrite, func(s *story) { s.restamping("=a:lost", "=a:acked", "=b:acked") }},
	{"a restamped retry to another partition", DuplicateWrite, func(s *story) {
		s.restamping("=a:lost")
		s.partition = 1
		s.restamping("=a:acked")
	}},
	{"a restamped retry that was overtaken", ReorderedWrite, func(s *story) { s.restamping("=a:refused", "=b:acked", "=a:acked") }},
	{"restamped equal payloads", "", func(s *story) { s.restamping("=a:acked", "=a:acked") }},
	{"restamped equal payloads, the first reply lost", blind, func(s *story) { s.restamping("=a:lost", "=a:acked", "=a:acked") }},
	{"pairs from a client that does not retry", blind, func(s *story) {
		s.restamping("=a:lost", "=a:acked", "=b:acked", "=b:lost", "=c:acked")
	}},
	{"retries that swap places", ReorderedWrite, func(s *story) {
		s.send("=a", "refused")
		s.send("=b", "refused")
		s.send("=b", "acked")
		s.send("=a", "acked")
	}},
	{"an overtaken retry", ReorderedWrite, func(s *story) { s.send("=a", "refused"); s.send("=b", "acked"); s.send("=a", "acked") }},
	{"retries in order", "", func(s *story) {
		s.send("=a", "refused")
		s.send("=b", "refused")
		s.send("=a", "acked")
		s.send("=b", "acked")
	}},
	{"a cut write", AcknowledgedThenLost, func(s *story) { s.fill(3); s.failOver(2); s.fill(3) }},
	{"a clean failover", "", func(s *story) { s.fill(3); s.failOver(3) }},
	{"a commit past the fetch", SkippedByCommit, func(s *story) { s.readFiveOfTen(); s.commit("m", 10) }},
	{"a first commit past the fetch", SkippedByCommit, func(s *story) { s.fill(10); s.join(-1, 0, 5); s.commit("", 10) }},
	{"a commit over a compacted gap", "", func(s *story) { s.readFiveOfTen(); s.compacted = []int64{5}; s.commit("m", 6) }},
	{"a start at the latest", "", func(s *story) { s.fill(10); s.fetch(0, 3); s.join(-1, 10, 10); s.commit("m", 10) }},
	{"commits of what was fetched before a clear", "", func(s *story) {
		s.fill(10)
		s.join(-1, 0, 10)
		s.Clear()
		s.commit("m", 2)
		s.commit("m", 10)
	}},
	{"commits of what was fetched during a reset", "", func(s *story) {
		done := s.AroundReset(nil)
		s.asOperator(func() { s.fill(10) })
		s.fetch(0, 10)
		done()
		s.commit("m", 2)
		s.commit("m", 10)
	}},
	{"commits of what was fetched before the broker started", "", func(s *story) { s.end = 10; s.commit("m", 2); s.commit("m", 10) }},
	{"a skip over records from before the start", SkippedByCommit, func(s *story) { s.end = 10; s.join(-1, 0, 5); s.commit("m", 10) }},
	{"a skip in a spared topic", SkippedByCommit, func(s *story) {
		s.readFiveOfTen()
		s.AroundReset(map[string]bool{"t": true})()
		s.commit("m", 5)
		s.commit("m", 10)
	}},
	{"an operator's reset", "", func(s *story) { s.readFiveOfTen(); s.commit("", 10) }},
	{"retention past a group", ExpiredUnread, func(s *story) { s.readFiveOfTen(); s.start = 8 }},
	{"a group that comes back too late", ExpiredUnread, func(s *story) {
		s.readFiveOfTen()
		s.reconnect()
		s.start = 8
		s.join(5, 5, 5)
		s.fetch(10, 10)
		s.commit("m", 10)
	}},
	{"retention behind what was sent", "", func(s *story) { s.readFiveOfTen(); s.fetch(5, 10); s.start = 8 }},
	{"retention of a marker", "", func(s *story) {
		s.commitTransaction()
		s.join(-1, 0, 1)
		s.commit("m", 1)
		s.start = 2
		s.fill(1)
	}},
	{"retention of a transaction", ExpiredUnread, func(s *story) {
		s.commitTransaction()
		s.join(-1, 0, 1)
		s.commit("m", 1)
		s.commitTransaction()
		s.start = 4
	}},
	{"retention of records from before a clear", ExpiredUnread, func(s *story) { s.fill(10); s.Clear(); s.commit("m", 5); s.start = 8 }},
	{"a seek to what the group has read", "", func(s *story) { s.readFiveOfTen(); s.start = 5; s.fetch(0, 0) }},
	{"a fetch while records are being deleted", "", func(s *story) {
		s.readFiveOfTen()
		s.arrive(&kmsg.DeleteRecordsRequest{Topics: []kmsg.DeleteRecordsRequestTopic{{
			Topic: "t", Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: 8}},
		}}})
		s.start = 8
		s.fetch(5, 5)
	}},
	{"records deleted on purpose", "", func(s *story) {
		s.readFiveOfTen()
		s.start = 8
		s.ask(&kmsg.DeleteRecordsRequest{Topics: []kmsg.DeleteRecordsRequestTopic{{
			Topic: "t", Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{}},
		}}}, &kmsg.DeleteRecordsResponse{})
	}},
	{"an expired tombstone", ExpiredUnread, func(s *story) {
		s.send("k=v k=", "acked")
		s.join(-1, 0, 1)
		s.commit("m", 1)
		s.compacted = []int64{0, 1}
	}},
	{"a tombstone that a value replaced", "", func(s *story) {
		s.send("k=v k= k=w", "acked")
		s.join(-1, 0, 1)
		s.commit("m", 1)
		s.compacted = []int64{0, 1}
	}},
	{"a key that moves", KeyInTwoPartitions, func(s *story) { s.send("k=a", "acked"); s.partition = 1; s.send("k=b", "acked") }},
	{"a key that the lab placed", "note:" + KeyInTwoPartitions, func(s *story) {
		s.asOperator(func() { s.send("k=a", "acked") })
		s.partition = 1
		s.send("k=b", "acked")
	}},
	{"a key that moves after the lab placed it", KeyInTwoPartitions, func(s *story) {
		s.asOperator(func() { s.send("k=a", "acked") })
		s.send("k=b", "acked")
		s.partition = 1
		s.send("k=c", "acked")
	}},
	{"empty keys", "", func(s *story) { s.send("=a", "acked"); s.partition = 1; s.send("=b", "acked") }},
	{"a transaction open at the end", AbandonedTransaction, func(s *story) { s.send("=a", "transactional") }},
	{"one that a successor aborts", "", func(s *story) { s.initTransactions(); s.send("=a", "transactional"); s.initTransactions() }},
	{"one that timed out first", AbandonedTransaction, func(s *story) {
		s.initTransactions()
		s.send("=a", "transactional")
		s.skipped = time.Minute
		s.initTransactions()
	}},
	{"a restart before the commit", "note:" + DeliveredAgain, func(s *story) { s.readFiveOfTen(); s.fetch(5, 8); s.reconnect(); s.join(5, 5, 10) }},
	{"a member that stays", "note:" + NeverLeftGroup, func(s *story) { s.ask(&kmsg.JoinGroupRequest{}, &kmsg.JoinGroupResponse{}) }},
	{"a connection for each record", "note:" + ProducerPerRecord, func(s *story) {
		for range 10 {
			s.fill(1)
			s.reconnect()
		}
	}},
}

func TestEachStoryHasItsOneCodeOrNone(t *testing.T) {
	for _, c := range stories {
		s := newStory()
		c.tell(s)
		report := s.Report(true)
		var codes []string
		for _, f := range report.Findings {
			codes = append(codes, f.Code)
		}
		for _, f := range report.Notes {
			codes = append(codes, "note:"+f.Code)
		}
		for range report.BlindSpots {
			codes = append(codes, blind)
		}
		if strings.Join(codes, " ") != c.want {
			t.Errorf("%s: got %+v, want %q", c.name, report, c.want)
		}
	}
}

func TestADuplicateEquatesTwoRangesOnlyIfTheyHoldTheSameRecords(t *testing.T) {
	for retry, want := range map[string]string{
		"=a =b":    "offsets 0-1 again as 2-3,",
		"=a =b =c": "offsets 0-1 again, among 2-4,",
		"=a":       "offsets 0-1 again, among 2,",
		"=z =a":    "offsets 0-1 again, among 2-3,",
	} {
		s := newStory()
		s.send("=a =b", "lost")
		s.send(retry, "acked")
		if found := s.Report(true).Findings; len(found) != 1 || !strings.Contains(found[0].Text, want) {
			t.Errorf("%s: got %+v, want %q", retry, found, want)
		}
	}
}

func TestPastALimitItSaysSoAndDoesNotGuess(t *testing.T) {
	s := newStory()
	s.fill(1000)
	s.join(-1, 0, 1)
	for offset := int64(2); offset < 1000; offset += 2 {
		s.fetch(offset, offset+1)
	}
	s.commit("m", 0)
	s.commit("m", 100)
	if r := s.Report(false); len(r.BlindSpots) != 1 || r.Findings != nil {
		t.Errorf("got %+v", r)
	}
}

func TestSpansAreASetOfOffsets(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var set spans
		var want [60]bool
		for _, from := range rapid.SliceOf(rapid.Int64Range(0, 50)).Draw(t, "from") {
			s := span{from, from + rapid.Int64Range(1, 9).Draw(t, "length")}
			for set.add(s); s.from < s.to; s.from++ {
				want[s.from] = true
			}
		}
		for offset, present := range want {
			if got := set.gaps(span{int64(offset), int64(offset) + 1}) == nil; got != present {
				t.Fatalf("offset %d in %v: got %v", offset, set, got)
			}
			first, found := set.firstIn(span{int64(offset), int64(len(want))})
			if next := slices.Index(want[offset:], true); found != (next >= 0) || found && first != int64(offset+next) {
				t.Fatalf("from offset %d in %v: got %d", offset, set, first)
			}
		}
	})
}
