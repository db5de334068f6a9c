package broker

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/fault"
	"github.com/minikafka/minikafka/protocol"
)

var errInjected = errors.New("a fault that was added says so")

// handleWithFaults is the handler of an API for which a test has added faults. Other nodes are spared them.
func (r *request) handleWithFaults(faults *fault.Set, req kmsg.Request) kmsg.Response {
	if string(r.ClientID) == protocol.PeerClientID || r.conn.listener.Controller {
		return r.api.handle(r, req)
	}
	if refusal := r.spellOut(req); refusal != nil {
		return refusal
	}
	v := faults.Judge(fault.Origin{Node: r.view.Config.NodeID, ClientID: string(r.ClientID), TopicName: r.topicName}, req)
	if v.Delay > 0 || v.DropResponse {
		r.conn.replies.settle()
	}
	if v.Delay > 0 {
		select {
		case <-time.After(v.Delay):
		case <-v.Cleared:
		case <-r.ctx.Done():
			return r.hangUp(r.ctx.Err())
		}
		r.view = r.conn.server.view()
	}
	if v.DropRequest {
		return r.hangUp(errInjected)
	}
	r.conn.replies.muted = v.DropResponse
	resp := r.handleRest(req, v)
	if !v.DropResponse {
		return resp
	}
	if r.await != nil {
		r.await(r.ctx)
	}
	return r.hangUp(errInjected)
}

// spellOut makes a request name all that it is about, so that rules can match it.
func (r *request) spellOut(req kmsg.Request) (refusal kmsg.Response) {
	switch req := req.(type) {
	case *kmsg.FetchRequest: // A client whose session is gone sends full requests.
		if req.Version >= 7 && req.SessionEpoch > openingEpoch {
			return &kmsg.FetchResponse{Version: req.Version, ErrorCode: kerr.FetchSessionIDNotFound.Code}
		}
		req.SessionEpoch = closingEpoch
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
func (r *request) handleRest(req kmsg.Request, v fault.Verdict) kmsg.Response {
	if v.Refusal == nil {
		return r.api.handle(r, req)
	}
	switch req := req.(type) {
	case *kmsg.FetchRequest:
		return r.refuseFetch(req, v)
	case *kmsg.MetadataRequest: // Even a refusal lists the brokers, and only one error is meant for the whole response.
		req.Version = max(req.Version, 1) // At version 0, no topics would mean all.
		resp := r.api.handle(r, req).(*kmsg.MetadataResponse)
		if refusal := v.Refusal.(*kmsg.MetadataResponse); refusal.ErrorCode == kerr.RebootstrapRequired.Code {
			resp.ErrorCode = refusal.ErrorCode
		}
		resp.Version = r.Version
		return fault.Merge(resp, v.Refusal)
	case *kmsg.ProduceRequest:
		if req.Acks == acksNone {
			r.api.handle(r, req)
			return r.hangUp(errInjected)
		}
	}
	if v.Whole {
		return v.Refusal
	}
	resp := r.api.handle(r, req)
	if await := r.await; await != nil { // The waiting writes point into the response, so it must not grow before then.
		r.await = func(ctx context.Context) {
			await(ctx)
			fault.Merge(resp, v.Refusal)
		}
		return resp
	}
	if resp == nil {
		return nil
	}
	return fault.Merge(resp, v.Refusal)
}

// refuseFetch reports an error for each partition, as a broker does, unless it is one about the session.
func (r *request) refuseFetch(req *kmsg.FetchRequest, v fault.Verdict) kmsg.Response {
	refusal := v.Refusal.(*kmsg.FetchResponse)
	if code := refusal.ErrorCode; code == kerr.FetchSessionIDNotFound.Code || code == kerr.InvalidFetchSessionEpoch.Code {
		return &kmsg.FetchResponse{Version: req.Version, ErrorCode: code}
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
	return r.api.handle(r, req)
}
