package controller

import (
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
)

// Registration is how a run of a broker introduces itself. The controller gives it its epoch.
type Registration struct {
	Broker        metadata.Broker `json:"broker"`
	CleanShutdown bool            `json:"cleanShutdown"`
	DataMissing   bool            `json:"dataMissing"` // Recovery found less than there once was.
	// Runs are the incarnations of the earlier runs that all its data folders remember.
	Runs []string `json:"runs"`
}

// mayHaveLostData compares a run with the one before it. A killed process loses nothing, because its writes are in
// the page cache. A machine that has rebooted has lost that cache, unless the broker had synced it and stopped.
func (r Registration) mayHaveLostData(last *metadata.Broker) bool {
	sameBoot := r.Broker.BootID != "" && r.Broker.BootID == last.BootID
	return r.Broker.Directory != last.Directory || r.DataMissing || !r.remembers(last) ||
		!r.CleanShutdown && (!sameBoot || last.Stopped) // A folder that was copied before the stop has no clean mark.
}

func (r Registration) remembers(run *metadata.Broker) bool {
	return slices.Contains(r.Runs, run.Incarnation.String())
}

// Register admits a run of a broker and ends the one before it, in one entry. It returns the broker epoch.
// The same run may register again, to change its addresses.
func (d *Decision) Register(reg Registration) (int64, error) {
	b, last := reg.Broker, d.Brokers[reg.Broker.ID]
	if last != nil && last.Incarnation == b.Incarnation {
		if !slices.Equal(last.Endpoints, b.Endpoints) {
			moved := *last
			moved.Endpoints = b.Endpoints
			d.Edit(metadata.Edit{Broker: &moved})
		}
		return last.Epoch, nil
	}
	if last != nil && !last.Fenced && last.Directory != b.Directory {
		return 0, protocol.Errorf(kerr.DuplicateBrokerRegistration,
			"node.id %d is in use by the broker at %s, which has another data folder; stop it or choose another node.id",
			b.ID, last.PeerAddr)
	}
	b.Epoch, b.Fenced, b.Stopped = int64(d.Index)+1, false, false
	d.Edit(metadata.Edit{Broker: &b})
	if last != nil && len(reg.Runs) > 0 && !reg.remembers(last) && reg.CleanShutdown {
		d.warnf("a data folder of broker %d has missed its last run, so it seems to be an older copy; "+
			"the broker will copy what it lacks from the other replicas", b.ID)
	}
	intact, cause := last != nil && !reg.mayHaveLostData(last), fmt.Sprintf("broker %d restarted", b.ID)
	if last == nil { // It has replicas only if they were imported, or it was unregistered.
		cause = fmt.Sprintf("broker %d joined", b.ID)
	} else if !intact {
		cause += " and may have lost data"
	}
	for r := range d.replicasOn(b.ID) {
		r.withdraw(b.ID, intact)
		r.forgetLogEnd(b.ID)
		r.Offline = without(r.Offline, b.ID)
		if !reg.CleanShutdown && len(r.Replicas) > 1 {
			r.Restarted = append(without(r.Restarted, b.ID), b.ID) // The commit keeps it there only if it is eligible.
		}
		r.commit(cause)
	}
	return b.Epoch, nil
}

// CheckBroker refuses a request from a run of a broker that is over.
func CheckBroker(image *metadata.Image, id int32, epoch int64) error {
	switch b := image.Brokers[id]; {
	case b == nil:
		return protocol.Errorf(kerr.BrokerIDNotRegistered, "broker %d was unregistered; restart it to join again", id)
	case b.Epoch != epoch:
		return protocol.Errorf(kerr.StaleBrokerEpoch,
			"node.id %d was taken over by the broker at %s; give each node its own node.id", id, b.PeerAddr)
	}
	return nil
}

// Fence takes a broker out of every ISR and finds new leaders for its partitions. why completes "broker 1 …".
// A broker that stopped on purpose stays fenced until it registers again.
func (d *Decision) Fence(id int32, epoch int64, stopped bool, why string) {
	if CheckBroker(d.Image, id, epoch) == nil && d.markFenced(id, stopped, why) {
		d.withdraw(id, true, fmt.Sprintf("broker %d %s", id, why))
	}
}

