package reports_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign/reports"
	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

func read[T any](f labtest.Fixture, report func(*reports.Reader) (*T, error)) *T {
	f.T.Helper()
	made, err := reports.Read(f.Ctx, foreign.Flags{BootstrapServer: f.Addrs()[0]}, report)
	f.Must(err)
	return made
}

// fill gives partition 0 of orders ten days of records, with a segment of 1 MiB for each day.
func fill(f labtest.Fixture) {
	for i := range 100 {
		at := time.Now().Add(-labtest.Day / 10 * time.Duration(100-i)).Add(time.Hour)
		r := lab.Record{Key: fmt.Append(nil, i%10), Value: make([]byte, 104_000), Partition: new(int32(0)), TimestampMs: new(at.UnixMilli())}
		f.Must(labtest.ErrorOf(f.Produce(f.Ctx, "orders", r)))
	}
}

const orders = "orders:2:2:segment.bytes=1048576:retention.ms=-1"

// Our own broker shows its segments, so its reports are the truth for those that are made over the protocol.
func TestTheEstimatesAgreeWithWhatTheBrokerKnows(t *testing.T) {
	for _, version := range []string{"", "2.8"} {
		t.Run("Kafka "+version, func(t *testing.T) {
			f := labtest.Start(t, lab.Options{Brokers: 2, KafkaVersion: version}, orders)
			fill(f)
			f.Must(f.Commit("billing", "orders", 55))
			f.Must(f.Commit("shipping", "orders", 100))
			near := func(what string, got, want int64) {
				t.Helper()
				if want <= 0 || max(got-want, want-got) > want/10 {
					t.Errorf("%s: got %d, want about %d", what, got, want)
				}
			}

			own, err := f.Disk(f.Ctx)
			f.Must(err)
			ownPlan, err := f.PlanToFree(f.Ctx, 12<<20)
			f.Must(err)
			other := read(f, func(r *reports.Reader) (*api.DiskReport, error) { return r.Disk(f.Ctx, 12<<20) })
			labtest.Same(t, "the size", other.Topics[0].SizeBytes, own.Topics[0].SizeBytes)
			near("written a day", other.Topics[0].Outlook.WrittenPerDayBytes, own.Topics[0].Outlook.WrittenPerDayBytes)
			labtest.Same(t, "steps", len(other.Plan.Steps), 2)
			for i, step := range other.Plan.Steps {
				labtest.Same(t, "the setting", step.Value, ownPlan.Steps[i].Value)
				labtest.Same(t, "groups that lose records", len(step.Losses), i)
				near("freed", step.FreedBytes, ownPlan.Steps[i].FreedBytes)
			}

			with := api.ExplainOptions{With: map[string]string{"retention.ms": "259200000", "compression.type": "zstd"}}
			truth, err := f.Explain(f.Ctx, "orders", with)
			f.Must(err)
			x := read(f, func(r *reports.Reader) (*api.Explanation, error) { return r.Explain(f.Ctx, "orders", with) })
			near("freed", x.Effect.FreedBytes, truth.Effect.FreedBytes)
			labtest.Same(t, "losses", x.Effect.Losses, truth.Effect.Losses)
			labtest.Same(t, "compression", x.Effect.Compression, truth.Effect.Compression)
			labtest.Same(t, "the sample is small", x.Sample.SizeBytes < 5<<20, true)

			groups := read(f, func(r *reports.Reader) (*api.GroupList, error) { return r.Groups(f.Ctx) }).Groups
			labtest.Same(t, "lags", [2]int64{*groups[0].Lag, *groups[1].Lag}, [2]int64{45, 0})
		})
	}
}

func TestABrokerThatIsDownLeavesItsPartUnknown(t *testing.T) {
	f := labtest.Start(t, lab.Options{Brokers: 3}, "orders:3:1")
	for partition := range int32(3) {
		f.Must(labtest.ErrorOf(f.Produce(f.Ctx, "orders", lab.Record{Value: make([]byte, 1000), Partition: &partition})))
	}
	f.Must(f.Node(3).Stop(f.Ctx))
	r := read(f, func(r *reports.Reader) (*api.DiskReport, error) { return r.Disk(f.Ctx, 1) })
	labtest.Same(t, "silent", r.SilentNodes, []int32{3})
	labtest.Same(t, "incomplete", r.Incomplete && r.Topics[0].Incomplete && r.Topics[0].Outlook == nil, true)
	labtest.Same(t, "left out of the plan", strings.HasPrefix(r.Plan.LeftOut[0].Why, "it is unknown what its partition"), true)
	with := api.ExplainOptions{With: map[string]string{"retention.ms": "1"}}
	x := read(f, func(r *reports.Reader) (*api.Explanation, error) { return r.Explain(f.Ctx, "orders", with) })
	labtest.Same(t, "freed", x.Effect.FreedBytes, -1)
}

func TestAskingAboutAGroupMakesNoInternalTopic(t *testing.T) {
	f := labtest.Start(t, lab.Options{})
	_, err := reports.Read(f.Ctx, foreign.Flags{BootstrapServer: f.Addrs()[0]},
		func(r *reports.Reader) (*api.Group, error) { return r.Group(f.Ctx, "billing") })
	f.Fails(err, lab.ErrNotFound, `no group "billing"`)
	list := read(f, func(r *reports.Reader) (*reports.TopicList, error) { return r.Topics(f.Ctx) })
	labtest.Same(t, "topics", list.Topics, []api.Topic{})
}

func TestAServiceThatOffersNoSizesStillGivesTheRest(t *testing.T) {
	offered := kversion.Stable()
	offered.SetMaxKeyVersion(kmsg.DescribeLogDirs.Int16(), -1)
	service, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(2, "orders"), kfake.MaxVersions(offered))
	if err != nil {
		t.Fatal(err)
	}
	defer service.Close()
	r, err := reports.Read(t.Context(), foreign.Flags{BootstrapServer: service.ListenAddrs()[0]},
		func(r *reports.Reader) (*api.DiskReport, error) { return r.Disk(t.Context(), 0) })
	if err != nil {
		t.Fatal(err)
	}
	labtest.Same(t, "unknown", r.Unknown[0], api.Withheld{What: "the sizes", Why: "the cluster does not offer DescribeLogDirs"})
	labtest.Same(t, "the topic", fmt.Sprint(r.Topics[0].Incomplete, r.Topics[0].LimitUnknown, r.SilentNodes), "true false []")
}
