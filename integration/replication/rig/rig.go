//go:build unix

// Package rig lends the replication tests a cluster that they may break, and repairs it after each of them.
package rig

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/cluster"
	"github.com/minikafka/minikafka/integration/kit"
)

// Detection is how long a silent node stays registered and in the ISR.
// It leaves a test time to look at a partition whose paused follower still counts as in sync.
const Detection = 5 * time.Second

var props = map[string]string{
	"broker.session.timeout.ms":              fmt.Sprint(Detection.Milliseconds()),
	"replica.lag.time.max.ms":                fmt.Sprint(Detection.Milliseconds()),
	"broker.heartbeat.interval.ms":           "500",
	"initial.broker.registration.timeout.ms": fmt.Sprint(cluster.Patience.Milliseconds()),
	"controller.quorum.fetch.timeout.ms":     "3000",
	"replica.fetch.backoff.ms":               "200",
	"auto.create.topics.enable":              "false",
	"auto.leader.rebalance.enable":           "false",
	"log.initial.task.delay.ms":              "500",
	"log.retention.check.interval.ms":        "500",
	"log.segment.delete.delay.ms":            "500",
	"log.cleaner.backoff.ms":                 "500",
	"log.cleaner.dedupe.buffer.size":         "4194304",
}

// Rig is a cluster as one test sees it. Stop and pause nodes through it, so that it knows whom to ask and what to
// repair.
type Rig struct {
	*kit.Env
	stopped, paused map[int32]bool
	topics          []string
}

// One cluster runs at a time. It is replaced when a test fails or needs the other layout.
var current *cluster.Cluster

// Main runs a package's tests.
func Main(m *testing.M) {
	m.Run()
	discard()
}

func discard() {
	if current != nil {
		current.Close()
		current = nil
	}
}

// FourBrokers has node 1 as its only controller, so nodes 2, 3 and 4 may all fail at once.
func FourBrokers(t *testing.T) *Rig { return lend(t, 4, 1) }

// ThreeVoters has three nodes that are each broker and controller, so any one may fail.
func ThreeVoters(t *testing.T) *Rig { return lend(t, 3, 3) }

func lend(t *testing.T, nodes, voters int) *Rig {
	t.Helper()
	if current == nil || len(current.Nodes) != nodes {
		discard()
		var err error
		current, err = cluster.Start(cluster.Options{Nodes: nodes, Voters: voters, Props: maps.Clone(props)})
		kit.Must(t, err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			discard()
		}
	})
	r := &Rig{Env: kit.Attach(t, current), stopped: map[int32]bool{}, paused: map[int32]bool{}}
	t.Cleanup(func() {
		if !t.Failed() {
			r.Heal()
			r.Delete(r.Up()[0], r.topics...)
		}
	})
	return r
}

// Up lists the nodes that are neither stopped nor paused.
func (r *Rig) Up() []int32 {
	var up []int32
	for _, n := range r.Nodes {
		if !r.stopped[n.ID] && !r.paused[n.ID] {
			up = append(up, n.ID)
		}
	}
	return up
}

// Kill ends a node with SIGKILL.
func (r *Rig) Kill(id int32) {
	r.Node(id).Kill()
	r.stopped[id] = true
	delete(r.paused, id)
}

// Stop ends a node with SIGTERM.
func (r *Rig) Stop(id int32) {
	r.T.Helper()
	r.stopped[id] = true
	kit.Must(r.T, r.Node(id).Stop())
}

// Start launches stopped nodes and waits until they serve.
func (r *Rig) Start(ids ...int32) {
	r.T.Helper()
	for _, id := range ids {
		kit.Must(r.T, r.Node(id).Launch())
		delete(r.stopped, id)
	}
	for _, id := range ids {
		kit.Must(r.T, r.Node(id).WaitReady(len(r.Up())))
	}
}

// Pause freezes a node. Its peers see open sockets and silence.
func (r *Rig) Pause(id int32) {
	r.Node(id).Pause()
	r.paused[id] = true
	time.Sleep(50 * time.Millisecond) // Signals are not delivered at once.
}

// Resume undoes Pause.
func (r *Rig) Resume(id int32) {
	r.Node(id).Resume()
	delete(r.paused, id)
}

// Heal brings every node back and waits until each lists all of them.
func (r *Rig) Heal() {
	r.T.Helper()
	for id := range r.paused {
		r.Resume(id)
	}
	r.Start(slices.Sorted(maps.Keys(r.stopped))...)
	r.Settle(func() error {
		return r.Everywhere(func(id int32) error {
			m, err := r.Metadata(id)
			if err == nil && len(m.Brokers) != len(r.Nodes) {
				err = fmt.Errorf("lists %d of %d brokers", len(m.Brokers), len(r.Nodes))
			}
			return err
		})
	})
}

// Everywhere runs a check for each node that is up.
func (r *Rig) Everywhere(check func(id int32) error) error {
	for _, id := range r.Up() {
		if err := check(id); err != nil {
			return fmt.Errorf("node %d: %w", id, err)
		}
	}
	return nil
}

// Settle waits until a check passes twice, a moment apart. A broker may report a change just before it acts on it.
func (r *Rig) Settle(check func() error) {
	r.T.Helper()
	kit.Eventually(r.T, func() error {
		if err := check(); err != nil {
			return err
		}
		time.Sleep(250 * time.Millisecond)
		return check()
	})
}

// Ask is kit.Do for polling: it returns its error, and does not wait long.
func Ask[Resp kmsg.Response](r *Rig, id int32, req kmsg.Request) (resp Resp, err error) {
	conn, err := cluster.Dial(r.Node(id).Addr)
	if err != nil {
		return resp, err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(Detection))
	got, err := conn.Do(req)
	if err != nil {
		return resp, err
	}
	return got.(Resp), nil
}

// Want is an error unless the two values print alike.
func Want(what string, got, want any) error {
	if fmt.Sprint(got) != fmt.Sprint(want) {
		return fmt.Errorf("%s: got %v, want %v", what, got, want)
	}
	return nil
}

// Sorted is a sorted copy, for lists of brokers whose order means nothing.
func Sorted(ids []int32) []int32 { return slices.Sorted(slices.Values(ids)) }
