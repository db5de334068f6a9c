package accidents

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/lab"
)

var (
	flips  = flag.Int("flips", 0, "how many more bits of each file to flip, one at a time")
	killed = flag.Bool("killed", false, "damage the folder of a broker that was killed")
)

// writeHistory leaves a folder with every kind of file. An aborted transaction spans two segments, and another ends the
// log. It returns the committed records.
func writeHistory(t *testing.T, dir string) map[int64]string {
	ctx, r := t.Context(), start(t, 1, dir)
	done := func(_ any, err error) { kit.Must(t, err) }
	kit.Must(t, r.CreateTopic(ctx, lab.Topic{Name: "orders", Configs: map[string]string{"index.interval.bytes": "100"}}))
	producer := r.client(kgo.TransactionalID("writer"), kgo.DefaultProduceTopic("orders"))
	for i, step := range strings.Fields("plain plain committed commit aborted abort aborted roll aborted abort " +
		"committed commit plain roll plain plain committed commit aborted abort") {
		value := fmt.Sprintf("%s-%-60d", step, i)
		switch step {
		case "plain":
			done(r.Produce(ctx, "orders", lab.Record{Value: lab.Bytes(value)}))
		case "roll":
			done(r.Roll(ctx, "orders"))
		case "commit", "abort":
			kit.Must(t, producer.EndTransaction(ctx, step == "commit"))
		default:
			_ = producer.BeginTransaction() // It fails if one is open.
			kit.Must(t, producer.ProduceSync(ctx, kgo.StringRecord(value)).FirstErr())
		}
	}
	done(kadm.NewClient(producer).DeleteRecords(ctx, kadm.Offsets{"orders": {0: {Topic: "orders", At: 1}}}))
	for i := range 530 { // Enough for two snapshots.
		change := lab.TopicChange{Set: map[string]string{"retention.ms": fmt.Sprint(1<<40 + i)}}
		kit.Must(t, r.AlterTopic(ctx, "orders", change))
	}
	want := r.committed("orders")
	if *killed {
		kit.Must(t, r.Node(1).WithController().Kill(ctx))
	}
	r.stop()
	return want
}

// damages are what may happen to a file. A nil result removes it.
func damages(seed uint64) map[string]func([]byte) []byte {
	flip := func(at func([]byte) int, bit int) func([]byte) []byte {
		return func(b []byte) []byte {
			b[at(b)] ^= 1 << bit
			return b
		}
	}
	all := map[string]func([]byte) []byte{
		"removed": func([]byte) []byte { return nil },
		"emptied": func(b []byte) []byte { return b[:0] },
		"halved":  func(b []byte) []byte { return b[:len(b)/2] },
		"flipped": flip(func(b []byte) int { return len(b) / 2 }, 0),
	}
	for i := range *flips {
		random := rand.New(rand.NewPCG(seed, uint64(i)))
		all[fmt.Sprint("flipped-", i)] = flip(func(b []byte) int { return random.IntN(len(b)) }, random.IntN(8))
	}
	return all
}

const lastSegment = "orders-0/00000000000000000012.log"

func TestAnyOneFileMayBeLostOrDamaged(t *testing.T) {
	t.Parallel()
	sound := t.TempDir()
	want := writeHistory(t, sound)
	kit.Equal(t, "committed records", len(want), 7)
	files := contents(t, sound)
	names := slices.Sorted(maps.Keys(files))
	has(t, names, "raft.db", "state.bin", ".txnindex", "partition.metadata", "log-start-offset-checkpoint")
	for i, name := range names {
		for how, damage := range damages(uint64(i)) {
			if files[name] == "" && how != "removed" {
				continue
			}
			if *killed && name == lastSegment && (how == "emptied" || how == "halved") {
				continue // Nothing has noted the records at its end.
			}
			t.Run(name+"/"+how, func(t *testing.T) {
				t.Parallel()
				dir := t.TempDir()
				kit.Must(t, os.CopyFS(dir, os.DirFS(sound)))
				path := filepath.Join(dir, name)
				if data := damage([]byte(files[name])); data == nil {
					kit.Must(t, os.Remove(path))
				} else {
					kit.Must(t, os.WriteFile(path, data, 0o600))
				}
				checkOutcome(t, dir, name, want)
			})
		}
	}
}

var (
	remedy = regexp.MustCompile(`minikafka import|restore it|upgrade minikafka`)
	loss   = regexp.MustCompile(`offsets (\d+) to (\d+) are|offsets from (\d+) on|first damaged batch.* offset=(\d+)`)
)

// checkOutcome wants a refusal that names the file and the remedy, or every record that no warning names.
func checkOutcome(t *testing.T, dir, file string, want map[int64]string) {
	t.Helper()
	before, r := contents(t, dir), try(t, 1, dir)
	if r.refusal != nil {
		has(t, r.refusal, filepath.Base(file))
		kit.Equal(t, "a remedy is in "+r.refusal.Error(), remedy.MatchString(r.refusal.Error()), true)
		kit.Equal(t, "the folder is untouched", maps.Equal(contents(t, dir), before), true)
		return
	}
	r.committed("orders") // Reading may find damage, and give up offsets at the end.
	// The same producer's next commit must not take along any records whose abort marker is lost.
	id := "writer"
	if strings.Contains(r.warnings(), "partition=__transaction_state") {
		id = "another" // The coordinator has lost the first one's epoch, and has said so.
	}
	producer := r.client(kgo.TransactionalID(id), kgo.DefaultProduceTopic("orders"))
	kit.Must(t, producer.BeginTransaction())
	kit.Must(t, producer.ProduceSync(t.Context(), kgo.StringRecord("later")).FirstErr())
	kit.Must(t, producer.EndTransaction(t.Context(), kgo.TryCommit))
	var got map[int64]string
	kit.Eventually(t, func() error { // The commit's marker may still be on its way.
		got = r.committed("orders")
		if !slices.Contains(slices.Collect(maps.Values(got)), "later") {
			return fmt.Errorf("a new record is not served, only %v\n%s", got, r.warnings())
		}
		return nil
	})
	values := slices.Collect(maps.Values(got))
	for offset, value := range got {
		if !strings.HasPrefix(value, "plain") && !strings.HasPrefix(value, "committed") && value != "later" {
			t.Errorf("offset %d is served as %q\n%s", offset, value, r.warnings())
		}
	}
	for offset, value := range want {
		if !slices.Contains(values, value) && !namesAsLost(r.warnings(), offset) {
			t.Errorf("offset %d is lost without a word\n%s", offset, r.warnings())
		}
	}
}

func namesAsLost(warnings string, offset int64) bool {
	for line := range strings.Lines(warnings) {
		m := loss.FindStringSubmatch(line)
		if m == nil || !strings.Contains(line, "orders-0") {
			continue
		}
		from, _ := strconv.ParseInt(m[1]+m[3]+m[4], 10, 64)
		if to, err := strconv.ParseInt(m[2], 10, 64); offset >= from && (err != nil || offset <= to) {
			return true
		}
	}
	return false
}
