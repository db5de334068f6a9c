package broker

// Fetch, versions 4 to 18, for consumers and followers alike.

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/protocol/record"
	"github.com/minikafka/minikafka/replication"
)

const (
	readCommitted = 1

	// maxFetchWait bounds how long a client that has gone can keep its connection, which is not read during a wait.
	maxFetchWait = 10 * time.Minute

	// watermarkLinger is how long a follower's fetch stays after only the high watermark has moved. Under load the
	// next write takes the news along for free.
	watermarkLinger = 20 * time.Millisecond
)

// fetching is one Fetch request while it gathers records.
type fetching struct {
	*request
	req     *kmsg.FetchRequest
	session *fetchSession
	replica int32 // Negative for a consumer.

	bytes     int
	urgent    bool // There is something to say that should not wait for min_bytes.
	watermark bool // A follower has yet to hear of a new high watermark.
}

func (b *Broker) fetch(r *request, req *kmsg.FetchRequest) outcome {
	f := fetching{request: r, req: req, replica: req.ReplicaID}
	if req.Version >= 15 {
		f.replica = req.ReplicaState.ID
	}
	follower := f.replica
	if f.posesAsFollower() { // Or it could end that follower's session.
		follower = consumerReplica
	}
	var err error
	if f.session, err = b.sessions.open(req, follower, r.view.Config.Network.FetchSessionSlots); err != nil {
		return replyWith(&kmsg.FetchResponse{Version: req.Version, ErrorCode: protocol.Code(err)})
	}
	r.fetched = newFetchReply(b.sessions, f.session)
	f.read()
	if !f.ready() {
		f.wait(b)
	}
	if f.replica >= 0 || r.quotas.allowFetch(f.bytes) {
		f.fill(r.fetched)
	} else {
		f.fillNothing(r.fetched)
	}
	return outcome{fetched: r.fetched}
}

// posesAsFollower reports that the request names a follower, and its sender may not replicate.
func (f *fetching) posesAsFollower() bool {
	return f.replica >= 0 && !f.allowed(onCluster(kmsg.ACLOperationClusterAction), clusterResource)
}

func (f *fetching) ready() bool {
	return f.urgent || f.bytes >= int(f.req.MinBytes) || f.req.MaxWaitMillis <= 0 || f.session.empty()
}

// wait reads again at each change, until there is enough or the time is up.
func (f *fetching) wait(b *Broker) {
	wait := min(millis(f.req.MaxWaitMillis), maxFetchWait)
	deadline, timer := time.Now().Add(wait), time.NewTimer(wait)
	defer timer.Stop()
	if f.session.watchAll() {
		f.read() // Whatever happened before the watch began would otherwise go unnoticed.
	}
	for lingering := false; !f.ready(); f.read() {
		if f.watermark && !lingering {
			lingering = true
			timer.Reset(min(watermarkLinger, time.Until(deadline)))
		}
		select {
		case <-f.session.wake:
			f.view = b.View()
		case <-timer.C:
			return
		case <-f.faultAdded:
			return
		case <-f.ctx.Done():
			return
		}
	}
}

// read goes through the partitions that may have something to report. They share max_bytes in order, and the first
// batch found goes out whatever its size, or one large batch would stop a consumer for good (KIP-74).
func (f *fetching) read() {
	budget := int(min(f.req.MaxBytes, f.view.Config.Network.FetchMaxBytes))
	if f.replica < 0 {
		budget = f.quotas.capFetch(budget)
	}
	f.bytes, f.urgent, f.watermark = 0, false, false
	for _, s := range f.session.gather() {
		s.found.Release()
		s.preferred = nil
		s.found, s.err = f.readSlot(s, max(0, budget-f.bytes))
		f.bytes += s.found.SizeBytes
		f.urgent = f.urgent || s.err != nil || s.preferred != nil ||
			s.found.Diverged || s.found.More && s.found.SizeBytes > 0
		if f.replica >= 0 && f.session.id != 0 {
			f.urgent = f.urgent || s.found.Offsets.Start != s.told.Start // DeleteRecords may be waiting for it.
			f.watermark = f.watermark || s.found.Offsets.HighWatermark != s.told.HighWatermark
		}
	}
	f.urgent = f.urgent || f.session.superseded()
}

func (f *fetching) readSlot(s *fetchSlot, budget int) (found replication.Fetched, err error) {
	topic, err := f.readableTopic(s.key)
	if err != nil {
		return found, err
	}
	partition, err := f.view.Local(topic, s.key.index)
	if err != nil {
		return found, err
	}
	s.bind(partition)
	read := replication.Fetch{
		Offset: record.Offset(s.asked.FetchOffset), LeaderEpoch: record.LeaderEpoch(s.asked.CurrentLeaderEpoch),
		LastEpoch: record.LeaderEpoch(s.asked.LastFetchedEpoch),
		MaxBytes:  max(0, min(budget, int(s.asked.PartitionMaxBytes))), AtLeastOne: f.bytes == 0,
		ReadCommitted: f.req.IsolationLevel == readCommitted,
		AnyReplica:    f.replica == debuggingReplica || f.replica < 0 && f.Version >= 11,
		Replica:       f.replica, BrokerEpoch: f.req.ReplicaState.Epoch, LogStart: record.Offset(s.asked.LogStartOffset),
	}
	nearer := f.nearerReplica(partition, read.Offset)
	if nearer != nil { // The consumer gets only the offsets, and the records from that replica.
		read.MaxBytes, read.AtLeastOne = 0, false
	}
	found, err = partition.Read(read)
	if err == nil && !found.Diverged {
		s.preferred = nearer
	}
	return found, err
}

// nearerReplica is nil unless the consumer is to read from a follower in its own rack (KIP-392).
func (f *fetching) nearerReplica(partition *replication.Partition, offset record.Offset) *int32 {
	if !f.view.Config.ReadsByRack || f.req.Rack == "" || f.replica != consumerReplica {
		return nil
	}
	id, found := partition.NearestFollower(offset, func(id int32) bool {
		if !f.view.IsLive(id) {
			return false
		}
		_, reachable := f.view.Brokers[id].Endpoint(f.caller.listener.Name)
		return reachable && f.view.Brokers[id].Rack == f.req.Rack
	})
	if !found {
		return nil
	}
	return new(id)
}

func (f *fetching) readableTopic(key partitionKey) (*metadata.Topic, error) {
	if f.posesAsFollower() {
		return nil, kerr.TopicAuthorizationFailed
	}
	topic := f.knownTopic(key)
	if topic != nil {
		key.topic = topic.Name
	} else if f.Version >= 13 {
		return nil, kerr.UnknownTopicID
	}
	if f.replica < 0 && !f.may(key.topic) {
		return nil, kerr.TopicAuthorizationFailed
	}
	return topic, nil
}

func (f *fetching) knownTopic(key partitionKey) *metadata.Topic {
	if f.Version >= 13 {
		return f.view.TopicByID(key.topicID)
	}
	return f.view.Topics[key.topic]
}
