package audit

import (
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/traffic/activity"
)

// Request follows one request through the door. This file reads Kafka's messages, and passes them to the rules.
type Request struct {
	auditor *Auditor
	sender
	operator bool
	image    *metadata.Image
	batches  []*batch
}

// Arrival is a request before it is handled.
type Arrival struct {
	Client   string
	Software string // As the connection's ApiVersions request named it.
	Conn     Conn
	Operator bool // It comes from a verb of the lab.
	Body     kmsg.Request
	Image    *metadata.Image
}

// Outcome is what became of a request.
type Outcome struct {
	Body    kmsg.Request // Its byte fields are not looked at.
	Reply   kmsg.Response
	Fetched []activity.Fetched
	Took    time.Duration
	Lost    bool // The reply will not reach the client.
}

// Arrive must be followed by Leave.
func (a *Auditor) Arrive(in Arrival) *Request {
	from := sender{activity.ClipName(in.Client), in.Conn, libraryOf(in.Software, in.Client)}
	r := &Request{auditor: a, sender: from, operator: in.Operator, image: in.Image}
	if req, ok := in.Body.(*kmsg.ProduceRequest); ok && !in.Operator && req.Acks != 0 {
		for _, t := range req.Topics {
			for _, p := range t.Partitions {
				r.expect(r.topic(t.Topic, t.TopicID), p.Partition, p.Records)
			}
		}
	}
	if req, ok := in.Body.(*kmsg.DeleteRecordsRequest); ok {
		r.expectDeletion(req)
	}
	return r
}

// expectDeletion comes before the reply, since a consumer may find the records gone while the replicas catch up.
func (r *Request) expectDeletion(req *kmsg.DeleteRecordsRequest) {
	a := r.auditor
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, t := range req.Topics {
		for _, asked := range t.Partitions {
			p := a.partition(r.image.Topics[t.Topic], asked.Partition)
			if p == nil {
				continue
			}
			if end := a.cluster.End(p.Partition); asked.Offset < 0 {
				p.deletedUpTo = max(p.deletedUpTo, end)
			} else if asked.Offset <= end {
				p.deletedUpTo = max(p.deletedUpTo, asked.Offset)
			}
		}
	}
}

func (r *Request) topic(name string, id metadata.UUID) *metadata.Topic {
	if name != "" {
		return r.image.Topics[name]
	}
	return r.image.TopicByID(id)
}

// Leave sees the final outcome.
func (r *Request) Leave(o *Outcome) {
	a := r.auditor
	a.mu.Lock()
	defer a.mu.Unlock()
	if req, ok := o.Body.(*kmsg.ProduceRequest); ok {
		r.leaveProduce(req, o)
		return
	}
	for _, f := range o.Fetched {
		if p := a.partitionEvenInReset(r.image.Topics[f.Topic], f.Partition); p != nil && !o.Lost && f.From >= 0 {
			a.fetched(p, r.sender, f)
		}
	}
	r.leaveMembership(o)
	r.leaveTransaction(o)
	r.leaveOffsets(o)
	r.leaveDeletion(o)
}

func (r *Request) leaveProduce(req *kmsg.ProduceRequest, o *Outcome) {
	acknowledged := map[Partition]bool{}
	if resp, ok := o.Reply.(*kmsg.ProduceResponse); ok && !o.Lost {
		for _, t := range resp.Topics {
			for _, p := range t.Partitions {
				if topic := r.topic(t.Topic, t.TopicID); topic != nil && p.ErrorCode == 0 {
					acknowledged[Partition{topic.ID, topic.Name, p.Partition}] = true
				}
			}
		}
	}
	late := req.TimeoutMillis > 0 && o.Took.Milliseconds() > int64(req.TimeoutMillis)
	for _, b := range r.batches {
		r.auditor.answered(b, acknowledged[b.partition.Partition], late, req.Acks)
	}
}

func (r *Request) leaveOffsets(o *Outcome) {
	a := r.auditor
	switch resp := o.Reply.(type) {
	case *kmsg.OffsetCommitResponse:
		req := o.Body.(*kmsg.OffsetCommitRequest)
		stored := map[*partition]bool{}
		for _, t := range resp.Topics {
			for _, p := range t.Partitions {
				stored[a.partition(r.topic(t.Topic, t.TopicID), p.Partition)] = p.ErrorCode == 0
			}
		}
		for _, t := range req.Topics {
			for _, asked := range t.Partitions {
				if p := a.partition(r.topic(t.Topic, t.TopicID), asked.Partition); p != nil && stored[p] {
					a.committed(commit{p, req.Group, r.client, asked.Offset, req.MemberID != "", r.operator})
				}
			}
		}
	case *kmsg.DeleteGroupsResponse:
		a.forgetGroups(resp)
	case *kmsg.OffsetFetchResponse:
		for _, t := range resp.Topics {
			for _, p := range t.Partitions {
				r.toldOffset(o.Body.(*kmsg.OffsetFetchRequest).Group, r.image.Topics[t.Topic], p.Partition, p.Offset, p.ErrorCode)
			}
		}
		for _, g := range resp.Groups {
			for _, t := range g.Topics {
				for _, p := range t.Partitions {
					r.toldOffset(g.Group, r.topic(t.Topic, t.TopicID), p.Partition, p.Offset, p.ErrorCode)
				}
			}
		}
	}
}

func (r *Request) toldOffset(group string, topic *metadata.Topic, index int32, offset int64, code int16) {
	if p := r.auditor.partition(topic, index); p != nil && code == 0 && !r.operator {
		r.auditor.toldOffset(p, group, r.client, offset)
	}
}

// leaveDeletion notes what was removed on purpose.
func (r *Request) leaveDeletion(o *Outcome) {
	a := r.auditor
	switch req := o.Body.(type) {
	case *kmsg.DeleteRecordsRequest:
		for _, t := range req.Topics {
			for _, asked := range t.Partitions {
				if p := a.partition(r.image.Topics[t.Topic], asked.Partition); p != nil {
					p.deletedUpTo = max(p.deletedUpTo, a.cluster.Start(p.Partition))
				}
			}
		}
	case *kmsg.OffsetDeleteRequest:
		if resp, ok := o.Reply.(*kmsg.OffsetDeleteResponse); ok {
			for _, t := range resp.Topics {
				for _, deleted := range t.Partitions {
					if p := a.partition(r.image.Topics[t.Topic], deleted.Partition); p != nil && deleted.ErrorCode == 0 {
						delete(p.groups, req.Group)
					}
				}
			}
		}
	}
}

func (a *Auditor) forgetGroups(resp *kmsg.DeleteGroupsResponse) {
	for _, g := range resp.Groups {
		for _, p := range a.partitions {
			if g.ErrorCode == 0 {
				delete(p.groups, g.Group)
			}
		}
	}
}
