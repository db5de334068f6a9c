package activity

import (
	"slices"
	"strings"
)

// The API under which a connection's end is recorded, and the errors that it can have. They are not Kafka's.
const (
	ConnectionAPI = "Connection"

	TLSOnPlainPort     = "TLS_ON_PLAIN_PORT"
	HTTPOnKafkaPort    = "HTTP_ON_KAFKA_PORT"
	PlaintextOnTLSPort = "PLAINTEXT_ON_TLS_PORT"
	TLSHandshakeFailed = "TLS_HANDSHAKE_FAILED"
	LoginMissing       = "LOGIN_MISSING"
	ConnectionClosed   = "CONNECTION_CLOSED" // For any other fault of the client's.
)

// Remedy says what a user can do about an error. It is empty for those that clients handle by themselves, such as
// MEMBER_ID_REQUIRED or NOT_LEADER_OR_FOLLOWER, and for those that are an admin tool's ordinary answer.
func Remedy(errorName string) string {
	for _, row := range remedies {
		if slices.Contains(row.errors, errorName) {
			return row.remedy
		}
	}
	return ""
}

// RemedyFor is Remedy for an error that may have been injected, and then says nothing about the client.
func RemedyFor(errorName string, source Injection) string {
	switch source {
	case ByFault:
		return "Remove the fault with minikafka fault clear"
	case ByChaos:
		return "A client should try again by itself; minikafka chaos stop ends the chaos"
	}
	return Remedy(errorName)
}

var remedies = []struct {
	errors []string
	remedy string
}{
	{[]string{"UNKNOWN_TOPIC_OR_PARTITION"}, "Check the topic's name, or create it with minikafka topic create"},
	{[]string{"INVALID_TOPIC_EXCEPTION"}, "Name a topic of your own, in up to 249 letters, digits, dots, _ and -"},
	{[]string{"OFFSET_OUT_OF_RANGE"}, "Set auto.offset.reset, move the group with minikafka group reset, " +
		"or keep records for longer"},
	{[]string{"MESSAGE_TOO_LARGE"}, "Send smaller batches, or raise the topic's max.message.bytes"},
	{[]string{"RECORD_LIST_TOO_LARGE"}, "Send smaller batches, or raise the topic's segment.bytes"},
	{[]string{"INVALID_RECORD", "CORRUPT_MESSAGE"}, "Fix the producer's records; a compacted topic needs a key on each"},
	{[]string{"INVALID_TIMESTAMP"}, "Stamp records in milliseconds, or widen the topic's message.timestamp.*.max.ms"},
	{[]string{"UNSUPPORTED_COMPRESSION_TYPE"}, "Use another codec than zstd, or a newer client"},
	{[]string{"INVALID_REQUIRED_ACKS"}, "Set acks to 0, 1 or all"},
	{[]string{"NOT_ENOUGH_REPLICAS", "NOT_ENOUGH_REPLICAS_AFTER_APPEND"},
		"Bring back the replicas that minikafka status shows as missing, or lower min.insync.replicas"},
	{[]string{"KAFKA_STORAGE_ERROR"}, "Free space or mend the folder; see minikafka disk"},
	{[]string{"PRODUCER_FENCED", "INVALID_PRODUCER_EPOCH"},
		"Give each producer its own transactional.id, and end transactions within transaction.timeout.ms"},
	{[]string{"INVALID_TRANSACTION_TIMEOUT"}, "Lower transaction.timeout.ms, or raise transaction.max.timeout.ms"},
	{[]string{"INVALID_REPLICATION_FACTOR"}, "Ask for fewer replicas, or start more brokers with --brokers"},
	{[]string{"INVALID_CONFIG"}, "Correct the setting"},
	{[]string{"POLICY_VIOLATION"}, "Delete what is not needed, or raise the limit"},

	{[]string{"INCONSISTENT_GROUP_PROTOCOL"},
		"Give all members of the group a partition.assignment.strategy in common, or use another group.id"},
	{[]string{"INVALID_SESSION_TIMEOUT"}, "Change the client's session.timeout.ms, or the broker's bound"},
	{[]string{"GROUP_MAX_SIZE_REACHED"}, "Run fewer members, or raise group.max.size or group.consumer.max.size"},
	{[]string{"UNSUPPORTED_ASSIGNOR"}, "Set group.remote.assignor to a supported one, or leave it out"},
	{[]string{"FENCED_INSTANCE_ID", "UNRELEASED_INSTANCE_ID"},
		"Give each member its own group.instance.id, or remove the old one with minikafka group evict"},
	{[]string{"INVALID_GROUP_ID"}, "Set the client's group.id"},
	{[]string{"INVALID_REGULAR_EXPRESSION"}, "Write the subscription's pattern in RE2 syntax"},
	{[]string{"OFFSET_METADATA_TOO_LARGE"}, "Commit less metadata, or raise offset.metadata.max.bytes"},
	{[]string{"INVALID_COMMIT_OFFSET_SIZE"}, "Commit fewer partitions at once"},

	{[]string{
		"TOPIC_AUTHORIZATION_FAILED", "GROUP_AUTHORIZATION_FAILED", "CLUSTER_AUTHORIZATION_FAILED",
		"TRANSACTIONAL_ID_AUTHORIZATION_FAILED",
	}, "Allow it with kafka-acls.sh --add, or log in as another user"},
	{[]string{"SASL_AUTHENTICATION_FAILED"}, "Check the client's user name and password"},
	{[]string{"UNSUPPORTED_SASL_MECHANISM"}, "Set the client's sasl.mechanism to one of sasl.enabled.mechanisms"},
	{[]string{"ILLEGAL_SASL_STATE"}, "Check that the client's security.protocol is the listener's"},
	{[]string{LoginMissing}, "Set the client's security.protocol to SASL_PLAINTEXT or SASL_SSL, and give it a user"},
	{[]string{TLSOnPlainPort}, "Turn TLS off in the client, or start the broker with --tls"},
	{[]string{PlaintextOnTLSPort}, "Set the client's security.protocol to SSL or SASL_SSL"},
	{[]string{TLSHandshakeFailed}, "Make the client trust the broker's CA, and check the names in both certificates"},
	{[]string{HTTPOnKafkaPort}, "Send HTTP to the http= address of the ready line"},
}

// UnreachableRemedy goes with Unreachable.
const UnreachableRemedy = "Set advertised.listeners to an address that the client can reach"

// IsRoutine reports whether an error is a step of the protocol, or the answer to a harmless probe. Every healthy client
// gets some of these.
func IsRoutine(api, errorName string) bool {
	switch errorName {
	case "MEMBER_ID_REQUIRED", "REBALANCE_IN_PROGRESS", "STALE_MEMBER_EPOCH", "COORDINATOR_LOAD_IN_PROGRESS",
		"CONCURRENT_TRANSACTIONS", "UNSTABLE_OFFSET_COMMIT", "FETCH_SESSION_ID_NOT_FOUND", "INVALID_FETCH_SESSION_EPOCH":
		return true
	case "UNSUPPORTED_VERSION": // A client finds out which versions it may use.
		return api == "ApiVersions"
	case "TOPIC_ALREADY_EXISTS": // A program makes sure that it has its topics.
		return api == "CreateTopics"
	case "GROUP_ID_NOT_FOUND": // An admin client tries each type of group.
		return strings.HasSuffix(api, "GroupDescribe")
	}
	return false
}

// IsProbe reports whether an error is how a program finds out that a topic is missing. That is harmless if the topic is
// made afterwards.
func IsProbe(api, errorName string) bool {
	return errorName == "UNKNOWN_TOPIC_OR_PARTITION" && api != "Produce"
}
