package broker

// ShareFetch, versions 1 and 2. Transaction markers are never handed out, where Kafka leaves them for the client to
// acknowledge as gaps. BatchSize is not used: neighbours that were delivered equally often are listed as one run.

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/share"
	"github.com/minikafka/minikafka/broker/internal/sharestate"
	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/protocol/record"
)

const recordLimitMode = 1

type shareAnswer = kmsg.ShareFetchResponseTopicPartition

func (b *Broker) shareFetch(r *request, req *kmsg.ShareFetchRequest) kmsg.Response {
	s, err := b.beginSharing(r, req)
	if err != nil {
		if protocol.Code(err) == kerr.ShareSessionLimitReached.Code { // Or the client would ask again at once.
			s.pause(time.After(min(millis(req.MaxWaitMillis), maxFetchWait)), nil)
		}
		return &kmsg.ShareFetchResponse{
			Version: req.Version, ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err),
		}
	}
	s.acknowledge()
	if req.ShareSessionEpoch == share.FinalEpoch {
		s.session.End()
		return s.response()
	}
	partitions := s.updateSession()
	if !req.IsRenewAck && req.MaxRecords > 0 && req.MaxBytes > 0 {
		s.fetch(s.unrefused(partitions))
		for _, k := range partitions {
			if req.ShareSessionEpoch == share.OpeningEpoch { // The first reply lists even those with nothing to say.
				s.answer(k)
			}
		}
	}
	return s.response()
}

// updateSession answers for partitions that do not exist, and keeps them out of the session.
func (s *sharing) updateSession() []sharestate.Key {
	var added []sharestate.Key
	forgotten := map[sharestate.Key]bool{}
	for _, t := range s.req.Topics {
		for _, p := range t.Partitions {
			added = append(added, s.key(t.TopicID, p.Partition))
		}
	}
	for _, p := range s.refusedShares {
		added = append(added, s.key(p.topicID, p.index))
	}
	for _, t := range s.req.ForgottenTopicsData {
		for _, index := range t.Partitions {
			forgotten[s.key(t.TopicID, index)] = true
		}
	}
	return s.session.Update(added, func(k sharestate.Key) bool {
		if forgotten[k] || s.view.TopicByID(k.TopicID).Partition(k.Partition) != nil {
			return forgotten[k]
		}
		_, err := s.ledLog(k)
		s.refuse(k, err)
		return true
	})
}

// fetch waits until there are min_bytes to hand out or the time is up, and then locks what there is.
func (s *sharing) fetch(partitions []sharestate.Key) {
	for _, k := range partitions {
		if l, err := s.ledLog(k); err == nil {
			l.Watch(s.session)
			defer l.Unwatch(s.session)
		}
	}
	timer := time.NewTimer(min(millis(s.req.MaxWaitMillis), maxFetchWait))
	defer timer.Stop()
	for last := s.req.MaxWaitMillis <= 0 || len(partitions) == 0; s.ctx.Err() == nil; {
		if last || s.req.MinBytes <= 1 || s.hasMinBytes(partitions) {
			s.acquire(partitions)
			if last || s.urgent {
				return
			}
		}
		last = !s.pause(timer.C, s.session.Woken())
		s.view = s.door.view()
	}
}

func (s *sharing) pause(timeout <-chan time.Time, wake <-chan struct{}) (woken bool) {
	select {
	case <-wake:
		return true
	case <-timeout:
	case <-s.faultAdded:
	case <-s.ctx.Done():
	}
	return false
}

func (s *sharing) hasMinBytes(partitions []sharestate.Key) bool {
	lacking := int(s.req.MinBytes)
	return slices.ContainsFunc(partitions, func(k sharestate.Key) bool {
		l, err := s.ledLog(k)
		if err != nil {
			return true
		}
		waiting, err := s.session.Waiting(s.ctx, k, l, s.settings, lacking)
		lacking -= waiting
		return err != nil || lacking <= 0
	})
}

func (s *sharing) acquire(partitions []sharestate.Key) {
	want := share.FetchLimits{
		Records: int(s.req.MaxRecords),
		Bytes:   s.quotas.capFetch(int(min(s.req.MaxBytes, s.view.Config.Network.FetchMaxBytes))),
		Exact:   s.req.ShareAcquireMode == recordLimitMode, AtLeastOne: true,
	}
	for _, k := range partitions {
		var d share.Delivery
		l, err := s.ledLog(k)
		if err == nil {
			d, err = s.session.Acquire(s.ctx, k, l, s.settings, &want)
		}
		// While its state is out of reach a partition has nothing to hand out. Consumers would fail at that error.
		if err != nil && protocol.Code(err) != kerr.CoordinatorNotAvailable.Code {
			s.refuse(k, err)
		}
		if len(d.Acquired) > 0 {
			s.deliver(k, l, d)
		}
	}
}

func (s *sharing) deliver(k sharestate.Key, l ledLog, d share.Delivery) {
	answer, offsets := s.answer(k), int64(0)
	answer.Records, s.urgent = d.Batches, true
	s.quotas.countShared(len(d.Batches))
	for _, run := range d.Acquired {
		offsets += run.Len()
		answer.AcquiredRecords = append(answer.AcquiredRecords, kmsg.ShareFetchResponseTopicPartitionAcquiredRecord{
			FirstOffset: run.First, LastOffset: run.Last, DeliveryCount: run.Deliveries,
		})
	}
	l.CountSent(len(d.Batches), record.Offset(offsets))
}

func (s *sharing) refuse(k sharestate.Key, err error) {
	answer := s.answer(k)
	answer.ErrorCode, answer.ErrorMessage, s.urgent = protocol.Code(err), protocol.Message(err), true
}
