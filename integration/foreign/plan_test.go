//go:build unix && long

package foreign

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/integration/kit"
)

func TestEachStepOfAPlanFreesWhatItSays(t *testing.T) {
	k := sharedKafka(t)
	even := k.topic(3, smallSegment, "retention.ms=2592000000")
	for partition, count := range []int{24000, 12000, 4000} {
		k.write(even, int32(partition), stretch{20 * day, 0, count, 1000})
	}
	k.commit(even, 21000, 10500, 3500)  // It is 2.5 days behind.
	swollen := k.topic(1, smallSegment) // By its offsets alone, half of it would seem to be old.
	k.write(swollen, 0, stretch{20 * day, 9 * day, 30000, 200}, stretch{9 * day, 0, 30000, 1000})
	stalled := k.commit(swollen, 30100)
	byTime := k.topic(1, "segment.ms=86400000")
	k.write(byTime, 0, stretch{20 * day, 0, 20000, 1000})
	stuck := k.topic(1, smallSegment, "message.timestamp.after.max.ms=9223372036854775807")
	k.write(stuck, 0, stretch{-400 * day, -400 * day, 1, 1000}, stretch{20 * day, 0, 20000, 1000})
	open := k.topic(1, "segment.ms=9223372036854775807")
	k.write(open, 0, stretch{20 * day, 0, 8000, 1000})

	properties := k.file(login(reader))
	output, err := k.run(k.sasl, properties, "disk", "--free", "210MiB", "--json")
	kit.Must(t, err)
	plan := decode[api.DiskReport](k, output).Plan
	k.says(k.as(reader, "disk", "--free", "210MiB"), "Nothing was run.", even+": keep 3d. Frees ~", "No group would lose",
		fmt.Sprintf("Group %q could lose up to", stalled), "Left alone, "+open, "--add-config retention.ms=2592000000", "Sample: ")
	kit.Equal(t, "the plan is enough", plan.FreedBytes >= 210<<20, true)
	kit.Equal(t, "harmless steps come first", slices.IsSortedFunc(plan.Steps, func(a, b api.PlanStep) int {
		return min(len(a.Losses), 1) - min(len(b.Losses), 1)
	}), true)

	// The commands run as they were printed, but by one who may change settings.
	kit.Must(t, os.WriteFile(properties, []byte(login(admin)), 0o600))
	changed := map[string]bool{}
	for _, step := range plan.Steps {
		segments := map[string]int64{even: 3}[step.Topic]
		k.frees(step.Topic, step.FreedBytes, max(segments, 1), func() { k.shell(step.Command) })
		k.losesNoMoreThan(step.Topic, step.Losses)
		changed[step.Topic] = true
	}
	kit.Equal(t, "topics changed", fmt.Sprint(changed), fmt.Sprint(map[string]bool{even: true, swollen: true, byTime: true, stuck: true}))

	for _, topic := range []string{even, stuck} { // One had a setting of its own, and one had none.
		k.shell(plan.Steps[slices.IndexFunc(plan.Steps, func(s api.PlanStep) bool { return s.Topic == topic })].Undo)
	}
	kit.Eventually(t, func() error {
		own := func(topic string) map[string]string {
			return decode[api.TopicDescription](k, k.as(reader, "topic", "describe", topic, "--json")).Configs
		}
		if own(even)["retention.ms"] != "2592000000" || len(own(stuck)) != 2 {
			return fmt.Errorf("after the undo: %v and %v", own(even), own(stuck))
		}
		return nil
	})
}

func TestExplainWithFreesWhatItSays(t *testing.T) {
	k := sharedKafka(t)
	topic := k.topic(2, smallSegment)
	k.write(topic, 0, stretch{10 * day, 5 * day, 5000, 4000}, stretch{5 * day, 0, 40000, 300})
	k.write(topic, 1, stretch{10 * day, 0, 15000, 1000})
	group := k.commit(topic, 1000, 15000)
	for _, with := range [][2]string{{"retention.ms", "530000000"}, {"retention.bytes", "4000000"}} {
		args := []string{"explain", topic, "--with", with[0] + "=" + with[1]}
		k.says(k.as(reader, args...), "the next check would free ~", fmt.Sprintf("Group %q could lose up to", group))
		effect := decode[api.Explanation](k, k.as(reader, append(args, "--json")...)).Effect
		k.frees(topic, effect.FreedBytes, 2, func() {
			_, err := k.Admin.AlterTopicConfigs(k.Ctx, []kadm.AlterConfig{{Name: with[0], Value: &with[1]}}, topic)
			kit.Must(t, err)
		})
		k.losesNoMoreThan(topic, effect.Losses)
	}
}

func (k kafka) shell(command string) {
	k.T.Helper()
	began := time.Now()
	defer func() { k.T.Logf("%s took %v", command, time.Since(began)) }()
	cmd := exec.CommandContext(k.Ctx, "sh", "-c", command)
	cmd.Env = append(os.Environ(), "PATH="+filepath.Join(os.Getenv("KAFKA_HOME"), "bin")+":"+os.Getenv("PATH"))
	if output, err := cmd.CombinedOutput(); err != nil {
		k.T.Fatalf("%s: %v\n%s", command, err, output)
	}
}

// frees wants a change to free an estimate within a tenth, or within a segment of 1 MiB for both replicas of each
// partition. That must hold over several retention checks.
func (k kafka) frees(topic string, estimate, partitions int64, change func()) {
	k.T.Helper()
	before := k.size(topic)
	change()
	agrees := func() error {
		freed := before - k.size(topic)
		if freed == 0 || max(freed-estimate, estimate-freed) > max(freed/10, 2*partitions<<20) {
			return fmt.Errorf("%s: Kafka freed %d bytes, and the estimate was %d", topic, freed, estimate)
		}
		return nil
	}
	kit.Eventually(k.T, agrees)
	kit.Throughout(k.T, time.Second, agrees)
	k.T.Logf("%s: Kafka freed %d bytes, and the estimate was %d", topic, before-k.size(topic), estimate)
}

// losesNoMoreThan wants every group's next record to be there still, but for the losses that were foretold.
func (k kafka) losesNoMoreThan(topic string, losses []api.Loss) {
	k.T.Helper()
	starts, err := k.Admin.ListStartOffsets(k.Ctx, topic)
	kit.Must(k.T, err)
	groups, err := k.Admin.ListGroups(k.Ctx)
	kit.Must(k.T, err)
	for group := range groups {
		commits, err := k.Admin.FetchOffsets(k.Ctx, group)
		kit.Must(k.T, err)
		for partition, commit := range commits[topic] {
			next := commit.At
			for _, l := range losses {
				if l.Group == group && l.Partition == partition {
					next = l.FromOffset + l.Unread
				}
			}
			if start := starts[topic][partition].Offset; start > next {
				k.T.Errorf("%s-%d starts at %d, and group %s was to keep all from %d", topic, partition, start, group, next)
			}
		}
	}
}
