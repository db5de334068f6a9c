//go:build unix

package main

import (
	"math/rand/v2"

	"github.com/twmb/franz-go/pkg/kmsg"
)

type operation struct {
	key        kmsg.Key
	weight     int
	changes    bool // It can change what later requests see.
	controller bool // That change goes through the controller.
	plain      bool // No odd values: it sets the scene.
	queue      bool // See queueOperations.
	acl        bool // Only one history in four has ACLs, or most requests would be denied.
}

func (o operation) name() string { return o.key.Name() }

var operations = []operation{
	{key: kmsg.CreateTopics, weight: 3, changes: true, controller: true},
	{key: kmsg.DeleteTopics, weight: 1, changes: true, controller: true},
	{key: kmsg.CreatePartitions, weight: 1, changes: true, controller: true},
	{key: kmsg.AlterConfigs, weight: 1, changes: true, controller: true},
	{key: kmsg.IncrementalAlterConfigs, weight: 3, changes: true, controller: true},
	{key: kmsg.Produce, weight: 16, changes: true},
	{key: kmsg.DeleteRecords, weight: 2, changes: true},
	{key: kmsg.InitProducerID, weight: 3, changes: true},
	{key: kmsg.AddPartitionsToTxn, weight: 4, changes: true},
	{key: kmsg.AddOffsetsToTxn, weight: 2, changes: true},
	{key: kmsg.TxnOffsetCommit, weight: 3, changes: true},
	{key: kmsg.EndTxn, weight: 4, changes: true},
	{key: kmsg.JoinGroup, weight: 3, changes: true},
	{key: kmsg.SyncGroup, weight: 3, changes: true},
	{key: kmsg.LeaveGroup, weight: 1, changes: true},
	{key: kmsg.ConsumerGroupHeartbeat, weight: 8, changes: true},
	{key: kmsg.OffsetCommit, weight: 5, changes: true},
	{key: kmsg.OffsetDelete, weight: 1, changes: true},
	{key: kmsg.DeleteGroups, weight: 1, changes: true},
	{key: kmsg.Heartbeat, weight: 1},
	{key: kmsg.Fetch, weight: 8},
	{key: kmsg.ListOffsets, weight: 6},
	{key: kmsg.OffsetForLeaderEpoch, weight: 1},
	{key: kmsg.Metadata, weight: 2},
	{key: kmsg.DescribeTopicPartitions, weight: 1},
	{key: kmsg.DescribeConfigs, weight: 3},
	{key: kmsg.DescribeProducers, weight: 2},
	{key: kmsg.DescribeTransactions, weight: 2},
	{key: kmsg.OffsetFetch, weight: 4},
	{key: kmsg.DescribeGroups, weight: 2},
	{key: kmsg.ConsumerGroupDescribe, weight: 2},
	{key: kmsg.ElectLeaders, weight: 1},
	{key: kmsg.AlterClientQuotas, weight: 2, changes: true, controller: true},
	{key: kmsg.DescribeClientQuotas, weight: 1},
	{key: kmsg.CreateACLs, weight: 3, changes: true, controller: true, acl: true},
	{key: kmsg.DeleteACLs, weight: 1, changes: true, controller: true, acl: true},
	{key: kmsg.DescribeACLs, weight: 1, acl: true},
	{key: refusedAPI, weight: 1},
}

// refusedAPI stands for any of those that a stock Kafka has switched off.
const refusedAPI kmsg.Key = -1

var refusedAPIs = []kmsg.Key{
	kmsg.CreateDelegationToken, kmsg.RenewDelegationToken, kmsg.ExpireDelegationToken, kmsg.DescribeDelegationToken,
	kmsg.UpdateFeatures, kmsg.AddRaftVoter, kmsg.RemoveRaftVoter, kmsg.UnregisterController,
}

func pick(random *rand.Rand, step int, seed uint64) operation {
	operations, withACLs := operations, seed%4 == 3
	if isQueueHistory(seed) && step == 1 {
		return operation{key: kmsg.AlterShareGroupOffsets, changes: true, queue: true}
	} else if isQueueHistory(seed) {
		operations = queueOperations
	}
	if step < 4 {
		key := []kmsg.Key{kmsg.CreateTopics, kmsg.InitProducerID}[min(step, 1)]
		return operation{key: key, changes: true, controller: step == 0, plain: true}
	}
	total := 0
	for _, op := range operations {
		total += op.weight
	}
	n := random.IntN(total)
	for _, op := range operations {
		n -= op.weight
		switch {
		case n >= 0:
		case op.acl && !withACLs:
			return pick(random, step, seed)
		case op.key == refusedAPI:
			return operation{key: refusedAPIs[random.IntN(len(refusedAPIs))]}
		default:
			return op
		}
	}
	panic("unreachable")
}

func chooseVersion(random *rand.Rand, key kmsg.Key, a, b *side) int16 {
	low := max(a.versions[key.Int16()].MinVersion, b.versions[key.Int16()].MinVersion)
	high := min(a.versions[key.Int16()].MaxVersion, b.versions[key.Int16()].MaxVersion, key.Request().MaxVersion())
	switch key {
	case kmsg.Produce:
		low = 3
	case kmsg.AddPartitionsToTxn:
		high = 3 // Later versions are for brokers.
	}
	if random.IntN(2) == 0 {
		return high
	}
	return low + int16(random.IntN(int(high-low)+1))
}
