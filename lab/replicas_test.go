package lab_test

import (
	"errors"
	"fmt"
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
	"github.com/minikafka/minikafka/lab"
	"github.com/minikafka/minikafka/log"
)

// twoFolders are the options of three brokers with a data folder under each of two parents.
func twoFolders(t *testing.T) (o lab.Options, parents []string) {
	t.Helper()
	t.Parallel()
	parents = []string{t.TempDir(), t.TempDir()}
	static, err := config.New(map[string]string{
		"listeners": "PLAINTEXT://127.0.0.1:0", "log.dirs": strings.Join(parents, ","),
	})
	if err != nil {
		t.Fatal(err)
	}
	return lab.Options{Brokers: 3, Config: static}, parents
}

func folderOf(parent string, id int32) string { return filepath.Join(parent, fmt.Sprint("node-", id)) }

func (f fixture) eventually(what string, holds func() bool) {
	f.t.Helper()
	for !holds() {
		if f.ctx.Err() != nil {
			f.t.Fatalf("gave up waiting until %s: %+v", what, f.Status(f.ctx).Partitions)
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// move sends one broker's replica of a topic's partition 0 to a folder, and waits until it is there.
func (f fixture) move(admin *kadm.Client, topic string, id int32, dir string) {
	f.t.Helper()
	results, err := admin.AlterBrokerReplicaLogDirs(f.ctx, id, kadm.AlterReplicaLogDirsReq{dir: {topic: {0: {}}}})
	f.must(err)
	f.must(results[topic][0].Err)
	f.eventually("the replica has moved", func() bool {
		dirs, err := admin.DescribeBrokerLogDirs(f.ctx, id, nil)
		f.must(err)
		replica, found := dirs.Lookup(dir, topic, 0)
		return found && !replica.IsFuture
	})
}

// leadWith makes a broker lead a topic's partition 0, by stopping the others for a moment.
func (f fixture) leadWith(topic string, id int32) {
	f.t.Helper()
	for leader := f.partition(topic).Leader; leader != id; leader = f.partition(topic).Leader {
		f.must(f.Node(leader).Stop(f.ctx))
		defer func() { f.must(f.Node(leader).Start(f.ctx)) }()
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
				folder, whileStopped, whileRunning := folderOf(parents[1], id), t.TempDir(), t.TempDir()
				f := open(t, o, "orders:1:3:min.insync.replicas=2")
				f.put("orders", "a")
				f.move(f.admin(), "orders", id, folder)
				f.must(f.Close())
				f.must(os.CopyFS(whileStopped, os.DirFS(folder)))

				f = open(t, o)
				f.put("orders", "b")
				f.must(os.CopyFS(whileRunning, os.DirFS(folder)))
				f.put("orders", "c")
				f.must(f.Close())
				f.must(accident(folder, whileStopped, whileRunning))

				f = open(t, o)
				f.holds("orders", "a b c")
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
	f := open(t, o, "orders:1:3")
	leader := f.partition("orders").Leader
	f.put("orders", "a")
	f.move(f.admin(), "orders", leader, folderOf(parents[0], leader))
	f.must(errorOf(f.Roll(f.ctx, "orders")))
	f.put("orders", "b")
	f.must(os.Remove(filepath.Join(folderOf(parents[0], leader), "orders-0", "00000000000000000000.log")))
	f.must(errorOf(f.Explain(f.ctx, "orders", lab.ExplainOptions{}))) // It looks at the files.
	f.eventually("it is back in sync under another leader", func() bool {
		p := f.partition("orders")
		return p.Leader != leader && len(p.ISR) == 3
	})
	f.leadWith("orders", leader)
	f.holds("orders", "a b")
}

func TestEmptiedTopicsStayEmptyUnderAReplicaThatWasAway(t *testing.T) {
	f := start(t, lab.Options{Brokers: 3}, "orders:1:3:min.insync.replicas=2")
	replicas := f.partition("orders").Replicas
	f.put("orders", "a", "b")
	f.must(f.Node(replicas[1]).Kill(f.ctx))
	f.must(f.Node(replicas[2]).Kill(f.ctx))
	f.must(f.EmptyTopics(f.ctx))
	f.must(f.Node(replicas[0]).Kill(f.ctx))
	f.must(f.Node(replicas[2]).Start(f.ctx))
	f.must(f.Node(replicas[1]).Start(f.ctx))
	f.spans("orders", 2, 2)
}

func TestTombstonesWaitForAnAbsentReplica(t *testing.T) {
	f := start(t, lab.Options{Brokers: 3}, "users:1:3:cleanup.policy=compact")
	absent := f.partition("users").Replicas[1]
	f.put("users", "gone=1", "kept=1")
	f.must(f.Node(absent).Kill(f.ctx))
	f.put("users", "gone")
	f.must(errorOf(f.Compact(f.ctx, "users")))
	f.advance(2 * day)
	f.holds("users", "kept=1 gone")
	explanation, err := f.Explain(f.ctx, "users", lab.ExplainOptions{})
	f.must(err)
	if text := fmt.Sprint(explanation.Replicas); !strings.Contains(text, string(log.AbsentReplica)) ||
		!strings.Contains(text, fmt.Sprint("the replica on broker ", absent)) {
		t.Errorf("the explanation does not name broker %d: %s", absent, text)
	}

	f.must(f.Node(absent).Start(f.ctx))
	f.advance(time.Millisecond)
	f.holds("users", "kept=1")
	f.leadWith("users", absent)
	f.advance(time.Millisecond)
	f.holds("users", "kept=1")
}

func TestReplicasMoveBetweenFoldersUnderLoad(t *testing.T) {
	o, parents := twoFolders(t)
	f := open(t, o, "orders:1:3:segment.bytes=4096")
	admin, producer, leader := f.admin(), f.once(), f.partition("orders").Leader
	var written []string
	var stop atomic.Bool
	failure := make(chan error, 1)
	go func() {
		var err error
		for err == nil && !stop.Load() {
			written = append(written, fmt.Sprint(len(written)))
			err = f.send(producer, "orders", written[len(written)-1])
		}
		failure <- err
	}()
	for round := range int32(12) {
		f.move(admin, "orders", round%3+1, folderOf(parents[round/3%2], round%3+1))
	}
	stop.Store(true)
	f.must(<-failure)
	same(t, "the leader", f.partition("orders").Leader, leader)
	f.holds("orders", strings.Join(written, " "))

	for dir, want := range map[string]error{"/nowhere": kerr.LogDirNotFound, folderOf(parents[0], 1): kerr.ReplicaNotAvailable} {
		results, err := admin.AlterBrokerReplicaLogDirs(f.ctx, 1, kadm.AlterReplicaLogDirsReq{dir: {"orders": {7: {}}}})
		f.must(err)
		f.fails(results["orders"][7].Err, want)
	}
}

func TestAFailedFolderHandsItsLeadershipsOver(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not let a folder with open files be renamed")
	}
	o, parents := twoFolders(t)
	f := open(t, o, "orders:1:3", "users:1:3")
	admin, id := f.admin(), f.partition("orders").Leader
	broken := folderOf(parents[1], id)
	f.move(admin, "orders", id, broken)
	f.move(admin, "users", id, folderOf(parents[0], id))
	f.put("orders", "a")
	f.must(os.Rename(broken, broken+"-away"))
	f.must(os.WriteFile(broken, nil, 0o600))

	f.eventually("another broker leads", func() bool { return f.partition("orders").Leader != id })
	f.must(f.send(f.client(), "orders", "b"))
	f.put("users", "c")
	f.holds("orders", "a b")
	same(t, "in sync for the topic in its other folder", slices.Contains(f.partition("users").ISR, id), true)
	topics, err := admin.Metadata(f.ctx, "orders")
	f.must(err)
	same(t, "offline replicas", topics.Topics["orders"].Partitions[0].OfflineReplicas, []int32{id})

	f.must(f.Node(id).Kill(f.ctx))
	f.must(errors.Join(os.Remove(broken), os.Rename(broken+"-away", broken)))
	f.must(f.Node(id).Start(f.ctx))
	f.leadWith("orders", id)
	f.holds("orders", "a b")
}
