//go:build unix && long

package audit

import (
	"flag"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/minikafka/minikafka/integration/kit"
	"github.com/minikafka/minikafka/internal/logging"
	"github.com/minikafka/minikafka/internal/testkit/evidence"
	"github.com/minikafka/minikafka/internal/testkit/labtest"
	"github.com/minikafka/minikafka/lab"
)

var seeds = flag.Int64("seeds", 1, "how many times to play the table, each with the next seed")

// row is an application. If it has a code, it makes that mistake unless it is mended.
type row struct {
	name, code string
	libraries  string // Those that can play it, or after "not" those that cannot.
	play       func(r *round, mended bool)
	// remedies are words that the finding must have, by library. They say what play does when it is mended.
	remedies map[string]string
}

const everyOther = "*"

var idempotence = map[string]string{
	"Java": "Set enable.idempotence=true.", "Streams": "Set enable.idempotence=true.",
	"librdkafka": "Set enable.idempotence=true.", "aiokafka": "enable_idempotence=True",
	"KafkaJS": "idempotent: true, and give each message a key", "Sarama": "Producer.Idempotent",
	"kafka-go": "MaxAttempts to 1", "franz-go": "Leave out kgo.DisableIdempotentWrite",
}

func unless(mended bool, how string) string {
	if mended {
		return "safe"
	}
	return how
}

func readUnderChaos(protocol string) func(*round, bool) {
	return func(r *round, _ bool) {
		r.create(3, nil)
		r.seedWith(r.records(30, 8))
		if protocol == "share" {
			r.shareFromStart()
		}
		r.shake()
		r.read(protocol, 0)
	}
}

var shortLived = map[string]string{"retention.ms": "3600000"}

var rows = []row{
	{name: "writes under chaos", play: func(r *round, _ bool) {
		r.create(3, nil)
		r.shake()
		r.send("write", "safe", r.records(20, 8))
	}},
	{name: "a classic group under chaos", play: readUnderChaos("classic")},
	{name: "a consumer group under chaos", libraries: "Java librdkafka", play: readUnderChaos("consumer")},
	{name: "a share group under chaos", libraries: "Java", play: readUnderChaos("share")},
	{name: "a streams group under chaos", libraries: "Streams", play: readUnderChaos("streams")},
	{name: "a transaction under chaos", libraries: "Java librdkafka aiokafka franz-go", play: func(r *round, _ bool) {
		r.create(3, nil)
		r.shake()
		r.send("transact", "commit", r.records(8, 8))
	}},
	{name: "equal records", play: func(r *round, _ bool) {
		r.create(3, nil)
		r.send("write", "retrying", slices.Repeat([]string{"=tick"}, 10))
	}},
	{name: "equal records, no retries and lost replies", libraries: "not aiokafka Streams", play: func(r *round, _ bool) {
		r.create(1, nil)
		r.shake("lost-reply")
		r.send("write", "once", slices.Repeat([]string{"=tick"}, 10))
	}},
	{name: "a marker expires", libraries: "not kafka-go", play: func(r *round, _ bool) {
		r.create(1, shortLived)
		r.send("transact", "commit", r.records(3, 1))
		r.read("classic", 0)
		r.age()
		r.seedWith(r.records(1, 1))
	}},
	{name: "retries", code: duplicated, remedies: idempotence, play: func(r *round, mended bool) {
		r.create(3, nil)
		r.shake("lost-reply")
		r.send("write", unless(mended, "retrying"), r.records(10, 8))
	}},
	{name: "retries without keys", code: duplicated, remedies: idempotence, play: func(r *round, mended bool) {
		r.create(3, nil)
		r.shake("lost-reply")
		keys := 0
		if mended && r.library == "KafkaJS" {
			keys = 8
		}
		r.send("write", unless(mended, "retrying"), r.records(10, keys))
	}},
	{
		// The others send one batch of a partition at a time.
		name: "several batches in flight", code: reordered, libraries: "Java Streams librdkafka franz-go", remedies: idempotence,
		play: func(r *round, mended bool) {
			r.create(1, nil)
			r.shake("error")
			r.send("burst", unless(mended, "retrying"), r.records(20, 1))
		},
	},
	{
		name: "sends that are not awaited", code: reordered, libraries: "KafkaJS",
		remedies: map[string]string{everyOther: "Await each send"},
		play: func(r *round, mended bool) {
			r.create(1, nil)
			r.shake("error")
			r.send(map[bool]string{false: "burst", true: "write"}[mended], "retrying", r.records(20, 1))
		},
	},
	{
		name: "acks=1", code: lost, remedies: map[string]string{everyOther: "Set acks=all"},
		play: func(r *round, mended bool) {
			r.create(1, nil)
			r.shake("kill-node")
			count := 50
			if r.library == "Streams" { // It awaits none, and must still be writing when the followers fall behind.
				count = 500
			}
			r.send("write", unless(mended, "acks1"), r.records(count, 1))
		},
	},
	{
		name: "a seek past unread records", code: skipped, libraries: "not Streams",
		remedies: map[string]string{everyOther: "Commit the offset after the last record that was handled"},
		play: func(r *round, mended bool) {
			r.create(1, nil)
			r.seedWith(r.records(3, 1))
			r.read("classic", 0)
			r.seedWith(r.records(4, 1))
			r.read("classic", map[bool]int64{false: 6}[mended])
		},
	},
	{
		name: "a group that falls behind", code: expired, remedies: map[string]string{everyOther: "Raise retention.ms"},
		play: func(r *round, mended bool) {
			r.create(1, map[bool]map[string]string{false: shortLived}[mended])
			r.seedWith(r.records(3, 1))
			r.read("classic", 0)
			r.seedWith(r.records(3, 1))
			r.age()
		},
	},
	{
		name: "another partitioner", code: scattered,
		remedies: map[string]string{
			"librdkafka": "partitioner=murmur2_random", "KafkaJS": "Partitioners.DefaultPartitioner",
			"Sarama": "NewMurmur2Partitioner", "kafka-go": "Murmur2Balancer", "franz-go": "leave out kgo.RecordPartitioner",
			everyOther: "one partitioner, such as Java's",
		},
		play: func(r *round, mended bool) {
			r.create(3, nil)
			r.seedWith(r.records(8, 8))
			r.send("write", unless(mended, "scattering"), r.records(8, 8))
		},
	},
	{
		name: "an exit in a transaction", code: abandoned, libraries: "not kafka-go",
		remedies: map[string]string{"Streams": "KafkaStreams.close()", everyOther: "Commit or abort it"},
		play: func(r *round, mended bool) {
			r.create(1, nil)
			if mended {
				r.send("transact", "commit", r.records(3, 1))
				return
			}
			r.send("transact", "leave", r.records(3, 1))
			r.driver.kill()
		},
	},
}