// FenceTogether is Fence for brokers that went missing at the same time, as after a crash of all. Fenced one by one,
// only the last would stay eligible, and it may be the one that stays down. whys has the reason for each, by id.
func (d *Decision) FenceTogether(whys map[int32]string) {
	ids := slices.Sorted(maps.Keys(whys))
	for _, id := range ids {
		d.markFenced(id, false, whys[id])
	}
	for r := range d.reviseAll(func(p *metadata.Partition) bool { return len(within(p.Replicas, ids)) > 0 }) {
		var causes []string
		for _, id := range within(ids, r.Replicas) {
			causes = append(causes, fmt.Sprintf("broker %d %s", id, whys[id]))
		}
		r.setISR(without(r.ISR, ids...))
		r.commit(strings.Join(causes, ", and "))
	}
}

// markFenced reports false if the broker was fenced in that way already.
func (d *Decision) markFenced(id int32, stopped bool, why string) bool {
	b := *d.Brokers[id]
	if b.Stopped || b.Fenced && !stopped {
		return false
	}
	b.Fenced, b.Stopped = true, stopped
	d.Edit(metadata.Edit{Broker: &b})
	d.notef("fenced broker %d: it %s", id, why)
	return true
}

// Unfence lets a broker that was silent lead again. Its leaders return it to their ISRs as it catches up.
func (d *Decision) Unfence(id int32, epoch int64) {
	if CheckBroker(d.Image, id, epoch) != nil || !d.Brokers[id].Fenced || d.Brokers[id].Stopped {
		return
	}
	b := *d.Brokers[id]
	b.Fenced = false
	d.Edit(metadata.Edit{Broker: &b})
	d.notef("unfenced broker %d: its heartbeats are back", id)
	for r := range d.replicasOn(id) {
		r.commit(fmt.Sprintf("broker %d is back", id))
	}
}

// withdraw takes a broker out of every ISR. Unless its data is intact, it leaves the eligible sets too.
func (d *Decision) withdraw(id int32, intact bool, cause string) {
	for r := range d.replicasOn(id) {
		r.withdraw(id, intact)
		r.commit(cause)
	}
}

func (d *Decision) replicasOn(id int32) iter.Seq[*revision] {
	return d.reviseAll(func(p *metadata.Partition) bool { return slices.Contains(p.Replicas, id) })
}

func (r *revision) withdraw(id int32, intact bool) {
	r.setISR(without(r.ISR, id))
	if !intact {
		r.Eligible, r.Left = without(r.Eligible, id), without(r.Left, id)
		r.forgetLogEnd(id)
	}
}

func (d *Decision) unregisterBroker(req *kmsg.UnregisterBrokerRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.UnregisterBrokerResponse)
	if d.Brokers[req.BrokerID] == nil {
		resp.ErrorCode = kerr.BrokerIDNotRegistered.Code
		resp.ErrorMessage = new(fmt.Sprintf("no broker %d is registered", req.BrokerID))
		return resp
	}
	d.Edit(metadata.Edit{RemoveBroker: &req.BrokerID})
	d.notef("unregistered broker %d", req.BrokerID)
	d.withdraw(req.BrokerID, false, fmt.Sprintf("broker %d was unregistered", req.BrokerID))
	return resp
}

// ProducerIDBlock is how many producer ids a broker takes at a time.
const ProducerIDBlock = 1000

// maxProducerIDGap is wide enough that two random gaps all but never meet, and narrow enough that ids stay exact as
// JSON numbers for a million blocks.
const maxProducerIDGap = 1 << 34

// AllocateProducerIDs returns the first id of a block that nobody else will get. It leaves a random gap before it.
// Counting up from 0 would repeat the ids of another cluster whose snapshot is loaded here, or our own after an older
// Raft log is put back. A partition would take two producers for one, and drop one's writes as duplicates.
func (d *Decision) AllocateProducerIDs() int64 {
	first := d.NextProducerID + rand.Int64N(maxProducerIDGap)
	d.Edit(metadata.Edit{NextProducerID: first + ProducerIDBlock})
	return first
}
