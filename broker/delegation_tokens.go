package broker

// The four APIs for delegation tokens (KIP-48). They answer as a Kafka without delegation.token.secret.key does.

import (
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/auth"
)

func (r *request) tokenRefusal() int16 {
	if r.caller.session.Principal() == auth.Anonymous {
		return kerr.DelegationTokenRequestNotAllowed.Code
	}
	return kerr.DelegationTokenAuthDisabled.Code
}

func createDelegationToken(r *request, req *kmsg.CreateDelegationTokenRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.CreateDelegationTokenResponse)
	resp.ErrorCode, resp.IssueTimestamp, resp.ExpiryTimestamp, resp.MaxTimestamp = r.tokenRefusal(), -1, -1, -1
	resp.PrincipalType, resp.PrincipalName, _ = strings.Cut(r.caller.session.Principal(), ":")
	resp.TokenRequesterPrincipalType, resp.TokenRequesterPrincipalName = resp.PrincipalType, resp.PrincipalName
	if kind, name := req.OwnerPrincipalType, req.OwnerPrincipalName; kind != nil && name != nil && *name != "" {
		resp.PrincipalType, resp.PrincipalName = *kind, *name
	}
	return resp
}

func renewDelegationToken(r *request, req *kmsg.RenewDelegationTokenRequest) kmsg.Response {
	return &kmsg.RenewDelegationTokenResponse{Version: req.Version, ErrorCode: r.tokenRefusal(), ExpiryTimestamp: -1}
}

func expireDelegationToken(r *request, req *kmsg.ExpireDelegationTokenRequest) kmsg.Response {
	return &kmsg.ExpireDelegationTokenResponse{Version: req.Version, ErrorCode: r.tokenRefusal(), ExpiryTimestamp: -1}
}

func describeDelegationToken(r *request, req *kmsg.DescribeDelegationTokenRequest) kmsg.Response {
	return &kmsg.DescribeDelegationTokenResponse{Version: req.Version, ErrorCode: r.tokenRefusal()}
}