func (w row) playedBy(library string) bool {
	names := strings.Fields(w.libraries)
	return len(names) == 0 || slices.Contains(names, library) != (names[0] == "not")
}

// column is one library, with its cluster and its score.
type column struct {
	library string
	cluster *lab.Cluster
	driver  *driver
	dir     string // For the evidence. It has the logs of all rounds, and a folder for each round that failed.

	rounds, mistakes, misses, falseAlarms int
}

// TestTheAuditTellsTheTruthAboutEachClient plays the libraries side by side, since each mostly waits.
func TestTheAuditTellsTheTruthAboutEachClient(t *testing.T) {
	all, env := commands(t)
	var columns sync.WaitGroup
	for library, command := range all {
		columns.Go(func() {
			t.Run(library, func(t *testing.T) {
				dir := evidence.Dir(t)
				cluster := startCluster(t, evidence.Log(t, filepath.Join(dir, "brokers.log")))
				output := evidence.Log(t, filepath.Join(dir, "application.log"))
				env := append(slices.Clone(env), "KAFKA_BOOTSTRAP_SERVERS="+strings.Join(cluster.Addrs(), ","))
				c := &column{library: library, cluster: cluster, dir: dir, driver: &driver{command: command, env: env, output: output}}
				defer c.driver.kill()
				for i := range *seeds {
					seed := int64(*firstSeed) + i
					for _, w := range rows {
						if w.playedBy(library) {
							t.Run(w.name, func(t *testing.T) { c.playRow(t, w, seed) })
						}
					}
				}
				t.Logf("%s: %d rounds, %d mistakes, %d misses, %d false alarms",
					library, c.rounds, c.mistakes, c.misses, c.falseAlarms)
			})
		})
	}
	columns.Wait()
}

