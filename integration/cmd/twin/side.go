//go:build unix

package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
)

// side is one broker, and what a client would have learnt from it during this history.
type side struct {
	cluster  *cluster.Cluster
	conn     *cluster.Conn
	versions map[int16]kmsg.ApiVersionsResponseApiKey
	barriers int

	prefix    string
	now       int64
	queues    bool
	restarted bool
	trimmed   bool // This history has deleted records.
	reencodes bool // This history has given a topic a codec of its own.
	damaged   bool // The last request had a malformed batch.
	symbols   map[any]string
	topicIDs  map[string][16]byte
	producers map[string]producer                                  // By transactional id; "" is the idempotent one.
	members   map[string]member                                    // By group, as a second classic join would wait for the first. The team's are by id.
	owned     map[string][]kmsg.ConsumerGroupHeartbeatRequestTopic // By a member of the team.
	sessions  map[string]int32                                     // The next epoch of each member's share session.
	acquired  map[string]int64                                     // The next offset that it acknowledges.
	sequences map[string]int32
}

type producer struct {
	id    int64
	epoch int16
}

type member struct {
	id    string
	epoch int32
}

const barrierTopic = "barrier"

// abortedFirst is added to the refusal of an InitProducerID that has aborted a transaction all the same. Otherwise
// only a later request would show it.
const abortedFirst = ".AbortedFirst"

func newSide(c *cluster.Cluster) *side {
	s := &side{cluster: c, versions: map[int16]kmsg.ApiVersionsResponseApiKey{}}
	for _, api := range must[*kmsg.ApiVersionsResponse](s, &kmsg.ApiVersionsRequest{}).ApiKeys {
		s.versions[api.ApiKey] = api
	}
	must[*kmsg.CreateTopicsResponse](s, &kmsg.CreateTopicsRequest{Version: 5, TimeoutMillis: 30_000,
		Topics: []kmsg.CreateTopicsRequestTopic{{Topic: barrierTopic, NumPartitions: 1, ReplicationFactor: 1}}})
	s.awaitCoordinators()
	return s
}

func (s *side) awaitCoordinators() {
	until(func() bool {
		return must[*kmsg.InitProducerIDResponse](s, &kmsg.InitProducerIDRequest{}).ErrorCode == 0
	})
	until(func() bool {
		key := "warm:AAAAAAAAAAAAAAAAAAAAAg:0"
		req := &kmsg.FindCoordinatorRequest{Version: 6, CoordinatorKeys: []string{key}, CoordinatorType: 2}
		return must[*kmsg.FindCoordinatorResponse](s, req).Coordinators[0].ErrorCode == 0
	})
	for i := range 12 { // Reaches every partition of both coordinators.
		id := fmt.Sprint("warm", i)
		until(func() bool {
			for kind := range int8(2) {
				must[*kmsg.FindCoordinatorResponse](s, &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorKey: id, CoordinatorType: kind})
			}
			return must[*kmsg.OffsetFetchResponse](s, &kmsg.OffsetFetchRequest{Version: 5, Group: id}).ErrorCode == 0 &&
				must[*kmsg.InitProducerIDResponse](s, &kmsg.InitProducerIDRequest{TransactionalID: &id, TransactionTimeoutMillis: 1000}).ErrorCode == 0
		})
	}
}

// restart stops the broker cleanly, since what a kill loses depends on timing.
func (s *side) restart() {
	node := s.cluster.Node(1)
	s.hangUp()
	if err := errors.Join(node.Stop(), node.Launch(), node.WaitReady(1)); err != nil {
		s.fatal(err)
	}
	s.restarted = true
	s.awaitCoordinators()
	s.barrier()
}

func (s *side) begin(seed uint64, prefix string) {
	s.prefix = fmt.Sprint(prefix, seed, "-")
	s.restarted, s.trimmed, s.reencodes = false, false, false
	s.symbols, s.topicIDs, s.sequences = map[any]string{}, map[string][16]byte{}, map[string]int32{}
	s.producers, s.members = map[string]producer{}, map[string]member{}
	s.queues, s.sessions, s.acquired = isQueueHistory(seed), map[string]int32{}, map[string]int64{}
	s.owned = map[string][]kmsg.ConsumerGroupHeartbeatRequestTopic{}
}

