package accidents

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/minikafka/minikafka/integration/kit"
)

const raft = "__cluster_metadata-raft"

func TestLogDirsMayBeExtendedAndReordered(t *testing.T) {
	t.Parallel()
	for _, brokers := range []int{1, 3} {
		a, b, c := t.TempDir(), t.TempDir(), t.TempDir()
		start(t, brokers, a).fill("first").stop()
		start(t, brokers, b+","+a).fill("second").stop()
		r := start(t, brokers, c+","+b+","+a)
		kit.Equal(t, "records", r.count("first")+r.count("second"), 20)
		kit.Equal(t, "warnings", r.warnings(), "")
		r.stop()
	}
}

func TestAFolderThatLeavesLogDirsIsMissed(t *testing.T) {
	t.Parallel()
	a, b := t.TempDir(), t.TempDir()
	start(t, 1, a+","+b).fill("orders").stop()
	r := start(t, 1, a)
	has(t, r.warnings(), "no longer in log.dirs")
	r.stop()
	kit.Equal(t, "records once it is back", start(t, 1, a+","+b).count("orders"), 10)
}

func TestRecordsWithoutTheirRaftLogStopTheStart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	start(t, 1, dir).fill("orders").stop()
	refused := func(settings ...string) {
		t.Helper()
		before := contents(t, dir)
		has(t, try(t, 1, dir, settings...).refusal, "Raft log", "minikafka import "+dir)
		kit.Equal(t, "untouched", maps.Equal(contents(t, dir), before), true)
	}
	refused("metadata.log.dir", t.TempDir())
	kit.Must(t, os.RemoveAll(filepath.Join(dir, raft)))
	refused()
}

func TestAClusterNeedsTheRaftLogsOfMostVoters(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	start(t, 3, dir).fill("orders").stop()
	has(t, try(t, 1, filepath.Join(dir, "node-2")).refusal, "--brokers 3", "minikafka import")
	kit.Must(t, os.Remove(filepath.Join(dir, "minikafka-cluster.json")))
	has(t, try(t, 1, dir).refusal, "--brokers 3")

	kit.Must(t, os.RemoveAll(filepath.Join(dir, "node-1", raft)))
	r := start(t, 3, dir)
	kit.Equal(t, "records with one log gone", r.count("orders"), 10)
	r.stop()
	for _, node := range []string{"node-1", "node-2", "node-3"} {
		kit.Must(t, os.RemoveAll(filepath.Join(dir, node, raft)))
	}
	has(t, try(t, 3, dir).refusal, "Raft log", "minikafka import")
	left, _ := filepath.Glob(filepath.Join(dir, "node-*", "orders-*", "*.log"))
	kit.Equal(t, "segments", len(left), 6)
}

func TestFoldersThatOldMetadataDoesNotKnowAreSetAsideAndCanReturn(t *testing.T) {
	t.Parallel()
	dir, backups := t.TempDir(), t.TempDir()
	swap := func(out, in string) {
		kit.Must(t, os.Rename(filepath.Join(dir, raft), filepath.Join(backups, out)))
		kit.Must(t, os.CopyFS(filepath.Join(dir, raft), os.DirFS(filepath.Join(backups, in))))
	}
	start(t, 1, dir).fill("first").stop()
	swap("old", "old")
	start(t, 1, dir).fill("second").stop()
	swap("new", "old")

	r := start(t, 1, dir)
	has(t, r.warnings(), "second-0 aside", "minikafka import", "are not served")
	kit.Equal(t, "records that it knows", r.count("first"), 10)
	report, err := r.Disk(t.Context())
	kit.Must(t, err)
	kit.Equal(t, "folders set aside", len(report.Nodes[0].SetAside), 2)
	r.stop()

	swap("stale", "new")
	for _, folder := range report.Nodes[0].SetAside {
		kit.Must(t, os.Rename(folder.Path, filepath.Join(dir, filepath.Base(folder.Path))))
	}
	kit.Equal(t, "records after the way back", start(t, 1, dir).count("second"), 10)
}

func TestAnotherClustersFolderIsNeitherServedNorOverwritten(t *testing.T) {
	t.Parallel()
	ours, theirs := t.TempDir(), t.TempDir()
	start(t, 1, theirs).fill("orders").stop()
	start(t, 1, ours).fill("orders").stop()
	kit.Must(t, os.RemoveAll(filepath.Join(ours, "orders-0")))
	foreign := os.DirFS(filepath.Join(theirs, "orders-0"))
	kit.Must(t, os.CopyFS(filepath.Join(ours, "orders-0"), foreign))
	r := start(t, 1, ours)
	kit.Must(t, os.CopyFS(filepath.Join(ours, "late-0"), foreign))
	kit.Equal(t, "records", r.fill("late").count("late"), 10)
	has(t, r.warnings(), "orders-0 aside", "late-0 aside")
	report, err := r.Disk(t.Context())
	kit.Must(t, err)
	for _, folder := range report.Nodes[0].SetAside {
		const segment = "00000000000000000000.log"
		kit.Equal(t, "its segment", contents(t, folder.Path)[segment], contents(t, theirs)["orders-0/"+segment])
	}
}

func TestATopicThatWasDeletedWhileABrokerWasAwayIsRemoved(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r := start(t, 3, dir).fill("orders")
	kit.Must(t, r.Node(3).Stop(t.Context()))
	kit.Must(t, r.DeleteTopic(t.Context(), "orders"))
	kit.Must(t, r.Node(3).Start(t.Context()))
	r.stop()
	for path := range contents(t, dir) {
		if filepath.Ext(path) == ".log" {
			t.Errorf("%s is left", path)
		}
	}
}
