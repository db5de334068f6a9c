package group

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

// becomeConsumerGroup readies a group for a member of the consumer protocol. Classic members stay, with what they own.
func (g *group) becomeConsumerGroup() error {
	if g.membership.kind() == consumerKind {
		return nil
	}
	classic, ok := g.membership.(*classicGroup)
	if !ok {
		return errWrongKind(g, consumerKind)
	}
	upgraded := newConsumerGroup(g)
	if !classic.isEmpty() {
		if err := upgraded.adopt(classic); err != nil {
			return err
		}
		g.Logger.Info("group changes to the consumer protocol", "group", g.id, "members", len(upgraded.members))
	}
	for _, m := range classic.members {
		classic.refuseHeld(m, kerr.RebalanceInProgress)
	}
	if g.groups[g.id] != nil {
		g.eraseMembership()
	}
	g.membership = upgraded
	g.keep()
	upgraded.topicsHash = hashTopics(upgraded.subscribedTopics(), g.Catalog())
	upgraded.storeEpoch()
	upgraded.storeTargetEpoch()
	for _, m := range sortedValues(upgraded.members) {
		upgraded.storeMember(m)
		upgraded.renewSession(m)
	}
	return nil
}

// adopt copies in the members of a classic group, and has no other effect.
func (g *consumerGroup) adopt(classic *classicGroup) error {
	refuse := func(why string) error {
		return protocol.Errorf(kerr.GroupIDNotFound, "Classic group %s cannot become a consumer group: %s.", g.id, why)
	}
	switch {
	case !g.ConsumerAllowUpgrade:
		return refuse("group.consumer.migration.policy forbids it")
	case classic.protocolType != consumerProtocolType:
		return refuse("its members are not consumers")
	case len(classic.members) >= g.ConsumerMaxSize:
		return refuse("it would be over group.consumer.max.size")
	}
	g.epoch = max(classic.generation, firstEpoch)
	g.targetEpoch = g.epoch
	for _, old := range classic.byArrival() {
		subscription, err := decodeSubscription(old.protocols[0].Metadata)
		var assignment kmsg.ConsumerMemberAssignment
		if err == nil && len(old.assignment) > 0 {
			err = assignment.ReadFrom(old.assignment)
		}
		if err != nil {
			return refuse("the subscription or assignment of member " + old.id + " is malformed")
		}
		if len(assignment.UserData) > 0 {
			return refuse("its assignor sends data of its own; change to a built-in assignor first")
		}
		m := &consumerMember{id: old.id, target: partitionSet{}, profile: profile{
			instanceID: old.instanceID, rackID: text(subscription.Rack), topics: sortedSet(subscription.Topics),
			clientID: old.clientID, clientHost: old.clientHost,
			rebalanceTimeoutMillis: old.rebalanceTimeoutMillis, classic: &old.classicProtocols,
		}}
		for _, t := range assignment.Topics {
			g.addUnowned(m.target, t)
		}
		m.progress = progress{epoch: classic.generation, previousEpoch: classic.generation, assigned: m.target}
		g.add(m)
	}
	return nil
}

// addUnowned skips what an earlier member has: a classic leader is free to assign a partition twice.
func (g *consumerGroup) addUnowned(set partitionSet, t kmsg.ConsumerMemberAssignmentTopic) {
	topic, _ := g.Catalog().Topic(t.Topic)
	for _, index := range t.Partitions {
		if p := (partition{topic.ID, index}); index >= 0 && index < topic.Partitions && g.owners[p] == nil {
			set[p] = g.epoch
		}
	}
}

// mayDowngrade reports whether only classic members are left, and may have their group back.
func (g *consumerGroup) mayDowngrade() bool {
	members := len(g.members)
	return g.ConsumerAllowDowngrade && members > 0 && members == g.classicMembers && members <= g.MaxSize
}

// downgrade turns the group into a stable classic one, which it returns. Unless the group was stable, the caller must
// rebalance it. It is then stored without a leader, which tells a new coordinator to do the same.
func (g *consumerGroup) downgrade(wasStable bool) *classicGroup {
	g.Logger.Info("group changes to the classic protocol", "group", g.id, "members", len(g.members))
	classic := newClassicGroup(g.group)
	classic.protocolType, classic.generation = consumerProtocolType, g.epoch
	classic.enter(stateStable)
	g.eraseMembership()
	for _, old := range sortedValues(g.members) {
		m := &classicMember{
			id: old.id, instanceID: old.instanceID, clientID: old.clientID, clientHost: old.clientHost,
			classicProtocols: *old.classic, rebalanceTimeoutMillis: old.rebalanceTimeoutMillis,
			assignment: g.classicAssignment(old),
		}
		classic.add(m)
		classic.renewSession(m)
	}
	classic.protocol = classic.electProtocol()
	if !wasStable {
		classic.leader = ""
	}
	classic.store()
	g.membership = classic
	return classic
}
