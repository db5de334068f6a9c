package lab_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/lab"
)

func (f fixture) save() (path string) {
	f.t.Helper()
	var archive bytes.Buffer
	f.must(f.SaveSnapshot(f.ctx, &archive))
	path = filepath.Join(f.t.TempDir(), "state.tar")
	f.must(os.WriteFile(path, archive.Bytes(), 0o600))
	return path
}

func (f fixture) load(path string) error {
	archive, err := os.ReadFile(path)
	f.must(err)
	return f.LoadSnapshot(f.ctx, bytes.NewReader(archive))
}

func TestASnapshotBringsBackAllThatATestHadSetUp(t *testing.T) {
	f := start(t, lab.Options{Brokers: 3, Settings: map[string]string{"log.retention.hours": "1000"}},
		"orders:1:3:min.insync.replicas=2", "paid:1:3")
	f.put("orders", "trimmed=0", "a=1", "b=2")
	f.must(errorOf(f.admin().DeleteRecords(f.ctx, kadm.Offsets{"orders": {0: {Topic: "orders", At: 1}}})))
	reader := f.client(kgo.ConsumerGroup("billing"), kgo.ConsumeTopics("orders"), kgo.DisableAutoCommit())
	f.must(reader.CommitRecords(f.ctx, f.next(reader)))
	f.must(errorOf(f.Advance(f.ctx, 9*day)))
	undecided := f.client(kgo.TransactionalID("open"), kgo.TransactionTimeout(10*time.Minute))
	f.must(undecided.BeginTransaction())
	f.must(f.send(undecided, "paid", "undecided"))
	f.must(f.Node(3).Kill(f.ctx))
	f.put("orders", "c=3")
	f.must(errorOf(f.AddFault(lab.Fault{API: "DeleteTopics", Error: "POLICY_VIOLATION", Count: 2})))
	path := f.save()
	reader.Close()

	isRestored := func(f fixture) {
		t.Helper()
		f.holds("orders", "a=1 b=2 c=3")
		f.selects("paid", lab.Selection{}, "undecided?")
		g, err := f.Group(f.ctx, "billing")
		f.must(err)
		same(t, "members and offset", [2]int64{int64(len(g.Members)), *g.Partitions[0].Committed}, [2]int64{0, 2})
		same(t, "skipped", f.Skipped(), 9*day)
		same(t, "faults", len(f.Faults()), 1)
		same(t, "node 3", f.Status(f.ctx).Nodes[2].Broker, lab.Stopped)
		same(t, "the ISR", len(f.partition("orders").ISR), 2)

		f.must(f.send(f.client(), "orders", "new")) // By a producer that must not get the id of one in the logs.
		f.must(f.Node(3).Start(f.ctx))
		f.must(errorOf(f.Advance(f.ctx, time.Hour))) // The transaction times out, and the saved retention still holds.
		f.must(f.Node(f.partition("orders").Leader).Kill(f.ctx))
		f.holds("orders", "a=1 b=2 c=3 new")
		f.selects("paid", lab.Selection{}, "undecided✗")
	}
	f.must(f.DeleteTopic(f.ctx, "paid"))
	f.must(f.CreateTopic(f.ctx, lab.Topic{Name: "later"}))
	addrs := f.Addrs()
	f.must(f.load(path))
	same(t, "addresses", f.Addrs(), addrs)
	f.fails(errorOf(f.DescribeTopic(f.ctx, "later")), lab.ErrNotFound)
	isRestored(f)

	o := lab.Options{Snapshot: path, Dir: t.TempDir()}
	elsewhere := open(t, o)
	isRestored(elsewhere)
	elsewhere.must(elsewhere.Close())
	elsewhere = open(t, o) // A restart loads nothing, and a reset does.
	elsewhere.holds("orders", "a=1 b=2 c=3 new")
	elsewhere.must(elsewhere.Reset(elsewhere.ctx))
	isRestored(elsewhere)
	elsewhere.must(elsewhere.Close())
	open(t, o).holds("orders", "a=1 b=2 c=3 new")
}

func TestASnapshotKeepsWritesThatAreNotCommittedOutOfSight(t *testing.T) {
	f := start(t, lab.Options{Brokers: 3}, "orders:1:3:min.insync.replicas=2")
	f.put("orders", "a=1")
	leader := f.partition("orders").Leader
	f.must(f.Node(leader%3 + 1).Kill(f.ctx))
	f.must(f.Node((leader+1)%3 + 1).WithController().Kill(f.ctx))
	f.must(f.send(f.once(kgo.RequiredAcks(kgo.LeaderAck())), "orders", "waiting"))
	before := f.Status(f.ctx)
	f.must(f.load(f.save()))
	after := f.Status(f.ctx)
	same(t, "the nodes", after.Nodes, before.Nodes)
	same(t, "the problem", after.Partitions[0].Problem, before.Partitions[0].Problem)
	f.holds("orders", "a=1")
	f.must(f.Node(leader%3 + 1).Start(f.ctx))
	f.selects("orders", lab.Selection{Max: 2, Timeout: time.Minute}, "1 waiting")
}

