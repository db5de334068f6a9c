package main

import (
	"context"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"
)

func kafkaGoWrite(topic, how string, pairs []string, burst bool) (acknowledged []string) {
	transport := &kafka.Transport{MetadataTTL: 100 * time.Millisecond}
	defer transport.CloseIdleConnections()
	w := &kafka.Writer{
		Addr: kafka.TCP(brokers...), Topic: topic, Transport: transport, RequiredAcks: kafka.RequireAll, BatchSize: 1,
		Balancer: kafka.Murmur2Balancer{}, MaxAttempts: 100, WriteBackoffMin: backoff, WriteBackoffMax: backoff,
	}
	defer w.Close()
	switch how {
	case "safe", "once": // It has no idempotence.
		w.MaxAttempts = 1
	case "acks1":
		w.RequiredAcks = kafka.RequireOne
	case "scattering":
		w.Balancer = nil
	}
	size := 1
	if burst {
		size = len(pairs)
	}
	for ; len(pairs) > 0; pairs = pairs[size:] {
		var messages []kafka.Message
		for _, pair := range pairs[:size] {
			key, value, _ := strings.Cut(pair, "=")
			messages = append(messages, kafka.Message{Key: append([]byte(nil), key...), Value: []byte(value)})
		}
		if w.WriteMessages(context.Background(), messages...) == nil {
			acknowledged = append(acknowledged, pairs[:size]...)
		}
	}
	return acknowledged
}

func kafkaGoRead(topic string, seek int64, h *handled) {
	ctx := context.Background()
	if seek > 0 { // A Reader in a group cannot seek, but a member can commit what it likes.
		group := must(kafka.NewConsumerGroup(kafka.ConsumerGroupConfig{
			ID: topic, Brokers: brokers, Topics: []string{topic}, JoinGroupBackoff: backoff,
		}))
		check(must(group.Next(ctx)).CommitOffsets(map[string]map[int]int64{topic: {0: seek}}))
		check(group.Close())
	}
	r := kafka.NewReader(kafka.ReaderConfig{
		Brokers: brokers, Topic: topic, GroupID: topic, MaxWait: 100 * time.Millisecond, JoinGroupBackoff: backoff,
		HeartbeatInterval: 100 * time.Millisecond, ReadBackoffMin: backoff, ReadBackoffMax: backoff,
		SessionTimeout: session, RebalanceTimeout: session,
	})
	defer r.Close()
	for enough := false; !enough; {
		if m, err := r.FetchMessage(ctx); err == nil {
			enough = h.add(m.Partition, m.Offset)
			_ = r.CommitMessages(ctx, m) // The next commit covers it, or the record comes again.
		}
	}
}
