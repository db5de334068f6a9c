package replication

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/log"
	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/replication/internal/controller"
	"github.com/minikafka/minikafka/replication/internal/quorum"
)

// VoterOptions describe a node's controller role.
type VoterOptions struct {
	Config  *config.Static
	Voters  map[int32]string // Every voter's address by id, this one's included.
	Folders *log.Folders
	Storage *RaftStorage
	Network network.Network // To ask whether a broker's port still answers.
	Dial    protocol.Dialer // To the other voters.
	Logger  *slog.Logger
	Fail    func(error) // Called when the voter cannot go on.
}

// Voter is one copy of the metadata log. While it leads the Raft quorum, it is the cluster's controller.
type Voter struct {
	options      VoterOptions
	config       *config.Broker
	quorum       *quorum.Quorum
	peers        *protocol.Peers
	sessions     *sessions
	firstElected chan struct{} // Closed when it first leads.
	distrustedIn atomic.Uint64 // The term in which it went on from an older copy of the log, or 0.

	ctx    context.Context
	cancel context.CancelFunc
	tasks  sync.WaitGroup
}

// StartVoter runs a voter. It does not wait for the others.
func StartVoter(o VoterOptions) (*Voter, error) {
	v := &Voter{
		options: o, config: o.Config.Broker(),
		peers: protocol.NewPeers(o.Dial), sessions: newSessions(), firstElected: make(chan struct{}),
	}
	var err error
	v.quorum, err = quorum.Start(quorum.Options{
		ID: v.config.NodeID, Voters: slices.Collect(maps.Keys(o.Voters)), Storage: o.Storage.storage, Logger: o.Logger,
		Dial: v.dialRaft, Ask: v.ask, FreeSpace: func() { o.Folders.ReleaseReserve() }, Fail: o.Fail,
		Records: recordsIn(o.Folders), Applied: o.Folders.RaftIndex(), Tell: v.tell,
	})
	if err != nil {
		return nil, err
	}
	v.ctx, v.cancel = context.WithCancel(context.Background())
	v.tasks.Go(v.watch)
	v.tasks.Go(v.noteApplied)
	if len(o.Voters) > 1 {
		v.tasks.Go(v.watchForOtherCluster)
	}
	return v, nil
}

// Close stops the voter, and leaves its storage open.
func (v *Voter) Close() {
	v.cancel()
	v.quorum.Close()
	v.tasks.Wait()
	v.peers.Close()
}

// Image is the newest metadata that this voter has applied.
func (v *Voter) Image() *metadata.Image {
	image, _ := v.quorum.Image()
	return image
}

// Leader is the id of the controller as far as this voter knows, or -1.
func (v *Voter) Leader() int32 { return v.quorum.Status().Leader }

func (v *Voter) clusterID() string { return cmp.Or(v.Image().ClusterID, v.options.Folders.ClusterID()) }

// maxNotes keeps the loss of a broker with thousands of partitions from flooding the log.
const maxNotes = 20

// decide commits one decision and logs its reasons.
func (v *Voter) decide(ctx context.Context, decide func(*controller.Decision)) (*metadata.Image, error) {
	var d *controller.Decision
	image, err := v.quorum.Commit(ctx, func(image *metadata.Image) metadata.Change {
		d = controller.Decide(image, v.options.Config)
		v.distrustIfOlder(d)
		decide(d)
		raiseFormat(v.options.Folders, d.Change().Format(), v.options.Logger)
		return d.Change()
	})
	if err != nil {
		return nil, protocol.Errorf(kerr.NotController, "voter %d could not commit: %v", v.config.NodeID, err)
	}
	v.logNotes(ctx, slog.LevelWarn, d.Warnings)
	v.logNotes(ctx, slog.LevelInfo, d.Notes)
	return image, nil
}

// logNotes puts the routine ones last, or they would use up the limit.
func (v *Voter) logNotes(ctx context.Context, level slog.Level, notes []controller.Note) {
	var first, last []controller.Note
	for _, note := range notes {
		if note.Routine {
			last = append(last, note)
		} else {
			first = append(first, note)
		}
	}
	for i, note := range slices.Concat(first, last) {
		if i == maxNotes {
			rest := fmt.Sprintf("and %d more changes like these", len(notes)-i)
			v.options.Logger.Log(ctx, level, rest, "routine", note.Routine)
			break
		}
		v.options.Logger.LogAttrs(ctx, level, note.Text, note.Attrs...)
	}
}

func (v *Voter) newClusterID() string {
	return cmp.Or(v.options.Folders.ClusterID(), v.config.ClusterID, metadata.NewUUID().String())
}

// statusRequest takes the cluster id from the folder, since Raft may dial before the quorum is there to be asked.
func (v *Voter) statusRequest() *request {
	return &request{ClusterID: v.options.Folders.ClusterID(), Node: v.config.NodeID}
}

func (v *Voter) ask(ctx context.Context, id int32) (quorum.Status, error) {
	resp, err := protocol.Call[response](ctx, v.peers, v.options.Voters[id], protocol.KeyControl, v.statusRequest())
	return resp.Status, cmp.Or(err, resp.err())
}

// dialRaft opens a connection to a voter's controller listener, and asks for it to be handed to Raft.
func (v *Voter) dialRaft(ctx context.Context, id int32) (net.Conn, error) {
	body, err := json.Marshal(v.statusRequest())
	if err != nil {
		return nil, err
	}
	conn, err := v.options.Dial(ctx, v.options.Voters[id])
	if err != nil {
		return nil, err
	}
	client := protocol.NewClient(conn, protocol.PeerClientID)
	if _, err := client.Do(ctx, &protocol.Private{API: protocol.KeyRaft, Body: body}); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// AdmitRaft checks the body of a KeyRaft request. The caller then answers it and calls ServeRaft.
func (v *Voter) AdmitRaft(body []byte) error {
	var req request
	if err := json.Unmarshal(body, &req); err != nil {
		return err
	}
	if _, isVoter := v.options.Voters[req.Node]; !isVoter {
		return fmt.Errorf("node %d acts as a voter, but controller.quorum.voters does not name it", req.Node)
	}
	return checkCluster(v.clusterID(), &req)
}

// ServeRaft gives Raft an admitted connection, and returns when that is closed.
func (v *Voter) ServeRaft(conn net.Conn) { v.quorum.Serve(conn) }

// raiseFormat may fail without harm: an older minikafka then stops at the entry itself, only with a worse message.
func raiseFormat(folders *log.Folders, version int, logger *slog.Logger) {
	if err := folders.RaiseFormat(version); err != nil {
		logger.Warn("cannot note the format version in meta.properties", "error", err)
	}
}
