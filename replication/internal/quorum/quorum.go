package quorum

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"github.com/minikafka/minikafka/internal/clock"
	"github.com/minikafka/minikafka/internal/metadata"
)

const (
	heartbeatInterval = 200 * time.Millisecond
	electionTimeout   = 2 * heartbeatInterval
	// A sole voter needs its timeout only after a failed write, and a long one lets it sleep.
	soleTimeout = 3 * time.Second
)

func (o Options) timeout() time.Duration {
	if len(o.Voters) == 1 {
		return soleTimeout
	}
	return electionTimeout
}

// Options describe one voter.
type Options struct {
	ID      int32
	Voters  []int32
	Storage *Storage
	Records Records
	Logger  *slog.Logger
	// Applied is the index of the last entry that this voter is known to have applied, in any earlier run.
	Applied uint64

	Dial      func(ctx context.Context, id int32) (net.Conn, error)     // A connection that the other end gives to Serve.
	Ask       func(ctx context.Context, id int32) (Status, error)       // The Status of another voter.
	Tell      func(ctx context.Context, id int32, applied uint64) error // Has another voter call Hear.
	FreeSpace func()                                                    // Called when a write has failed.
	Fail      func(error)                                               // Called when the log cannot be understood.
}

// Status is what a voter knows of the quorum.
type Status struct {
	Leader    int32  `json:"leader"` // -1 if none is known.
	Leading   bool   `json:"leading"`
	Voting    bool   `json:"voting"`
	Term      uint64 `json:"term"`
	LastIndex uint64 `json:"lastIndex"`
	Committed uint64 `json:"committed"`
	// HasRecords says that it started without a whole log, and yet with records in its partition folders.
	HasRecords bool `json:"hasRecords,omitempty"`
}

// Quorum is one voter.
type Quorum struct {
	options    Options
	raft       *raft.Raft
	machine    *machine
	stable     raft.StableStore
	accepted   chan net.Conn
	requests   chan raft.RPC // What Raft receives.
	hungUp     chan struct{} // Holds a value after another voter has closed a connection.
	abstaining atomic.Bool
	forgotten  atomic.Uint64 // See Forgotten.
	heard      atomic.Uint64 // See Hear.
	hasRecords bool          // See Status.
	backoff    backoff
	started    chan struct{} // Closed once raft is set; its own goroutines start before that.

	commitMu     clock.Mutex // Held while committing.
	caughtUpTerm uint64

	ctx    context.Context
	cancel context.CancelFunc
	tasks  sync.WaitGroup
}

// Start runs a voter. It does not wait for a leader.
func Start(o Options) (*Quorum, error) {
	q := &Quorum{
		options: o, machine: newMachine(o.Fail),
		accepted: make(chan net.Conn), started: make(chan struct{}), commitMu: clock.NewMutex(),
		requests: make(chan raft.RPC), hungUp: make(chan struct{}, 1),
	}
	q.ctx, q.cancel = context.WithCancel(context.Background())
	if err := q.start(); err != nil {
		q.Close()
		return nil, err
	}
	return q, nil
}

func (q *Quorum) start() (err error) {
	if err := q.noticeOlderCopy(); err != nil {
		return err
	}
	o := q.options
	store := retryingStore{o.Storage.logs, o.Storage.stable, q.ctx, o.FreeSpace}
	var logs raft.LogStore = store
	q.stable = store
	if len(o.Voters) == 1 {
		logs = &deferringLog{LogStore: store}
		q.stable, err = voteInMemory(o.Storage)
	} else {
		err = q.abstainIfLogWasLost()
	}
	if err != nil {
		return err
	}
	config := newConfig(o)
	transport := newTransport(q)
	if q.raft, err = raft.NewRaft(config, q.machine, logs, q.stable, o.Storage.snapshots, transport); err != nil {
		return errors.Join(err, transport.Close())
	}
	if q.Forgotten() == 0 && (q.abstaining.Load() || q.raft.LastIndex() <= 1) {
		q.hasRecords = o.Records.example() != ""
	}
	close(q.started)
	if err := checkVoters(q.raft.GetConfiguration().Configuration().Servers, o.Voters, o.Records); err != nil {
		return err
	}
	q.tasks.Go(q.takeSnapshots)
	if len(o.Voters) > 1 {
		q.tasks.Go(q.join)
		q.tasks.Go(q.watchLeader)
		q.tasks.Go(q.replaceDeadLeaders)
		return nil
	}
	if q.raft.LastIndex() == 0 {
		err = q.raft.BootstrapCluster(configuration(o.Voters)).Error()
	}
	q.standNow()
	return err
}

// takeSnapshots goes by the size of the entries. Raft would go by their number, and only look now and then.
func (q *Quorum) takeSnapshots() {
	for {
		select {
		case <-q.ctx.Done():
			return
		case <-q.machine.snapshotDue:
		}
		if err := q.raft.Snapshot().Error(); err != nil && q.ctx.Err() == nil {
			q.options.Logger.Warn("cannot write a snapshot of the metadata, so the next start is slower: " + err.Error())
		}
	}
}

