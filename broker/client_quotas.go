package broker

// DescribeClientQuotas, versions 0 and 1. There are no quotas, so it answers as a Kafka on which none are set.

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

func describeClientQuotas(r *request, req *kmsg.DescribeClientQuotasRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.DescribeClientQuotasResponse)
	err := checkQuotaFilter(req.Components)
	if !r.may(clusterResource) {
		err = kerr.ClusterAuthorizationFailed
	}
	if resp.ErrorCode, resp.ErrorMessage = protocol.Code(err), protocol.Message(err); err == nil {
		resp.Entries = []kmsg.DescribeClientQuotasResponseEntry{} // Null stands for an error.
	}
	return resp
}

func checkQuotaFilter(components []kmsg.DescribeClientQuotasRequestComponent) error {
	seen := map[string]bool{}
	for _, c := range components {
		switch {
		case c.EntityType == "" || seen[c.EntityType]:
			return protocol.Errorf(kerr.InvalidRequest, "each component needs an entity type of its own")
		case !slices.Contains([]string{"user", "client-id", "ip"}, c.EntityType):
			return protocol.Errorf(kerr.UnsupportedVersion, "the entity types are user, client-id and ip")
		case c.MatchType < kmsg.QuotasMatchTypeExact || c.MatchType > kmsg.QuotasMatchTypeAny,
			(c.MatchType == kmsg.QuotasMatchTypeExact) != (c.Match != nil):
			return protocol.Errorf(kerr.InvalidRequest, "an exact match needs a name, and no other match takes one")
		}
		seen[c.EntityType] = true
	}
	if seen["ip"] && len(seen) > 1 {
		return protocol.Errorf(kerr.InvalidRequest, "ip cannot be combined with user or client-id")
	}
	return nil
}
