package broker

// DescribeAcls, CreateAcls and DeleteAcls, versions 1 to 3. The controller decides on the last two.

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
)

// checkACLRequest is what all three need.
func (r *request) checkACLRequest() error {
	switch {
	case !r.view.Config.Access.Authorizer:
		return protocol.Errorf(kerr.SecurityDisabled, "No Authorizer is configured on the broker; set authorizer.class.name")
	case !r.may(clusterResource):
		return kerr.ClusterAuthorizationFailed
	default:
		return nil
	}
}

func describeACLs(r *request, req *kmsg.DescribeACLsRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.DescribeACLsResponse)
	filter := metadata.ACLFilter{
		ResourceType: req.ResourceType, ResourceName: req.ResourceName, ResourcePatternType: req.ResourcePatternType,
		Principal: req.Principal, Host: req.Host, Operation: req.Operation, PermissionType: req.PermissionType,
	}
	if err := cmp.Or(r.checkACLRequest(), filter.Check()); err != nil {
		resp.ErrorCode, resp.ErrorMessage = protocol.Code(err), protocol.Message(err)
		return resp
	}
	places := map[metadata.ACL]int{}
	for _, a := range r.view.ACLs {
		if !filter.Matches(a) {
			continue
		}
		r.willDescribe(1)
		pattern := metadata.ACL{ResourceType: a.ResourceType, ResourceName: a.ResourceName, PatternType: a.PatternType}
		if _, listed := places[pattern]; !listed {
			places[pattern] = len(resp.Resources)
			resp.Resources = append(resp.Resources, kmsg.DescribeACLsResponseResource{
				ResourceType: kmsg.ACLResourceType(a.ResourceType), ResourceName: a.ResourceName,
				ResourcePatternType: kmsg.ACLResourcePatternType(a.PatternType),
			})
		}
		resource := &resp.Resources[places[pattern]]
		resource.ACLs = append(resource.ACLs, kmsg.DescribeACLsResponseResourceACL{
			Principal: a.Principal, Host: a.Host,
			Operation: kmsg.ACLOperation(a.Operation), PermissionType: kmsg.ACLPermissionType(a.Permission),
		})
	}
	return resp
}

func (b *Broker) forwardACLs(r *request, req kmsg.Request) (kmsg.Response, error) {
	if err := r.checkACLRequest(); err != nil {
		return nil, err
	}
	return b.forward(r, req, 0)
}

func (b *Broker) createACLs(r *request, req *kmsg.CreateACLsRequest) kmsg.Response {
	resp, err := b.forwardACLs(r, req)
	if err == nil {
		return resp
	}
	failed := []kmsg.CreateACLsResponseResult{{ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err)}}
	return &kmsg.CreateACLsResponse{Version: req.Version, Results: slices.Repeat(failed, len(req.Creations))}
}

func (b *Broker) deleteACLs(r *request, req *kmsg.DeleteACLsRequest) kmsg.Response {
	resp, err := b.forwardACLs(r, req)
	if err == nil {
		return resp
	}
	failed := []kmsg.DeleteACLsResponseResult{{ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err)}}
	return &kmsg.DeleteACLsResponse{Version: req.Version, Results: slices.Repeat(failed, len(req.Filters))}
}
