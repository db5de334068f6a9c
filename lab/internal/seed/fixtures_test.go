package seed_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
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
	f := labtest.Start(t, o, "orders")
	f.Put("orders", "c=3")
	f.Must(f.Close())

	f = labtest.Open(t, o, "orders")
	f.Holds("orders", "a=1 c=3")
	f.Holds("users", "b=2")
	labtest.Same(t, "the partitions of an undeclared topic", f.Topics()[1].Partitions, 3)
	f.Must(f.ResetWith(f.Ctx, lab.ResetOptions{KeepTopics: true, Except: []string{"u*"}}))
	f.Holds("orders", "a=1")
	f.Holds("users", "b=2")
	f.Must(f.Reset(f.Ctx))
	f.Spans("orders", 0, 1)

	writeFiles(t, o.Fixtures, map[string]string{"users.jsonl": "\n{"})
	f.Put("orders", "d=4")
	f.Fails(f.Reset(f.Ctx), lab.ErrInvalid, "users.jsonl: line 2")
	f.Holds("orders", "a=1 d=4")
}

func TestAFixtureThatItsTopicWouldRefuseStopsTheStartWithNothingWritten(t *testing.T) {
	o := lab.Options{Dir: t.TempDir(), Fixtures: writeFiles(t, t.TempDir(), map[string]string{
		"a.jsonl": `{"value": 1}`, "users.jsonl": `{"key": 1}` + "\n" + `{"value": 1}`,
	}), Topics: []lab.Topic{{Name: "users", Configs: map[string]string{"cleanup.policy": "compact"}}}}
	_, err := lab.Start(t.Context(), o)
	f := labtest.Start(t, lab.Options{Dir: o.Dir})
	f.Fails(err, lab.ErrInvalid, "users.jsonl: line 2", "without a key")
	labtest.Same(t, "topics", len(f.Topics()), 1)
	f.Holds("users", "")
}

func TestAResetSparesTheTopicsThatMatch(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 3}, "orders")
	f.Must(f.CreateTopic(f.Ctx, lab.Topic{Name: "_schemas", ReplicationFactor: 3}))
	producer := f.Client(kgo.TransactionalID("left-open"))
	f.Must(producer.BeginTransaction())
	f.Must(f.Send(producer, "_schemas", "open"))
	f.Put("_schemas", "s=kept")
	f.Put("orders", "a=1")
	for _, regular := range []string{"_.*", "^_schemas$", "_schemas,orders", "["} {
		f.Fails(f.ResetWith(f.Ctx, lab.ResetOptions{Except: []string{regular}}), lab.ErrInvalid, "regular expressions")
	}
	f.Must(f.ResetWith(f.Ctx, lab.ResetOptions{Except: []string{"_*", "not-there"}}))
	f.Holds("orders", "")
	f.Selects("_schemas", lab.Selection{Committed: true}, "kept")
	labtest.Same(t, "topics", len(f.Topics()), 2)
}

func TestATopicGetsItsFixturesOnceWhateverSnapshotsComeBetween(t *testing.T) {
	dir := writeFiles(t, t.TempDir(), map[string]string{"orders.jsonl": `{"key": "a", "value": 1}`})
	o := lab.Options{Dir: t.TempDir(), Fixtures: dir}
	f := labtest.Start(t, o)
	path := save(f)
	f.Must(f.Reset(f.Ctx))
	f.Must(load(f, path))
	f.Must(f.Close())
	labtest.Open(t, o).Holds("orders", "a=1")

	f = labtest.Open(t, lab.Options{Snapshot: path, Fixtures: dir})
	f.Holds("orders", "a=1")
	f.Must(f.Reset(f.Ctx))
	f.Holds("orders", "a=1")

	without := labtest.Open(t, lab.Options{}, "orders")
	without.Put("orders", "z=0")
	labtest.Open(t, lab.Options{Snapshot: save(without), Fixtures: dir}).Holds("orders", "z=0 a=1")
}

func TestFixturesAreAsOldAsTheySayWhateverWasSkippedBefore(t *testing.T) {
	o := lab.Options{Dir: t.TempDir(), Fixtures: writeFiles(t, t.TempDir(), map[string]string{
		"orders.jsonl": `{"key": "a", "value": 1, "timestamp": "-1h"}`,
	})}
	f := labtest.Start(t, o)
	f.Must(labtest.ErrorOf(f.Advance(f.Ctx, 8*labtest.Day)))
	f.Must(f.EmptyTopics(f.Ctx))
	f.Must(labtest.ErrorOf(f.Advance(f.Ctx, 6*labtest.Day)))
	f.Holds("orders", "a=1")
	path := save(f)
	f.Must(f.Close())

	for _, f := range []labtest.Fixture{labtest.Open(t, o), labtest.Open(t, lab.Options{Snapshot: path})} {
		f.Must(labtest.ErrorOf(f.Advance(f.Ctx, 22*time.Hour)))
		f.Holds("orders", "a=1")
		f.Must(labtest.ErrorOf(f.Advance(f.Ctx, 2*time.Hour)))
		f.Holds("orders", "")
	}
}
