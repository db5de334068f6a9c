package replication

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/quota"
)

// followerFetchVersion is the first that carries the broker epoch (KIP-903).
const followerFetchVersion = 15

type partitionKey struct {
	topic metadata.UUID
	index int32
}

// followed is one partition within a session.
type followed struct {
	*Partition
	key         partitionKey
	leaderEpoch int32
	asked       kmsg.FetchRequestTopicPartition // What the leader remembers of it.
	backoff     time.Duration
	retryAt     time.Time // Set while it is left out, after an error or by a throttle.
}

// followerSession is a follower's end of a fetch session (KIP-227). After the first request it names only the
// partitions that have moved, so idle ones cost nothing.
type followerSession struct {
	member    *Member
	id, epoch int32
	all       map[partitionKey]*followed
	moved     []*followed
	failed    []*followed // Since the last request.
	delayed   []*followed
}

func newFollowerSession(m *Member, assigned map[*Partition]int32) *followerSession {
	s := &followerSession{member: m, all: map[partitionKey]*followed{}}
	for p, epoch := range assigned {
		key := partitionKey{p.log.ID().TopicID, p.log.ID().Partition}
		s.all[key] = &followed{Partition: p, key: key, leaderEpoch: epoch}
	}
	return s
}

func (s *followerSession) next(now time.Time) *kmsg.FetchRequest {
	settings := s.member.View().Config.Replication
	req := kmsg.NewPtrFetchRequest()
	req.Version, req.SessionID, req.SessionEpoch = followerFetchVersion, s.id, s.epoch
	req.ReplicaState.ID, req.ReplicaState.Epoch = s.member.id, s.member.epoch.Load()
	req.MinBytes, req.MaxBytes = settings.FetchMinBytes, settings.FetchResponseMaxBytes
	wait := endOnBeat(now, settings.FetchWaitMax, settings.HeartbeatInterval)
	req.MaxWaitMillis = int32(s.retryDelayed(now, wait).Milliseconds())
	if s.epoch == 0 {
		s.moved, s.failed = s.moved[:0], nil
		for _, p := range s.all {
			if p.retryAt.IsZero() {
				s.moved = append(s.moved, p)
			}
		}
	}
	for _, p := range s.moved {
		if last := len(req.Topics) - 1; last < 0 || req.Topics[last].TopicID != p.key.topic {
			req.Topics = append(req.Topics, kmsg.FetchRequestTopic{TopicID: p.key.topic})
		}
		p.asked = p.fetchRequest(p.leaderEpoch, int32(min(int64(settings.FetchMaxBytes), p.fetchingRate())))
		topic := &req.Topics[len(req.Topics)-1]
		topic.Partitions = append(topic.Partitions, p.asked)
	}
	for _, p := range s.failed {
		if !p.retryAt.IsZero() {
			req.ForgottenTopics = append(req.ForgottenTopics,
				kmsg.FetchRequestForgottenTopic{TopicID: p.key.topic, Partitions: []int32{p.key.index}})
		}
	}
	s.moved, s.failed = s.moved[:0], nil
	return req
}

// endOnBeat shortens a long wait so that it ends with a heartbeat, when both nodes are awake anyway.
func endOnBeat(now time.Time, wait, beat time.Duration) time.Duration {
	if wait < 2*beat {
		return wait
	}
	return now.Add(wait).Truncate(beat).Sub(now)
}

// retryDelayed brings back the partitions whose back-off is over, and shortens the wait to the end of the next one.
func (s *followerSession) retryDelayed(now time.Time, wait time.Duration) time.Duration {
	s.delayed = slices.DeleteFunc(s.delayed, func(p *followed) bool {
		if !p.retryAt.After(now) {
			p.retryAt = now.Add(s.throttleTime(p, 0))
		}
		if p.retryAt.After(now) {
			wait = min(wait, p.retryAt.Sub(now)+time.Millisecond)
			return false
		}
		p.retryAt, s.moved = time.Time{}, append(s.moved, p)
		return true
	})
	return wait
}

func (s *followerSession) apply(resp *kmsg.FetchResponse, now time.Time) error {
	if resp.ErrorCode != 0 {
		return kerr.ErrorForCode(resp.ErrorCode)
	}
	s.id = resp.SessionID
	if s.id != 0 { // Otherwise the leader has declined, and every request is a full one.
		s.epoch = s.epoch%math.MaxInt32 + 1
	}
	trimmed := false
	for _, t := range resp.Topics {
		for i := range t.Partitions {
			p := s.all[partitionKey{t.TopicID, t.Partitions[i].Partition}]
			if p == nil {
				return errors.New("the leader answered for a partition that was not asked for")
			}
			if err := p.replicate(&p.asked, &t.Partitions[i]); err != nil {
				s.delay(p, err, now)
				continue
			}
			offsets := p.log.Offsets()
			startMoved := int64(offsets.Start) != p.asked.LogStartOffset
			if pause := s.throttleTime(p, len(t.Partitions[i].RecordBatches)); pause > 0 {
				s.leaveOut(p, now.Add(pause))
			} else if startMoved || int64(offsets.End) != p.asked.FetchOffset {
				s.moved = append(s.moved, p)
			}
			p.backoff, trimmed = 0, trimmed || startMoved
		}
	}
	if trimmed { // The next fetch tells the leader that the records are gone, so a restart must not bring them back.
		return s.member.options.Store.Checkpoint()
	}
	return nil
}

// delay leaves a partition out for a while, so that the leader need not answer every fetch at once with its error.
func (s *followerSession) delay(p *followed, err error, now time.Time) {
	_, fromLeader := errors.AsType[*kerr.Error](err)
	if !fromLeader && !errors.Is(err, errStaleReply) && !errors.Is(err, errAwaitingController) && p.backoff == 0 {
		p.logger().Warn(fmt.Sprintf("cannot replicate %s: %v", p, err))
	}
	p.backoff = nextBackoff(p.backoff, s.member.View().Config.Replication.FetchBackoff)
	s.leaveOut(p, now.Add(p.backoff))
}

func (s *followerSession) leaveOut(p *followed, until time.Time) {
	p.retryAt, s.failed, s.delayed = until, append(s.failed, p), append(s.delayed, p)
}

// throttleTime counts bytes that were fetched, and says how long the partition is to be left out.
func (s *followerSession) throttleTime(p *followed, sizeBytes int) time.Duration {
	return min(s.member.fetching.take(p.fetchingRate(), sizeBytes), quota.Recheck)
}
