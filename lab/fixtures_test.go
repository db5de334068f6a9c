package lab_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/lab"
)

func writeFiles(t *testing.T, dir string, files map[string]string) string {
	t.Helper()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestFixturesAreLoadedOnceAndAgainByEachReset(t *testing.T) {
	o := lab.Options{Dir: t.TempDir(), Fixtures: writeFiles(t, t.TempDir(), map[string]string{
		"orders.jsonl": `{"key": "a", "value": 1}`, "users.jsonl": `{"key": "b", "value": "2", "partition": 2}`,
	})}
	f := start(t, o, "orders")
	f.put("orders", "c=3")
	f.must(f.Close())

	f = open(t, o, "orders")
	f.holds("orders", "a=1 c=3")
	f.holds("users", "b=2")
	same(t, "the partitions of an undeclared topic", f.Topics()[1].Partitions, 3)
	f.must(f.ResetWith(f.ctx, lab.ResetOptions{KeepTopics: true, Except: []string{"u*"}}))
	f.holds("orders", "a=1")
	f.holds("users", "b=2")
	f.must(f.Reset(f.ctx))
	f.spans("orders", 0, 1)

	writeFiles(t, o.Fixtures, map[string]string{"users.jsonl": "\n{"})
	f.put("orders", "d=4")
	f.fails(f.Reset(f.ctx), lab.ErrInvalid, "users.jsonl: line 2")
	f.holds("orders", "a=1 d=4")
}

func TestAFixtureThatItsTopicWouldRefuseStopsTheStartWithNothingWritten(t *testing.T) {
	o := lab.Options{Dir: t.TempDir(), Fixtures: writeFiles(t, t.TempDir(), map[string]string{
		"a.jsonl": `{"value": 1}`, "users.jsonl": `{"key": 1}` + "\n" + `{"value": 1}`,
	}), Topics: []lab.Topic{{Name: "users", Configs: map[string]string{"cleanup.policy": "compact"}}}}
	_, err := lab.Start(t.Context(), o)
	f := start(t, lab.Options{Dir: o.Dir})
	f.fails(err, lab.ErrInvalid, "users.jsonl: line 2", "without a key")
	same(t, "topics", len(f.Topics()), 1)
	f.holds("users", "")
}

func TestAResetSparesTheTopicsThatMatch(t *testing.T) {
	f := start(t, lab.Options{Brokers: 3}, "orders")
	f.must(f.CreateTopic(f.ctx, lab.Topic{Name: "_schemas", ReplicationFactor: 3}))
	producer := f.client(kgo.TransactionalID("left-open"))
	f.must(producer.BeginTransaction())
	f.must(f.send(producer, "_schemas", "open"))
	f.put("_schemas", "s=kept")
	f.put("orders", "a=1")
	for _, regular := range []string{"_.*", "^_schemas$", "_schemas,orders", "["} {
		f.fails(f.ResetWith(f.ctx, lab.ResetOptions{Except: []string{regular}}), lab.ErrInvalid, "regular expressions")
	}
	f.must(f.ResetWith(f.ctx, lab.ResetOptions{Except: []string{"_*", "not-there"}}))
	f.holds("orders", "")
	f.selects("_schemas", lab.Selection{Committed: true}, "kept")
	same(t, "topics", len(f.Topics()), 2)
}

func TestATopicGetsItsFixturesOnceWhateverSnapshotsComeBetween(t *testing.T) {
	dir := writeFiles(t, t.TempDir(), map[string]string{"orders.jsonl": `{"key": "a", "value": 1}`})
	o := lab.Options{Dir: t.TempDir(), Fixtures: dir}
	f := start(t, o)
	path := f.save()
	f.must(f.Reset(f.ctx))
	f.must(f.load(path))
	f.must(f.Close())
	open(t, o).holds("orders", "a=1")

	f = open(t, lab.Options{Snapshot: path, Fixtures: dir})
	f.holds("orders", "a=1")
	f.must(f.Reset(f.ctx))
	f.holds("orders", "a=1")

	without := open(t, lab.Options{}, "orders")
	without.put("orders", "z=0")
	open(t, lab.Options{Snapshot: without.save(), Fixtures: dir}).holds("orders", "z=0 a=1")
}

func TestFixturesAreAsOldAsTheySayWhateverWasSkippedBefore(t *testing.T) {
	o := lab.Options{Dir: t.TempDir(), Fixtures: writeFiles(t, t.TempDir(), map[string]string{
		"orders.jsonl": `{"key": "a", "value": 1, "timestamp": "-1h"}`,
	})}
	f := start(t, o)
	f.must(errorOf(f.Advance(f.ctx, 8*day)))
	f.must(f.EmptyTopics(f.ctx))
	f.must(errorOf(f.Advance(f.ctx, 6*day)))
	f.holds("orders", "a=1")
	path := f.save()
	f.must(f.Close())

	for _, f := range []fixture{open(t, o), open(t, lab.Options{Snapshot: path})} {
		f.must(errorOf(f.Advance(f.ctx, 22*time.Hour)))
		f.holds("orders", "a=1")
		f.must(errorOf(f.Advance(f.ctx, 2*time.Hour)))
		f.holds("orders", "")
	}
}
