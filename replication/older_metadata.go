package replication

// A Raft log may be put back from a copy while the partition folders stay as they are. The metadata is then older than
// the records, and must not cost any of them. The controller's part is in [controller.Decision.Distrust].

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/replication/internal/controller"
)

// noteApplied keeps the index of the newest image in the data folders, by which a later start knows an older copy.
func (v *Voter) noteApplied() {
	var noted uint64
	if v.quorum.Forgotten() == 0 && v.quorum.Status().Voting { // Replaying the log must not lower the note.
		noted = v.options.Folders.RaftIndex()
	}
	for stopping := false; ; {
		settled := v.quorum.Forgotten() == 0
		image, changed := v.quorum.Image()
		if settled && image.Index > noted {
			noted = image.Index
			v.options.Folders.NoteRaftIndex(noted)
		}
		if stopping {
			return
		}
		select {
		case <-changed:
		case <-v.ctx.Done():
			stopping = true
		}
	}
}

// tell sends another voter the last index that this one applied before its log was put back.
func (v *Voter) tell(ctx context.Context, id int32, applied uint64) error {
	req := v.statusRequest()
	req.OnceApplied = applied
	resp, err := protocol.Call[response](ctx, v.peers, v.options.Voters[id], protocol.KeyControl, req)
	return cmp.Or(err, resp.err())
}

// distrustIfOlder begins a decision. It does something only in the first one on an older copy of the log.
func (v *Voter) distrustIfOlder(d *controller.Decision) {
	if forgotten := v.quorum.Forgotten(); forgotten > 0 {
		d.Distrust(forgotten)
		v.distrustedIn.Store(v.quorum.Status().Term)
	}
}

// checkRun refuses a run of a broker that is over. A run that this voter has yet to hear of passes, unless the voter
// has gone on from an older copy, and so never will.
func (v *Voter) checkRun(image *metadata.Image, req *request) error {
	if image.Index < uint64(req.BrokerEpoch) && !v.leadsFromOlderCopy() {
		return nil
	}
	return controller.CheckBroker(image, req.Node, req.BrokerEpoch)
}

func (v *Voter) leadsFromOlderCopy() bool {
	term := v.distrustedIn.Load()
	return term > 0 && term == v.quorum.Status().Term
}

// setAsideUnassigned keeps each replica that the metadata neither gives to this broker nor shows to have moved away.
// It may have moved here after the Raft log was copied.
func (m *Member) setAsideUnassigned(image *metadata.Image) (err error) {
	for _, l := range m.options.Store.Logs() {
		state := image.TopicByID(l.ID().TopicID).Partition(l.ID().Partition)
		if state != nil && !slices.Contains(state.Replicas, m.id) && !slices.Contains(state.Former, m.id) {
			const why = "this broker is not among the partition's replicas, and the metadata has no record of a move"
			err = errors.Join(err, m.options.Store.SetAside(l, why))
		}
	}
	return err
}

// awaitsLaterEpoch keeps a replica from leading in an epoch below its last record's, since followers and consumers
// would take that for a truncation. It asks for a later one. The caller holds the lock.
func (p *Partition) awaitsLaterEpoch() bool {
	_, lastEpoch := p.tail()
	if int32(lastEpoch) <= p.state.LeaderEpoch {
		return false
	}
	p.member.replicating()
	p.member.proposals.submit(p, controller.Proposal{LaterEpoch: int32(lastEpoch)})
	return true
}
