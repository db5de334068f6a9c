package accidents

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/lab"
)

func (r *run) begin(id, value string) *kgo.Client {
	r.t.Helper()
	producer := r.client(kgo.TransactionalID(id), kgo.DefaultProduceTopic("orders"))
	kit.Must(r.t, producer.BeginTransaction())
	kit.Must(r.t, producer.ProduceSync(r.t.Context(), kgo.StringRecord(value)).FirstErr())
	return producer
}

// The folder is as a power cut may leave it: the coordinator has noted the outcome, and the partition has not.
func TestATransactionThatLostItsMarkerUnnoticedIsEnded(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		outcome    kgo.TransactionEndTry
		next, want string
	}{
		{kgo.TryAbort, "writer", "later"},
		{kgo.TryAbort, "another", "later"},
		{kgo.TryCommit, "another", "first later"},
	} {
		ctx, dir, backup := t.Context(), t.TempDir(), t.TempDir()
		r := start(t, 1, dir)
		kit.Must(t, r.CreateTopic(ctx, lab.Topic{Name: "orders"}))
		producer := r.begin("writer", "first")
		kit.Must(t, os.CopyFS(backup, os.DirFS(filepath.Join(dir, "orders-0"))))
		kit.Must(t, producer.EndTransaction(ctx, c.outcome))
		kit.Must(t, r.Node(1).WithController().Kill(ctx))
		r.stop()
		putBack(t, filepath.Join(dir, "orders-0"), backup)

		r = start(t, 1, dir)
		kit.Must(t, r.begin(c.next, "later").EndTransaction(ctx, kgo.TryCommit))
		kit.Eventually(t, func() error {
			if got := strings.Join(slices.Sorted(maps.Values(r.committed("orders"))), " "); got != c.want {
				return fmt.Errorf("%+v: the committed records are %q", c, got)
			}
			return nil
		})
	}
}

func putBack(t *testing.T, folder, backup string) {
	t.Helper()
	kit.Must(t, os.RemoveAll(folder))
	kit.Must(t, os.CopyFS(folder, os.DirFS(backup)))
}
