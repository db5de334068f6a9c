package quorum

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/internal/testkit/fake"
)

// voters is a quorum over a fake network.
type voters struct {
	t       *testing.T
	ids     []int32
	network network.Network
	storage map[int32]*Storage
	running sync.Map // By id.
	sockets map[int32]net.Listener
	silent  bool // A stopped voter gives no answer, where it would refuse.
}

func newVoters(t *testing.T, ids ...int32) *voters {
	v := &voters{
		t: t, ids: ids, network: fake.NewNetwork().Host(netip.MustParseAddr("127.0.0.1")),
		storage: map[int32]*Storage{}, sockets: map[int32]net.Listener{},
	}
	for _, id := range ids {
		v.storage[id] = MemoryStorage()
	}
	t.Cleanup(func() { v.stop(ids...) })
	return v
}

func (v *voters) get(id int32) *Quorum {
	q, _ := v.running.Load(id)
	quorum, _ := q.(*Quorum)
	return quorum
}

func (v *voters) options(id int32) Options {
	return Options{
		ID: id, Voters: v.ids, Storage: v.storage[id], Logger: slog.New(slog.DiscardHandler),
		FreeSpace: func() {}, Fail: func(err error) { v.t.Error(err) },
		Dial: func(ctx context.Context, id int32) (net.Conn, error) {
			return v.network.Dial(ctx, fmt.Sprint("127.0.0.1:", id))
		},
		Ask: func(_ context.Context, id int32) (Status, error) {
			if q := v.get(id); q != nil {
				return q.Status(), nil
			}
			if v.silent {
				return Status{}, context.DeadlineExceeded
			}
			return Status{}, network.ErrRefused
		},
	}
}

func (v *voters) start(ids ...int32) {
	for _, id := range ids {
		q, err := Start(v.options(id))
		v.must(err)
		socket, err := v.network.Listen(fmt.Sprint("127.0.0.1:", id))
		v.must(err)
		v.running.Store(id, q)
		v.sockets[id] = socket
		go func() {
			for conn, err := socket.Accept(); err == nil; conn, err = socket.Accept() {
				go q.Serve(conn)
			}
		}()
	}
}

func (v *voters) stop(ids ...int32) {
	for _, id := range ids {
		if q := v.get(id); q != nil {
			v.running.Delete(id)
			v.must(v.sockets[id].Close())
			q.Close()
		}
	}
}

func (v *voters) must(err error) {
	v.t.Helper()
	if err != nil {
		v.t.Fatal(err)
	}
}

// leader is nil if there is none after that long.
func (v *voters) leader(within time.Duration) *Quorum {
	for deadline := time.Now().Add(within); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		for _, id := range v.ids {
			if q := v.get(id); q != nil && q.Status().Leading {
				return q
			}
		}
	}
	return nil
}

// count commits one more, and returns the count.
func (v *voters) count() int64 {
	v.t.Helper()
	q := v.leader(time.Minute)
	if q == nil {
		v.t.Fatal("no leader was elected")
	}
	image, err := q.Commit(v.t.Context(), func(image *metadata.Image) metadata.Change {
		d := image.Draft()
		d.Edit(metadata.Edit{NextProducerID: image.NextProducerID + 1})
		return d.Change()
	})
	v.must(err)
	return image.NextProducerID
}

// The bubble's clock moves only when all are waiting, so this measures timeouts and not the machine.
func TestTheFirstElectionWaitsOutNoTimeout(t *testing.T) {
	for _, ids := range [][]int32{{1}, {1, 2, 3}} {
		synctest.Test(t, func(t *testing.T) {
			v := newVoters(t, ids...)
			for _, run := range []string{"first", "second", "third"} {
				v.start(ids...)
				if v.leader(50*time.Millisecond) == nil {
					t.Fatalf("%d voters had no leader 50 ms into their %s run", len(ids), run)
				}
				v.count()
				v.stop(ids[0])
				if len(ids) > 1 { // The lowest id is left with the shortest log.
					v.count()
				}
				v.stop(ids...)
			}
		})
	}
}

