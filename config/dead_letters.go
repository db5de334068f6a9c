package config

import "strings"

// DeadLetterTopicKey is the topic key that lets share groups write their dead letters to it.
const DeadLetterTopicKey = "errors.deadletterqueue.group.enable"

// DeadLetters is what a share group does with the records that it gives up on (KIP-1191).
type DeadLetters struct {
	Topic       string // errors.deadletterqueue.topic.name; empty if the group has no dead-letter queue.
	CopyRecords bool   // errors.deadletterqueue.copy.record.enable
	Prefix      string // The broker's errors.deadletterqueue.topic.name.prefix.
	AutoCreate  bool   // The broker's errors.deadletterqueue.auto.create.topics.enable.
}

var notInternal = rule{phrase: "a name that does not begin with __", accepts: func(value string) bool {
	return !strings.HasPrefix(value, "__")
}}

func (l *Layers) resolveDeadLetters(group view) DeadLetters {
	topic := group.text("errors.deadletterqueue.topic.name")
	if topic == "" || l.broker.Release.Before("4.4") {
		return DeadLetters{}
	}
	return DeadLetters{
		Topic:       topic,
		CopyRecords: group.bool("errors.deadletterqueue.copy.record.enable"),
		Prefix:      l.view.text("errors.deadletterqueue.topic.name.prefix"),
		AutoCreate:  l.view.bool("errors.deadletterqueue.auto.create.topics.enable"),
	}
}
