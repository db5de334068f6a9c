package seed_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

func save(f labtest.Fixture) (path string) {
	f.T.Helper()
	var archive bytes.Buffer
	f.Must(f.SaveSnapshot(f.Ctx, &archive))
	path = filepath.Join(f.T.TempDir(), "state.tar")
	f.Must(os.WriteFile(path, archive.Bytes(), 0o600))
	return path
}

func load(f labtest.Fixture, path string) error {
	archive, err := os.ReadFile(path)
	f.Must(err)
	return f.LoadSnapshot(f.Ctx, bytes.NewReader(archive))
}

func TestASnapshotBringsBackAllThatATestHadSetUp(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 3, Settings: map[string]string{"log.retention.hours": "1000"}},
		"orders:1:3:min.insync.replicas=2", "paid:1:3")
	f.Put("orders", "trimmed=0", "a=1", "b=2")
	f.Must(labtest.ErrorOf(f.Admin().DeleteRecords(f.Ctx, kadm.Offsets{"orders": {0: {Topic: "orders", At: 1}}})))
	reader := f.Client(kgo.ConsumerGroup("billing"), kgo.ConsumeTopics("orders"), kgo.DisableAutoCommit())
	f.Must(reader.CommitRecords(f.Ctx, f.Next(reader)))
	f.Must(labtest.ErrorOf(f.Advance(f.Ctx, 9*labtest.Day)))
	undecided := f.Client(kgo.TransactionalID("open"), kgo.TransactionTimeout(10*time.Minute))
	f.Must(undecided.BeginTransaction())
	f.Must(f.Send(undecided, "paid", "undecided"))
	f.Must(f.Node(3).Kill(f.Ctx))
	f.Put("orders", "c=3")
	f.Must(labtest.ErrorOf(f.AddFault(lab.Fault{API: "DeleteTopics", Error: "POLICY_VIOLATION", Count: 2})))
	path := save(f)
	reader.Close()

	isRestored := func(f labtest.Fixture) {
		t.Helper()
		f.Holds("orders", "a=1 b=2 c=3")
		f.Selects("paid", lab.Selection{}, "undecided?")
		g, err := f.Group(f.Ctx, "billing")
		f.Must(err)
		labtest.Same(t, "members and offset", [2]int64{int64(len(g.Members)), *g.Partitions[0].Committed}, [2]int64{0, 2})
		labtest.Same(t, "skipped", f.Skipped(), 9*labtest.Day)
		labtest.Same(t, "faults", len(f.Faults()), 1)
		labtest.Same(t, "node 3", f.Status(f.Ctx).Nodes[2].Broker, lab.Stopped)
		labtest.Same(t, "the ISR", len(f.Partition("orders").ISR), 2)

		f.Must(f.Send(f.Client(), "orders", "new")) // By a producer that must not get the id of one in the logs.
		f.Must(f.Node(3).Start(f.Ctx))
		f.Must(labtest.ErrorOf(f.Advance(f.Ctx, time.Hour))) // The transaction times out, and the saved retention still holds.
		f.Must(f.Node(f.Partition("orders").Leader).Kill(f.Ctx))
		f.Holds("orders", "a=1 b=2 c=3 new")
		f.Selects("paid", lab.Selection{}, "undecided✗")
	}
	f.Must(f.DeleteTopic(f.Ctx, "paid"))
	f.Must(f.CreateTopic(f.Ctx, lab.Topic{Name: "later"}))
	addrs := f.Addrs()
	f.Must(load(f, path))
	labtest.Same(t, "addresses", f.Addrs(), addrs)
	f.Fails(labtest.ErrorOf(f.DescribeTopic(f.Ctx, "later")), lab.ErrNotFound)
	isRestored(f)

	o := lab.Options{Snapshot: path, Dir: t.TempDir()}
	elsewhere := labtest.Open(t, o)
	isRestored(elsewhere)
	elsewhere.Must(elsewhere.Close())
	elsewhere = labtest.Open(t, o) // A restart loads nothing, and a reset does.
	elsewhere.Holds("orders", "a=1 b=2 c=3 new")
	elsewhere.Must(elsewhere.Reset(elsewhere.Ctx))
	isRestored(elsewhere)
	elsewhere.Must(elsewhere.Close())
	labtest.Open(t, o).Holds("orders", "a=1 b=2 c=3 new")
}

