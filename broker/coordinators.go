package broker

import (
	"cmp"
	"context"
	"iter"
	"maps"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/broker/internal/group"
	"github.com/minikafka/minikafka/broker/internal/shard"
	"github.com/minikafka/minikafka/broker/internal/share"
	"github.com/minikafka/minikafka/broker/internal/sharestate"
	"github.com/minikafka/minikafka/broker/internal/txn"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/replication"
)

// coordinators are the broker's group, transaction and share coordinators, with the sessions of share consumers.
type coordinators struct {
	broker        *Broker
	groups        *group.Coordinator
	transactions  *txn.Coordinator
	shareStates   *sharestate.Coordinator
	shareSessions *share.Sessions
}

func (b *Broker) coordinatorAPIs() []api {
	const (
		read, write      = kmsg.ACLOperationRead, kmsg.ACLOperationWrite
		describe, remove = kmsg.ACLOperationDescribe, kmsg.ACLOperationDelete
	)
	return []api{
		serve(0, 6, onGroup(describe), b.findCoordinator),

		serve(0, 9, onGroup(read), b.joinGroup),
		serve(0, 5, onGroup(read), b.syncGroup),
		serve(0, 4, onGroup(read), b.heartbeat),
		serve(0, 5, onGroup(read), b.leaveGroup),
		serve(0, 1, onGroup(read), b.consumerGroupHeartbeat),
		serve(2, 10, onGroup(read), b.offsetCommit),
		serve(1, 10, onGroup(describe), b.offsetFetch),
		serve(0, 0, onGroup(remove), b.offsetDelete),
		serve(0, 5, onGroup(describe), b.listGroups),
		serve(0, 6, onGroup(describe), b.describeGroups),
		serve(0, 1, onGroup(describe), b.consumerGroupDescribe),
		serve(0, 3, onGroup(remove), b.deleteGroups),

		serve(0, 5, onTransaction(write), b.initProducerID),
		serve(0, 5, onTransaction(write), b.addPartitionsToTxn),
		serve(0, 4, onTransaction(write), b.addOffsetsToTxn),
		serve(0, 6, onTransaction(write), b.txnOffsetCommit),
		serve(0, 5, onTransaction(write), b.endTxn),
		serve(1, 2, onCluster(kmsg.ACLOperationClusterAction), b.writeTxnMarkers),
		serve(0, 0, onTransaction(describe), b.describeTransactions),
		serve(0, 2, onTransaction(describe), b.listTransactions),
		serve(0, 0, onTopic(read), b.describeProducers),
	}
}

func newCoordinators(b *Broker) *coordinators {
	settings := b.node.Config()
	return &coordinators{
		broker: b,
		groups: group.New(group.Options{
			Groups: settings.Groups, Clock: b.clock, Logger: b.node.named("group"),
			Catalog: func() group.Catalog { return catalog{b.View()} }, ShareStates: shareStates{b},
		}),
		shareStates: sharestate.New(sharestate.Options{
			Exists:       func(id metadata.UUID, index int32) bool { return b.View().TopicByID(id).Partition(index) != nil },
			WriteTimeout: settings.Groups.Share.WriteTimeout, Clock: b.clock, Logger: b.node.named("group"),
		}),
		shareSessions: share.New(share.Options{
			Store: shareStates{b}, Settings: func(id string) config.ShareGroup { return catalog{b.View()}.ShareConfig(id) },
			DeadLetters: deadLetterQueue{b, cmp.Or(b.node.options.DeadLetters, NewDeadLetterGate())},
			MaxSessions: settings.Groups.Share.MaxSessions, Clock: b.clock, Logger: b.node.named("group"),
		}),
		transactions: txn.New(txn.Options{
			Transactions: settings.Transactions, Clock: b.clock, Logger: b.node.named("transaction"),
			CommitTimeout: settings.Groups.OffsetsCommitTimeout, Cluster: markerCluster{b},
		}),
	}
}

