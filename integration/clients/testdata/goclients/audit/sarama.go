package main

import (
	"context"
	"strings"
	"time"

	"github.com/IBM/sarama"
)

func saramaConfig(how string) *sarama.Config {
	c := sarama.NewConfig()
	c.Metadata.Retry.Backoff, c.Metadata.Retry.Max = backoff, 100
	c.Producer.Retry.Backoff, c.Producer.Retry.Max = backoff, 100
	c.Producer.Transaction.Retry.Backoff = backoff
	c.Producer.Return.Successes = true
	c.Producer.RequiredAcks = sarama.WaitForAll
	c.Producer.Partitioner = sarama.NewMurmur2Partitioner
	c.Producer.Flush.MaxMessages = 1
	switch how {
	case "safe":
		c.Producer.Idempotent, c.Net.MaxOpenRequests = true, 1
	case "once":
		c.Producer.Retry.Max = 0
	case "acks1":
		c.Producer.RequiredAcks = sarama.WaitForLocal
	case "scattering":
		c.Producer.Partitioner = sarama.NewHashPartitioner
	}
	return c
}

func saramaMessage(topic, pair string) *sarama.ProducerMessage {
	key, value, _ := strings.Cut(pair, "=")
	m := &sarama.ProducerMessage{Topic: topic, Value: sarama.StringEncoder(value), Metadata: pair}
	if key != "" {
		m.Key = sarama.StringEncoder(key)
	}
	return m
}

func saramaWrite(topic, how string, pairs []string, burst bool) (acknowledged []string) {
	producer := must(sarama.NewAsyncProducer(brokers, saramaConfig(how)))
	defer producer.Close()
	await := func() {
		select {
		case m := <-producer.Successes():
			acknowledged = append(acknowledged, m.Metadata.(string))
		case <-producer.Errors():
		}
	}
	if burst {
		go func() {
			for _, pair := range pairs {
				producer.Input() <- saramaMessage(topic, pair)
			}
		}()
	}
	for _, pair := range pairs {
		if !burst {
			producer.Input() <- saramaMessage(topic, pair)
		}
		await()
	}
	return acknowledged
}

func saramaTransact(topic, end string, pairs []string) []string {
	c := saramaConfig("safe")
	c.Producer.Transaction.ID = topic
	producer := must(sarama.NewSyncProducer(brokers, c))
	check(producer.BeginTxn())
	for _, pair := range pairs {
		_, _, err := producer.SendMessage(saramaMessage(topic, pair))
		check(err)
	}
	if end == "leave" {
		return nil
	}
	check(producer.CommitTxn())
	check(producer.Close())
	return pairs
}

func saramaRead(topic string, seek int64, h *handled) {
	c := saramaConfig("")
	c.Consumer.Offsets.Initial, c.Consumer.IsolationLevel = sarama.OffsetOldest, sarama.ReadCommitted
	c.Consumer.MaxWaitTime, c.Consumer.Retry.Backoff = 50*time.Millisecond, backoff
	c.Consumer.Group.Heartbeat.Interval, c.Consumer.Group.Rebalance.Retry.Backoff = 100*time.Millisecond, backoff
	c.Consumer.Group.Session.Timeout = session
	group := must(sarama.NewConsumerGroup(brokers, topic, c))
	defer group.Close()
	ctx, done := context.WithCancel(context.Background())
	for ctx.Err() == nil {
		_ = group.Consume(ctx, []string{topic}, &saramaReader{topic, seek, h, done}) // It ends with each rebalance.
	}
}

type saramaReader struct {
	topic   string
	seek    int64
	handled *handled
	done    func()
}

func (r *saramaReader) Setup(s sarama.ConsumerGroupSession) error {
	if r.seek > 0 {
		s.MarkOffset(r.topic, 0, r.seek, "")
	}
	return nil
}

func (*saramaReader) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (r *saramaReader) ConsumeClaim(s sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for m := range claim.Messages() {
		s.MarkMessage(m, "")
		if r.handled.add(int(m.Partition), m.Offset) {
			r.done()
		}
	}
	return nil
}
