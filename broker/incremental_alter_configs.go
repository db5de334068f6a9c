package broker

// IncrementalAlterConfigs, versions 0 and 1. The controller decides, except on this broker's loggers.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

type (
	configEdits = kmsg.IncrementalAlterConfigsRequestResource
	configEdit  = kmsg.IncrementalAlterConfigsRequestResourceConfig
)

func (b *Broker) incrementalAlterConfigs(r *request, req *kmsg.IncrementalAlterConfigsRequest) kmsg.Response {
	var answered []kmsg.IncrementalAlterConfigsResponseResource
	answer := func(edits configEdits, err error) {
		answered = append(answered, kmsg.IncrementalAlterConfigsResponseResource{
			ResourceType: edits.ResourceType, ResourceName: edits.ResourceName,
			ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err),
		})
	}
	part := *req
	part.Resources = nil
	resourceOf := func(edits configEdits) configResource { return configResource{edits.ResourceType, edits.ResourceName} }
	for edits, repeated := range protocol.Distinct(req.Resources, resourceOf) {
		err := r.checkEdits(resourceOf(edits), repeated, edits.Configs)
		if err == nil && changesListeners(resourceOf(edits), edits.Configs) {
			err = b.checkListenerEdits(r.view, r.view.BrokerConfigs[edits.ResourceName], edits.Configs)
			if err == nil && !req.ValidateOnly {
				defer b.reloadListeners()
			}
		}
		switch {
		case err != nil:
			answer(edits, err)
		case edits.ResourceType == kmsg.ConfigResourceTypeBrokerLogger:
			answer(edits, b.alterLoggers(edits.Configs, req.ValidateOnly))
		default:
			part.Resources = append(part.Resources, edits)
		}
	}
	resp, err := forwardPart[*kmsg.IncrementalAlterConfigsResponse](b, r, &part, len(part.Resources), 0)
	if err != nil {
		for _, edits := range part.Resources {
			answer(edits, err)
		}
	}
	resp.Resources = append(resp.Resources, answered...)
	return resp
}

// checkEdits refuses what is wrong with an alteration whatever the keys are.
func (r *request) checkEdits(c configResource, repeated bool, edits []configEdit) error {
	if repeated {
		return protocol.Errorf(kerr.InvalidRequest, "Each resource must appear at most once.")
	}
	for edit, twice := range protocol.Distinct(edits, func(e configEdit) string { return e.Name }) {
		switch {
		case twice:
			return protocol.Errorf(kerr.InvalidRequest, "Error due to duplicate config keys: %s", edit.Name)
		case edit.Op < kmsg.IncrementalAlterConfigOpSet || edit.Op > kmsg.IncrementalAlterConfigOpSubtract:
			return protocol.Errorf(kerr.InvalidRequest, "%d is not an operation, for %s", edit.Op, edit.Name)
		case edit.Value == nil && edit.Op != kmsg.IncrementalAlterConfigOpDelete:
			return protocol.Errorf(kerr.InvalidRequest, "Null value not supported for %s", edit.Name)
		}
	}
	return r.checkConfigResource(c)
}
