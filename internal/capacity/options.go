package capacity

import (
	"slices"
	"time"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/log"
)

// grace is the time between a plan and the check that carries it out. What expires in that time counts as lost.
const grace = 10 * time.Minute

// retentions are the values that a plan tries for retention.ms, longest first.
func retentions() []time.Duration {
	var all []time.Duration
	for _, count := range []int{365, 180, 90, 60, 30, 21, 14, 10, 7, 5, 4, 3, 2, 1} {
		all = append(all, time.Duration(count)*day)
	}
	return append(all, 12*time.Hour, 6*time.Hour, 3*time.Hour, time.Hour)
}

// PlanTimes are the lookups that a plan needs of a probed partition.
func PlanTimes(now time.Time) []int64 {
	times := HistoryTimes(now)
	for _, retention := range retentions() {
		times = append(times, now.Add(grace-retention).UnixMilli())
	}
	return times
}

// planTopic is a topic that a plan may change.
type planTopic struct {
	name       string
	sizeBytes  int64
	settings   *config.Topic
	partitions []planPartition
	commits    []Commit
}

// planPartition is the log of a partition's leader.
type planPartition struct {
	index     int32
	sizeBytes int64 // Of all its replicas.
	log       log.Outline
	probe     *Probe // What the log was estimated from. It is nil if the segments are real.
}

// option is one setting for one topic, and what it would do.
type option struct {
	topic      *planTopic
	key        string
	value      int64
	partitions []outcome
	freedBytes int64
	share      float64 // Of the topic's bytes.
	losses     []api.Loss
}

type outcome struct{ freedBytes, records int64 }

// options lists the settings that would free more than those in force: those that cost no group a record, and the
// others. In either list, each frees more than the one before. So a limit in size comes only where no limit in time
// frees as much, which suits it: it keeps less the faster producers write.
func (t *planTopic) options(now time.Time) (harmless, harmful []*option) {
	dueBytes := t.try("", 0, *t.settings, now).freedBytes
	offer := func(o *option) {
		list := &harmless
		if len(o.losses) > 0 {
			list = &harmful
		}
		if o.freedBytes > max(dueBytes, mostFreed(*list)) {
			*list = append(*list, o)
		}
	}
	for _, retention := range retentions() {
		if c := *t.settings; c.Retention < 0 || retention < c.Retention {
			c.Retention = retention
			offer(t.try("retention.ms", retention.Milliseconds(), c, now))
		}
	}
	var largest int64
	for _, p := range t.partitions {
		largest = max(largest, p.log.SizeBytes())
	}
	for _, eighths := range []int64{7, 6, 5, 4, 3, 2, 1} {
		limit := roundDown(largest * eighths / 8)
		if c := *t.settings; limit > 0 && (c.RetentionBytes < 0 || limit < c.RetentionBytes) {
			c.RetentionBytes = limit
			offer(t.try("retention.bytes", limit, c, now))
		}
	}
	return harmless, harmful
}

// mostFreed is what the last of a topic's options frees.
func mostFreed(options []*option) int64 {
	if len(options) == 0 {
		return 0
	}
	return options[len(options)-1].freedBytes
}

// roundDown keeps the five highest bits, so that a size is a round number of MiB or GiB.
func roundDown(bytes int64) int64 {
	unit := int64(1)
	for bytes/unit >= 32 {
		unit *= 2
	}
	return bytes / unit * unit
}

func (t *planTopic) try(key string, value int64, c config.Topic, now time.Time) *option {
	o := &option{topic: t, key: key, value: value}
	atRisk, later := map[int32]Range{}, now.Add(grace)
	for _, p := range t.partitions {
		start := p.log.Offsets.Start
		startAfter, freedBytes := p.log.Due(&c, later)
		if p.probe != nil {
			atRisk[p.index] = p.probe.MayLose(&c, later)
		} else {
			atRisk[p.index] = Range{int64(start), int64(startAfter)}
			startAfter, freedBytes = p.log.Due(&c, now) // Our own brokers check as soon as a setting changes.
		}
		if freedBytes > 0 { // Followers lose the same share as their leader.
			freedBytes = int64(float64(freedBytes) * (float64(p.sizeBytes) / float64(p.log.SizeBytes())))
		}
		o.partitions = append(o.partitions, outcome{freedBytes, int64(startAfter - start)})
		o.freedBytes += freedBytes
	}
	o.share = float64(o.freedBytes) / float64(t.sizeBytes)
	o.losses = Losses(t.commits, atRisk)
	return o
}

// beyond is what an option does after another of its topic, which may be nil.
func (o *option) beyond(earlier *option) (sum outcome) {
	for i, p := range o.partitions {
		var before outcome
		if earlier != nil {
			before = earlier.partitions[i]
		}
		sum.freedBytes += max(p.freedBytes-before.freedBytes, 0)
		sum.records += max(p.records-before.records, 0)
	}
	return sum
}

func (o *option) unread() (records int64) {
	for _, l := range o.losses {
		records += l.Unread
	}
	return records
}

// firstEnough returns the mildest option that frees some bytes after an earlier one, or else the last.
func firstEnough(options []*option, earlier *option, bytes int64) *option {
	i := slices.IndexFunc(options, func(o *option) bool { return o.beyond(earlier).freedBytes >= bytes })
	if i < 0 {
		i = len(options) - 1
	}
	return options[i]
}