func TestARefusedSnapshotChangesNothing(t *testing.T) {
	o := lab.Options{Dir: t.TempDir()}
	f := start(t, o, "orders")
	f.put("orders", "a=1")
	path := f.save()
	whole, err := os.ReadFile(path)
	f.must(err)
	f.put("orders", "b=2")
	f.fails(f.LoadSnapshot(f.ctx, bytes.NewReader(whole[:len(whole)-1600])), lab.ErrInvalid, "cut short")
	f.fails(f.load(open(t, lab.Options{Brokers: 2}).save()), lab.ErrConflict, "[1 2]", "--snapshot")
	f.holds("orders", "a=1 b=2")
	left, _ := filepath.Glob(filepath.Join(o.Dir, "*.staged"))
	same(t, "what is left of the archives", left, nil)

	f.must(f.Close())
	o.Snapshot = path
	if _, err := lab.Start(f.ctx, o); err == nil {
		t.Fatal("--snapshot replaced topics that were kept")
	}
	open(t, lab.Options{Dir: o.Dir}).holds("orders", "a=1 b=2")
}

func TestAReaderThatFollowsBeginsAgainAfterALoad(t *testing.T) {
	f := start(t, lab.Options{}, "orders")
	f.put("orders", "k=saved")
	path, values := f.save(), ""
	for r, err := range f.Consume(f.ctx, "orders", lab.Selection{Max: 3, Timeout: time.Minute}) {
		f.must(err)
		values += string(r.Value) + " "
		if values == "saved " {
			f.must(f.load(path))
			f.put("orders", "k=new")
		}
	}
	same(t, "the values", values, "saved saved new ")
}

func TestAProducerThatOutlivesALoadIsNotTakenForOneInTheArchive(t *testing.T) {
	other := start(t, lab.Options{}, "orders")
	other.must(other.send(other.client(), "orders", "saved"))
	f := open(t, lab.Options{})
	producer := f.client()
	_, _, err := producer.ProducerID(f.ctx)
	f.must(err)
	f.must(f.load(other.save()))
	f.must(f.send(producer, "orders", "new"))
	f.holds("orders", "saved new")
}

func TestALoadGivesNoEpochOfATransactionalIDTwice(t *testing.T) {
	f := start(t, lab.Options{}, "orders")
	identify := func() [2]int64 {
		id, epoch, err := f.client(kgo.TransactionalID("app")).ProducerID(f.ctx)
		f.must(err)
		return [2]int64{id, int64(epoch)}
	}
	identify()
	path := f.save()
	survivor := identify()
	f.must(f.load(path))
	if newcomer := identify(); newcomer == survivor {
		t.Fatalf("two producers have the id and epoch %v", survivor)
	}
}

func TestALoadKeepsTheRetentionThatTheArchiveWasSavedWith(t *testing.T) {
	other := start(t, lab.Options{Settings: map[string]string{"log.retention.hours": "-1"}}, "orders")
	other.put("orders", "a=1")
	other.must(errorOf(other.Advance(other.ctx, 30*day)))
	path := other.save()

	for _, o := range []lab.Options{{Dir: t.TempDir()}, {Dir: t.TempDir(), Snapshot: path}} {
		f := open(t, o)
		if o.Snapshot == "" {
			f.must(f.load(path))
		}
		for range 2 {
			f.must(errorOf(f.Advance(f.ctx, day)))
			f.holds("orders", "a=1")
			f.must(f.Close())
			f = open(t, lab.Options{Dir: o.Dir})
		}
	}
}

func TestALoadIsRefusedIfTheClusterWouldExpireTheSavedOffsets(t *testing.T) {
	other := start(t, lab.Options{Settings: map[string]string{"offsets.retention.minutes": "1000000"}}, "orders")
	other.must(other.commit("billing", "orders", 0))
	f := open(t, lab.Options{}, "mine")
	f.fails(f.load(other.save()), lab.ErrConflict, "offsets.retention.minutes=1000000", "--snapshot")
	f.holds("mine", "")
}

func TestAnArchiveHoldsNoSecretAndALoadKeepsOurOwn(t *testing.T) {
	const key = "listener.name.plaintext.ssl.key.password"
	withSecret := func(f fixture, secret, retention string) {
		changed, err := f.admin().AlterBrokerConfigs(f.ctx, []kadm.AlterConfig{
			{Name: key, Value: &secret}, {Name: "log.retention.bytes", Value: &retention},
		}, 1)
		f.must(errors.Join(err, changed[0].Err))
	}
	dynamic := func(f fixture) map[string]string {
		described, err := f.admin().DescribeBrokerConfigs(f.ctx, 1)
		f.must(err)
		values := map[string]string{}
		for _, c := range described[0].Configs {
			if c.Source == kmsg.ConfigSourceDynamicBrokerConfig {
				values[c.Key] = c.MaybeValue()
			}
		}
		return values
	}
	other := start(t, lab.Options{})
	withSecret(other, "their-secret", "111")
	path := other.save()
	archive, err := os.ReadFile(path)
	other.must(err)
	same(t, "the archive has the secret", bytes.Contains(archive, []byte("their-secret")), false)
	same(t, "a new cluster's settings", dynamic(open(t, lab.Options{Snapshot: path})),
		map[string]string{"log.retention.bytes": "111"})

	f := open(t, lab.Options{})
	withSecret(f, "our-secret", "222")
	f.must(f.load(path))
	same(t, "the settings after a load", dynamic(f), map[string]string{"log.retention.bytes": "111", key: ""})
}