func TestASnapshotKeepsWritesThatAreNotCommittedOutOfSight(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 3}, "orders:1:3:min.insync.replicas=2")
	f.Put("orders", "a=1")
	leader := f.Partition("orders").Leader
	f.Must(f.Node(leader%3 + 1).Kill(f.Ctx))
	f.Must(f.Node((leader+1)%3 + 1).WithController().Kill(f.Ctx))
	f.Must(f.Send(f.Once(kgo.RequiredAcks(kgo.LeaderAck())), "orders", "waiting"))
	before := f.Status(f.Ctx)
	f.Must(load(f, save(f)))
	after := f.Status(f.Ctx)
	labtest.Same(t, "the nodes", after.Nodes, before.Nodes)
	labtest.Same(t, "the problem", after.Partitions[0].Problem, before.Partitions[0].Problem)
	f.Holds("orders", "a=1")
	f.Must(f.Node(leader%3 + 1).Start(f.Ctx))
	f.Selects("orders", lab.Selection{Max: 2, Timeout: time.Minute}, "1 waiting")
}

func TestARefusedSnapshotChangesNothing(t *testing.T) {
	o := lab.Options{Dir: t.TempDir()}
	f := labtest.Start(t, o, "orders")
	f.Put("orders", "a=1")
	path := save(f)
	whole, err := os.ReadFile(path)
	f.Must(err)
	f.Put("orders", "b=2")
	f.Fails(f.LoadSnapshot(f.Ctx, bytes.NewReader(whole[:len(whole)-1600])), lab.ErrInvalid, "cut short")
	f.Fails(load(f, save(labtest.Open(t, lab.Options{Brokers: 2}))), lab.ErrConflict, "[1 2]", "--snapshot")
	f.Holds("orders", "a=1 b=2")
	left, _ := filepath.Glob(filepath.Join(o.Dir, "*.staged"))
	labtest.Same(t, "what is left of the archives", left, nil)

	f.Must(f.Close())
	o.Snapshot = path
	if _, err := lab.Start(f.Ctx, o); err == nil {
		t.Fatal("--snapshot replaced topics that were kept")
	}
	labtest.Open(t, lab.Options{Dir: o.Dir}).Holds("orders", "a=1 b=2")
}

func TestAReaderThatFollowsBeginsAgainAfterALoad(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders")
	f.Put("orders", "k=saved")
	path, values := save(f), ""
	for r, err := range f.Consume(f.Ctx, "orders", lab.Selection{Max: 3, Timeout: time.Minute}) {
		f.Must(err)
		values += string(r.Value) + " "
		if values == "saved " {
			f.Must(load(f, path))
			f.Put("orders", "k=new")
		}
	}
	labtest.Same(t, "the values", values, "saved saved new ")
}

func TestAProducerThatOutlivesALoadIsNotTakenForOneInTheArchive(t *testing.T) {
	other := labtest.Start(t, lab.Options{}, "orders")
	other.Must(other.Send(other.Client(), "orders", "saved"))
	f := labtest.Open(t, lab.Options{})
	producer := f.Client()
	_, _, err := producer.ProducerID(f.Ctx)
	f.Must(err)
	f.Must(load(f, save(other)))
	f.Must(f.Send(producer, "orders", "new"))
	f.Holds("orders", "saved new")
}

