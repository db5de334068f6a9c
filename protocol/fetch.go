package protocol

import (
	"encoding/binary"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// FetchResponse is a Fetch response of version 4 or later without its records. kmsg would need them in memory;
// this encoder leaves gaps instead, which the caller fills straight from the segment files.
type FetchResponse struct {
	Version        int16
	ThrottleMillis int32
	ErrorCode      int16
	SessionID      int32
	Partitions     []FetchPartition           // Neighbours of the same topic are listed together.
	Brokers        []kmsg.FetchResponseBroker // The leaders that Partitions name, from version 16.
}

// FetchPartition is one partition's part of a FetchResponse.
type FetchPartition struct {
	Topic   string
	TopicID [16]byte
	Index   int32

	ErrorCode                           int16
	HighWatermark, LastStable, LogStart int64
	Aborted                             []kmsg.FetchResponseTopicPartitionAbortedTransaction // Nil is null.
	Diverging                           *kmsg.FetchResponseTopicPartitionDivergingEpoch
	Leader                              *kmsg.FetchResponseTopicPartitionCurrentLeader
	Preferred                           *int32 // The replica that the consumer is to read from instead (KIP-392).

	RecordBytes int
	Gap         int // Append sets it to the position at which the records belong.
}

// Append appends the frame. Its size counts the records, which are left out.
func (r *FetchResponse) Append(dst []byte, correlationID int32) []byte {
	start, e := len(dst), fetchEncoder{version: r.Version, flexible: r.Version >= 12}
	e.out = kbin.AppendInt32(appendResponseHeader(dst, correlationID, e.flexible), r.ThrottleMillis)
	if r.Version >= 7 {
		e.out = kbin.AppendInt32(kbin.AppendInt16(e.out, r.ErrorCode), r.SessionID)
	}
	topics, recordBytes := 0, 0
	for rest := r.Partitions; len(rest) > 0; rest = rest[sameTopic(rest):] {
		topics++
	}
	e.length(topics)
	for rest := r.Partitions; len(rest) > 0; {
		n := sameTopic(rest)
		recordBytes += e.topic(rest[:n])
		rest = rest[n:]
	}
	e.brokers(r.Brokers)
	binary.BigEndian.PutUint32(e.out[start:], uint32(len(e.out)-start-sizeBytes+recordBytes))
	return e.out
}

// sameTopic counts the partitions at the front that share a topic.
func sameTopic(partitions []FetchPartition) int {
	n, first := 1, &partitions[0]
	for n < len(partitions) && partitions[n].Topic == first.Topic && partitions[n].TopicID == first.TopicID {
		n++
	}
	return n
}

type fetchEncoder struct {
	out      []byte
	version  int16
	flexible bool
}

// length opens an array or a run of bytes. -1 is null.
func (e *fetchEncoder) length(n int) {
	if e.flexible {
		e.out = kbin.AppendUvarint(e.out, uint32(n+1))
	} else {
		e.out = kbin.AppendInt32(e.out, int32(n))
	}
}

func (e *fetchEncoder) noTags() {
	if e.flexible {
		e.out = append(e.out, 0)
	}
}

func (e *fetchEncoder) topic(partitions []FetchPartition) (recordBytes int) {
	switch {
	case e.version >= 13:
		e.out = kbin.AppendUuid(e.out, partitions[0].TopicID)
	case e.flexible:
		e.out = kbin.AppendCompactString(e.out, partitions[0].Topic)
	default:
		e.out = kbin.AppendString(e.out, partitions[0].Topic)
	}
	e.length(len(partitions))
	for i := range partitions {
		e.partition(&partitions[i])
		recordBytes += partitions[i].RecordBytes
	}
	e.noTags()
	return recordBytes
}

func (e *fetchEncoder) partition(p *FetchPartition) {
	e.out = kbin.AppendInt16(kbin.AppendInt32(e.out, p.Index), p.ErrorCode)
	e.out = kbin.AppendInt64(kbin.AppendInt64(e.out, p.HighWatermark), p.LastStable)
	if e.version >= 5 {
		e.out = kbin.AppendInt64(e.out, p.LogStart)
	}
	if p.Aborted == nil {
		e.length(-1)
	} else {
		e.length(len(p.Aborted))
	}
	for _, aborted := range p.Aborted {
		e.out = kbin.AppendInt64(kbin.AppendInt64(e.out, aborted.ProducerID), aborted.FirstOffset)
		e.noTags()
	}
	if e.version >= 11 {
		preferred := int32(-1)
		if p.Preferred != nil {
			preferred = *p.Preferred
		}
		e.out = kbin.AppendInt32(e.out, preferred)
	}
	e.length(p.RecordBytes) // Never null, which librdkafka cannot read.
	p.Gap = len(e.out)
	if e.flexible {
		e.partitionTags(p)
	}
}

// partitionTags writes a count, and then each tag as its number, its size and its fields.
func (e *fetchEncoder) partitionTags(p *FetchPartition) {
	count := len(e.out)
	e.noTags()
	if d := p.Diverging; d != nil {
		e.out[count]++
		e.out = kbin.AppendInt64(kbin.AppendInt32(append(e.out, 0, 4+8+1), d.Epoch), d.EndOffset)
		e.noTags()
	}
	if l := p.Leader; l != nil {
		e.out[count]++
		e.out = kbin.AppendInt32(kbin.AppendInt32(append(e.out, 1, 4+4+1), l.LeaderID), l.LeaderEpoch)
		e.noTags()
	}
}

func (e *fetchEncoder) brokers(brokers []kmsg.FetchResponseBroker) {
	if len(brokers) == 0 {
		e.noTags()
		return
	}
	tag := kbin.AppendCompactArrayLen(nil, len(brokers))
	for _, b := range brokers {
		tag = kbin.AppendInt32(kbin.AppendCompactString(kbin.AppendInt32(tag, b.NodeID), b.Host), b.Port)
		tag = append(kbin.AppendCompactNullableString(tag, b.Rack), 0)
	}
	e.out = append(kbin.AppendUvarint(append(e.out, 1, 0), uint32(len(tag))), tag...)
}