// voteInMemory serves a sole voter. It cannot vote for two candidates, and its log remembers its last term.
func voteInMemory(s *Storage) (raft.StableStore, error) {
	term, err := s.lastTerm()
	if err != nil {
		return nil, err
	}
	store := raft.NewInmemStore()
	return store, store.SetUint64([]byte("CurrentTerm"), term)
}

func (q *Quorum) abstainIfLogWasLost() error {
	s := q.options.Storage
	last, err := s.logs.LastIndex()
	if err == nil && (last == 0 || q.Forgotten() > 0) {
		err = s.stable.SetUint64(keyAbstaining, 1)
	}
	abstaining, flagErr := s.flag(keyAbstaining)
	q.abstaining.Store(abstaining)
	return errors.Join(err, flagErr)
}

func newConfig(o Options) *raft.Config {
	c := raft.DefaultConfig()
	c.LocalID = raft.ServerID(nodeAddr(o.ID).String())
	c.HeartbeatTimeout, c.ElectionTimeout, c.LeaderLeaseTimeout = o.timeout(), o.timeout()+1, o.timeout()
	// Brokers learn of changes from the leader, so followers need not hear promptly what is committed.
	c.CommitTimeout = 2 * time.Second
	c.SnapshotInterval, c.TrailingLogs = 24*time.Hour, 64 // See takeSnapshots.
	c.Logger = hclog.New(&hclog.LoggerOptions{
		Name: "raft", Level: hclog.Info, DisableTime: true,
		Output: slog.NewLogLogger(o.Logger.Handler(), slog.LevelDebug).Writer(),
	})
	return c
}

// Image is the newest image that this voter has applied. The channel is closed when there is a newer one.
func (q *Quorum) Image() (*metadata.Image, <-chan struct{}) { return q.machine.current() }

// Since returns the entries that follow an image's index, or nil if they are no longer at hand.
func (q *Quorum) Since(index uint64) []Entry { return q.machine.since(index) }

// Elected delivers true when this voter becomes the leader, and false when it ceases to be. It has one reader.
func (q *Quorum) Elected() <-chan bool { return q.raft.LeaderCh() }

// Status is this voter's view.
func (q *Quorum) Status() Status {
	<-q.started
	_, leader := q.raft.LeaderWithID()
	return Status{
		Leader: nodeID(leader), Leading: q.raft.State() == raft.Leader, Voting: !q.abstaining.Load(),
		Term: q.raft.CurrentTerm(), LastIndex: q.raft.LastIndex(), Committed: q.raft.CommitIndex(),
		HasRecords: q.hasRecords,
	}
}

// lockForCommit also gives up at Close, which takes the lock for good.
func (q *Quorum) lockForCommit(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(q.ctx, func() { cancel(raft.ErrRaftShutdown) })()
	if q.commitMu.LockContext(ctx) != nil {
		return context.Cause(ctx)
	}
	return nil
}

// Commit lets decide turn the newest image into a change, commits that, and returns the image that results.
// Only the leader commits, one change at a time.
func (q *Quorum) Commit(ctx context.Context, decide func(*metadata.Image) metadata.Change) (*metadata.Image, error) {
	if err := q.lockForCommit(ctx); err != nil {
		return nil, err
	}
	defer q.commitMu.Unlock()
	if err := q.catchUp(); err != nil {
		return nil, err
	}
	image, _ := q.Image()
	q.compareWithHeard(image.Index)
	change := decide(image)
	if change.IsEmpty() {
		return image, nil
	}
	data, err := change.Encode()
	if err != nil {
		return nil, err
	}
	future := q.raft.Apply(data, 0)
	if err := future.Error(); err != nil {
		return nil, err
	}
	if applied, _ := future.Response().(bool); !applied {
		return nil, errors.New("another change was committed first")
	}
	q.heard.Store(0)
	q.forgotten.Store(0)
	image, _ = q.Image()
	return image, nil
}

// catchUp returns once a new leader has applied everything that earlier ones committed.
func (q *Quorum) catchUp() error {
	status := q.Status()
	if !status.Leading {
		return raft.ErrNotLeader
	}
	if status.Term != q.caughtUpTerm {
		if err := q.raft.Barrier(0).Error(); err != nil {
			return err
		}
		q.caughtUpTerm = status.Term
	}
	return nil
}

// Close stops the voter and leaves its Storage open.
func (q *Quorum) Close() {
	q.cancel()
	q.commitMu.Lock() // Raft never answers a commit that its shutdown catches between log and state machine.
	if q.raft != nil {
		_ = q.raft.Shutdown().Error() // It is always nil.
	}
	q.tasks.Wait()
}
