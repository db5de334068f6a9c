package broker

// DescribeUserScramCredentials and AlterUserScramCredentials, version 0. The controller decides on the second.

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

func describeUsers(r *request, req *kmsg.DescribeUserSCRAMCredentialsRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.DescribeUserSCRAMCredentialsResponse)
	var names []string
	for _, user := range req.Users {
		names = append(names, user.Name)
	}
	if !r.may(clusterResource) {
		resp.ErrorCode = kerr.ClusterAuthorizationFailed.Code
	} else if names == nil {
		names = slices.Sorted(maps.Keys(r.view.Users))
	}
	for name, repeated := range protocol.Distinct(names, func(name string) string { return name }) {
		result := kmsg.DescribeUserSCRAMCredentialsResponseResult{User: name}
		var err error
		switch {
		case resp.ErrorCode != 0:
			err = kerr.ClusterAuthorizationFailed
		case repeated:
			err = protocol.Errorf(kerr.DuplicateResource, "a user cannot be described twice in one request")
		case r.view.Users[name] == nil:
			err = protocol.Errorf(kerr.ResourceNotFound, "the user has no SCRAM credential")
		default:
			for _, c := range r.view.Users[name] {
				result.CredentialInfos = append(result.CredentialInfos,
					kmsg.DescribeUserSCRAMCredentialsResponseResultCredentialInfo{Mechanism: c.Mechanism, Iterations: c.Iterations})
			}
		}
		result.ErrorCode, result.ErrorMessage = protocol.Code(err), protocol.Message(err)
		resp.Results = append(resp.Results, result)
	}
	return resp
}

func (b *Broker) alterUsers(r *request, req *kmsg.AlterUserSCRAMCredentialsRequest) kmsg.Response {
	decided, err := b.forward(r, req, 0)
	if err == nil {
		return decided
	}
	users := map[string]bool{}
	for _, deletion := range req.Deletions {
		users[deletion.Name] = true
	}
	for _, upsertion := range req.Upsertions {
		users[upsertion.Name] = true
	}
	resp := req.ResponseKind().(*kmsg.AlterUserSCRAMCredentialsResponse)
	for _, user := range slices.Sorted(maps.Keys(users)) {
		resp.Results = append(resp.Results, kmsg.AlterUserSCRAMCredentialsResponseResult{
			User: user, ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err),
		})
	}
	return resp
}
