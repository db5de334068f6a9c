package broker

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/auth"
	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/internal/traffic/activity"
	"github.com/minikafka/minikafka/protocol/record"
)

// This file tells the activity recorder what passes the door.

// ownClientID is the name in the trace for records that were written with the lab's own produce.
const ownClientID = "minikafka"

// notes are what handlers find out about a request that its reply has no place for.
type notes struct {
	watched   bool // It is a client's.
	extra     bool // See isExtraHeartbeat. It is worked out only for the trace and for chaos.
	fault     string
	injection activity.Injection
	why       string
	denied    access // The last check that failed, and on what.
	deniedOn  string
	written   []activity.Written
}

func (d *door) observeArrival(r *request) {
	r.notes.watched = !r.fromNode()
	if r.notes.watched {
		r.caller.activity.Begin(r.ClientID, r.body, r.view.Image, d.started.Add(r.arrived))
	}
	if d.recorder.Tracing() || d.chaos.Load() != nil {
		r.notes.extra = r.isExtraHeartbeat()
	}
	if d.auditor != nil {
		d.auditArrival(r)
	}
	if req, ok := r.body.(*kmsg.ProduceRequest); ok && d.recorder.Tracing() {
		r.notes.written = r.batchSizes(req) // Now, as the records are gone by the time that the ISR has them.
	}
}

func (r *request) batchSizes(req *kmsg.ProduceRequest) (sizes []activity.Written) {
	for _, t := range req.Topics {
		for _, p := range t.Partitions {
			if batch, err := record.Only(p.Records); err == nil {
				sizes = append(sizes, activity.Written{
					Topic: r.nameOf(t.Topic, t.TopicID), Partition: p.Partition, Records: int64(batch.Count()),
				})
			}
		}
	}
	return sizes
}

// nameOf names a topic that a request may give by its id.
func (r *request) nameOf(topic string, id [16]byte) string {
	if topic != "" {
		return topic
	}
	return r.topicName(id)
}

// observeOutcome leaves out what nodes ask of each other, except for writes, which they make only for a user.
func (d *door) observeOutcome(r *request, o *outcome, took time.Duration) {
	var fetched []activity.Fetched
	if o.fetched != nil && r.notes.watched {
		fetched = o.fetched.summary(r)
	}
	if r.audited != nil {
		r.auditOutcome(o, fetched, took)
	}
	if !r.notes.watched && r.Key != kmsg.Produce {
		return
	}
	e := activity.Exchange{
		ClientID: r.ClientID, Key: r.Key, Version: r.Version, Request: r.body, Reply: o.reply, Image: r.view.Image,
		EndedAt: d.started.Add(r.arrived + took), Took: took, Fetched: fetched,
		Written: r.notes.written, Fault: r.notes.fault, Injection: r.notes.injection, Why: r.notes.why,
		Idle: r.notes.extra && !r.bringsNews(o.reply),
	}
	if !r.notes.watched {
		e.ClientID = ownClientID
		d.recorder.Trace(activity.Origin{Node: r.view.Config.NodeID}, &e)
		return
	}
	e.Principal = r.caller.session.Principal()
	if n := &r.notes; n.denied != (access{}) {
		e.Denied = fmt.Sprintf("no ACL allows %s to %v the %v %q",
			e.Principal, n.denied.operation, n.denied.resource, n.deniedOn)
	}
	if r.Key == kmsg.Metadata || r.Key == kmsg.FindCoordinator {
		e.Advertised, e.Reached = r.redirection()
		e.SeesAllBrokers = d.colocated || len(r.view.Brokers) == 1
	}
	r.caller.activity.End(&e)
}

// summary is valid until the reply is released.
func (f *fetchReply) summary(r *request) []activity.Fetched {
	for i := range f.Partitions {
		p := &f.Partitions[i]
		part := activity.Fetched{Topic: r.nameOf(p.Topic, p.TopicID), Partition: p.Index, ErrorCode: p.ErrorCode}
		part.From, part.Next = -1, -1
		if i < len(f.slots) {
			part.From, part.Next = f.slots[i].asked.FetchOffset, f.slots[i].asked.FetchOffset
		}
		if p.RecordBytes > 0 {
			part.Next = int64(f.slots[i].found.Next)
		}
		f.summed = append(f.summed, part)
	}
	return f.summed
}

// redirection returns the address that this broker advertises to the client, unless it is plainly the one that the
// client has reached.
func (r *request) redirection() (advertised, reached string) {
	self := r.view.Brokers[r.view.Config.NodeID]
	local, ok := r.caller.reached.(*net.TCPAddr)
	if self == nil || !ok {
		return "", ""
	}
	told, _ := r.address(self)
	sameHost := local.IP.Equal(net.ParseIP(told.Host)) || told.Host == "localhost" && local.IP.IsLoopback()
	if sameHost && int(told.Port) == local.Port {
		return "", ""
	}
	return net.JoinHostPort(told.Host, strconv.Itoa(int(told.Port))), local.String()
}

// closingError names what a client did wrong to lose its connection. It is empty if a reply has said so already.
func (c *conn) closingError(cause error) string {
	header, notTLS := errors.AsType[tls.RecordHeaderError](cause)
	code, coded := errors.AsType[*kerr.Error](cause)
	switch {
	case errors.Is(cause, network.ErrSpeaksTLS):
		return activity.TLSOnPlainPort
	case errors.Is(cause, network.ErrSpeaksHTTP),
		notTLS && network.ForeignProtocol([4]byte(header.RecordHeader[:])) != nil:
		return activity.HTTPOnKafkaPort
	case notTLS:
		return activity.PlaintextOnTLSPort
	case c.caller.session == nil:
		return activity.TLSHandshakeFailed
	case errors.Is(cause, auth.ErrNoLogin), errors.Is(cause, errLoginTimeout):
		return activity.LoginMissing
	case coded && c.login.bare: // Bare tokens do not pass the door.
		return activity.ErrorName(code.Code)
	case coded:
		return ""
	}
	return activity.ConnectionClosed
}
