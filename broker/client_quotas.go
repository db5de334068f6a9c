package broker

// DescribeClientQuotas and AlterClientQuotas, versions 0 and 1. The controller decides on the second.

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/quota"
	"github.com/minikafka/minikafka/protocol"
)

func describeClientQuotas(r *request, req *kmsg.DescribeClientQuotasRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.DescribeClientQuotasResponse)
	err := checkQuotaFilter(req.Components)
	if !r.may(clusterResource) {
		err = kerr.ClusterAuthorizationFailed
	}
	resp.ErrorCode, resp.ErrorMessage = protocol.Code(err), protocol.Message(err)
	if err != nil {
		return resp
	}
	resp.Entries = []kmsg.DescribeClientQuotasResponseEntry{} // Null stands for an error.
	for _, entity := range slices.Sorted(maps.Keys(r.view.Quotas)) {
		parts, values := quota.PartsOf(entity), r.view.Quotas[entity]
		if !matchesQuotaFilter(req, parts) {
			continue
		}
		var entry kmsg.DescribeClientQuotasResponseEntry
		for _, p := range parts {
			entry.Entity = append(entry.Entity, kmsg.DescribeClientQuotasResponseEntryEntity{Type: p.Type, Name: p.Name})
		}
		for _, key := range slices.Sorted(maps.Keys(values)) {
			entry.Values = append(entry.Values, kmsg.DescribeClientQuotasResponseEntryValue{Key: key, Value: values[key]})
		}
		resp.Entries = append(resp.Entries, entry)
	}
	return resp
}

// matchesQuotaFilter wants a part for each component, and from a strict filter no other.
func matchesQuotaFilter(req *kmsg.DescribeClientQuotasRequest, parts []quota.Part) bool {
	for _, c := range req.Components {
		if !slices.ContainsFunc(parts, func(p quota.Part) bool {
			sameName := p.Name == c.Match || p.Name != nil && c.Match != nil && *p.Name == *c.Match
			return p.Type == c.EntityType && (sameName || c.MatchType == kmsg.QuotasMatchTypeAny)
		}) {
			return false
		}
	}
	return !req.Strict || len(parts) == len(req.Components)
}

func checkQuotaFilter(components []kmsg.DescribeClientQuotasRequestComponent) error {
	seen := map[string]bool{}
	for _, c := range components {
		switch {
		case c.EntityType == "" || seen[c.EntityType]:
			return protocol.Errorf(kerr.InvalidRequest, "each component needs an entity type of its own")
		case !slices.Contains([]string{quota.User, quota.ClientID, quota.IP}, c.EntityType):
			return protocol.Errorf(kerr.UnsupportedVersion, "the entity types are user, client-id and ip")
		case c.MatchType < kmsg.QuotasMatchTypeExact || c.MatchType > kmsg.QuotasMatchTypeAny,
			(c.MatchType == kmsg.QuotasMatchTypeExact) != (c.Match != nil):
			return protocol.Errorf(kerr.InvalidRequest, "an exact match needs a name, and no other match takes one")
		}
		seen[c.EntityType] = true
	}
	if seen[quota.IP] && len(seen) > 1 {
		return protocol.Errorf(kerr.InvalidRequest, "ip cannot be combined with user or client-id")
	}
	return nil
}

func (b *Broker) alterClientQuotas(r *request, req *kmsg.AlterClientQuotasRequest) kmsg.Response {
	decided, err := b.forward(r, req, 0)
	if err == nil {
		return decided
	}
	resp := req.ResponseKind().(*kmsg.AlterClientQuotasResponse)
	for _, e := range req.Entries {
		failed := kmsg.AlterClientQuotasResponseEntry{ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err)}
		for _, part := range e.Entity {
			failed.Entity = append(failed.Entity, kmsg.AlterClientQuotasResponseEntryEntity(part))
		}
		resp.Entries = append(resp.Entries, failed)
	}
	return resp
}
