package capacity

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/protocol/record"
)

func batches(count, records int, value func(i int) []byte) (all []record.Batch) {
	for i := range count {
		var b record.Builder
		for j := range records {
			b.Add(now.UnixMilli(), nil, value(i*records+j))
		}
		all = append(all, b.Build())
	}
	return all
}

func TestCompressionIsMeasuredAndItsLimitsAreNamed(t *testing.T) {
	zstd := record.Compression{Codec: record.Zstd}
	order := func(i int) []byte {
		return fmt.Appendf(nil, `{"order":%d,"status":"accepted","currency":"EUR","channel":"web"}`, i)
	}
	source := rand.NewChaCha8([32]byte{})
	noise := func(size int) []byte {
		value := make([]byte, size)
		_, _ = source.Read(value)
		return value
	}
	packed, _ := batches(1, 500, order)[0].Reencode(zstd, mib)
	for _, c := range []struct {
		batches []record.Batch
		want    string // The advice after the first, which gives the sizes.
	}{
		{batches(4, 500, order), ""},
		{batches(500, 1, order), "The batches are too small"},
		{batches(4, 50, func(int) []byte { return noise(1000) }), "The records hardly compress"},
		{[]record.Batch{packed}, "Most batches are compressed already"},
		{append(batches(1, 500, order), batches(1, 2, func(int) []byte { return make([]byte, 500<<10) })...), "A few huge records take the space: 2 of 502"},
	} {
		var sum api.Compression
		MeasureCompression(&sum, c.batches, zstd)
		got := JudgeCompression("zstd", sum)
		if rest := strings.Join(got.Advice[1:], " "); !strings.HasPrefix(rest, c.want) || c.want == "" && (rest != "" || got.CompressedBytes*5 > got.StoredBytes) {
			t.Errorf("got %+v, want %q", got, c.want)
		}
	}
	equal(t, "without records", strings.Contains(JudgeCompression("zstd").Advice[0], "unknown"), true)
}

func TestCompactionIsSaidToLoseHistory(t *testing.T) {
	for pairs, want := range map[string]string{
		"a=1 b=1 c=1":   "{3 0 0 0 false} Keys hardly repeat",
		"a=1 a b=1 b=2": "{4 0 2 1 false} A key has 2.0 records",
		"a a=1 =1":      "{3 1 1 0 false} Records without a key",
	} {
		var b record.Builder
		for pair := range strings.FieldsSeq(pairs) {
			key, value, _ := strings.Cut(pair, "=")
			b.Add(0, append([]byte(nil), key...), append([]byte(nil), value...)) // Either is null if it is empty.
		}
		c := NewKeyCount()
		equal(t, "the error", c.Add(b.Build(), 0), nil)
		sum := SumCompaction(1, c.Compaction)
		got := fmt.Sprintf("{%d %d %d %d %t} %s", sum.Records, sum.Keyless, sum.Superseded, sum.Tombstones, sum.Partial, AdviseCompaction(sum))
		if !strings.HasPrefix(got, want) || !strings.Contains(got, "history for good") {
			t.Errorf("%s: got %s, want %s", pairs, got, want)
		}
	}
}
