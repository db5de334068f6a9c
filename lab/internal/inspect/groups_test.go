package inspect_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

// lags compares the lag of the group "g", or the reason why it has none.
func lags(f labtest.Fixture, want string) {
	f.T.Helper()
	g := f.TheGroup()
	if g.Lag != nil {
		g.LagReason += fmt.Sprint(*g.Lag)
	}
	labtest.Same(f.T, "the lag", g.LagReason, want)
}

// joinAndFallSilent leaves a member in the group "g" that holds nothing and never sends another request.
func joinAndFallSilent(f labtest.Fixture, id string, sessionMs int32) int16 {
	f.T.Helper()
	client := f.Client(kgo.ClientID(id))
	join := &kmsg.JoinGroupRequest{
		Group: "g", InstanceID: &id, SessionTimeoutMillis: sessionMs, RebalanceTimeoutMillis: 60_000, ProtocolType: "consumer",
		Protocols: []kmsg.JoinGroupRequestProtocol{{
			Name: "range", Metadata: (&kmsg.ConsumerMemberMetadata{Topics: []string{"orders"}}).AppendTo(nil),
		}},
	}
	joined, err := join.RequestWith(f.Ctx, client)
	f.Must(err)
	if joined.ErrorCode == 0 {
		f.Must(labtest.ErrorOf((&kmsg.SyncGroupRequest{
			Group: "g", Generation: joined.Generation, MemberID: joined.MemberID, InstanceID: &id,
			ProtocolType: joined.ProtocolType, Protocol: joined.Protocol,
		}).RequestWith(f.Ctx, client)))
	}
	return joined.ErrorCode
}

func TestAGroupFromBeforeItsStartToItsDeletion(t *testing.T) {
	f := labtest.Start(t, labtest.QuickGroups(nil), "orders:2")
	f.Put("orders", "a=1", "b=2", "c=3")
	f.Must(f.Commit("G", "orders", 0))
	f.Explains("no-such-group", "no client has asked")
	f.Fails(labtest.ErrorOf(f.Group(f.Ctx, "g")), lab.ErrNotFound)

	anna := f.Member("anna", "orders")
	first := f.Next(anna)
	lags(f, "nothing was committed in orders-0")
	f.Shows("/groups", "g Stable classic 1 orders unknown")
	f.Must(anna.CommitRecords(f.Ctx, first))
	lags(f, "2")
	f.Explains("")
	f.Next(anna)
	f.Must(anna.CommitRecords(f.Ctx, f.Next(anna)))
	f.Explains("caught-up")
	g := f.TheGroup()
	labtest.Same(t, "the member", [3]string{g.Members[0].ClientID, g.Members[0].Host, g.Partitions[1].Member},
		[3]string{"anna", "127.0.0.1", g.Members[0].ID})
	f.Fails(labtest.ErrorOf(f.ResetGroup(f.Ctx, "g", lab.GroupReset{To: "0"})), lab.ErrConflict, g.Members[0].ID, "anna")
	f.Fails(f.DeleteGroup(f.Ctx, "g"), lab.ErrConflict, "anna")

	anna.Close()
	f.Explains("no-members", "anna", "left")
	f.Put("orders", "d=4")
	for to, want := range map[string]string{
		"earliest": "4", "latest": "0", "1": "3", "99": "0", "-1h": "4", "2001-02-03": "4", "2999-01-01T00:00:00Z": "0",
	} {
		f.Must(labtest.ErrorOf(f.ResetGroup(f.Ctx, "g", lab.GroupReset{To: to})))
		lags(f, want)
	}
	f.Fails(labtest.ErrorOf(f.ResetGroup(f.Ctx, "g", lab.GroupReset{To: "-1"})), lab.ErrInvalid, "earliest")
	f.Must(labtest.ErrorOf(f.ResetGroup(f.Ctx, "g", lab.GroupReset{To: "1"})))
	f.Must(f.EmptyTopics(f.Ctx))
	f.Explains("no-members out-of-range", "offset 1 of orders-0", "start to 4")
	f.Must(f.DeleteGroup(f.Ctx, "g"))
	f.Explains("no-such-group", "anna")
}

