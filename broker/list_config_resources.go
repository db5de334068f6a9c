package broker

// ListConfigResources, versions 0 and 1. Version 0 lists client metrics subscriptions, of which there are none.

import (
	"maps"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func listConfigResources(r *request, req *kmsg.ListConfigResourcesRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.ListConfigResourcesResponse)
	if !r.may(clusterResource) {
		resp.ErrorCode = kerr.ClusterAuthorizationFailed.Code
	}
	if resp.ErrorCode != 0 || req.Version == 0 {
		return resp
	}
	var brokers []string
	for _, broker := range r.view.LiveBrokers() {
		brokers = append(brokers, strconv.Itoa(int(broker.ID)))
	}
	names := map[kmsg.ConfigResourceType][]string{
		kmsg.ConfigResourceTypeTopic:         slices.Sorted(maps.Keys(r.view.Topics)),
		kmsg.ConfigResourceTypeBroker:        brokers,
		kmsg.ConfigResourceTypeBrokerLogger:  brokers,
		kmsg.ConfigResourceTypeClientMetrics: nil,
		kmsg.ConfigResourceTypeGroupConfig:   slices.Sorted(maps.Keys(r.view.GroupConfigs)),
	}
	for _, kind := range req.ResourceTypes {
		if _, known := names[kmsg.ConfigResourceType(kind)]; !known {
			resp.ErrorCode = kerr.UnsupportedVersion.Code
			return resp
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(names)) {
		if len(req.ResourceTypes) > 0 && !slices.Contains(req.ResourceTypes, int8(kind)) {
			continue
		}
		for _, name := range names[kind] {
			resp.ConfigResources = append(resp.ConfigResources,
				kmsg.ListConfigResourcesResponseConfigResource{Name: name, Type: int8(kind)})
		}
	}
	return resp
}