func TestASilentLeaderIsReplacedWithinTwoTimeouts(t *testing.T) {
	replaceLeaders(t, true, 2*electionTimeout)
}

func TestALeaderThatRefusesIsReplacedWithoutATimeout(t *testing.T) {
	replaceLeaders(t, false, electionTimeout/20)
}

func replaceLeaders(t *testing.T, silent bool, within time.Duration) {
	synctest.Test(t, func(t *testing.T) {
		v := newVoters(t, 1, 2, 3)
		v.silent = silent
		v.start(1, 2, 3)
		for round := range 20 {
			time.Sleep(time.Second + time.Duration(round)*10*time.Millisecond)
			v.count()
			old := v.leader(time.Second).options.ID
			v.stop(old)
			if v.leader(within) == nil {
				t.Fatalf("round %d: voter %d was not replaced in time", round, old)
			}
			v.start(old)
		}
	})
}

func TestANewClusterWaitsForEveryVoter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := newVoters(t, 1, 2, 3)
		v.start(2, 3)
		if v.leader(10*time.Second) != nil {
			t.Fatal("two empty voters formed a cluster, though the third may hold an older one")
		}
		v.start(1)
		v.count()
	})
}

func TestAWipedVoterDoesNotHelpToForgetWhatItHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := newVoters(t, 1, 2, 3)
		v.start(1, 2, 3)
		v.count()
		time.Sleep(time.Second)
		v.stop(3)
		v.count() // Only 1 and 2 have it.
		v.stop(1, 2)
		v.storage[2] = MemoryStorage()
		v.start(2, 3)
		if v.leader(10*time.Second) != nil {
			t.Fatal("a voter that lacks a committed entry was elected")
		}
		v.start(1)
		if got := v.count(); got != 3 {
			t.Errorf("counted to %d, want 3", got)
		}
		time.Sleep(time.Second)
		v.stop(1)
		if got := v.count(); got != 4 { // The wiped one votes again.
			t.Errorf("counted to %d, want 4", got)
		}
	})
}

func TestSnapshotsBoundTheLogAndBringALateVoterUpToDate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v := newVoters(t, 1, 2, 3)
		v.start(1, 2, 3)
		v.count()
		time.Sleep(time.Second)
		v.stop(3)
		for range 599 {
			v.count()
		}
		time.Sleep(15 * time.Second)
		if first, _ := v.storage[1].logs.FirstIndex(); first < 300 {
			t.Errorf("the log still begins at %d", first)
		}
		v.start(3)
		time.Sleep(5 * time.Second)
		if image, _ := v.get(3).Image(); image.NextProducerID != 600 {
			t.Errorf("the late voter has counted to %d, want 600", image.NextProducerID)
		}
	})
}

func TestASoleVoterKeepsEveryChangeOnDiskAndRefusesOtherVoters(t *testing.T) {
	dir, v := t.TempDir(), newVoters(t, 1)
	var term uint64
	for want := int64(1); want <= 3; want++ {
		storage, err := OpenStorage(dir)
		v.must(err)
		v.storage[1] = storage
		v.start(1)
		if got := v.count(); got != want || v.get(1).Status().Term <= term {
			t.Errorf("run %d counted to %d in term %d, after term %d", want, got, v.get(1).Status().Term, term)
		}
		term = v.get(1).Status().Term
		if want == 2 {
			v.must(v.get(1).raft.Snapshot().Error())
		}
		v.stop(1)
		if want == 3 {
			v.ids = []int32{1, 2, 3}
			if _, err := Start(v.options(1)); err == nil || !strings.Contains(err.Error(), "made for the voters [1]") {
				t.Errorf("starting with other voters: %v", err)
			}
		}
		v.must(storage.Close())
	}
}
