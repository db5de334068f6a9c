package audit

import (
	"maps"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/traffic/activity"
)

// These rules give notes: what they find loses no data, but costs time.

type member struct{ group, id string }

// leaveMembership keeps the members that have joined and not left. A static member is meant to stay, and so is one
// of Kafka Streams, which does not leave when it is closed.
func (r *Request) leaveMembership(o *Outcome) {
	a := r.auditor
	joined := func(m member, static *string) {
		if static == nil && !r.library.streams && a.hasRoom(len(a.members), maxMembers, "group members") {
			a.members[m] = r.sender
		}
	}
	evicted := func(m member, code int16) {
		_, known := a.members[m]
		if code == kerr.UnknownMemberID.Code {
			delete(a.members, m)
		} else if known {
			a.members[m] = r.sender
		}
	}
	switch req := o.Body.(type) {
	case *kmsg.JoinGroupRequest:
		if resp, ok := o.Reply.(*kmsg.JoinGroupResponse); ok && resp.ErrorCode == 0 {
			joined(member{req.Group, resp.MemberID}, req.InstanceID)
		} else if ok {
			evicted(member{req.Group, req.MemberID}, resp.ErrorCode)
		}
	case *kmsg.HeartbeatRequest:
		if resp, ok := o.Reply.(*kmsg.HeartbeatResponse); ok {
			evicted(member{req.Group, req.MemberID}, resp.ErrorCode)
		}
	case *kmsg.LeaveGroupRequest:
		delete(a.members, member{req.Group, req.MemberID})
		for _, m := range req.Members {
			delete(a.members, member{req.Group, m.MemberID})
		}
	case *kmsg.ConsumerGroupHeartbeatRequest:
		resp, ok := o.Reply.(*kmsg.ConsumerGroupHeartbeatResponse)
		switch {
		case req.MemberEpoch < 0:
			delete(a.members, member{req.Group, req.MemberID})
		case ok && req.MemberEpoch == 0 && resp.MemberID != nil:
			joined(member{req.Group, *resp.MemberID}, req.InstanceID)
		case ok:
			evicted(member{req.Group, req.MemberID}, resp.ErrorCode)
		}
	}
}

// producerConn is how many records one connection has written.
type producerConn struct {
	client  string
	records int64
}

// habit counts the connections that have ended, of the producers of one name.
type habit struct {
	client             string
	conns, withOneOnly int
}

// A producer is taken to be made for each record if this many of its connections, and nine in ten, carried one.
const oneRecordConns = 10

func (a *Auditor) countRecords(s sender, records int64) {
	if a.producers[s.conn] == nil {
		if n := len(a.producers); n > 0 && n%1024 == 0 {
			maps.DeleteFunc(a.producers, func(c Conn, p *producerConn) bool {
				closed := c.closed()
				if closed {
					p.addTo(a.habits)
				}
				return closed
			})
		}
		if !a.hasRoom(len(a.producers), maxConns, "connections of producers") {
			return
		}
		a.producers[s.conn] = &producerConn{client: s.client}
	}
	a.producers[s.conn].records += records
}

// addTo leaves numbers out of the name, since Java numbers the producers that are given no client id.
func (p *producerConn) addTo(habits map[string]habit) {
	family := strings.TrimRight(p.client, "0123456789")
	if h, known := habits[family]; known || len(habits) < maxConns {
		h.client = p.client
		h.conns++
		if p.records == 1 {
			h.withOneOnly++
		}
		habits[family] = h
	}
}

func (a *Auditor) noteHabits(into *findings, gone func(Conn) bool) {
	for m, s := range a.members {
		if gone(s.conn) {
			into.add(subject{NeverLeftGroup, s.client, m.group},
				"never left group %q, so its partitions go unread until its session expires. Close the consumer.",
				activity.ClipName(m.group))
		}
	}
	habits := maps.Clone(a.habits)
	for c, p := range a.producers {
		if c.closed() || gone(c) {
			p.addTo(habits)
		}
	}
	for family, h := range habits {
		if h.withOneOnly >= oneRecordConns && h.withOneOnly*10 >= h.conns*9 {
			into.add(subject{ProducerPerRecord, h.client, family},
				"opened %d connections that each wrote one record. Make one producer, and share it.", h.withOneOnly)
		}
	}
}
