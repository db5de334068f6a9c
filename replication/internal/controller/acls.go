package controller

import (
	"net/netip"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
)

// Every node keeps all ACLs in memory, and each filter of a deletion is held against all of them.
const (
	maxACLs              = 100_000
	maxFilterComparisons = 100_000_000
)

func (d *Decision) createACLs(req *kmsg.CreateACLsRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.CreateACLsResponse)
	known := make(map[metadata.ACL]bool, len(d.ACLs))
	for _, acl := range d.ACLs {
		known[acl] = true
	}
	var added []metadata.ACL
	for _, c := range req.Creations {
		acl := metadata.ACL{
			ResourceType: int8(c.ResourceType), ResourceName: c.ResourceName, PatternType: int8(c.ResourcePatternType),
			Principal: c.Principal, Host: c.Host, Operation: int8(c.Operation), Permission: int8(c.PermissionType),
		}
		err := checkACL(c)
		switch {
		case err != nil, known[acl]:
		case len(req.Creations) > maxItemsPerRequest:
			err = errTooMany("ACLs")
		case len(known) >= maxACLs:
			err = protocol.Errorf(kerr.PolicyViolation, "the cluster has %d ACLs, which is the most", maxACLs)
		default:
			known[acl], added = true, append(added, acl)
		}
		resp.Results = append(resp.Results, kmsg.CreateACLsResponseResult{
			ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err),
		})
	}
	if len(added) > 0 {
		d.Edit(metadata.Edit{AddACLs: added})
		d.notef("created %d ACL(s)", len(added))
	}
	return resp
}

func checkACL(c kmsg.CreateACLsRequestCreation) error {
	asFilter := metadata.ACLFilter{
		ResourceType: c.ResourceType, ResourcePatternType: c.ResourcePatternType,
		Operation: c.Operation, PermissionType: c.PermissionType,
	}
	_, badNetwork := netip.ParsePrefix(c.Host)
	var problem string
	switch {
	case c.ResourceType == kmsg.ACLResourceTypeAny, c.ResourcePatternType == kmsg.ACLResourcePatternTypeAny,
		c.ResourcePatternType == kmsg.ACLResourcePatternTypeMatch, c.Operation == kmsg.ACLOperationAny,
		c.PermissionType == kmsg.ACLPermissionTypeAny:
		problem = "ANY and MATCH are for filters, and an ACL cannot hold them"
	case c.ResourceName == "":
		problem = "the resource name is empty"
	case c.ResourceType == kmsg.ACLResourceTypeCluster && c.ResourceName != metadata.ClusterResource:
		problem = "the cluster's resource name is " + metadata.ClusterResource
	case !strings.Contains(c.Principal, ":"):
		problem = "a principal is TYPE:NAME, such as User:alice"
	case c.Host == "", strings.Contains(c.Host, "/") && badNetwork != nil:
		problem = "a host is *, an IP address, or a network such as 10.0.0.0/8"
	default:
		return asFilter.Check()
	}
	return protocol.Errorf(kerr.InvalidRequest, "%s", problem)
}

// deleteACLs lists an ACL under every filter that matches it.
func (d *Decision) deleteACLs(req *kmsg.DeleteACLsRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.DeleteACLsResponse)
	var removed []metadata.ACL
	for _, f := range req.Filters {
		filter := metadata.ACLFilter(f)
		var matches []metadata.ACL
		err := filter.Check()
		if len(req.Filters)*len(d.ACLs) > maxFilterComparisons {
			err = protocol.Errorf(kerr.PolicyViolation, "too many filters for %d ACLs; send fewer at a time", len(d.ACLs))
		}
		for i := 0; err == nil && i < len(d.ACLs); i++ {
			if filter.Matches(d.ACLs[i]) {
				matches = append(matches, d.ACLs[i])
			}
			if len(removed)+len(matches) > maxItemsPerRequest {
				matches, err = nil, errTooMany("ACLs")
			}
		}
		removed = append(removed, matches...)
		resp.Results = append(resp.Results, deletionResult(matches, err))
	}
	before := len(d.ACLs)
	if len(removed) > 0 {
		d.Edit(metadata.Edit{RemoveACLs: removed})
		d.notef("deleted %d ACL(s)", before-len(d.ACLs))
	}
	return resp
}

func deletionResult(matches []metadata.ACL, err error) kmsg.DeleteACLsResponseResult {
	result := kmsg.DeleteACLsResponseResult{ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err)}
	for _, a := range matches {
		result.MatchingACLs = append(result.MatchingACLs, kmsg.DeleteACLsResponseResultMatchingACL{
			ResourceType: kmsg.ACLResourceType(a.ResourceType), ResourceName: a.ResourceName,
			ResourcePatternType: kmsg.ACLResourcePatternType(a.PatternType), Principal: a.Principal, Host: a.Host,
			Operation: kmsg.ACLOperation(a.Operation), PermissionType: kmsg.ACLPermissionType(a.Permission),
		})
	}
	return result
}