// onView follows every change of the metadata, one call at a time. It must not wait for the controller.
func (c *coordinators) onView(view *replication.View) {
	c.groups.Lead(c.broker.ledJournals(view, metadata.OffsetsTopic))
	c.transactions.Lead(c.broker.ledJournals(view, metadata.TransactionsTopic))
	c.shareStates.Lead(c.broker.ledJournals(view, metadata.ShareStateTopic))
}

func (c *coordinators) close() {
	c.shareSessions.Close()
	c.shareStates.Close()
	c.transactions.Close()
	c.groups.Close()
}

// coordinatorOf finds the broker that coordinates a key, given the coordinator's topic, which may be nil.
func coordinatorOf(view *replication.View, topic *metadata.Topic, key string) (*metadata.Broker, error) {
	if topic != nil {
		if leader := topic.Partitions[partitionOf(topic, key)].Leader; view.IsLive(leader) {
			return view.Brokers[leader], nil
		}
	}
	return nil, kerr.CoordinatorNotAvailable
}

func partitionOf(topic *metadata.Topic, key string) int32 {
	return shard.PartitionFor(key, int32(len(topic.Partitions)))
}

// groupClient describes the sender of a request to the group coordinator.
func (r *request) groupClient() group.Client {
	// Tools expect the host as Java prints an address.
	return group.Client{ID: r.ClientID, Host: "/" + r.caller.host, MayDescribe: r.mayDescribeTopic}
}

func (r *request) mayDescribeTopic(name string) bool {
	return r.allowed(onTopic(kmsg.ACLOperationDescribe), name)
}

// catalog is the metadata as the group coordinator reads it.
type catalog struct {
	view *replication.View
}

func (c catalog) Version() uint64              { return c.view.Index }
func (c catalog) TopicNames() iter.Seq[string] { return maps.Keys(c.view.Topics) }

func (c catalog) Topic(name string) (group.Topic, bool) { return catalogTopic(c.view.Topics[name]) }
func (c catalog) TopicByID(id [16]byte) (group.Topic, bool) {
	return catalogTopic(c.view.TopicByID(id))
}

func (c catalog) GroupConfig(groupID string) config.Group {
	return c.view.Layers.Group(c.view.GroupConfigs[groupID])
}

func (c catalog) ShareConfig(groupID string) config.ShareGroup {
	return c.view.Layers.ShareGroup(c.view.GroupConfigs[groupID])
}

func (c catalog) StreamsConfig(groupID string) config.StreamsGroup {
	return c.view.Layers.StreamsGroup(c.view.GroupConfigs[groupID])
}

func catalogTopic(t *metadata.Topic) (group.Topic, bool) {
	if t == nil {
		return group.Topic{}, false
	}
	return group.Topic{ID: t.ID, Name: t.Name, Partitions: int32(len(t.Partitions))}, true
}

// markerCluster is the cluster as the transaction coordinator uses it.
type markerCluster struct {
	broker *Broker
}

func (c markerCluster) NewProducerID(ctx context.Context) (int64, error) {
	return c.broker.newProducerID(ctx)
}

func (c markerCluster) PredatesLoad(producerID int64) bool {
	return producerID < c.broker.View().Origin.FirstProducerID
}

func (c markerCluster) Leader(topic string, partition int32) (int32, bool) {
	if state := c.broker.View().Topics[topic].Partition(partition); state != nil {
		return state.Leader, true
	}
	return metadata.NoLeader, false
}

func (c markerCluster) WriteMarkers(
	ctx context.Context, broker int32, req *kmsg.WriteTxnMarkersRequest,
) (*kmsg.WriteTxnMarkersResponse, error) {
	resp, err := c.broker.Send(ctx, broker, req)
	if err != nil {
		return nil, err
	}
	return resp.(*kmsg.WriteTxnMarkersResponse), nil
}
