//go:build unix

package main

import "github.com/twmb/franz-go/pkg/kmsg"

// adjust does what a field's name alone cannot tell.
func (g *generator) adjust(req kmsg.Request, current member) {
	switch req := req.(type) {
	case *kmsg.CreateTopicsRequest:
		if g.op.plain {
			req.Topics = []kmsg.CreateTopicsRequestTopic{{Topic: g.prefix + "a", NumPartitions: 2, ReplicationFactor: 1}}
		}
	case *kmsg.DeleteTopicsRequest:
		for i := range req.Topics {
			if oneOf(g, true, false) {
				req.Topics[i].Topic = nil
			} else {
				req.Topics[i].TopicID = [16]byte{}
			}
		}
	case *kmsg.MetadataRequest:
		for i := range req.Topics {
			req.Topics[i].TopicID = [16]byte{}
		}
	case *kmsg.InitProducerIDRequest:
		if g.txn == "" {
			req.TransactionalID = nil
		}
		if oneOf(g, true, true, false) || g.op.plain {
			req.ProducerID, req.ProducerEpoch = -1, -1
		}
	case *kmsg.ProduceRequest:
		g.addBatches(req)
	case *kmsg.JoinGroupRequest:
		if current.id == ownMemberID { // That member speaks the other protocol.
			g.group = g.prefix + "classic"
			req.Group, current = g.group, g.members[g.group]
		}
		subscription := kmsg.ConsumerMemberMetadata{Topics: []string{g.anyTopic()}}
		req.MemberID, req.RebalanceTimeoutMillis, req.ProtocolType = current.id, 600_000, mostly(g, "consumer", "connect", "")
		req.Protocols = []kmsg.JoinGroupRequestProtocol{{Name: mostly(g, "range", "sticky"), Metadata: subscription.AppendTo(nil)}}
	case *kmsg.SyncGroupRequest:
		for i := range req.GroupAssignment {
			req.GroupAssignment[i].MemberAssignment = new(kmsg.ConsumerMemberAssignment).AppendTo(nil)
		}
	case *kmsg.AlterClientQuotasRequest, *kmsg.DescribeClientQuotasRequest, *kmsg.UpdateFeaturesRequest,
		*kmsg.AddRaftVoterRequest:
		g.adjustAdmin(req)
	case *kmsg.CreateACLsRequest, *kmsg.DeleteACLsRequest, *kmsg.DescribeACLsRequest:
		g.adjustACLs(req)
	case *kmsg.ConsumerGroupHeartbeatRequest:
		if oneOf(g, true, false) {
			g.heartbeatInTeam(req)
			return
		}
		req.MemberID, req.Topics = ownMemberID, []kmsg.ConsumerGroupHeartbeatRequestTopic{}
		if leave := mostly(g, false, true); leave {
			req.MemberEpoch = -1
		} else if current.id != req.MemberID {
			req.MemberEpoch = 0
		}
		if current.id != "" && current.id != req.MemberID { // A second member would make a later join wait.
			req.Group = g.prefix + "other"
			g.group = req.Group
		}
	}
}

// heartbeatInTeam speaks for one of three members, which owns what it was last given.
func (g *generator) heartbeatInTeam(req *kmsg.ConsumerGroupHeartbeatRequest) {
	req.Group, req.MemberID = g.prefix+team, oneOf(g, "first", "second", "third")
	req.SubscribedTopicNames, req.RebalanceTimeoutMillis = []string{g.prefix + "a"}, 600_000
	req.ServerAssignor = new("range") // The uniform one is free to choose.
	known := g.members[req.MemberID]
	req.MemberEpoch = mostly(g, known.epoch, -1, 0, known.epoch+1)
	req.Topics = []kmsg.ConsumerGroupHeartbeatRequestTopic{}
	if req.MemberEpoch > 0 {
		req.Topics = append(req.Topics, g.owned[req.MemberID]...)
	}
}

