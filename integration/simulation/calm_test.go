package simulation

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	calmRounds = 60
	// patience allows for a few retries after a leader has moved. It is less than a fetch waits, in simulated time.
	patience = 450 * time.Millisecond
)

// Steady writes hide a lost wake-up, since the next write makes up for it. Here nothing breaks, and one client does
// one thing at a time while an operator changes the cluster. Whatever waits for a timer has been forgotten.
func TestNothingWaitsInAHealthyCluster(t *testing.T) { forEachSeed(t, simulateCalm) }

func simulateCalm(t *testing.T, seed uint64) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	w := newWorld(t, seed%3 == 0)
	o := &operator{client: w.newClient(t.Context(), random)}
	u := &user{plain: producer{client: w.newClient(t.Context(), random), history: w.history}}
	u.transactional = producer{client: u.plain.client, history: u.plain.history, transactionalID: new("txn")}
	defer func() {
		o.close()
		u.plain.close()
		w.close(seed)
	}()
	eventually(t, "the cluster starts", w.recovered)
	if err := errors.Join(o.create(topic, partitions, nil), u.plain.init(), u.transactional.init(), u.commitOffset(0)); err != nil {
		t.Fatal(err)
	}
	jobs := []func(partition int32) error{u.writeAndRead, u.writeAndRead, u.transactAndRead, u.commitOffset, u.deleteRecords}
	for round := 0; round < calmRounds && !t.Failed(); round++ {
		job, partition, began := random.IntN(len(jobs)), random.Int32N(partitions), time.Now()
		var changing sync.WaitGroup
		changing.Go(func() {
			if err := o.change(); err != nil {
				t.Errorf("round %d: %v", round, err)
			}
		})
		if err := jobs[job](partition); err != nil || time.Since(began) > patience {
			t.Errorf("round %d: job %d on partition %d took %v: %v", round, job, partition, time.Since(began), err)
		}
		changing.Wait()
		time.Sleep(time.Duration(random.IntN(3)) * backoff)
	}
}

type user struct {
	plain, transactional producer
	written              int
}

func (u *user) writeAndRead(partition int32) error {
	u.written++
	if err := u.plain.write(partition, fmt.Sprint(u.written)); err != nil {
		return err
	}
	return u.await(partition, u.plain.lastOffsets[partition])
}

func (u *user) transactAndRead(partition int32) error {
	u.written++
	if err := u.transactional.write(partition, fmt.Sprint(u.written)); err != nil {
		return err
	}
	if err := u.transactional.end(true); err != nil {
		return err
	}
	return u.await(partition, u.transactional.lastOffsets[partition])
}

// await reads the last record written, as a consumer of committed records.
func (u *user) await(partition int32, offset int64) (err error) {
	for range patience / backoff {
		var seen []sighting
		if seen, _, err = u.plain.read(partition, offset, true); slices.Contains(seen, sighting{partition, offset, fmt.Sprint(u.written)}) {
			return nil
		}
		time.Sleep(backoff)
	}
	return errors.Join(fmt.Errorf("offset %d cannot be read", offset), err)
}

func (u *user) commitOffset(int32) error {
	_, err := insist(u.plain.client, groupCoordinator, commitRequest(int64(u.written)), commitCode)
	return err
}

func (u *user) deleteRecords(partition int32) error {
	p := partitionName{topic, partition}
	_, err := insist(u.plain.client, p, deleteRecordsRequest(p), deleteRecordsCode)
	return err
}

// operator changes the cluster in ways that break nothing.
type operator struct {
	*client
	otherTopicExists bool
}

func (o *operator) change() error {
	if o.random.IntN(2) == 0 {
		return o.createOrDeleteAnotherTopic()
	}
	name, partition := topic, o.random.Int32N(partitions)
	if o.random.IntN(3) == 0 {
		name, partition = []string{groupCoordinator.topic, transactionCoordinator.topic}[o.random.IntN(2)], 0
	}
	return o.move(name, partition)
}

// createOrDeleteAnotherTopic makes every follower start its fetch sessions again.
func (o *operator) createOrDeleteAnotherTopic() error {
	const name = "other"
	o.otherTopicExists = !o.otherTopicExists
	o.world.notef("the other topic is to exist: %v", o.otherTopicExists)
	if o.otherTopicExists {
		return o.create(name, partitions, nil)
	}
	resp, err := ask[*kmsg.DeleteTopicsResponse](o.client, 1, &kmsg.DeleteTopicsRequest{
		Version: 5, TimeoutMillis: 1000, TopicNames: []string{name},
	})
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(resp.Topics[0].ErrorCode)
}

// move gives a partition two or three replicas in a new order, and asks for the first to lead.
func (o *operator) move(name string, partition int32) error {
	var replicas []int32
	for _, i := range o.random.Perm(nodeCount)[o.random.IntN(2):] {
		replicas = append(replicas, int32(i+1))
	}
	o.world.notef("move %s-%d to %v", name, partition, replicas)
	req := kmsg.NewPtrAlterPartitionAssignmentsRequest()
	req.Topics = []kmsg.AlterPartitionAssignmentsRequestTopic{{
		Topic: name, Partitions: []kmsg.AlterPartitionAssignmentsRequestTopicPartition{{Partition: partition, Replicas: replicas}},
	}}
	resp, err := ask[*kmsg.AlterPartitionAssignmentsResponse](o.client, 1, req)
	if err != nil {
		return err
	}
	_, err = ask[*kmsg.ElectLeadersResponse](o.client, 1, &kmsg.ElectLeadersRequest{Version: 2, TimeoutMillis: 500})
	return errors.Join(err, kerr.ErrorForCode(resp.Topics[0].Partitions[0].ErrorCode))
}
