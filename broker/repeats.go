package broker

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// maxRepeats is how often one request may ask about something that it has asked about already.
const maxRepeats = 100

// subject is what one entry of a request asks about.
type subject struct {
	id, topic string
	topicID   [16]byte
	partition int32
}

// checkRepeats guards the APIs that, as in Kafka, describe a thing in full each time that it is named. A few bytes
// name a group whose description takes megabytes.
func checkRepeats(req kmsg.Request) error {
	subjects := subjectsOf(req)
	if len(subjects) <= maxRepeats {
		return nil
	}
	distinct := make(map[subject]bool, len(subjects))
	for _, s := range subjects {
		distinct[s] = true
	}
	if repeats := len(subjects) - len(distinct); repeats > maxRepeats {
		return fmt.Errorf("%d of its entries repeat another, and the limit is %d", repeats, maxRepeats)
	}
	return nil
}

func subjectsOf(req kmsg.Request) (subjects []subject) {
	ids := func(ids ...string) {
		for _, id := range ids {
			subjects = append(subjects, subject{id: id, partition: -1})
		}
	}
	partitions := func(s subject, indexes []int32) {
		for _, s.partition = range indexes {
			subjects = append(subjects, s)
		}
	}
	switch req := req.(type) {
	case *kmsg.DescribeGroupsRequest:
		ids(req.Groups...)
	case *kmsg.ConsumerGroupDescribeRequest:
		ids(req.Groups...)
	case *kmsg.StreamsGroupDescribeRequest:
		ids(req.Groups...)
	case *kmsg.ShareGroupDescribeRequest:
		ids(req.GroupIDs...)
	case *kmsg.DescribeShareGroupOffsetsRequest:
		for _, g := range req.Groups {
			ids(g.GroupID)
			for _, t := range g.Topics {
				partitions(subject{id: g.GroupID, topic: t.Topic}, t.Partitions)
			}
		}
	case *kmsg.ReadShareGroupStateRequest:
		for _, t := range req.Topics {
			for _, p := range t.Partitions {
				subjects = append(subjects, subject{topicID: t.TopicID, partition: p.Partition})
			}
		}
	case *kmsg.DescribeTransactionsRequest:
		ids(req.TransactionalIDs...)
	case *kmsg.DescribeProducersRequest:
		for _, t := range req.Topics {
			partitions(subject{topic: t.Topic}, t.Partitions)
		}
	case *kmsg.OffsetFetchRequest:
		for _, t := range req.Topics {
			partitions(subject{topic: t.Topic}, t.Partitions)
		}
		for _, g := range req.Groups {
			ids(g.Group)
			for _, t := range g.Topics {
				partitions(subject{id: g.Group, topic: t.Topic, topicID: t.TopicID}, t.Partitions)
			}
		}
	}
	return subjects
}