func (s *side) end() {
	must[*kmsg.DeleteACLsResponse](s, &kmsg.DeleteACLsRequest{Version: 1, Filters: []kmsg.DeleteACLsRequestFilter{everyACL}})
	s.barrier()
	must[*kmsg.DeleteGroupsResponse](s, &kmsg.DeleteGroupsRequest{Groups: []string{""}}) // All histories use that id.
	defer s.hangUp()                                                                     // That ends its share sessions.
	must[*kmsg.DeleteTopicsResponse](s, &kmsg.DeleteTopicsRequest{Version: 5, TimeoutMillis: 30_000,
		TopicNames: []string{s.prefix + "a", s.prefix + "b", s.prefix + "c"}})
}

// do makes the request that draw stands for, sends it, and waits until its effects are over.
func (s *side) do(op operation, version int16, draw uint64, now int64) (asked, answer fields) {
	s.now, s.damaged, s.trimmed = now, false, s.trimmed || op.key == kmsg.DeleteRecords
	g := &generator{side: s, random: rand.New(rand.NewPCG(draw, 0))}
	req := g.request(op, version)
	resp, err := s.send(req)
	init, isInit := resp.(*kmsg.InitProducerIDResponse)
	aborted := isInit && init.ErrorCode == kerr.ConcurrentTransactions.Code
	if aborted {
		s.awaitMarkers(g.txn) // Every client tries again.
		resp, err = s.send(req)
	}
	if err != nil {
		return s.flatten(req), fields{".ErrorCode": "CONNECTION_CLOSED"}
	}
	g.learn(req, resp)
	g.learnInQueue(req, resp)
	asked, answer = s.flatten(req), s.flatten(resp)
	if aborted && answer[".ErrorCode"] != "0" {
		answer[abortedFirst] = "true"
	}
	s.reencodes = s.reencodes || op.changes && strings.Contains(asked.String(), "Configs[compression.type].Value=")
	if op.controller {
		s.barrier()
	}
	if op.key == kmsg.EndTxn || op.key == kmsg.InitProducerID {
		s.awaitMarkers(g.txn)
	}
	return asked, answer
}

func (s *side) send(req kmsg.Request) (resp kmsg.Response, err error) {
	if s.conn == nil {
		if s.conn, err = cluster.Dial(s.cluster.Node(1).Addr); err != nil {
			s.fatal(err)
		}
	}
	_ = s.conn.SetDeadline(time.Now().Add(30 * time.Second))
	if resp, err = s.conn.Do(req); err != nil {
		s.hangUp()
	}
	return resp, err
}

func (s *side) hangUp() {
	_ = s.conn.Close()
	s.conn = nil
}

// barrier returns once the broker has applied all that the controller has committed.
func (s *side) barrier() {
	s.barriers++
	value := fmt.Sprint(s.barriers)
	must[*kmsg.AlterConfigsResponse](s, &kmsg.AlterConfigsRequest{Resources: []kmsg.AlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: barrierTopic,
		Configs: []kmsg.AlterConfigsRequestResourceConfig{{Name: "delete.retention.ms", Value: &value}},
	}}})
	until(func() bool {
		configs := must[*kmsg.DescribeConfigsResponse](s, &kmsg.DescribeConfigsRequest{Version: 1, Resources: []kmsg.DescribeConfigsRequestResource{{
			ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: barrierTopic, ConfigNames: []string{"delete.retention.ms"},
		}}}).Resources[0].Configs
		return len(configs) == 1 && *configs[0].Value == value
	})
	time.Sleep(10 * time.Millisecond) // Kafka shows new metadata just before its partitions and coordinators act on it.
}

func (s *side) awaitMarkers(txn string) {
	until(func() bool {
		states := must[*kmsg.DescribeTransactionsResponse](s, &kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{txn}})
		return !strings.HasPrefix(states.TransactionStates[0].State, "Prepare")
	})
}

func must[Resp kmsg.Response](s *side, req kmsg.Request) Resp {
	resp, err := s.send(req)
	if err != nil {
		s.fatal(fmt.Errorf("%s: %w", kmsg.NameForKey(req.Key()), err))
	}
	return resp.(Resp)
}

func until(done func() bool) {
	for deadline := time.Now().Add(30 * time.Second); !done() && time.Now().Before(deadline); {
		time.Sleep(2 * time.Millisecond)
	}
}
