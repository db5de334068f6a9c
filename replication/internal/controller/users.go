package controller

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
)

const (
	maxUsers     = 100_000
	maxSaltBytes = 1024
)

// credentialChange sets one credential of a user, or removes it.
type credentialChange struct {
	kmsg.AlterUserSCRAMCredentialsRequestUpsertion
	remove bool
}

func (d *Decision) alterUsers(req *kmsg.AlterUserSCRAMCredentialsRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.AlterUserSCRAMCredentialsResponse)
	var changes []credentialChange
	for _, deletion := range req.Deletions {
		c := credentialChange{remove: true}
		c.Name, c.Mechanism = deletion.Name, deletion.Mechanism
		changes = append(changes, c)
	}
	for _, upsertion := range req.Upsertions {
		changes = append(changes, credentialChange{AlterUserSCRAMCredentialsRequestUpsertion: upsertion})
	}
	for c, repeated := range protocol.Distinct(changes, func(c credentialChange) string { return c.Name }) {
		var err error
		switch {
		case len(changes) > maxItemsPerRequest:
			err = errTooMany("users")
		case repeated:
			err = protocol.Errorf(kerr.DuplicateResource, "a user cannot be altered twice in one request")
		default:
			err = d.alterUser(c)
		}
		resp.Results = append(resp.Results, kmsg.AlterUserSCRAMCredentialsResponseResult{
			User: c.Name, ErrorCode: protocol.Code(err), ErrorMessage: protocol.Message(err),
		})
	}
	return resp
}

func (d *Decision) alterUser(c credentialChange) error {
	algorithm, known := metadata.SCRAMByID(c.Mechanism)
	before := d.Users[c.Name]
	after := slices.DeleteFunc(slices.Clone(before), func(old metadata.Credential) bool {
		return old.Mechanism == c.Mechanism
	})
	switch {
	case c.Name == "":
		return protocol.Errorf(kerr.UnacceptableCredential, "the user name is empty")
	case !known:
		return protocol.Errorf(kerr.UnsupportedSaslMechanism, "%d is not a SCRAM mechanism", c.Mechanism)
	case c.remove && len(after) == len(before):
		return protocol.Errorf(kerr.ResourceNotFound, "the user has no %s credential", algorithm.Name)
	case c.remove:
		d.notef("user %q lost the %s credential", c.Name, algorithm.Name)
	case c.Iterations < metadata.MinSCRAMIterations || c.Iterations > metadata.MaxSCRAMIterations:
		return protocol.Errorf(kerr.UnacceptableCredential,
			"the iterations must be from %d to %d", metadata.MinSCRAMIterations, metadata.MaxSCRAMIterations)
	case len(c.Salt) > maxSaltBytes:
		return protocol.Errorf(kerr.UnacceptableCredential, "a salt may have %d bytes at most", maxSaltBytes)
	case before == nil && len(d.Users) >= maxUsers:
		return protocol.Errorf(kerr.PolicyViolation, "the cluster has %d users, which is the most", maxUsers)
	default:
		after = append(after, algorithm.FromSalted(c.SaltedPassword, slices.Clone(c.Salt), c.Iterations))
		d.notef("user %q has a new %s credential", c.Name, algorithm.Name)
	}
	d.Edit(metadata.Edit{User: &metadata.User{Name: c.Name, Credentials: after}})
	return nil
}
