package chaos

import (
	"cmp"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/traffic/activity"
	"github.com/minikafka/minikafka/internal/traffic/fault"
	"github.com/minikafka/minikafka/protocol/record"
)

// menu is what may befall the requests of one API.
type menu struct {
	refusal *kerr.Error
	kinds   []Kind
}

var (
	onWrites       = []Kind{LostRequest, LostReply, LostReply, Error, Delay, MoveLeader, KillNode}
	onReads        = []Kind{LostRequest, LostReply, Error, Delay, MoveLeader}
	onCommits      = []Kind{LostRequest, LostReply, Error, Delay, MoveCoordinator, Rebalance}
	onTransactions = []Kind{LostRequest, LostReply, Error, Delay, MoveCoordinator}
	onOthers       = []Kind{LostRequest, LostReply, Error, Delay}
)

// menuOf spares logins and admin requests, which a test's set-up sends and few clients retry.
func menuOf(api kmsg.Key) menu {
	switch api {
	case kmsg.Produce:
		return menu{kerr.NotLeaderForPartition, onWrites}
	case kmsg.Fetch, kmsg.ShareFetch, kmsg.ShareAcknowledge:
		return menu{kerr.NotLeaderForPartition, onReads}
	case kmsg.OffsetCommit, kmsg.Heartbeat, kmsg.ConsumerGroupHeartbeat, kmsg.ShareGroupHeartbeat,
		kmsg.StreamsGroupHeartbeat:
		return menu{kerr.NotCoordinator, onCommits}
	case kmsg.AddPartitionsToTxn, kmsg.AddOffsetsToTxn, kmsg.TxnOffsetCommit, kmsg.EndTxn:
		return menu{kerr.NotCoordinator, onTransactions}
	case kmsg.JoinGroup, kmsg.SyncGroup:
		return menu{kerr.NotCoordinator, onOthers}
	case kmsg.OffsetFetch: // After NOT_COORDINATOR, librdkafka does not ask again, and reads nothing until it rejoins.
		return menu{kerr.CoordinatorLoadInProgress, onOthers}
	case kmsg.InitProducerID: // KafkaJS fails to connect if it is lost.
		return menu{kerr.CoordinatorLoadInProgress, []Kind{Error, Delay}}
	}
	return menu{}
}

// ruleFor returns nil for a shake, and for a fault from which not even a good client would recover in time.
func ruleFor(kind Kind, req kmsg.Request, refusal *kerr.Error, pause time.Duration) *fault.Rule {
	harmful := false
	switch req := req.(type) {
	case *kmsg.ProduceRequest: // With acks=0, nothing is retried.
		harmful = req.Acks == 0 || kind == Error && beginsSequence(req)
	case *kmsg.FetchRequest:
		if req.SessionEpoch > 0 { // It does not name all its partitions.
			refusal = kerr.FetchSessionIDNotFound
		}
	case *kmsg.JoinGroupRequest: // The group would wait a whole session for a member that never learnt its id.
		harmful = kind == LostReply && req.MemberID == ""
	case *kmsg.ConsumerGroupHeartbeatRequest: // A member says goodbye once.
		harmful = req.MemberEpoch < 0 || kind == LostReply && req.MemberID == ""
	case *kmsg.ShareGroupHeartbeatRequest:
		harmful = req.MemberEpoch < 0
	case *kmsg.StreamsGroupHeartbeatRequest:
		harmful = req.MemberEpoch < 0
	case *kmsg.ShareFetchRequest: // A session is closed once, too.
		harmful = req.ShareSessionEpoch < 0
		if len(req.Topics) == 0 {
			refusal = kerr.ShareSessionNotFound
		}
	case *kmsg.ShareAcknowledgeRequest:
		harmful = req.ShareSessionEpoch < 0
	}
	rule := &fault.Rule{API: kmsg.Key(req.Key())}
	switch {
	case kind == Delay:
		rule.Delay = pause
	case harmful:
		return nil
	case kind == Error:
		rule.Error = refusal
	case kind == LostRequest:
		rule.DropRequest = true
	case kind == LostReply:
		rule.DropResponse = true
	default:
		return nil
	}
	return rule
}

// beginsSequence finds a producer's first batch. If that alone were refused, the log could begin with the second.
func beginsSequence(req *kmsg.ProduceRequest) bool {
	for _, t := range req.Topics {
		for _, p := range t.Partitions {
			if b, err := record.Only(p.Records); err == nil && b.BaseSequence() == 0 && b.ProducerID() >= 0 {
				return true
			}
		}
	}
	return false
}

func describe(rule *fault.Rule) string {
	switch {
	case rule.DropRequest:
		return "closed the connection before the work"
	case rule.DropResponse:
		return "did the work, and closed the connection instead of replying"
	case rule.Error != nil:
		return "answered " + activity.ErrorName(rule.Error.Code)
	}
	return "held it for " + rule.Delay.String()
}

// Target is what a request is about, as far as a shake needs to know.
type Target struct {
	Topic           string
	Partition       int32
	Group           string
	TransactionalID string
}

func targetOf(from fault.Origin, req kmsg.Request) (t Target) {
	switch req := req.(type) {
	case *kmsg.ProduceRequest:
		if len(req.Topics) > 0 && len(req.Topics[0].Partitions) > 0 {
			first := req.Topics[0]
			t.Topic, t.Partition = cmp.Or(first.Topic, from.TopicName(first.TopicID)), first.Partitions[0].Partition
		}
	case *kmsg.FetchRequest:
		if len(req.Topics) > 0 && len(req.Topics[0].Partitions) > 0 {
			first := req.Topics[0]
			t.Topic, t.Partition = cmp.Or(first.Topic, from.TopicName(first.TopicID)), first.Partitions[0].Partition
		}
	case *kmsg.ShareFetchRequest:
		if len(req.Topics) > 0 && len(req.Topics[0].Partitions) > 0 {
			t.Topic, t.Partition = from.TopicName(req.Topics[0].TopicID), req.Topics[0].Partitions[0].Partition
		}
	case *kmsg.ShareAcknowledgeRequest:
		if len(req.Topics) > 0 && len(req.Topics[0].Partitions) > 0 {
			t.Topic, t.Partition = from.TopicName(req.Topics[0].TopicID), req.Topics[0].Partitions[0].Partition
		}
	case *kmsg.ShareGroupHeartbeatRequest:
		t.Group = req.GroupID
	case *kmsg.StreamsGroupHeartbeatRequest:
		t.Group = req.Group
	case *kmsg.OffsetCommitRequest:
		t.Group = req.Group
	case *kmsg.HeartbeatRequest:
		t.Group = req.Group
	case *kmsg.ConsumerGroupHeartbeatRequest:
		t.Group = req.Group
	case *kmsg.TxnOffsetCommitRequest:
		t.Group = req.Group
	case *kmsg.AddPartitionsToTxnRequest:
		t.TransactionalID = req.TransactionalID
	case *kmsg.AddOffsetsToTxnRequest:
		t.TransactionalID = req.TransactionalID
	case *kmsg.EndTxnRequest:
		t.TransactionalID = req.TransactionalID
	}
	return t
}
