//go:build unix && long

package tools

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/integration/tools/script"
)

func apiVersions(e *kit.Env) *kmsg.ApiVersionsResponse {
	e.T.Helper()
	req := kmsg.NewPtrApiVersionsRequest()
	req.Version, req.ClientSoftwareName, req.ClientSoftwareVersion = 3, "acceptance", "1"
	resp := kit.Do[*kmsg.ApiVersionsResponse](e, 1, req)
	kit.Code(e.T, "ApiVersions", resp.ErrorCode, nil)
	return resp
}

func TestClusterPrintsTheIdThatMetadataGives(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	metadata, err := e.Admin.BrokerMetadata(e.Ctx)
	kit.Must(t, err)
	script.Same(t, "output", script.Lines(script.Run(e, "kafka-cluster.sh cluster-id")), "Cluster ID: "+metadata.Cluster)
}

// Which features there are is up to the broker. The script refuses a finalized level that makes no sense.
func TestFeaturesDescribesEveryFinalizedFeature(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	out := script.Run(e, "kafka-features.sh describe")
	for _, feature := range apiVersions(e).FinalizedFeatures {
		script.Mentions(t, out, "Feature: "+feature.Name)
	}
}

func TestBrokerApiVersionsFindsAUsableVersionOfTheCoreRequests(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	out := script.Run(e, "kafka-broker-api-versions.sh")
	script.Mentions(t, out, e.Node(1).Addr+" (id: 1 ")
	for _, name := range []string{"Produce", "Fetch", "ListOffsets", "Metadata", "ApiVersions", "CreateTopics", "DescribeConfigs"} {
		if !regexp.MustCompile(`\t` + name + `\(\d+\): [0-9 to]+ \[usable: \d+\]`).MatchString(out) {
			t.Errorf("no usable version of %s", name)
		}
	}
}

func TestTransactionsListsEachTransactionalIdWithItsState(t *testing.T) {
	t.Parallel()
	e := kit.Shared(t)
	topic := e.Topic(1, 1)
	begin := func(id string) (*kgo.Client, int64) {
		client := e.Client(kgo.TransactionalID(id), kgo.DefaultProduceTopic(topic), kgo.TransactionTimeout(10*time.Minute))
		kit.Must(t, client.BeginTransaction())
		kit.Must(t, client.ProduceSync(e.Ctx, kgo.StringRecord(id)).FirstErr())
		producer, _, err := client.ProducerID(e.Ctx)
		kit.Must(t, err)
		return client, producer
	}
	done, open := e.Name(), e.Name()
	client, doneProducer := begin(done)
	kit.Must(t, client.EndTransaction(e.Ctx, kgo.TryCommit))
	_, openProducer := begin(open)

	// A commit is acknowledged before its markers are written.
	kit.Eventually(t, func() error {
		rows := script.Table(script.Run(e, "kafka-transactions.sh list"), "TransactionalId", "Coordinator", "ProducerId", "TransactionState")
		return script.Differ("transactions", append(script.Having(done, rows), script.Having(open, rows)...),
			fmt.Sprint(done, " 1 ", doneProducer, " CompleteCommit"), fmt.Sprint(open, " 1 ", openProducer, " Ongoing"))
	})
}
