package simulation

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/testkit/fake"
)

// Every node has two data folders.
const firstFolder, secondFolder = "/data/first", "/data/second"

// breakableDisk is a disk whose second folder can fail. Files that are open go on working, as on a real system.
type breakableDisk struct {
	*fake.Disk
	broken atomic.Bool
}

func newDisk() *breakableDisk { return &breakableDisk{Disk: fake.NewDisk()} }

func unlessBroken[T any](d *breakableDisk, name string, do func(string) (T, error)) (none T, _ error) {
	if d.broken.Load() && strings.HasPrefix(name, secondFolder) {
		return none, &fs.PathError{Op: "use", Path: name, Err: syscall.EIO}
	}
	return do(name)
}

func (d *breakableDisk) Open(name string) (disk.File, error) {
	return unlessBroken(d, name, d.Disk.Open)
}
func (d *breakableDisk) Stat(name string) (disk.Info, error) {
	return unlessBroken(d, name, d.Disk.Stat)
}
func (d *breakableDisk) Create(name string) (disk.File, error) {
	return unlessBroken(d, name, d.Disk.Create)
}

// copyOf is a backup of a machine's disk at one instant.
func (w *world) copyOf(id int32) *breakableDisk {
	synctest.Wait()
	backup := newDisk()
	if err := copyFolder(w.machines[id].disk.Disk, backup.Disk, "/"); err != nil {
		w.t.Fatal(err)
	}
	return backup
}

func copyFolder(from, to disk.FS, dir string) error {
	entries, err := from.ReadDir(dir)
	if dir != "/" {
		err = errors.Join(err, to.MkdirAll(dir))
	}
	for _, e := range entries {
		path := filepath.Join(dir, e.Name)
		if e.IsDir {
			err = errors.Join(err, copyFolder(from, to, path))
			continue
		}
		data, readErr := disk.ReadFile(from, path)
		err = errors.Join(err, readErr, disk.ReplaceFile(to, path, data))
	}
	return errors.Join(err, to.SyncDir(dir))
}

func (w *world) wipeSecondFolder(id int32) {
	w.stop(id)
	d := w.machines[id].disk
	if err := errors.Join(d.RemoveAll(secondFolder), disk.IgnoreMissing(d.SyncDir("/data"))); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) breakSecondFolder(id int32) { w.machines[id].disk.broken.Store(w.node(id) != nil) }

// restoreOlderCopy copies a stopped node's folders, lets it run again, and then puts the copy back.
func (n *nemesis) restoreOlderCopy(id int32) {
	end := n.stop
	if n.random.IntN(2) == 0 {
		end = n.kill
	}
	end(id)
	backup := n.copyOf(id)
	n.mend()
	n.linger(4 * time.Second)
	if n.random.IntN(2) == 0 {
		n.forAll(end)
	}
	end(id)
	n.machines[id].disk = backup
}

// restoreCopyOfRunningNode puts back a copy from the node's last run, which nothing in it gives away. Only the logs
// of the others do, so all nodes start together, and are left alone until they have compared them.
func (n *nemesis) restoreCopyOfRunningNode(id int32) {
	backup := n.copyOf(id)
	n.mend()
	n.linger(2 * time.Second)
	eventually(n.t, "the cluster recovers", n.recovered)
	n.forAll(func(id int32) { n.setLinks(id, fake.Link{}, true) })
	n.forAll(n.kill)
	n.machines[id].disk = backup
	n.forAll(n.start)
	eventually(n.t, "the cluster recovers", n.recovered)
}

// restoreRaftLog makes one voter forget what it has stored and voted for since a copy was made.
func (n *nemesis) restoreRaftLog(id int32) {
	backup := n.copyOfRaft(id)
	n.mend()
	n.linger(2 * time.Second)
	n.kill(id)
	n.machines[id].raft = backup
}

// moveReplicas sends some of a node's replicas to either of its folders.
func (n *nemesis) moveReplicas(id int32) {
	req := &kmsg.AlterReplicaLogDirsRequest{Version: 2}
	for _, p := range []partitionName{
		{topic, 0}, {topic, 1}, {topic, 2}, table, scratch, groupCoordinator, transactionCoordinator,
	} {
		req.Dirs = append(req.Dirs, kmsg.AlterReplicaLogDirsRequestDir{
			Dir:    []string{firstFolder, secondFolder}[n.random.IntN(2)],
			Topics: []kmsg.AlterReplicaLogDirsRequestDirTopic{{Topic: p.topic, Partitions: []int32{p.index}}},
		})
	}
	_, _ = ask[*kmsg.AlterReplicaLogDirsResponse](n.client, id, req) // The node may be down.
}