func startCluster(t *testing.T, log io.Writer) *lab.Cluster {
	t.Helper()
	settings := map[string]string{
		"default.replication.factor": "3", "min.insync.replicas": "2", "group.min.session.timeout.ms": "2000",
		"offsets.topic.num.partitions": "1", "transaction.state.log.num.partitions": "1",
		"share.coordinator.state.topic.num.partitions": "1",
		"group.share.min.record.lock.duration.ms":      "1000", "group.share.record.lock.duration.ms": "1000",
	}
	for _, protocol := range []string{"consumer", "share", "streams"} {
		settings["group."+protocol+".min.heartbeat.interval.ms"] = "100"
		settings["group."+protocol+".heartbeat.interval.ms"] = "100"
	}
	cluster, err := lab.Start(t.Context(), lab.Options{
		Brokers: 3, Audit: true, Ephemeral: true, Settings: settings, Trace: true, Logger: logging.New(log, slog.LevelInfo),
	})
	kit.Must(t, err)
	t.Cleanup(func() { kit.Must(t, cluster.Close()) })
	return cluster
}

// maxTries is how many seeds a row gets, since some mistakes depend on timing, and chaos may spare a short round.
const maxTries = 10

// playRow gives chaos seeds that belong to this seed of the table alone.
func (c *column) playRow(t *testing.T, w row, tableSeed int64) {
	t.Helper()
	defer c.saveRound(t, tableSeed)
	for try := range int64(maxTries) {
		seed := tableSeed*maxTries + try
		truth, found, spared := c.playRound(t, w, seed, false)
		if w.code == "" {
			kit.Equal(t, "mistakes of a correct application", fmt.Sprint(truth), "map[]")
		}
		if t.Failed() { // Another round would wipe out the evidence.
			return
		}
		if w.code == "" && !spared {
			return
		}
		if !truth[w.code] {
			continue
		}
		remedy, own := w.remedies[c.library]
		if !own {
			remedy = w.remedies[everyOther]
		}
		if !strings.Contains(found[w.code], remedy) {
			t.Fatalf("the finding %q lacks %q", found[w.code], remedy)
		}
		truth, _, spared = c.playRound(t, w, seed, true)
		kit.Equal(t, "chaos spared the mended application", spared, false)
		kit.Equal(t, "mistakes after the remedy", fmt.Sprint(truth), "map[]")
		return
	}
	t.Errorf("no round met a fault or made the mistake, so the row shows nothing")
}

// saveRound keeps the cluster as a row that has failed leaves it, before the next row resets it.
func (c *column) saveRound(t *testing.T, tableSeed int64) {
	t.Helper()
	if !evidence.Wanted(t) {
		return
	}
	dir := filepath.Join(c.dir, fmt.Sprint("round-", c.rounds))
	kit.Must(t, os.MkdirAll(dir, 0o700))
	labtest.SaveEvidence(t, c.cluster, dir)
	t.Logf("at -seed %d, kept %s", tableSeed, dir)
}

// playRound compares the truth with the findings, and returns both by code. spared says that chaos ran and did nothing.
func (c *column) playRound(t *testing.T, w row, seed int64, mended bool) (truth map[string]bool, found map[string]string, spared bool) {
	t.Helper()
	kit.Must(t, c.cluster.Reset(t.Context()))
	kit.Must(t, c.cluster.ClearAudit())
	c.rounds++
	r := &round{t: t, column: c, topic: fmt.Sprint("round-", c.rounds), seed: seed}
	defer c.cluster.StopChaos()
	w.play(r, mended)
	spared = c.cluster.Chaos().Running && c.cluster.StopChaos().Total == 0
	report, err := c.cluster.Audit(lab.AuditOptions{Final: true})
	kit.Must(t, err)
	truth, found = r.truth(), map[string]string{}
	for _, f := range report.Findings {
		found[f.Code] = f.Text
		if !truth[f.Code] {
			c.falseAlarms++
			t.Errorf("false alarm: %s: %s\n%v", f.Code, f.Text, r)
		}
	}
	for code := range maps.Keys(truth) {
		c.mistakes++
		if found[code] != "" {
			continue
		}
		c.misses++
		t.Logf("miss: %s %q\n%v", code, report.BlindSpots, r)
		// A round may make a second mistake that no broker can see: a request that never arrived can be overtaken.
		if code != reordered || code == w.code {
			t.Fail()
		}
	}
	for _, note := range report.Notes {
		if c.library == "Streams" {
			t.Errorf("Streams runs its own clients, but got the note %s", note.Text)
		}
	}
	return truth, found, spared
}
