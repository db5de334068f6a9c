package streams

import (
	"cmp"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Role is what a member does with a task.
type Role int8

// The roles, in the order of the protocol's lists. The assignor hands out no Warmup, as Kafka's does not.
const (
	Active  Role = iota // It processes the records.
	Standby             // It keeps a copy of the state.
	Warmup
)

// Task is one partition's worth of a subtopology, in one role.
type Task struct {
	Subtopology string
	Partition   int32
	Role        Role
}

// As is the same task in a role.
func (t Task) As(role Role) Task { return Task{t.Subtopology, t.Partition, role} }

// Tasks maps each task of a member to the epoch in which the member got it. In a target the epochs are unused.
type Tasks map[Task]int32

// TasksOf reads the protocol's lists, one for each role.
func TasksOf(lists ...[]kmsg.TaskIDs) Tasks {
	tasks := Tasks{}
	for role, list := range lists {
		for _, ids := range list {
			for _, index := range ids.Partitions {
				tasks[Task{ids.SubtopologyID, index, Role(role)}] = 0
			}
		}
	}
	return tasks
}

// Equal compares the tasks, and not their epochs.
func (ts Tasks) Equal(other Tasks) bool {
	return maps.EqualFunc(ts, other, func(_, _ int32) bool { return true })
}

// List gives those of one role, in order. It is never nil, which in a reply means "unchanged".
func (ts Tasks) List(role Role) []kmsg.TaskIDs {
	list := []kmsg.TaskIDs{}
	for _, t := range slices.SortedFunc(maps.Keys(ts), func(a, b Task) int {
		return cmp.Or(cmp.Compare(a.Subtopology, b.Subtopology), cmp.Compare(a.Partition, b.Partition))
	}) {
		if t.Role != role {
			continue
		}
		if len(list) == 0 || list[len(list)-1].SubtopologyID != t.Subtopology {
			list = append(list, kmsg.TaskIDs{SubtopologyID: t.Subtopology})
		}
		last := &list[len(list)-1]
		last.Partitions = append(last.Partitions, t.Partition)
	}
	return list
}

// Assignment gives the lists of all roles.
func (ts Tasks) Assignment() kmsg.StreamsAssignment {
	return kmsg.StreamsAssignment{
		ActiveTasks: ts.List(Active), StandbyTasks: ts.List(Standby), WarmupTasks: ts.List(Warmup),
	}
}