func (g *generator) adjustAdmin(req kmsg.Request) {
	name := new(g.prefix + oneOf(g, "alice", "a&b=c"))
	switch req := req.(type) {
	case *kmsg.AlterClientQuotasRequest:
		type entity = []kmsg.AlterClientQuotasRequestEntryEntity
		req.Entries = []kmsg.AlterClientQuotasRequestEntry{{
			Entity: mostly(g,
				oneOf(g, entity{{Type: "user", Name: name}}, entity{{Type: "client-id"}, {Type: "user", Name: name}}),
				entity{}, entity{{Type: "user", Name: new("")}}, entity{{Type: "group", Name: name}},
				entity{{Type: "ip"}, {Type: "user", Name: name}}),
			Ops: []kmsg.AlterClientQuotasRequestEntryOp{{
				Key:   mostly(g, oneOf(g, "producer_byte_rate", "request_percentage"), "connection_creation_rate", "other"),
				Value: mostly(g, oneOf(g, 1024, 2048, 0.5), 0, -1), Remove: oneOf(g, false, false, true),
			}},
		}}
	case *kmsg.DescribeClientQuotasRequest:
		req.Strict, req.Components = oneOf(g, true, false), []kmsg.DescribeClientQuotasRequestComponent{
			{EntityType: "user", Match: name},
			{EntityType: mostly(g, "client-id", "ip", "user", "group"), MatchType: oneOf[kmsg.QuotasMatchType](g, 0, 1, 2)},
		}[:oneOf(g, 1, 2)]
	case *kmsg.UpdateFeaturesRequest: // Never a level that Kafka could go to.
		req.FeatureUpdates = []kmsg.UpdateFeaturesRequestFeatureUpdate{{
			Feature: oneOf(g, "group.version", "other"), MaxVersionLevel: oneOf[int16](g, 1, 9, 0), UpgradeType: 1,
		}}
	case *kmsg.AddRaftVoterRequest:
		req.Listeners = []kmsg.AddRaftVoterRequestListener{{Name: mostly(g, "CONTROLLER", "OTHER"), Host: "localhost", Port: 1}}
	}
}

func (g *generator) adjustACLs(req kmsg.Request) {
	a := kmsg.CreateACLsRequestCreation{
		ResourceType: kmsg.ACLResourceTypeTopic, ResourceName: g.prefix + oneOf(g, "a", "b"),
		ResourcePatternType: mostly(g, kmsg.ACLResourcePatternTypeLiteral, kmsg.ACLResourcePatternTypePrefixed),
		Principal:           mostly(g, "User:ANONYMOUS", "User:*", "User:other", "nobody"), Host: mostly(g, "*", "192.0.2.1"),
		Operation: oneOf(g, kmsg.ACLOperationAll, kmsg.ACLOperationRead, kmsg.ACLOperationWrite, kmsg.ACLOperationDescribe,
			kmsg.ACLOperationAlterConfigs, kmsg.ACLOperationDelete),
		PermissionType: oneOf(g, kmsg.ACLPermissionTypeAllow, kmsg.ACLPermissionTypeAllow, kmsg.ACLPermissionTypeDeny),
	}
	if oneOf(g, true, false, false) {
		a.ResourceType, a.ResourceName = kmsg.ACLResourceTypeGroup, g.prefix+"g"
	}
	filter := everyACL
	filter.ResourceType, filter.ResourceName = a.ResourceType, &a.ResourceName
	filter.ResourcePatternType = oneOf(g, a.ResourcePatternType, kmsg.ACLResourcePatternTypeMatch)
	switch req := req.(type) {
	case *kmsg.CreateACLsRequest:
		req.Creations = []kmsg.CreateACLsRequestCreation{a}
	case *kmsg.DeleteACLsRequest:
		req.Filters = []kmsg.DeleteACLsRequestFilter{filter}
	case *kmsg.DescribeACLsRequest:
		*req = kmsg.DescribeACLsRequest{
			Version: req.Version, ResourceType: a.ResourceType, ResourceName: filter.ResourceName,
			ResourcePatternType: filter.ResourcePatternType, Operation: filter.Operation, PermissionType: filter.PermissionType,
		}
	}
}

var everyACL = kmsg.DeleteACLsRequestFilter{
	ResourceType: kmsg.ACLResourceTypeAny, ResourcePatternType: kmsg.ACLResourcePatternTypeAny,
	Operation: kmsg.ACLOperationAny, PermissionType: kmsg.ACLPermissionTypeAny,
}
