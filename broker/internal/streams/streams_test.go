package streams

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"
)

// join repartitions topic a, and joins that with topic b into a store.
func join() *Topology {
	return &Topology{Subtopologies: []Subtopology{
		{SubtopologyID: "0", SourceTopics: []string{"a"}, RepartitionSinkTopics: []string{"moved"}},
		{
			SubtopologyID: "1", SourceTopics: []string{"b", "c"}, RepartitionSourceTopics: []kmsg.TopicInfo{{Topic: "moved"}},
			StateChangelogTopics: []kmsg.TopicInfo{{Topic: "store"}},
			CopartitionGroups: []kmsg.StreamsGroupHeartbeatRequestTopologySubtopologyCopartitionGroup{
				{SourceTopics: []int16{0, 1}, RepartitionSourceTopics: []int16{0}},
			},
		},
	}}
}

func TestPlan(t *testing.T) {
	for want, topics := range map[string]map[string]int32{
		"Source topics b, c are missing.":                     {"a": 2},
		"b has 3, c has 4":                                    {"a": 2, "b": 3, "c": 4},
		"moved:3 store:3":                                     {"a": 5, "b": 3, "c": 3},
		"Internal topic store has 2 partitions, and needs 3.": {"a": 5, "b": 3, "c": 3, "moved": 3, "store": 2},
		"[{0 [a] 5 false} {1 [b c moved] 3 true}]":            {"a": 5, "b": 3, "c": 3, "moved": 3, "store": 3},
	} {
		plan := NewPlan(join(), func(name string) int32 { return topics[name] })
		got := fmt.Sprint(plan.Problem, plan.Parts)
		for _, topic := range plan.Missing {
			got += fmt.Sprintf(" %s:%d", topic.Topic, topic.NumPartitions)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%v: got %s, want %s", topics, got, want)
		}
	}
}

func TestCheck(t *testing.T) {
	for want, spoil := range map[string]func(first, second *Subtopology){
		"<nil>":                  func(_, _ *Subtopology) {},
		"follow from no source":  func(s, _ *Subtopology) { s.RepartitionSinkTopics = nil },
		"the broker's own topic": func(s, _ *Subtopology) { s.SourceTopics[0] = "__consumer_offsets" },
		"a topic that it lacks":  func(_, s *Subtopology) { s.CopartitionGroups[0].SourceTopics[0] = 2 },
		"leave its partitions":   func(_, s *Subtopology) { s.StateChangelogTopics[0].NumPartitions = 1 },
	} {
		topology := join()
		spoil(&topology.Subtopologies[0], &topology.Subtopologies[1])
		if !strings.Contains(fmt.Sprint(Check(topology)), want) {
			t.Errorf("got %v, want %s", Check(topology), want)
		}
	}
}

func TestEachTaskRunsOnceAndItsCopiesElsewhere(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parts := []Part{{ID: "0", Tasks: rapid.Int32Range(1, 9).Draw(t, "stateless")}, {ID: "1", Tasks: rapid.Int32Range(1, 9).Draw(t, "stateful"), Stateful: true}}
		standbys, total := rapid.IntRange(0, 2).Draw(t, "standbys"), int(parts[0].Tasks+parts[1].Tasks)
		var candidates []Candidate
		processes := map[string]bool{}
		for _, process := range rapid.SliceOfN(rapid.SampledFrom([]string{"p", "q", "r"}), 1, 6).Draw(t, "joins") {
			candidates, processes[process] = append(candidates, Candidate{Process: process}), true
			counts := reassign(t, parts, candidates, standbys, total)
			for index := range parts[1].Tasks {
				if task := (Task{"1", index, Active}); counts[task] != 1 || counts[task.As(Standby)] != min(standbys, len(processes)-1) {
					t.Fatalf("%v: %v", task, counts)
				}
			}
		}
	})
}

// reassign checks the balance and the places of the copies, and counts the members that have each task.
func reassign(t *rapid.T, parts []Part, candidates []Candidate, standbys, total int) map[Task]int {
	counts, copies := map[Task]int{}, map[string]bool{}
	for i, target := range Assign(parts, candidates, standbys) {
		active := 0
		for task := range target {
			place := fmt.Sprint(task.As(Active), candidates[i].Process)
			counts[task]++
			if copies[place] {
				t.Fatalf("%s is there twice", place)
			}
			copies[place] = true
			if task.Role == Active {
				active++
			}
		}
		if share := total / len(candidates); active < share || active > share+1 {
			t.Fatalf("member %d has %d of %d tasks", i, active, total)
		}
		candidates[i].Current = target
	}
	return counts
}