func TestALoadGivesNoEpochOfATransactionalIDTwice(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders")
	identify := func() [2]int64 {
		id, epoch, err := f.Client(kgo.TransactionalID("app")).ProducerID(f.Ctx)
		f.Must(err)
		return [2]int64{id, int64(epoch)}
	}
	identify()
	path := save(f)
	survivor := identify()
	f.Must(load(f, path))
	if newcomer := identify(); newcomer == survivor {
		t.Fatalf("two producers have the id and epoch %v", survivor)
	}
}

func TestALoadKeepsTheRetentionThatTheArchiveWasSavedWith(t *testing.T) {
	other := labtest.Start(t, lab.Options{Settings: map[string]string{"log.retention.hours": "-1"}}, "orders")
	other.Put("orders", "a=1")
	other.Must(labtest.ErrorOf(other.Advance(other.Ctx, 30*labtest.Day)))
	path := save(other)

	for _, o := range []lab.Options{{Dir: t.TempDir()}, {Dir: t.TempDir(), Snapshot: path}} {
		f := labtest.Open(t, o)
		if o.Snapshot == "" {
			f.Must(load(f, path))
		}
		for range 2 {
			f.Must(labtest.ErrorOf(f.Advance(f.Ctx, labtest.Day)))
			f.Holds("orders", "a=1")
			f.Must(f.Close())
			f = labtest.Open(t, lab.Options{Dir: o.Dir})
		}
	}
}

func TestALoadIsRefusedIfTheClusterWouldExpireTheSavedOffsets(t *testing.T) {
	other := labtest.Start(t, lab.Options{Settings: map[string]string{"offsets.retention.minutes": "1000000"}}, "orders")
	other.Must(other.Commit("billing", "orders", 0))
	f := labtest.Open(t, lab.Options{}, "mine")
	f.Fails(load(f, save(other)), lab.ErrConflict, "offsets.retention.minutes=1000000", "--snapshot")
	f.Holds("mine", "")
}

func TestAnArchiveHoldsNoSecretAndALoadKeepsOurOwn(t *testing.T) {
	const key = "listener.name.plaintext.ssl.key.password"
	withSecret := func(f labtest.Fixture, secret, retention string) {
		changed, err := f.Admin().AlterBrokerConfigs(f.Ctx, []kadm.AlterConfig{
			{Name: key, Value: &secret}, {Name: "log.retention.bytes", Value: &retention},
		}, 1)
		f.Must(errors.Join(err, changed[0].Err))
	}
	dynamic := func(f labtest.Fixture) map[string]string {
		described, err := f.Admin().DescribeBrokerConfigs(f.Ctx, 1)
		f.Must(err)
		values := map[string]string{}
		for _, c := range described[0].Configs {
			if c.Source == kmsg.ConfigSourceDynamicBrokerConfig {
				values[c.Key] = c.MaybeValue()
			}
		}
		return values
	}
	other := labtest.Start(t, lab.Options{})
	withSecret(other, "their-secret", "111")
	path := save(other)
	archive, err := os.ReadFile(path)
	other.Must(err)
	labtest.Same(t, "the archive has the secret", bytes.Contains(archive, []byte("their-secret")), false)
	labtest.Same(t, "a new cluster's settings", dynamic(labtest.Open(t, lab.Options{Snapshot: path})),
		map[string]string{"log.retention.bytes": "111"})

	f := labtest.Open(t, lab.Options{})
	withSecret(f, "our-secret", "222")
	f.Must(load(f, path))
	labtest.Same(t, "the settings after a load", dynamic(f), map[string]string{"log.retention.bytes": "111", key: ""})
}

