package broker

// AlterConfigs, versions 0 to 2. It replaces all of a resource's overrides. The controller decides.

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

func (b *Broker) alterConfigs(r *request, req *kmsg.AlterConfigsRequest) kmsg.Response {
	var failed []kmsg.AlterConfigsResponseResource
	fail := func(resource kmsg.AlterConfigsRequestResource, err error) {
		failed = append(failed, kmsg.AlterConfigsResponseResource{
			ResourceType: resource.ResourceType, ResourceName: resource.ResourceName,
			ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err),
		})
	}
	part := *req
	part.Resources = nil
	resourceOf := func(resource kmsg.AlterConfigsRequestResource) configResource {
		return configResource{resource.ResourceType, resource.ResourceName}
	}
	for resource, repeated := range protocol.Distinct(req.Resources, resourceOf) {
		var edits []configEdit
		for _, c := range resource.Configs {
			edits = append(edits, configEdit{Name: c.Name, Op: kmsg.IncrementalAlterConfigOpSet, Value: c.Value})
		}
		err := r.checkEdits(resourceOf(resource), repeated, edits)
		if err == nil && changesListeners(resourceOf(resource), edits) {
			if err = b.checkListenerEdits(r.view, nil, edits); err == nil && !req.ValidateOnly {
				defer b.reloadListeners()
			}
		}
		if err != nil {
			fail(resource, err)
		} else {
			part.Resources = append(part.Resources, resource)
		}
	}
	resp, err := forwardPart[*kmsg.AlterConfigsResponse](b, r, &part, len(part.Resources), 0)
	if err != nil {
		for _, resource := range part.Resources {
			fail(resource, err)
		}
	}
	resp.Resources = append(resp.Resources, failed...)
	return resp
}
