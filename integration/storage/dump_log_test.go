//go:build unix && long

package storage

import (
	"encoding/binary"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/minikafka/minikafka/integration/kit"
)

func TestDumpLogPrintsTheRecordsOfASegment(t *testing.T) {
	p := newPartition(shared(t))
	p.seal()
	p.write("a=one b=two", "c=three")
	out := dumpLog(t, []string{p.file(1, ".log")}, "--print-data-log")
	var got []string
	for _, m := range regexp.MustCompile(`(?m)^\| offset: (\d+) .* key: (\S+) payload: (\S+)$`).FindAllStringSubmatch(out, -1) {
		got = append(got, fmt.Sprintf("%s:%s=%s", m[1], m[2], m[3]))
	}
	kit.Equal(t, "records", strings.Join(got, " "), "1:a=one 2:b=two 3:c=three")
	kit.Equal(t, "valid batches", strings.Count(out, "isvalid: true"), 2)
}

// closedIndexes writes three segments and returns one kind of index file of the two that are closed.
func closedIndexes(p partition, suffix string, entrySize int) (files []string, firstTimestamp int64) {
	p.T.Helper()
	firstTimestamp = indexed(p)
	files = []string{p.file(0, suffix), p.file(104, suffix)}
	kit.Eventually(p.T, func() error {
		for _, path := range files {
			data, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			// Each entry ends in a position or a relative offset, and the last one's is above zero.
			if len(data) == 0 || len(data)%entrySize != 0 || binary.BigEndian.Uint32(data[len(data)-4:]) == 0 {
				return fmt.Errorf("%s has %d bytes, and is empty or not trimmed to its entries", path, len(data))
			}
		}
		return nil
	})
	return files, firstTimestamp
}

// pairs returns the two numbers on each line of the output that matches.
func pairs(out, pattern string) (found [][2]int64) {
	for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(out, -1) {
		a, _ := strconv.ParseInt(m[1], 10, 64)
		b, _ := strconv.ParseInt(m[2], 10, 64)
		found = append(found, [2]int64{a, b})
	}
	return found
}

func TestDumpLogFindsTheOffsetIndexSaneSparseAndTrue(t *testing.T) {
	files, _ := closedIndexes(newPartition(shared(t), "index.interval.bytes=95000"), ".index", 8)
	kit.Equal(t, "sane files", strings.Count(dumpLog(t, files, "--index-sanity-check"), "passed sanity check"), 2)
	dumpLog(t, files, "--verify-index-only")

	entries := pairs(dumpLog(t, files), `offset: (\d+) position: (\d+)`)
	if len(entries) < 18 || len(entries) > 24 {
		t.Errorf("got %d entries, want one for about every tenth of 208 batches", len(entries))
	}
	for _, entry := range entries {
		kit.Equal(t, fmt.Sprint("position of offset ", entry[0]), entry[1], entry[0]%104*10_000)
	}
}

func TestDumpLogFindsTheTimeIndexTrueAndEndingAtTheNewestRecord(t *testing.T) {
	files, first := closedIndexes(newPartition(shared(t), "index.interval.bytes=95000"), ".timeindex", 12)
	entries := pairs(dumpLog(t, files), `timestamp: (\d+) offset: (\d+)`)
	if len(entries) < 18 {
		t.Fatalf("got %d entries, want one for about every tenth of 208 batches", len(entries))
	}
	for _, entry := range entries {
		kit.Equal(t, fmt.Sprint("timestamp of offset ", entry[1]), entry[0], first+entry[1])
	}
	kit.Equal(t, "offset of the last entry", entries[len(entries)-1][1], 207)
}

// gapNotes are printed for compacted segments, and by the 4.4.0 tool for any segment that does not begin at 0.
var gapNotes = regexp.MustCompile(`(?m)^(Non-consecutive offsets in .*|  -?\d+ is followed by \d+)\n`)

// dumpLog runs kafka-dump-log.sh, which reports most faults on standard error and still exits with 0.
func dumpLog(t testing.TB, files []string, flags ...string) string {
	t.Helper()
	out, complaints, err := kit.Tool(t, "", "kafka-dump-log.sh", append(flags, "--files", strings.Join(files, ","))...)
	complaints = gapNotes.ReplaceAllString(complaints, "")
	if err != nil || complaints != "" || strings.Contains(out, "invalid bytes") || strings.Contains(out, "isvalid: false") {
		t.Fatalf("kafka-dump-log.sh %v: %v\n%.2000s\n%.2000s", flags, err, complaints, out)
	}
	return out
}
