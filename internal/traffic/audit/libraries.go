package audit

import "strings"

// library is what the rules must know of a client library: how it retries, and what its settings are called.
type library struct {
	// restamps says that a retry may carry new timestamps, and so look like a record that is sent again on purpose.
	restamps bool
	streams  bool // It is Kafka Streams, which runs its own consumers and producers.

	duplicates, order string // The remedies.
	partitioner       string // How to place keys as Java does. Empty for Java itself.
}

const (
	setIdempotence     = "Set enable.idempotence=true."
	franzGoIdempotence = "Leave out kgo.DisableIdempotentWrite, which stands for enable.idempotence=false."
	saramaIdempotence  = "Set Producer.Idempotent, with Producer.RequiredAcks=WaitForAll and Net.MaxOpenRequests=1."
	// KafkaJS picks the partition of a message without a key anew for each attempt, and sequences are per partition.
	kafkaJSIdempotence = "set idempotent: true, and give each message a key or a partition"
)

var (
	java    = &library{duplicates: setIdempotence, order: setIdempotence}
	streams = &library{streams: true, duplicates: setIdempotence, order: setIdempotence}
	// Its max.in.flight=1 does not keep the order: the next batch is already waiting in the broker's queue.
	librdkafka = &library{
		duplicates: setIdempotence, order: setIdempotence, partitioner: "in librdkafka, set partitioner=murmur2_random",
	}
	franzGo = &library{
		duplicates: franzGoIdempotence, order: franzGoIdempotence,
		partitioner: "in franz-go, leave out kgo.RecordPartitioner",
	}
	sarama = &library{
		restamps: true, duplicates: saramaIdempotence, order: saramaIdempotence,
		partitioner: "in Sarama, set Producer.Partitioner to NewMurmur2Partitioner",
	}
	aiokafka = &library{duplicates: "Set enable_idempotence=True.", order: "Set enable_idempotence=True."}
	kafkaJS  = &library{
		restamps: true, duplicates: "In KafkaJS, " + kafkaJSIdempotence + ".", order: "Await each send before the next.",
		partitioner: "in KafkaJS, set createPartitioner to Partitioners.DefaultPartitioner",
	}
	// unnamed is kafka-go, or KafkaJS or aiokafka with a client id of the application's. None says what it is.
	unnamed = &library{
		restamps: true,
		duplicates: "Turn idempotence on: in KafkaJS, " + kafkaJSIdempotence + "; in aiokafka, set " +
			"enable_idempotence=True. kafka-go has none, so set its MaxAttempts to 1, or have consumers drop repeats.",
		order:       "Turn idempotence on, or in KafkaJS await each send before the next.",
		partitioner: kafkaJS.partitioner + "; in kafka-go, set Balancer to Murmur2Balancer",
	}
)

// libraryOf goes by the name in a connection's ApiVersions request, and without one by a default client id.
func libraryOf(software, client string) *library {
	switch {
	case software == "apache-kafka-java" && strings.Contains(client, "-StreamThread-"):
		return streams
	case strings.Contains(software, "rdkafka"), strings.HasPrefix(software, "confluent-kafka"):
		return librdkafka
	case software == "kgo":
		return franzGo
	case software == "sarama", software == "" && client == "sarama":
		return sarama
	case software == "aiokafka", software == "" && strings.HasPrefix(client, "aiokafka-"):
		return aiokafka
	case software != "": // Most take Java's settings.
		return java
	case client == "kafkajs":
		return kafkaJS
	}
	return unnamed
}
