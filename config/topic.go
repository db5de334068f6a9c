package config

import (
	"math"
	"slices"
	"time"
)

// Forever is the longest Duration, about 292 years. Settings that are longer, such as Kafka's default of
// Long.MAX_VALUE milliseconds, resolve to it. Compare ages with it; adding another Duration to it overflows.
const Forever = time.Duration(math.MaxInt64)

// Compression is a value of compression.type.
type Compression string

// The values of compression.type.
const (
	CompressionProducer Compression = "producer" // Keep the codec that each batch came with.
	CompressionNone     Compression = "uncompressed"
	CompressionGzip     Compression = "gzip"
	CompressionSnappy   Compression = "snappy"
	CompressionLZ4      Compression = "lz4"
	CompressionZstd     Compression = "zstd"
)

// HoldKey is the topic key that keeps retention and compaction from acting on the other settings.
const HoldKey = "minikafka.hold"

// Topic holds the settings in force for one topic.
type Topic struct {
	Delete  bool // cleanup.policy includes delete.
	Compact bool // cleanup.policy includes compact.
	Held    bool // minikafka.hold

	Retention       time.Duration // retention.ms; negative is unlimited.
	RetentionBytes  int64         // retention.bytes; negative is unlimited.
	FileDeleteDelay time.Duration // file.delete.delay.ms

	SegmentBytes       int64         // segment.bytes
	SegmentAge         time.Duration // segment.ms
	SegmentJitter      time.Duration // segment.jitter.ms
	SegmentIndexBytes  int64         // segment.index.bytes
	IndexIntervalBytes int64         // index.interval.bytes

	MinCleanableDirtyRatio float64       // min.cleanable.dirty.ratio
	MinCompactionLag       time.Duration // min.compaction.lag.ms
	MaxCompactionLag       time.Duration // max.compaction.lag.ms
	DeleteRetention        time.Duration // delete.retention.ms

	FlushMessages int64         // flush.messages
	FlushInterval time.Duration // flush.ms

	MaxMessageBytes      int         // max.message.bytes
	MaxDecompressedBytes int         // max.decompressed.message.bytes
	Compression          Compression // compression.type
	GzipLevel            int         // compression.gzip.level
	LZ4Level             int         // compression.lz4.level
	ZstdLevel            int         // compression.zstd.level

	// The bounds stay in milliseconds, because a record's timestamp can be further away than a Duration can say.
	LogAppendTime            bool  // message.timestamp.type is LogAppendTime.
	TimestampBeforeMaxMillis int64 // message.timestamp.before.max.ms
	TimestampAfterMaxMillis  int64 // message.timestamp.after.max.ms

	MinInsyncReplicas     int  // min.insync.replicas
	UncleanLeaderElection bool // unclean.leader.election.enable

	TakesDeadLetters bool // errors.deadletterqueue.group.enable

	ThrottledLeaders   []string // leader.replication.throttled.replicas
	ThrottledFollowers []string // follower.replication.throttled.replicas

	view      view
	described map[string]Setting // For a topic of another cluster, what decides each key there.
}

// Setting tells what decides a topic key, as the user spelt it: for retention.ms, that may be
// log.retention.minutes=90 from line 12 of the file.
func (t *Topic) Setting(key string) Setting {
	if s, ok := t.described[key]; ok {
		return s
	}
	v := t.view
	v.scope = ScopeTopic // The zero Topic answers with the defaults.
	return v.setting(key)
}

func resolveTopic(v view) *Topic {
	policy := v.list("cleanup.policy")
	t := &Topic{
		Delete:  slices.Contains(policy, "delete"),
		Compact: slices.Contains(policy, "compact"),
		Held:    v.bool(HoldKey),

		Retention:       v.millis("retention.ms"),
		RetentionBytes:  v.int64("retention.bytes"),
		FileDeleteDelay: v.millis("file.delete.delay.ms"),

		SegmentBytes:       v.int64("segment.bytes"),
		SegmentAge:         v.millis("segment.ms"),
		SegmentJitter:      v.millis("segment.jitter.ms"),
		SegmentIndexBytes:  v.int64("segment.index.bytes"),
		IndexIntervalBytes: v.int64("index.interval.bytes"),

		MinCleanableDirtyRatio: v.float("min.cleanable.dirty.ratio"),
		MinCompactionLag:       v.millis("min.compaction.lag.ms"),
		MaxCompactionLag:       v.millis("max.compaction.lag.ms"),
		DeleteRetention:        v.millis("delete.retention.ms"),

		FlushMessages: v.int64("flush.messages"),
		FlushInterval: v.millis("flush.ms"),

		MaxMessageBytes:      v.int("max.message.bytes"),
		MaxDecompressedBytes: v.int("max.decompressed.message.bytes"),
		Compression:          Compression(v.text("compression.type")),
		GzipLevel:            v.int("compression.gzip.level"),
		LZ4Level:             v.int("compression.lz4.level"),
		ZstdLevel:            v.int("compression.zstd.level"),

		LogAppendTime:            v.text("message.timestamp.type") == "LogAppendTime",
		TimestampBeforeMaxMillis: v.int64("message.timestamp.before.max.ms"),
		TimestampAfterMaxMillis:  v.int64("message.timestamp.after.max.ms"),

		MinInsyncReplicas:     v.int("min.insync.replicas"),
		UncleanLeaderElection: v.bool("unclean.leader.election.enable"),

		TakesDeadLetters: v.bool("errors.deadletterqueue.group.enable"),

		ThrottledLeaders:   v.list("leader.replication.throttled.replicas"),
		ThrottledFollowers: v.list("follower.replication.throttled.replicas"),

		view: v,
	}
	if v.isSet("internal.segment.bytes") {
		t.SegmentBytes = v.int64("internal.segment.bytes")
	}
	return t
}
