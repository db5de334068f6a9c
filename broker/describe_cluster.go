package broker

// DescribeCluster, versions 0 to 2. A broker's listener describes the brokers, and a controller's the voters (KIP-919).

import (
	"math"
	"net"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

const (
	brokerEndpoints     int8 = 1
	controllerEndpoints int8 = 2
)

func (b *Broker) describeCluster(r *request, req *kmsg.DescribeClusterRequest) kmsg.Response {
	resp, ok := r.describeCluster(req, brokerEndpoints)
	if !ok {
		return resp
	}
	resp.ControllerID = b.controllerID(r)
	for _, broker := range r.view.SortedBrokers() {
		if a, ok := r.address(broker); ok && (!broker.Fenced || req.IncludeFencedBrokers) {
			resp.Brokers = append(resp.Brokers, kmsg.DescribeClusterResponseBroker{
				NodeID: a.NodeID, Host: a.Host, Port: a.Port, Rack: a.Rack, IsFenced: broker.Fenced,
			})
		}
	}
	return resp
}

func (c *controllerRole) describeCluster(r *request, req *kmsg.DescribeClusterRequest) kmsg.Response {
	if !r.may(clusterResource) {
		return &kmsg.DescribeClusterResponse{Version: req.Version, ErrorCode: kerr.ClusterAuthorizationFailed.Code}
	}
	resp, ok := r.describeCluster(req, controllerEndpoints)
	if !ok {
		return resp
	}
	resp.ControllerID = c.voter.Leader()
	for _, v := range r.view.Config.Voters {
		host, port, err := net.SplitHostPort(v.Addr)
		if err != nil { // A sole voter need not list itself.
			host, port, _ = net.SplitHostPort(r.caller.reached.String())
		}
		number, _ := strconv.ParseInt(port, 10, 32)
		resp.Brokers = append(resp.Brokers, kmsg.DescribeClusterResponseBroker{NodeID: v.ID, Host: host, Port: int32(number)})
	}
	return resp
}

// describeCluster fills in what both kinds of listener say. It reports false if the response is a refusal.
func (r *request) describeCluster(req *kmsg.DescribeClusterRequest, served int8) (*kmsg.DescribeClusterResponse, bool) {
	resp := req.ResponseKind().(*kmsg.DescribeClusterResponse)
	var err error
	switch req.EndpointType {
	case served:
		resp.EndpointType, resp.ClusterID = served, r.view.ClusterID
		resp.ClusterAuthorizedOperations = r.clusterOperations(req.IncludeClusterAuthorizedOperations)
		return resp, true
	case brokerEndpoints, controllerEndpoints:
		err = protocol.Errorf(kerr.MismatchedEndpointType,
			"use --bootstrap-server with a broker's listener, and --bootstrap-controller with a controller's")
	default:
		err = protocol.Errorf(kerr.UnsupportedEndpointType, "there is no endpoint type %d", req.EndpointType)
	}
	resp.ErrorCode, resp.ErrorMessage = protocol.Code(err), protocol.Message(err)
	return resp, false
}

// clusterOperations is the least int32 for a client that did not ask.
func (r *request) clusterOperations(asked bool) int32 {
	switch {
	case !asked:
		return math.MinInt32
	case r.allowed(onCluster(kmsg.ACLOperationDescribe), clusterResource):
		return r.operations(kmsg.ACLResourceTypeCluster, clusterResource)
	default:
		return 0
	}
}
