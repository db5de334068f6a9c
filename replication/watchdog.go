package replication

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/replication/internal/controller"
)

func (v *Voter) heartbeat(conn context.Context, req *request) error {
	image := v.Image()
	v.sessions.greet(req.Node)
	if req.BrokerEpoch == 0 { // It has not registered yet, and only wants to know who leads.
		return nil
	}
	if err := v.checkRun(image, req); err != nil {
		return err
	}
	v.sessions.heard(conn, req, false)
	if !image.IsLive(req.Node) {
		v.sessions.wake.raise()
	}
	return nil
}

// awaitRollCall holds back a broker that returns from a crash until each of the others has called or been fenced.
// When all crashed at once, those that stay down thus leave the ISRs first, and no election waits for them.
func (v *Voter) awaitRollCall(ctx context.Context, from int32) {
	const patience, pollInterval = 2 * time.Second, 2 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	v.sessions.greet(from)
	_, err := v.decide(ctx, func(*controller.Decision) {}) // A new controller first applies what it has inherited.
	for err == nil && slices.ContainsFunc(v.Image().LiveBrokers(), v.sessions.isUnheardOf) {
		if !clock.Sleep(ctx, pollInterval) {
			return
		}
	}
}

// watch does what a controller does unasked: it fences and unfences brokers, and rebalances leaders.
func (v *Voter) watch() {
	const checksPerSession = 5
	settings := v.config.Replication
	session := settings.SessionTimeout
	noteElected := sync.OnceFunc(func() { close(v.firstElected) })
	rebalanced, settingsApplied := time.Now(), false
	for {
		var tick <-chan time.Time
		began, ticked := time.Now(), false
		if !v.isSingleNode() {
			tick = time.After(clock.UntilBeat(session / checksPerSession))
		}
		select {
		case <-v.ctx.Done():
			return
		case leading := <-v.quorum.Elected():
			settingsApplied = false
			if leading {
				v.logElection()
				noteElected()
			}
		case <-v.sessions.wake:
		case <-tick:
			ticked = true
		}
		if tick == nil || time.Since(began) > session/2 {
			v.sessions.resume()
		}
		for id, epoch := range v.sessions.takeSuspects() {
			v.tasks.Go(func() { v.probe(id, epoch) })
		}
		if !v.quorum.Status().Leading {
			v.keepClusterID()
			continue
		}
		rebalance := settings.AutoLeaderRebalance && time.Since(rebalanced) > settings.LeaderImbalanceCheckInterval
		if rebalance {
			rebalanced = time.Now()
		}
		newlyElected := !settingsApplied
		settingsApplied = v.decideDue(settingsApplied, rebalance)
		if settingsApplied && (newlyElected || ticked) {
			v.suspectUnconnected()
		}
		v.keepClusterID()
	}
}

// suspectUnconnected covers the brokers whose death would close no connection: this voter may have started too late to
// hear from them, or not have known that run of a broker when its connection closed.
func (v *Voter) suspectUnconnected() {
	for _, b := range v.Image().Brokers {
		if !b.Fenced && b.ID != v.config.NodeID {
			v.sessions.suspectIfUnconnected(b)
		}
	}
}

// decideDue makes the decisions that are due. It reports false if they must be made again.
func (v *Voter) decideDue(settingsApplied, rebalance bool) bool {
	due := func(b *metadata.Broker) (bool, string) {
		return v.sessions.fenceChange(b, v.config.Replication.SessionTimeout, time.Now())
	}
	anyDue := !v.isSingleNode() && slices.ContainsFunc(v.Image().SortedBrokers(), func(b *metadata.Broker) bool {
		flip, _ := due(b)
		return flip
	})
	if settingsApplied && !rebalance && !anyDue {
		return true
	}
	_, err := v.decide(v.ctx, func(d *controller.Decision) {
		if !settingsApplied {
			d.BeginTerm()
		}
		missing := map[int32]string{}
		for _, b := range d.SortedBrokers() {
			if flip, why := due(b); flip && b.Fenced {
				d.Unfence(b.ID, b.Epoch)
			} else if flip {
				missing[b.ID] = why
			}
		}
		if len(missing) > 0 {
			d.FenceTogether(missing)
		}
		if rebalance {
			d.Rebalance()
		}
	})
	return err == nil
}

// isSingleNode reports that the cluster is this one node, which then has nobody to watch.
func (v *Voter) isSingleNode() bool {
	brokers := v.Image().Brokers
	return len(v.options.Voters) == 1 && (len(brokers) == 0 || len(brokers) == 1 && brokers[v.config.NodeID] != nil)
}

func (v *Voter) logElection() {
	if len(v.options.Voters) > 1 {
		v.options.Logger.Info(fmt.Sprintf("node %d is the controller, in term %d", v.config.NodeID, v.quorum.Status().Term))
	}
}

// keepClusterID writes the id to the data folder, by which a node is later kept out of other clusters.
func (v *Voter) keepClusterID() {
	if id := v.Image().ClusterID; id != "" && id != v.options.Folders.ClusterID() {
		if err := v.options.Folders.SetClusterID(id); err != nil {
			v.options.Fail(err)
		}
	}
}

// watchForOtherCluster stops a voter whose folder belongs to another cluster than the one that the others run.
// It would otherwise wait for ever, since they refuse to talk to it.
func (v *Voter) watchForOtherCluster() {
	const firstInterval, maxInterval = 250 * time.Millisecond, 8 * time.Second
	for interval := firstInterval; clock.Sleep(v.ctx, interval) && v.Leader() < 0; {
		interval = min(2*interval, maxInterval)
		for id := range v.options.Voters {
			ctx, cancel := context.WithTimeout(v.ctx, maxInterval)
			status, err := v.ask(ctx, id)
			cancel()
			if status.Leading && errors.Is(err, kerr.InconsistentClusterID) {
				v.options.Fail(err)
				return
			}
		}
	}
}

// probe asks whether a broker whose heartbeat connection closed is dead. Only a refusal proves it. It tries a few
// times, because a dying process closes its sockets one by one.
func (v *Voter) probe(id int32, epoch int64) {
	ctx, cancel := context.WithTimeout(v.ctx, v.config.Replication.SessionTimeout)
	defer cancel()
	for wait := time.Millisecond; wait < 100*time.Millisecond && !v.isSingleNode(); wait *= 4 {
		b := v.Image().Brokers[id]
		if b == nil || b.Epoch != epoch || b.Stopped {
			return
		}
		conn, err := v.options.Network.Dial(ctx, b.PeerAddr)
		if errors.Is(err, network.ErrRefused) {
			v.sessions.markGone(id, epoch)
			return
		}
		if err == nil {
			_ = conn.Close()
		}
		if !clock.Sleep(ctx, wait) {
			return
		}
	}
}
