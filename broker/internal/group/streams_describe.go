package group

import (
	"context"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/streams"
)

type (
	endpointPartitions = kmsg.StreamsGroupHeartbeatResponsePartitionsByUserEndpoint
	activePartitions   = kmsg.StreamsGroupHeartbeatResponsePartitionsByUserEndpointActivePartition
	standbyPartitions  = kmsg.StreamsGroupHeartbeatResponsePartitionsByUserEndpointStandbyPartition
)

// partitionsOf lists what the tasks of one role read.
func (g *streamsGroup) partitionsOf(tasks streams.Tasks, role streams.Role) (read []activePartitions) {
	for _, ids := range tasks.List(role) {
		i := slices.IndexFunc(g.plan.Parts, func(part streams.Part) bool { return part.ID == ids.SubtopologyID })
		for j := 0; i >= 0 && j < len(g.plan.Parts[i].Inputs); j++ {
			topic := g.plan.Parts[i].Inputs[j]
			existing, _ := slices.BinarySearch(ids.Partitions, g.plan.Partitions[topic])
			read = append(read, activePartitions{Topic: topic, Partitions: ids.Partitions[:existing]})
		}
	}
	return read
}

// partitionsByEndpoint tells members whom to ask for a key's state. The threads of a process share an endpoint.
func (g *streamsGroup) partitionsByEndpoint() []endpointPartitions {
	type address struct {
		host string
		port uint16
	}
	all, places := []endpointPartitions{}, map[address]int{}
	for _, m := range sortedValues(g.members) {
		if m.endpoint == nil {
			continue
		}
		at := address{m.endpoint.Host, m.endpoint.Port}
		if _, listed := places[at]; !listed {
			places[at], all = len(all), append(all, endpointPartitions{UserEndpoint: kmsg.Endpoint(*m.endpoint)})
		}
		entry := &all[places[at]]
		entry.ActivePartitions = append(entry.ActivePartitions, g.partitionsOf(m.assigned, streams.Active)...)
		for _, read := range g.partitionsOf(m.assigned, streams.Standby) {
			entry.StandbyPartitions = append(entry.StandbyPartitions, standbyPartitions(read))
		}
	}
	return all
}

func (g *streamsGroup) viewMembers(v *View) {
	v.Epoch = g.epoch
	v.Assignor = streams.AssignorName
	if v.State == stateNotReady {
		v.Problem = g.plan.Problem.StatusDetail
	}
	read, _ := g.topicsRead()
	topics := slices.Sorted(maps.Keys(read))
	if g.isEmpty() && g.topology != nil {
		for i := range g.topology.Subtopologies {
			v.FormerTopics = append(v.FormerTopics, streams.Inputs(&g.topology.Subtopologies[i])...)
		}
	}
	for _, m := range sortedValues(g.members) {
		member := MemberView{
			ID: m.id, InstanceID: m.instanceID, ClientID: m.clientID, ClientHost: m.clientHost, Topics: topics,
		}
		member.setTimes(m.timeline, &m.session)
		if m.phase == phaseUnrevoked {
			member.setAwaited("give up tasks", &m.deadline)
		} else if m.epoch != g.targetEpoch {
			member.setAwaited("send a heartbeat", &m.deadline)
		}
		for _, t := range g.partitionsOf(m.assigned, streams.Active) {
			member.add(t.Topic, t.Partitions)
		}
		v.addMember(member)
	}
}

// DescribeStreams answers StreamsGroupDescribe for one group.
func (c *Coordinator) DescribeStreams(ctx context.Context, groupID string,
) (kmsg.StreamsGroupDescribeResponseGroup, error) {
	d := kmsg.NewStreamsGroupDescribeResponseGroup()
	d.Group = groupID
	if groupID == "" {
		return d, kerr.InvalidGroupID
	}
	err := inspect(ctx, c, groupID, streamsKind, func(g *streamsGroup) { g.describe(&d) })
	return d, err
}

func (g *streamsGroup) describe(d *kmsg.StreamsGroupDescribeResponseGroup) {
	d.State, d.Epoch, d.AssignmentEpoch = g.currentState(), g.epoch, g.targetEpoch
	d.AssignorName, d.Topology = new(streams.AssignorName), g.describeTopology()
	for _, m := range sortedValues(g.members) {
		member := kmsg.StreamsGroupDescribeResponseGroupMember{
			MemberID: m.id, MemberEpoch: m.epoch, InstanceID: nullable(m.instanceID), RackID: nullable(m.rackID),
			ClientID: m.clientID, ClientHost: m.clientHost, TopologyEpoch: m.topologyEpoch, ProcessID: m.processID,
			UserEndpoint: (*kmsg.StreamsGroupDescribeResponseGroupMemberUserEndpoint)(m.endpoint),
			TaskOffsets:  m.taskOffsets, TaskEndOffsets: m.taskEndOffsets,
			Assignment: m.assigned.Assignment(), TargetAssignment: m.target.Assignment(),
		}
		for _, tag := range m.tags {
			member.ClientTags = append(member.ClientTags, kmsg.StreamsGroupDescribeResponseGroupMemberClientTag(tag))
		}
		d.Members = append(d.Members, member)
	}
}

func (g *streamsGroup) describeTopology() *kmsg.StreamsGroupDescribeResponseGroupTopology {
	sized := func(topics []kmsg.TopicInfo) []kmsg.TopicInfo {
		topics = slices.Clone(topics)
		for i := range topics {
			topics[i].NumPartitions = max(topics[i].NumPartitions, g.plan.Partitions[topics[i].Topic])
		}
		return topics
	}
	d := &kmsg.StreamsGroupDescribeResponseGroupTopology{
		Epoch: g.topology.Epoch, Subtopologies: []kmsg.StreamsGroupDescribeResponseGroupTopologySubtopology{},
	}
	for _, s := range g.topology.Subtopologies {
		d.Subtopologies = append(d.Subtopologies, kmsg.StreamsGroupDescribeResponseGroupTopologySubtopology{
			SubtopologyID: s.SubtopologyID, SourceTopics: s.SourceTopics, RepartitionSinkTopics: s.RepartitionSinkTopics,
			StateChangelogTopics: sized(s.StateChangelogTopics), RepartitionSourceTopics: sized(s.RepartitionSourceTopics),
		})
	}
	return d
}
