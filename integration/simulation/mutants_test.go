//go:build unix && long

package simulation

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The quick tests have tried the first seeds.
func TestManyMoreSeeds(t *testing.T) {
	const first, count = histories + 1, 190
	t.Run("faults", func(t *testing.T) { forSeeds(t, first, count, inBubble(simulate)) })
	t.Run("calm", func(t *testing.T) { forSeeds(t, first, count, inBubble(simulateCalm)) })
	t.Run("put back", func(t *testing.T) { forSeeds(t, first, count, inBubble(simulatePutBacks)) })
	t.Run("verdicts", func(t *testing.T) { forSeeds(t, first, count/5, simulateVerdicts) })
	t.Run("replacements", func(t *testing.T) { forSeeds(t, first, count/10, simulateReplacements) })
}

// A checker that cannot fail proves nothing. This builds the broker with a classic mistake, through the compiler's
// overlay so that no switch for it exists in the product, and expects the histories to expose it.
func TestTheHistoriesExposeClassicMistakes(t *testing.T) {
	for _, m := range []struct{ name, file, right, wrong string }{
		{
			"acknowledge before replication", "broker/produce.go",
			"req.Acks == acksAll && !write.receipt.Committed", "false",
		},
		{
			"truncate to the high watermark", "replication/partition.go",
			"		p.reportLogEnd()\n",
			"		if state.LeaderEpoch != was.LeaderEpoch { _ = p.log.Truncate(p.log.Offsets().HighWatermark) }\n p.reportLogEnd()\n",
		},
		{
			"forget a deletion that a replica missed", "replication/trim.go",
			"applyRecordedStart() {\n", "applyRecordedStart() {\nif true { return }\n",
		},
	} {
		t.Run(m.name, func(t *testing.T) {
			test := exec.CommandContext(t.Context(), "go", "test", "-overlay", overlay(t, m.file, m.right, m.wrong),
				"-count=1", "-run", "^TestHistories$", ".")
			test.Env = append(os.Environ(), "SIM_HISTORIES=400", "SIM_SEED=1", "TMPDIR="+t.TempDir()) // It keeps its failures.
			out, err := test.CombinedOutput()
			_, found, ok := strings.Cut(string(out), violation)
			if err == nil || !ok {
				t.Fatalf("the mistake went unnoticed (%v):\n%.2000s", err, out)
			}
			found, _, _ = strings.Cut(found, "\n")
			t.Log(violation + found)
		})
	}
}

func overlay(t *testing.T, file, right, wrong string) string {
	t.Helper()
	original, err := filepath.Abs(filepath.Join("..", "..", file))
	must(t, err)
	source, err := os.ReadFile(original)
	must(t, err)
	if strings.Count(string(source), right) != 1 {
		t.Fatalf("%s no longer has exactly one %q; move the mistake along with the code", file, right)
	}
	mutant, list := filepath.Join(t.TempDir(), "mutant.go"), filepath.Join(t.TempDir(), "overlay.json")
	must(t, os.WriteFile(mutant, []byte(strings.Replace(string(source), right, wrong, 1)), 0o600))
	text, err := json.Marshal(map[string]map[string]string{"Replace": {original: mutant}})
	must(t, err)
	must(t, os.WriteFile(list, text, 0o600))
	return list
}
