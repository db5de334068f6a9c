package nodes_test

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/logging"
	"github.com/minikafka/minikafka/internal/testkit/evidence"
	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
	"github.com/minikafka/minikafka/log"
)

// twoFolders are the options of three brokers with a data folder under each of two parents. The folders and the
// brokers' log are kept if the test fails.
func twoFolders(t *testing.T) (o lab.Options, parents []string) {
	t.Helper()
	t.Parallel()
	dir := evidence.Dir(t)
	parents = []string{filepath.Join(dir, "first"), filepath.Join(dir, "second")}
	output := io.MultiWriter(t.Output(), evidence.Log(t, filepath.Join(dir, "brokers.log")))
	static, err := config.New(map[string]string{
		"listeners": "PLAINTEXT://127.0.0.1:0", "log.dirs": strings.Join(parents, ","),
	})
	if err != nil {
		t.Fatal(err)
	}
	return lab.Options{Brokers: 3, Config: static, Trace: true, Logger: logging.New(output, slog.LevelInfo)}, parents
}

func folderOf(parent string, id int32) string { return filepath.Join(parent, fmt.Sprint("node-", id)) }

func eventually(f labtest.Fixture, what string, holds func() bool) {
	f.T.Helper()
	for !holds() {
		if f.Ctx.Err() != nil {
			f.T.Fatalf("gave up waiting until %s: %+v", what, f.Status(f.Ctx).Partitions)
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// move sends one broker's replica of a topic's partition 0 to a folder, and waits until it is there.
func move(f labtest.Fixture, admin *kadm.Client, topic string, id int32, dir string) {
	f.T.Helper()
	results, err := admin.AlterBrokerReplicaLogDirs(f.Ctx, id, kadm.AlterReplicaLogDirsReq{dir: {topic: {0: {}}}})
	f.Must(err)
	f.Must(results[topic][0].Err)
	eventually(f, "the replica has moved", func() bool {
		dirs, err := admin.DescribeBrokerLogDirs(f.Ctx, id, nil)
		f.Must(err)
		replica, found := dirs.Lookup(dir, topic, 0)
		return found && !replica.IsFuture
	})
}

// leadWith makes a broker lead a topic's partition 0, by stopping the others for a moment.
func leadWith(f labtest.Fixture, topic string, id int32) {
	f.T.Helper()
	for leader := f.Partition(topic).Leader; leader != id; leader = f.Partition(topic).Leader {
		f.Must(f.Node(leader).Stop(f.Ctx))
		defer func() { f.Must(f.Node(leader).Start(f.Ctx)) }()
	}
}

func TestNoAccidentToOneNodesFoldersLosesRecords(t *testing.T) {
	for name, accident := range map[string]func(folder, whileStopped, whileRunning string) error{
		"wiped":                func(folder, _, _ string) error { return os.RemoveAll(folder) },
		"copied while stopped": func(folder, backup, _ string) error { return putBack(folder, backup) },
		"copied while running": func(folder, _, backup string) error { return putBack(folder, backup) },
	} {
		for id := int32(1); id <= 3; id++ {
			t.Run(fmt.Sprint(name, " ", id), func(t *testing.T) {
				o, parents := twoFolders(t)
				dir, folder := filepath.Dir(parents[1]), folderOf(parents[1], id)
				whileStopped, whileRunning := filepath.Join(dir, "copied-while-stopped"), filepath.Join(dir, "copied-while-running")
				f := labtest.Open(t, o, "orders:1:3:min.insync.replicas=2")
				f.Put("orders", "a")
				move(f, f.Admin(), "orders", id, folder)
				f.Must(f.Close())
				f.Must(os.CopyFS(whileStopped, os.DirFS(folder)))

				f = labtest.Open(t, o)
				f.Put("orders", "b")
				f.Must(os.CopyFS(whileRunning, os.DirFS(folder)))
				f.Put("orders", "c")
				f.Must(f.Close())
				f.Must(accident(folder, whileStopped, whileRunning))

				f = labtest.Open(t, o)
				defer labtest.SaveEvidence(t, f.Cluster, dir)
				f.Holds("orders", "a b c")
			})
		}
	}
}

func putBack(folder, backup string) error {
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	return os.CopyFS(folder, os.DirFS(backup))
}

func TestALeaderThatLosesASegmentHandsOverAndCopiesItBack(t *testing.T) {
	o, parents := twoFolders(t)
	f := labtest.Open(t, o, "orders:1:3")
	leader := f.Partition("orders").Leader
	f.Put("orders", "a")
	move(f, f.Admin(), "orders", leader, folderOf(parents[0], leader))
	f.Must(labtest.ErrorOf(f.Roll(f.Ctx, "orders")))
	f.Put("orders", "b")
	f.Must(os.Remove(filepath.Join(folderOf(parents[0], leader), "orders-0", "00000000000000000000.log")))
	f.Must(labtest.ErrorOf(f.Explain(f.Ctx, "orders", lab.ExplainOptions{}))) // It looks at the files.
	eventually(f, "it is back in sync under another leader", func() bool {
		p := f.Partition("orders")
		return p.Leader != leader && len(p.ISR) == 3
	})
	leadWith(f, "orders", leader)
	f.Holds("orders", "a b")
}

func TestEmptiedTopicsStayEmptyUnderAReplicaThatWasAway(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 3}, "orders:1:3:min.insync.replicas=2")
	replicas := f.Partition("orders").Replicas
	f.Put("orders", "a", "b")
	f.Must(f.Node(replicas[1]).Kill(f.Ctx))
	f.Must(f.Node(replicas[2]).Kill(f.Ctx))
	f.Must(f.EmptyTopics(f.Ctx))
	f.Must(f.Node(replicas[0]).Kill(f.Ctx))
	f.Must(f.Node(replicas[2]).Start(f.Ctx))
	f.Must(f.Node(replicas[1]).Start(f.Ctx))
	f.Spans("orders", 2, 2)
}

func TestTombstonesWaitForAnAbsentReplica(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 3}, "users:1:3:cleanup.policy=compact")
	absent := f.Partition("users").Replicas[1]
	f.Put("users", "gone=1", "kept=1")
	f.Must(f.Node(absent).Kill(f.Ctx))
	f.Put("users", "gone")
	f.Must(labtest.ErrorOf(f.Compact(f.Ctx, "users")))
	f.Skip(2 * labtest.Day)
	f.Holds("users", "kept=1 gone")
	explanation, err := f.Explain(f.Ctx, "users", lab.ExplainOptions{})
	f.Must(err)
	if text := fmt.Sprint(explanation.Replicas); !strings.Contains(text, string(log.AbsentReplica)) ||
		!strings.Contains(text, fmt.Sprint("the replica on broker ", absent)) {
		t.Errorf("the explanation does not name broker %d: %s", absent, text)
	}

	f.Must(f.Node(absent).Start(f.Ctx))
	f.Skip(time.Millisecond)
	f.Holds("users", "kept=1")
	leadWith(f, "users", absent)
	f.Skip(time.Millisecond)
	f.Holds("users", "kept=1")
}

