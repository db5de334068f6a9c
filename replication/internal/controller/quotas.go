package controller

import (
	"maps"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/quota"
	"github.com/minikafka/minikafka/protocol"
)

// maxQuotaEntities bounds the users, client ids and addresses that have quotas.
const maxQuotaEntities = 10_000

// alterQuotas takes each entry whole or not at all.
func (d *Decision) alterQuotas(req *kmsg.AlterClientQuotasRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.AlterClientQuotasResponse)
	entities, errs := make([]quota.Entity, len(req.Entries)), make([]error, len(req.Entries))
	resp.Entries = make([]kmsg.AlterClientQuotasResponseEntry, 0, len(req.Entries))
	times := map[quota.Entity]int{}
	for i, e := range req.Entries {
		var answer kmsg.AlterClientQuotasResponseEntry
		var parts []quota.Part
		for _, p := range e.Entity {
			parts = append(parts, quota.Part{Type: p.Type, Name: p.Name})
			answer.Entity = append(answer.Entity, kmsg.AlterClientQuotasResponseEntryEntity(p))
		}
		resp.Entries = append(resp.Entries, answer)
		entities[i], errs[i] = quota.CheckEntity(parts)
		times[entities[i]]++
	}
	for i, entity := range entities {
		var err error
		switch {
		case len(entities) > maxItemsPerRequest:
			err = errTooMany("quota entities")
		case errs[i] != nil:
			err = protocol.Errorf(kerr.InvalidRequest, "%v", errs[i])
		case times[entity] > 1:
			err = protocol.Errorf(kerr.InvalidRequest, "the entity is altered twice")
		default:
			err = d.alterQuota(entity, req.Entries[i].Ops, req.ValidateOnly)
		}
		resp.Entries[i].ErrorCode, resp.Entries[i].ErrorMessage = protocol.Code(err), protocol.Message(err)
	}
	return resp
}

func (d *Decision) alterQuota(entity quota.Entity, ops []kmsg.AlterClientQuotasRequestEntryOp, dryRun bool) error {
	values, seen := map[string]float64{}, map[string]bool{}
	maps.Copy(values, d.Quotas[entity])
	for _, op := range ops {
		if seen[op.Key] {
			return protocol.Errorf(kerr.InvalidRequest, "%.40q is altered twice", op.Key)
		}
		seen[op.Key] = true
		if op.Remove {
			delete(values, op.Key)
			continue
		}
		if err := quota.CheckValue(entity, op.Key, op.Value); err != nil {
			return protocol.Errorf(kerr.InvalidRequest, "%v", err)
		}
		values[op.Key] = op.Value
	}
	if len(values) > 0 && d.Quotas[entity] == nil && len(d.Quotas) >= maxQuotaEntities {
		return protocol.Errorf(kerr.PolicyViolation,
			"%d entities have quotas, which is the most; remove some, or use a default", maxQuotaEntities)
	}
	if !dryRun && !maps.Equal(values, d.Quotas[entity]) {
		d.Edit(metadata.Edit{Quota: &metadata.Quota{Entity: entity, Values: values}})
		d.notef("the quotas of %s are now %v", entity, values)
	}
	return nil
}
