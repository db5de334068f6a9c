package broker

// This file has what ShareFetch and ShareAcknowledge have in common.

import (
	"cmp"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/share"
	"github.com/minikafka/minikafka/broker/internal/sharestate"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/protocol/record"
	"github.com/minikafka/minikafka/replication"
)

const (
	maxShareMemberIDBytes = 36 // As in Kafka: that of a UUID.
	maxGroupIDBytes       = 1<<15 - 1
)

// sharing is one request of a share session.
type sharing struct {
	*request
	req      *kmsg.ShareFetchRequest
	session  *share.Session
	settings config.ShareGroup
	states   shareStates

	answers  map[sharestate.Key]*shareAnswer
	answered []sharestate.Key // In order.
	urgent   bool             // There are records or an error to send.
}

func (b *Broker) beginSharing(r *request, req *kmsg.ShareFetchRequest) (s *sharing, err error) {
	s = &sharing{request: r, req: req, states: shareStates{b}, answers: map[sharestate.Key]*shareAnswer{}}
	if err := cmp.Or(r.checkFeature(shareFeature), s.check()); err != nil {
		return s, err
	}
	s.settings = catalog{r.view}.ShareConfig(*req.GroupID)
	if req.ShareSessionEpoch == share.OpeningEpoch {
		s.session, err = b.coordinators.shareSessions.Open(r.ctx, *req.GroupID, *req.MemberID)
	} else {
		s.session, err = b.coordinators.shareSessions.Resume(*req.GroupID, *req.MemberID, req.ShareSessionEpoch)
	}
	return s, err
}

func (s *sharing) check() error {
	req, opens := s.req, s.req.ShareSessionEpoch == share.OpeningEpoch
	hasAcks := func(p kmsg.ShareFetchRequestTopicPartition) bool { return len(p.AcknowledgementBatches) > 0 }
	switch {
	case req.GroupID == nil || *req.GroupID == "" || len(*req.GroupID) > maxGroupIDBytes:
		return protocol.Errorf(kerr.InvalidRequest, "GroupId is missing or too long.")
	case !s.may(*req.GroupID):
		return kerr.GroupAuthorizationFailed
	case req.MemberID == nil || *req.MemberID == "" || len(*req.MemberID) > maxShareMemberIDBytes:
		return protocol.Errorf(kerr.InvalidRequest, "MemberId must have 1 to %d characters.", maxShareMemberIDBytes)
	case opens && s.Key == kmsg.ShareAcknowledge:
		return kerr.InvalidShareSessionEpoch
	case opens && slices.ContainsFunc(req.Topics, func(t kmsg.ShareFetchRequestTopic) bool {
		return slices.ContainsFunc(t.Partitions, hasAcks)
	}):
		return protocol.Errorf(kerr.InvalidRequest, "The first request of a session cannot acknowledge.")
	case req.IsRenewAck && req.MaxBytes|req.MinBytes|req.MaxRecords|req.MaxWaitMillis != 0:
		return protocol.Errorf(kerr.InvalidRequest, "A renewal must have 0 for MaxBytes, MinBytes, MaxRecords and MaxWaitMs.")
	}
	return nil
}

func (s *sharing) key(topicID [16]byte, index int32) sharestate.Key {
	return sharestate.Key{Group: *s.req.GroupID, TopicID: topicID, Partition: index}
}

func (s *sharing) answer(k sharestate.Key) *shareAnswer {
	if s.answers[k] == nil {
		s.answers[k], s.answered = &shareAnswer{Partition: k.Partition, Records: []byte{}}, append(s.answered, k)
	}
	return s.answers[k]
}

func (s *sharing) response() *kmsg.ShareFetchResponse {
	resp := &kmsg.ShareFetchResponse{
		Version: s.Version, AcquisitionLockTimeoutMillis: int32(s.settings.LockDuration.Milliseconds()),
	}
	places := map[[16]byte]int{}
	for _, k := range s.answered {
		if _, listed := places[k.TopicID]; !listed {
			places[k.TopicID] = len(resp.Topics)
			resp.Topics = append(resp.Topics, kmsg.ShareFetchResponseTopic{TopicID: k.TopicID})
		}
		s.hintAtLeader(k, resp)
		topic := &resp.Topics[places[k.TopicID]]
		topic.Partitions = append(topic.Partitions, *s.answers[k])
	}
	return resp
}

func (s *sharing) hintAtLeader(k sharestate.Key, resp *kmsg.ShareFetchResponse) {
	answer, code := s.answers[k], kerr.NotLeaderForPartition.Code
	if answer.ErrorCode != code && answer.AcknowledgeErrorCode != code {
		return
	}
	state := s.view.TopicByID(k.TopicID).Partition(k.Partition)
	answer.CurrentLeader.LeaderID, answer.CurrentLeader.LeaderEpoch = -1, -1
	if leader, ok := s.leaderHint(code, state); ok {
		answer.CurrentLeader.LeaderID, answer.CurrentLeader.LeaderEpoch = state.Leader, state.LeaderEpoch
		isLeader := func(node kmsg.ShareFetchResponseNodeEndpoint) bool { return node.NodeID == leader.NodeID }
		if !slices.ContainsFunc(resp.NodeEndpoints, isLeader) {
			resp.NodeEndpoints = append(resp.NodeEndpoints, kmsg.ShareFetchResponseNodeEndpoint(leader))
		}
	}
}

// ledLog is a partition as package share reads it.
type ledLog struct {
	*replication.Partition
	epoch  record.LeaderEpoch
	states stateTopic
}

func (s *sharing) ledLog(k sharestate.Key) (l ledLog, err error) {
	l.states = s.states.topic()
	topic, err := s.readableTopic("", k.TopicID, true)
	if err == nil {
		l.Partition, err = s.view.Local(topic, k.Partition)
	}
	if err == nil {
		_, l.epoch, _, err = l.Position(replication.AnyEpoch)
	}
	return l, err
}

func (l ledLog) Epoch() int32 { return int32(l.epoch) }

func (l ledLog) IsOutdated() bool { return l.states.isReplaced() }

func (l ledLog) Offsets() (log.Offsets, error) {
	offsets, _, watermarkKnown, err := l.Position(l.epoch)
	if err == nil && !watermarkKnown {
		err = kerr.OffsetNotAvailable
	}
	return offsets, err
}

func (l ledLog) Read(from int64, maxBytes int, atLeastOne, readCommitted bool) (log.Range, error) {
	found, err := l.Partition.Read(replication.Fetch{
		Offset: record.Offset(from), LeaderEpoch: l.epoch, LastEpoch: replication.AnyEpoch,
		MaxBytes: maxBytes, AtLeastOne: atLeastOne, ReadCommitted: readCommitted, Replica: consumerReplica,
	})
	return found.Range, err
}

func (l ledLog) OffsetAt(t time.Time) (int64, error) {
	found, err := l.Log().OffsetForTime(max(t.UnixMilli(), 0))
	return int64(found.Offset), replication.WithCode(err)
}
