package broker

import (
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/traffic/activity"
	"github.com/minikafka/minikafka/internal/traffic/chaos"
	"github.com/minikafka/minikafka/internal/traffic/fault"
	"github.com/minikafka/minikafka/protocol"
)

var errInjected = errors.New("a fault that was added says so")

// handleInjecting handles a client's request while a fault covers its API, or chaos is on, or both. Chaos gets what the
// faults leave of it.
func (r *request) handleInjecting(faults *fault.Set, plan *chaos.Plan) outcome {
	var v fault.Verdict
	source := activity.ByChaos
	if faults.Covers(r.Key) {
		if refusal := r.makeExplicit(); refusal != nil {
			r.notes.why = "a fault on Fetch ends sessions, to see which partitions they read"
			return replyWith(refusal)
		}
		v = faults.Judge(r.origin(), r.body)
	}
	if v.Refusal != nil {
		source = activity.ByFault
	}
	if plan != nil && !r.notes.extra && !v.Whole && !v.DropRequest {
		v = v.And(r.drawChaos(plan))
	}
	return r.applyVerdict(v, source)
}

func (r *request) drawChaos(plan *chaos.Plan) fault.Verdict {
	rule := plan.Draw(r.origin(), r.body, !r.caller.worked)
	r.caller.worked = r.caller.worked || r.api.needs != anyone
	if rule == nil {
		return fault.Verdict{}
	}
	var one fault.Set
	_, _ = one.Add(*rule) // It has room.
	return one.Judge(r.origin(), r.body)
}

// tellChaos lets it see whether a client has met one of its shakes.
func (r *request) tellChaos(plan *chaos.Plan, o *outcome) {
	plan.Answered(r.origin(), r.body, func() (codes []int16) {
		switch {
		case r.notes.injection != "":
		case o.fetched != nil:
			for _, p := range o.fetched.Partitions {
				codes = append(codes, p.ErrorCode)
			}
		case o.reply != nil:
			codes = activity.ErrorCodes(o.reply)
		}
		return codes
	})
}

func (r *request) origin() fault.Origin {
	return fault.Origin{Node: r.view.Config.NodeID, ClientID: r.ClientID, TopicName: r.topicName}
}

func (r *request) applyVerdict(v fault.Verdict, source activity.Injection) outcome {
	r.notes.fault = v.String()
	if v.Refusal != nil {
		r.notes.injection = source
	}
	if v.Delay > 0 {
		r.caller.sendEarlier()
		select {
		case <-time.After(v.Delay):
		case <-v.Cleared:
		case <-r.ctx.Done():
			return hangUp(r.ctx.Err())
		}
		r.view = r.door.view()
	}
	if v.DropRequest {
		return hangUp(errInjected)
	}
	o := r.handleRest(v)
	if v.DropResponse {
		o.withheld, o.hangUp = true, errInjected
	}
	return o
}

// makeExplicit makes a request name all the topics that it is about, so that rules can match them.
func (r *request) makeExplicit() (refusal kmsg.Response) {
	switch req := r.body.(type) {
	case *kmsg.FetchRequest: // A client whose session is gone sends full requests.
		if req.Version >= 7 && req.SessionEpoch > openingEpoch {
			return &kmsg.FetchResponse{Version: req.Version, ErrorCode: kerr.FetchSessionIDNotFound.Code}
		}
		req.SessionEpoch = closingEpoch
	case *kmsg.ShareFetchRequest:
		r.nameSessionPartitions(req)
	case *kmsg.MetadataRequest:
		if asksForAllTopics(req) {
			req.Topics = []kmsg.MetadataRequestTopic{}
			for _, t := range r.view.SortedTopics() {
				if r.may(t.Name) {
					req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: &t.Name})
				}
			}
		}
	}
	return nil
}

func (r *request) topicName(id [16]byte) string {
	if t := r.view.TopicByID(id); t != nil {
		return t.Name
	}
	return ""
}

// handleRest does what the faults have left of a request, and adds their refusals to its response.
func (r *request) handleRest(v fault.Verdict) outcome {
	if v.Refusal == nil {
		return r.api.handle(r)
	}
	switch req := r.body.(type) {
	case *kmsg.FetchRequest:
		return r.refuseFetch(req, v)
	case *kmsg.ShareFetchRequest, *kmsg.ShareAcknowledgeRequest:
		return r.refuseSharing(v.Refusal)
	case *kmsg.MetadataRequest: // Even a refusal lists the brokers, and only one error is meant for the whole response.
		req.Version = max(req.Version, 1) // At version 0, no topics would mean all.
		resp := r.api.handle(r).reply.(*kmsg.MetadataResponse)
		if refusal := v.Refusal.(*kmsg.MetadataResponse); refusal.ErrorCode == kerr.RebootstrapRequired.Code {
			resp.ErrorCode = refusal.ErrorCode
		}
		resp.Version = r.Version
		return replyWith(fault.Merge(resp, v.Refusal))
	case *kmsg.ProduceRequest:
		if req.Acks == acksNone {
			return outcome{reply: r.api.handle(r).with(v.Refusal).reply, withheld: true, hangUp: errInjected}
		}
	}
	if v.Whole {
		return replyWith(v.Refusal)
	}
	return r.api.handle(r).with(v.Refusal)
}

// with adds the parts that a fault has refused to the reply.
func (o outcome) with(refusal kmsg.Response) outcome {
	if o.pending != nil { // The writes point into the reply, so it must not grow before they end.
		o.pending.refusedByFault = refusal
	} else if o.reply != nil {
		fault.Merge(o.reply, refusal)
	}
	return o
}

// refuseFetch reports an error for each partition, as a broker does, unless it is one about the session.
func (r *request) refuseFetch(req *kmsg.FetchRequest, v fault.Verdict) outcome {
	refusal := v.Refusal.(*kmsg.FetchResponse)
	if code := refusal.ErrorCode; code == kerr.FetchSessionIDNotFound.Code || code == kerr.InvalidFetchSessionEpoch.Code {
		return replyWith(&kmsg.FetchResponse{Version: req.Version, ErrorCode: code})
	}
	for _, t := range refusal.Topics {
		for _, p := range t.Partitions {
			r.refusedFetches = append(r.refusedFetches, protocol.FetchPartition{
				Topic: t.Topic, TopicID: t.TopicID, Index: p.Partition, ErrorCode: p.ErrorCode,
				HighWatermark: -1, LastStable: -1, LogStart: -1,
			})
		}
	}
	req.MaxWaitMillis = 0
	return r.api.handle(r)
}