func TestReplicasMoveBetweenFoldersUnderLoad(t *testing.T) {
	o, parents := twoFolders(t)
	f := labtest.Open(t, o, "orders:1:3:segment.bytes=4096")
	admin, producer, leader := f.Admin(), f.Once(), f.Partition("orders").Leader
	var written []string
	var stop atomic.Bool
	failure := make(chan error, 1)
	go func() {
		var err error
		for err == nil && !stop.Load() {
			written = append(written, fmt.Sprint(len(written)))
			err = f.Send(producer, "orders", written[len(written)-1])
		}
		failure <- err
	}()
	for round := range int32(12) {
		move(f, admin, "orders", round%3+1, folderOf(parents[round/3%2], round%3+1))
	}
	stop.Store(true)
	f.Must(<-failure)
	labtest.Same(t, "the leader", f.Partition("orders").Leader, leader)
	f.Holds("orders", strings.Join(written, " "))

	for dir, want := range map[string]error{"/nowhere": kerr.LogDirNotFound, folderOf(parents[0], 1): kerr.ReplicaNotAvailable} {
		results, err := admin.AlterBrokerReplicaLogDirs(f.Ctx, 1, kadm.AlterReplicaLogDirsReq{dir: {"orders": {7: {}}}})
		f.Must(err)
		f.Fails(results["orders"][7].Err, want)
	}
}

func TestAFailedFolderHandsItsLeadershipsOver(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not let a folder with open files be renamed")
	}
	o, parents := twoFolders(t)
	f := labtest.Open(t, o, "orders:1:3", "users:1:3")
	admin, id := f.Admin(), f.Partition("orders").Leader
	broken := folderOf(parents[1], id)
	move(f, admin, "orders", id, broken)
	move(f, admin, "users", id, folderOf(parents[0], id))
	f.Put("orders", "a")
	f.Must(os.Rename(broken, broken+"-away"))
	f.Must(os.WriteFile(broken, nil, 0o600))

	eventually(f, "another broker leads", func() bool { return f.Partition("orders").Leader != id })
	f.Must(f.Send(f.Client(), "orders", "b"))
	f.Put("users", "c")
	f.Holds("orders", "a b")
	labtest.Same(t, "in sync for the topic in its other folder", slices.Contains(f.Partition("users").ISR, id), true)
	topics, err := admin.Metadata(f.Ctx, "orders")
	f.Must(err)
	labtest.Same(t, "offline replicas", topics.Topics["orders"].Partitions[0].OfflineReplicas, []int32{id})

	f.Must(f.Node(id).Kill(f.Ctx))
	f.Must(errors.Join(os.Remove(broken), os.Rename(broken+"-away", broken)))
	f.Must(f.Node(id).Start(f.Ctx))
	leadWith(f, "orders", id)
	f.Holds("orders", "a b")
}
