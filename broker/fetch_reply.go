package broker

import (
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/traffic/activity"
	"github.com/minikafka/minikafka/protocol"
)

// fetchReply answers a Fetch. Its records stay in their files, which its session keeps open until release.
type fetchReply struct {
	protocol.FetchResponse
	slots       []*fetchSlot // One for each of Partitions, except for those at the end that a fault has refused.
	recordBytes int
	forConsumer bool
	summed      []activity.Fetched

	sessions *fetchSessions
	session  *fetchSession
}

var fetchReplies = sync.Pool{New: func() any { return new(fetchReply) }}

func newFetchReply(sessions *fetchSessions, session *fetchSession) *fetchReply {
	reply := fetchReplies.Get().(*fetchReply)
	reply.sessions, reply.session = sessions, session
	return reply
}

func (f *fetchReply) release() {
	f.sessions.release(f.session)
	clear(f.Partitions)
	clear(f.slots)
	*f = fetchReply{
		FetchResponse: protocol.FetchResponse{Partitions: f.Partitions[:0]}, slots: f.slots[:0],
		summed: f.summed[:0],
	}
	fetchReplies.Put(f)
}

// fill lists the partitions that have something to report.
func (f *fetching) fill(reply *fetchReply) {
	reply.Version, reply.recordBytes, reply.forConsumer = f.Version, f.bytes, f.replica < 0
	if !f.session.empty() { // An empty one ends here.
		reply.SessionID = f.session.id
	}
	for _, s := range f.session.round {
		told := s.told
		told.End = s.found.Offsets.End // No reply states it.
		hasNews := s.err != nil || s.preferred != nil || s.found.SizeBytes > 0 || s.found.Diverged || s.found.Offsets != told
		if !f.session.incremental || hasNews {
			reply.slots = append(reply.slots, s)
			reply.Partitions = append(reply.Partitions, f.describe(s, &reply.FetchResponse))
			s.told = s.found.Offsets
		}
	}
	reply.Partitions = append(reply.Partitions, f.refusedFetches...)
}

// fillNothing answers a consumer that is over its quota. What was found stays in the round, for its next request.
func (f *fetching) fillNothing(reply *fetchReply) {
	reply.Version = f.Version
	if f.session.incremental {
		reply.SessionID = f.session.id
	}
}

func (f *fetching) describe(s *fetchSlot, resp *protocol.FetchResponse) protocol.FetchPartition {
	p := protocol.FetchPartition{
		Topic: s.key.topic, TopicID: s.key.topicID, Index: s.key.index, ErrorCode: protocol.Code(s.err),
		HighWatermark: -1, LastStable: -1, LogStart: -1,
	}
	offsets := s.found.Offsets
	if s.err != nil {
		if f.replica >= 0 && p.ErrorCode == kerr.OffsetOutOfRange.Code {
			p.LogStart = int64(offsets.Start) // Where the follower must begin again.
		}
		f.hintAtLeader(s, &p, resp)
		return p
	}
	p.HighWatermark, p.LastStable = int64(offsets.HighWatermark), int64(offsets.LastStable)
	p.LogStart, p.RecordBytes = int64(offsets.Start), s.found.SizeBytes
	p.Preferred = s.preferred
	if s.found.Diverged {
		p.Diverging = &kmsg.FetchResponseTopicPartitionDivergingEpoch{
			Epoch: int32(s.found.Epoch), EndOffset: int64(s.found.EpochEnd),
		}
	}
	if f.req.IsolationLevel == readCommitted {
		p.Aborted = make([]kmsg.FetchResponseTopicPartitionAbortedTransaction, len(s.found.Aborted))
		for i, aborted := range s.found.Aborted {
			p.Aborted[i].ProducerID, p.Aborted[i].FirstOffset = aborted.ProducerID, int64(aborted.FirstOffset)
		}
	}
	return p
}

func (f *fetching) hintAtLeader(s *fetchSlot, p *protocol.FetchPartition, resp *protocol.FetchResponse) {
	state := f.knownTopic(s.key).Partition(s.key.index)
	if leader, ok := f.leaderHint(p.ErrorCode, state); ok && f.Version >= 16 {
		p.Leader = &kmsg.FetchResponseTopicPartitionCurrentLeader{LeaderID: state.Leader, LeaderEpoch: state.LeaderEpoch}
		if !slices.ContainsFunc(resp.Brokers, func(b kmsg.FetchResponseBroker) bool { return b.NodeID == leader.NodeID }) {
			resp.Brokers = append(resp.Brokers, kmsg.FetchResponseBroker(leader))
		}
	}
}