func TestLagCountsRecordsAndNotMarkersOrGaps(t *testing.T) {
	f := labtest.Start(t, labtest.QuickGroups(nil), "orders:1:1:cleanup.policy=compact")
	producer := f.Client(kgo.TransactionalID("checkout"))
	write := func(keys ...string) {
		f.Must(producer.BeginTransaction())
		for _, key := range keys {
			f.Must(producer.ProduceSync(f.Ctx, &kgo.Record{Topic: "orders", Key: []byte(key), Value: []byte("v")}).FirstErr())
		}
	}
	end := func(how kgo.TransactionEndTry, watermark int64) {
		f.Must(producer.EndTransaction(f.Ctx, how))
		for f.Partition("orders").HighWatermark < watermark {
			time.Sleep(time.Millisecond)
		}
	}
	write("a", "a", "a")
	end(kgo.TryCommit, 4)
	write("b")
	end(kgo.TryAbort, 6)
	for at, want := range []string{"3", "2", "1", "0", "0", "0", "0", "the committed offset is past the end of orders-0"} {
		f.Must(f.Commit("g", "orders", int64(at)))
		lags(f, want)
	}
	f.Must(labtest.ErrorOf(f.Compact(f.Ctx, "orders")))
	f.Must(f.Commit("g", "orders", 0))
	lags(f, "1")

	write("c")
	reader := f.Member("careful", "orders", kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	f.Must(reader.CommitRecords(f.Ctx, f.Next(reader)))
	f.Explains("open-transaction", `"checkout"`, "careful", "probably", "offset 6")
	lags(f, "1")
	labtest.Same(t, "caught up before the transaction has ended", f.TheGroup().CaughtUp, false)
	end(kgo.TryAbort, 8)
	f.Explains("caught-up")
}

func TestARefusedJoinIsExplainedUntilTheClientGetsIn(t *testing.T) {
	f := labtest.Start(t, labtest.QuickGroups(nil), "orders")
	joinAndFallSilent(f, "hasty", 1000)
	f.Explains("join-refused", "hasty", "INVALID_SESSION_TIMEOUT", "group.min.session.timeout.ms=6000")
	joinAndFallSilent(f, "hasty", 45_000)
	f.Explains("caught-up")
	f.Member("picky", "orders", kgo.Balancers(kgo.RoundRobinBalancer()))
	f.Explains("join-refused", "picky", `"roundrobin"`, `uses "range"`, "partition.assignment.strategy")
	f.Shows("/groups/g", "join-refused")
}

func TestEvictionEndsTheWaitForALostMember(t *testing.T) {
	f := labtest.Start(t, labtest.QuickGroups(nil), "orders")
	f.Put("orders", "a=1")
	joinAndFallSilent(f, "lost", 45_000)
	heir := f.Member("heir", "orders", kgo.Balancers(kgo.RangeBalancer()))
	f.Explains("waiting-for-member", `"lost"`, "rejoin", "for another 4")
	f.Fails(labtest.ErrorOf(f.EvictMember(f.Ctx, "g", "nobody")), lab.ErrNotFound, "heir")
	f.Must(labtest.ErrorOf(f.EvictMember(f.Ctx, "g", "lost")))
	f.Must(heir.CommitRecords(f.Ctx, f.Next(heir)))
	f.Shows("/", "evicted a member")

	epoch := f.TheGroup().Epoch
	f.Must(labtest.ErrorOf(f.RebalanceGroup(f.Ctx, "g")))
	f.Explains("caught-up")
	labtest.Same(t, "the epoch", f.TheGroup().Epoch, epoch+1)
	f.Member("spare", "orders", kgo.Balancers(kgo.RangeBalancer()))
	f.Explains("idle-member", "spare", "more members (2)")
}

func TestAMisspeltTopicIsNamedWithTheNearOne(t *testing.T) {
	f := labtest.Start(t, labtest.QuickGroups(nil), "orders")
	waiting := f.Member("typo", "ordres")
	f.Explains("no-such-group", "typo", `"ordres" (did you mean "orders"?)`)
	waiting.Close()
	f.Member("typo", "ordres", kgo.AllowAutoTopicCreation())
	f.Explains("unknown-topic", "never written", `did you mean "orders"`)
	f.Put("ordres", "a=1")
	f.Explains("")
}

func TestAStartAtLatestIsExplainedEvenOnceItIsCommitted(t *testing.T) {
	f := labtest.Start(t, labtest.QuickGroups(nil), "orders")
	f.Put("orders", "a=1", "b=2")
	late := f.Member("late", "orders", kgo.ConsumeResetOffset(kgo.NewOffset().AtEnd()))
	f.Explains("started-at-latest", "late", "orders-0 at offset 2", "auto.offset.reset=earliest")
	f.Must(late.CommitRecords(f.Ctx, &kgo.Record{Topic: "orders", Offset: 1}))
	lags(f, "0")
	f.Explains("started-at-latest")
	f.Put("orders", "c=3")
	f.Must(late.CommitRecords(f.Ctx, f.Next(late)))
	f.Explains("caught-up")
}

func TestLagIsUnknownWithoutALeaderAndComesFromTheCurrentCoordinator(t *testing.T) {
	o := labtest.QuickGroups(nil)
	o.Brokers = 3
	f := labtest.Start(t, o, "orders:1:3", "single:1:1")
	f.Put("orders", "a=1", "b=2")
	f.Must(f.Commit("g", "orders", 0))
	old := f.Node(f.TheGroup().Coordinator)
	f.Must(old.Isolate(f.Ctx))
	f.Must(labtest.ErrorOf(f.ResetGroup(f.Ctx, "g", lab.GroupReset{To: "1"})))
	lags(f, "1")
	labtest.Same(t, "the metric", f.Metric("group_lag", "g"), 1)
	f.Must(old.Heal(f.Ctx))

	f.Must(labtest.ErrorOf(f.ResetGroup(f.Ctx, "g", lab.GroupReset{To: "earliest", Topics: []string{"single"}})))
	f.Must(f.Node(f.Partition("single").Leader).Kill(f.Ctx))
	f.Explains("no-members partition-unavailable", "single-0")
	lags(f, "single-0 is unavailable: it has no leader that answers")
	if strings.Contains(f.Source("/metrics", http.StatusOK), `partition="0",topic="single"`) {
		t.Error("an unknown lag has a series")
	}
}

func TestADenialNamesTheACLThatIsMissing(t *testing.T) {
	o := labtest.QuickGroups(map[string]string{
		"authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer", "super.users": "User:root",
	})
	o.Users = map[string]string{"root": "secret", "anna": "secret"}
	f := labtest.Start(t, o, "orders")
	as := func(user string) kgo.Opt { return kgo.SASL(plain.Auth{User: user, Pass: "secret"}.AsMechanism()) }
	allow := func(acl *kadm.ACLBuilder, op kadm.ACLOperation) {
		f.Must(labtest.ErrorOf(kadm.NewClient(f.Client(as("root"))).CreateACLs(f.Ctx,
			acl.Allow("User:anna").ResourcePatternType(kadm.ACLPatternLiteral).Operations(op))))
	}
	allow(kadm.NewACLs().Topics("orders"), kadm.OpDescribe)
	outsider := f.Member("app", "orders", as("anna"))
	f.Explains("join-refused denied", "User:anna", `DESCRIBE the GROUP "g"`)
	outsider.Close()
	allow(kadm.NewACLs().Groups("g"), kadm.OpRead)
	f.Member("app", "orders", as("anna"))
	f.Explains("denied", `READ the TOPIC "orders"`, "kafka-acls.sh")
}

func TestTroublesAreTheRefusalsAndTheStuckGroupsAndNothingElse(t *testing.T) {
	f := labtest.Start(t, lab.Options{}, "orders")
	f.Put("orders", "a=1")
	f.Must(f.Commit("done", "orders", 1))
	labtest.Same(t, "the troubles of a healthy cluster", f.Troubles(f.Ctx, 0).Text, "")

	f.Must(f.Commit("stuck", "orders", 0))
	f.Must(labtest.ErrorOf(f.AddFault(lab.Fault{API: "Produce", Error: "INVALID_RECORD"})))
	for range 2 {
		_ = f.Send(f.Once(kgo.ClientID("shop\x1b")), "orders", "b")
	}
	lines := strings.Split(strings.TrimSpace(f.Troubles(f.Ctx, time.Minute).Text), "\n")
	if len(lines) != 2 || !strings.HasPrefix(lines[0], `refused: the Produce of client "shop\x1b" for orders met a fault`) ||
		!strings.HasSuffix(lines[0], "(2 times)") || !strings.HasPrefix(lines[1], `group "stuck": no-members: `) {
		t.Errorf("got %q", lines)
	}
}

func TestAnExplanationNamesWhatTheBrokerAnsweredAndTheFaultBehindIt(t *testing.T) {
	f := labtest.Start(t, labtest.QuickGroups(nil), "orders")
	f.Put("orders", "a=1")
	f.Inject(lab.Fault{API: "Fetch", Error: "KAFKA_STORAGE_ERROR"})
	reader := f.Member("reader", "orders")
	f.Explains("fetch-refused", `"reader"`, "KAFKA_STORAGE_ERROR", "fault 1, which refuses Fetch", "fault clear")
	labtest.Same(t, "the faults in the status", len(f.Status(f.Ctx).Faults), 1)
	f.Lists(`"injectedBy":"fault","remedy":"Remove the fault`)
	f.ClearFaults()
	read := f.Next(reader)
	f.Explains("")

	f.Inject(lab.Fault{API: "OffsetCommit", Error: "INVALID_COMMIT_OFFSET_SIZE"})
	f.Fails(reader.CommitRecords(f.Ctx, read), kerr.InvalidCommitOffsetSize)
	f.Explains("commit-refused", "OffsetCommit", "from fault")
	f.ClearFaults()
	f.Inject(lab.Fault{API: "Fetch", Drop: lab.DropRequest})
	f.Put("orders", "b=2")
	f.Explains("commit-refused fault", "drops the request of Fetch")
	f.ClearFaults()
	f.Must(reader.CommitRecords(f.Ctx, f.Next(reader)))
	f.Explains("caught-up")
}

func TestAnExplanationNamesTooSmallAnISR(t *testing.T) {
	o := labtest.QuickGroups(map[string]string{"min.insync.replicas": "3"})
	o.Brokers = 3
	f := labtest.Start(t, o, "orders:1:3")
	f.Put("orders", "a=1")
	reader := f.Member("reader", "orders")
	f.Must(reader.CommitRecords(f.Ctx, f.Next(reader)))
	f.Explains("caught-up")
	victim := slices.DeleteFunc([]int32{1, 2, 3}, func(id int32) bool {
		return id == f.Partition("orders").Leader || id == f.TheGroup().Coordinator
	})[0]
	f.Must(f.Node(victim).Kill(f.Ctx))
	if lag, known := f.Partition("orders").Lag[victim]; known {
		t.Errorf("a stopped follower has the lag %d", lag)
	}
	f.Must(f.Send(f.Once(kgo.RequiredAcks(kgo.LeaderAck())), "orders", "held"))
	f.Explains("commit-refused not-replicated", "__consumer_offsets-0", "high watermark of orders-0", "min.insync.replicas=3")
	f.Must(f.Node(victim).Start(f.Ctx))
	f.Must(reader.CommitRecords(f.Ctx, f.Next(reader)))
	f.Explains("caught-up")
}

func TestTroublesShowWhoWroteAndReadWhat(t *testing.T) {
	f := labtest.Start(t, labtest.QuickGroups(nil), "invoices", "orders")
	shop := f.Client(kgo.ClientID("shop"), kgo.AllowAutoTopicCreation())
	f.Must(f.Send(shop, "invoice", "1"))
	f.Must(f.Send(shop, "orders", "1"))
	reader := f.Member("billing", "orders")
	f.Must(reader.CommitRecords(f.Ctx, f.Next(reader)))
	labtest.Same(t, "the troubles", f.Troubles(f.Ctx, 0).Text, `traffic: topic "invoice" was written by client "shop" and read by `+
		`no client; it was made on first use by client "shop" (did you mean "invoices"?)`+"\n"+
		`traffic: topic "orders" was written by client "shop" and read by client "billing"`+"\n")
	errors, err := f.Trace(f.Ctx, lab.TraceFilter{Errors: true})
	f.Must(err)
	labtest.Same(t, "the errors of healthy clients", len(errors.Requests), 0)
}
