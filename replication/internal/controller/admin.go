package controller

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

// maxItemsPerRequest bounds the partitions, ACLs or users that one request adds or removes, and with them the size
// of a Raft entry. The number is Kafka's.
const maxItemsPerRequest = 10_000

func errTooMany(items string) error {
	return protocol.Errorf(kerr.PolicyViolation,
		"Excessively large number of %s per request: the most is %d", items, maxItemsPerRequest)
}

// answerAdmin decides on the requests about topics, settings, ACLs, users and quotas.
func (d *Decision) answerAdmin(req kmsg.Request) (kmsg.Response, error) {
	switch req := req.(type) {
	case *kmsg.CreateTopicsRequest:
		return d.createTopics(req), nil
	case *kmsg.CreatePartitionsRequest:
		return d.createPartitions(req), nil
	case *kmsg.DeleteTopicsRequest:
		return d.deleteTopics(req), nil
	case *kmsg.AlterConfigsRequest:
		return d.alterConfigs(req), nil
	case *kmsg.IncrementalAlterConfigsRequest:
		return d.incrementalAlterConfigs(req), nil
	case *kmsg.CreateACLsRequest:
		return d.createACLs(req), nil
	case *kmsg.DeleteACLsRequest:
		return d.deleteACLs(req), nil
	case *kmsg.AlterUserSCRAMCredentialsRequest:
		return d.alterUsers(req), nil
	case *kmsg.AlterClientQuotasRequest:
		return d.alterQuotas(req), nil
	default:
		return nil, protocol.Errorf(kerr.InvalidRequest, "the controller takes no %s", kmsg.NameForKey(req.Key()))
	}
}
