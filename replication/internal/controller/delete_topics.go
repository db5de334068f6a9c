package controller

import (
	"cmp"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
)

// deleteTopics takes version 6, which names each topic by its name or by its id.
func (d *Decision) deleteTopics(req *kmsg.DeleteTopicsRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.DeleteTopicsResponse)
	var results []kmsg.DeleteTopicsResponseTopic
	for _, wanted := range req.Topics {
		results = append(results, d.identify(wanted))
	}
	// Both halves are filled in by now, so a topic that is named once by each counts as named twice.
	type identity struct {
		name string
		id   metadata.UUID
	}
	identityOf := func(t kmsg.DeleteTopicsResponseTopic) identity {
		return identity{*cmp.Or(t.Topic, new("")), t.TopicID}
	}
	enabled := d.layers().Broker().DeleteTopics
	for result, repeated := range protocol.Distinct(results, identityOf) {
		var err error
		switch {
		case !enabled:
			err = protocol.Errorf(kerr.TopicDeletionDisabled, "Topic deletion is disabled by delete.topic.enable=false.")
		case repeated:
			err = errDuplicateTopic
		case result.ErrorCode == 0:
			d.Edit(metadata.Edit{RemoveTopic: new(metadata.UUID(result.TopicID))})
			d.noteTopicf(*result.Topic, "deleted", "deleted topic %s", *result.Topic)
		}
		if err != nil {
			result.ErrorCode, result.ErrorMessage = protocol.Code(err), protocol.Message(err)
		}
		resp.Topics = append(resp.Topics, result)
	}
	return resp
}

// identify adds a topic's id to its name or its name to its id, or says why it cannot.
func (d *Decision) identify(wanted kmsg.DeleteTopicsRequestTopic) kmsg.DeleteTopicsResponseTopic {
	result := kmsg.DeleteTopicsResponseTopic{Topic: wanted.Topic, TopicID: wanted.TopicID}
	var (
		topic *metadata.Topic
		err   error
	)
	switch hasID := wanted.TopicID != [16]byte{}; {
	case hasID == (wanted.Topic != nil):
		err = protocol.Errorf(kerr.InvalidRequest, "give either a topic's name or its id")
	case hasID:
		topic = d.TopicByID(wanted.TopicID)
		err = protocol.Errorf(kerr.UnknownTopicID, "no topic has the id %s", metadata.UUID(wanted.TopicID))
	default:
		topic, err = d.Topics[*wanted.Topic], errNoTopic(*wanted.Topic)
	}
	if topic == nil {
		result.ErrorCode, result.ErrorMessage = protocol.Code(err), protocol.Message(err)
	} else {
		result.Topic, result.TopicID = new(topic.Name), topic.ID
	}
	return result
}
