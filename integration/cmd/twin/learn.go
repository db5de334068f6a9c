//go:build unix

package main

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

// learn keeps from an answer what a client would.
func (g *generator) learn(req kmsg.Request, resp kmsg.Response) {
	switch resp := resp.(type) {
	case *kmsg.CreateTopicsResponse:
		g.barrier()
		for _, t := range resp.Topics {
			listed := must[*kmsg.MetadataResponse](g.side, &kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{{Topic: &t.Topic}}})
			if listed.Topics[0].ErrorCode == 0 {
				g.topicIDs[t.Topic] = listed.Topics[0].TopicID
			}
		}
	case *kmsg.InitProducerIDResponse:
		if resp.ErrorCode == 0 {
			g.producers[g.txn] = producer{resp.ProducerID, resp.ProducerEpoch}
		}
	case *kmsg.EndTxnResponse:
		if resp.ErrorCode == 0 && resp.Version >= 5 {
			g.producers[g.txn] = producer{resp.ProducerID, resp.ProducerEpoch}
		}
	case *kmsg.ProduceResponse:
		g.learnSequence(req.(*kmsg.ProduceRequest), resp)
	case *kmsg.JoinGroupResponse:
		switch resp.ErrorCode {
		case 0, kerr.MemberIDRequired.Code:
			g.members[g.group] = member{resp.MemberID, resp.Generation}
		case kerr.UnknownMemberID.Code:
			delete(g.members, g.group)
		}
	case *kmsg.ConsumerGroupHeartbeatResponse:
		if id := req.(*kmsg.ConsumerGroupHeartbeatRequest).MemberID; id != ownMemberID {
			g.learnInTeam(id, resp)
		} else if resp.ErrorCode == 0 && resp.MemberEpoch > 0 {
			g.members[g.group] = member{ownMemberID, resp.MemberEpoch}
		} else if resp.ErrorCode == 0 {
			delete(g.members, g.group)
		}
	}
}

func (g *generator) learnInTeam(id string, resp *kmsg.ConsumerGroupHeartbeatResponse) {
	g.members[id] = (member{id, max(resp.MemberEpoch, 0)})
	if resp.Assignment != nil {
		g.owned[id] = nil
		for _, t := range resp.Assignment.Topics {
			g.owned[id] = append(g.owned[id], kmsg.ConsumerGroupHeartbeatRequestTopic{TopicID: t.TopicID, Partitions: t.Partitions})
		}
	}
}

func (g *generator) learnSequence(req *kmsg.ProduceRequest, resp *kmsg.ProduceResponse) {
	if len(g.written) != 1 || len(resp.Topics) != 1 || resp.Topics[0].Partitions[0].ErrorCode != 0 {
		return
	}
	if b := kit.Batches(req.Topics[0].Partitions[0].Records); len(b) > 0 && b[0].ProducerID >= 0 {
		g.sequences[g.written[0]] = b[0].FirstSequence + b[0].NumRecords
	}
}