func TestAShareSessionReadsATopicThatALoadBringsBack(t *testing.T) {
	f := labtest.Start(t, labtest.QuickGroups(map[string]string{"share.coordinator.state.topic.num.partitions": "1"}), "orders")
	worker := f.Client(kgo.ShareGroup("g"), kgo.ConsumeTopics("orders"), kgo.FetchMaxWait(20*time.Millisecond))
	f.Must(f.Wait(f.Ctx, lab.Condition{Group: "g", Members: new(1)}))
	worker.Close()
	path := save(f)
	topics, err := f.Admin().ListTopics(f.Ctx, "orders")
	f.Must(err)
	connection := f.Client().Broker(1) // Java's consumer keeps its session like this, where franz-go opens another.
	fetch := func(epoch, waitMs int32) []kmsg.ShareFetchResponseTopic {
		resp, err := (&kmsg.ShareFetchRequest{
			GroupID: new("g"), MemberID: new("m"), ShareSessionEpoch: epoch, MaxWaitMillis: waitMs, MaxBytes: 1000, MaxRecords: 1,
			Topics: []kmsg.ShareFetchRequestTopic{{TopicID: topics["orders"].ID, Partitions: make([]kmsg.ShareFetchRequestTopicPartition, 1)}},
		}).RequestWith(f.Ctx, connection)
		f.Must(err)
		labtest.Same(t, "the error", resp.ErrorCode, 0)
		return resp.Topics
	}
	fetch(0, 0)
	f.Must(f.EmptyTopics(f.Ctx))
	f.Must(load(f, path))
	f.Put("orders", "a=after")
	if got := fetch(1, 5000); len(got) != 1 || len(got[0].Partitions[0].AcquiredRecords) != 1 {
		t.Fatalf("got %+v, want the record", got)
	}
}

func TestAShareSessionThatEndsAfterALoadLeavesTheLoadedGroupAlone(t *testing.T) {
	f := labtest.Start(t, labtest.QuickGroups(map[string]string{"share.coordinator.state.topic.num.partitions": "1"}), "orders")
	topics, err := f.Admin().ListTopics(f.Ctx, "orders")
	f.Must(err)
	worker := f.Client(kgo.ShareGroup("g"), kgo.ConsumeTopics("orders"), kgo.FetchMaxWait(20*time.Millisecond))
	f.Must(f.Wait(f.Ctx, lab.Condition{Group: "g", Members: new(1)}))
	worker.Close()
	f.Put("orders", "a=accepted", "b=held")
	f.Must(labtest.ErrorOf(f.ResetGroup(f.Ctx, "g", lab.GroupReset{To: "earliest"})))
	path := save(f)

	connection := f.Client().Broker(1)
	fetch := func(member string, epoch int32, partitions ...kmsg.ShareFetchRequestTopicPartition) (acquired string) {
		req := &kmsg.ShareFetchRequest{
			GroupID: new("g"), MemberID: &member, ShareSessionEpoch: epoch, MaxBytes: 1000, MaxRecords: 10,
		}
		if partitions != nil {
			req.Topics = []kmsg.ShareFetchRequestTopic{{TopicID: topics["orders"].ID, Partitions: partitions}}
		}
		resp, err := req.RequestWith(f.Ctx, connection)
		f.Must(err)
		labtest.Same(t, "the error", resp.ErrorCode, 0)
		for _, topic := range resp.Topics {
			for _, r := range topic.Partitions[0].AcquiredRecords {
				acquired += fmt.Sprintf("%d-%d#%d", r.FirstOffset, r.LastOffset, r.DeliveryCount)
			}
		}
		return acquired
	}
	const accept, lastEpoch = 1, -1
	labtest.Same(t, "before the load", fetch("old", 0, kmsg.ShareFetchRequestTopicPartition{}), "0-1#1")
	fetch("old", 1, kmsg.ShareFetchRequestTopicPartition{
		AcknowledgementBatches: []kmsg.ShareFetchRequestTopicPartitionAcknowledgementBatch{{AcknowledgeTypes: []int8{accept}}},
	})
	f.Must(load(f, path))
	fetch("old", lastEpoch)
	labtest.Same(t, "after the load", fetch("new", 0, kmsg.ShareFetchRequestTopicPartition{}), "0-1#1")
}
