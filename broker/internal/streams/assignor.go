package streams

import (
	"cmp"
	"slices"
)

// AssignorName is that of the one assignor.
const AssignorName = "sticky"

// Candidate is a member as the assignor sees it. The threads of one application instance share a Process.
type Candidate struct {
	Process string
	Current Tasks
}

type assignor struct {
	candidates []Candidate
	targets    []Tasks
	had        map[Task][]int    // The candidates that have each task now.
	processes  map[Task][]string // Those that have been given an active task, or a standby of it.
}

// Assign gives each task to one member, and standbys of those with state to other processes. It evens out the members'
// active tasks. A task stays where it is if it can, or else goes to a standby, since moving state takes long.
func Assign(parts []Part, candidates []Candidate, standbys int) []Tasks {
	a := assignor{candidates, make([]Tasks, len(candidates)), map[Task][]int{}, map[Task][]string{}}
	for i, c := range candidates {
		a.targets[i] = Tasks{}
		for t := range c.Current {
			a.had[t] = append(a.had[t], i)
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	var all, stateful []Task
	for _, part := range parts {
		for index := range part.Tasks {
			all = append(all, Task{part.ID, index, Active})
			if part.Stateful {
				stateful = append(stateful, Task{part.ID, index, Standby})
			}
		}
	}
	// In this order a member that must give up some tasks keeps some of each subtopology.
	slices.SortStableFunc(all, func(a, b Task) int { return cmp.Compare(a.Partition, b.Partition) })
	a.deal(all, len(all), Active, Standby)
	total := len(all)
	for range min(standbys, len(candidates)-1) {
		total += len(stateful)
		a.deal(stateful, total, Standby, Active)
	}
	return a.targets
}

// deal gives tasks to members that have them in one of the roles, up to an even share of total, and the rest to those
// with the fewest.
func (a *assignor) deal(tasks []Task, total int, roles ...Role) {
	share, extra := total/len(a.candidates), total%len(a.candidates)
	tasks = slices.Clone(tasks)
	for _, role := range roles {
		tasks = slices.DeleteFunc(tasks, func(t Task) bool {
			for _, i := range a.had[t.As(role)] {
				if load := len(a.targets[i]); a.fits(i, t) && (load < share || load == share && extra > 0) {
					a.give(i, t)
					if load == share {
						extra--
					}
					return true
				}
			}
			return false
		})
	}
	for _, t := range tasks {
		lightest := -1
		for i := range a.candidates {
			if (lightest < 0 || len(a.targets[i]) < len(a.targets[lightest])) && a.fits(i, t) {
				lightest = i
			}
		}
		if lightest >= 0 {
			a.give(lightest, t)
		}
	}
}

// fits keeps two copies of a task out of one process, which has one folder for its state.
func (a *assignor) fits(i int, t Task) bool {
	return !slices.Contains(a.processes[t.As(Active)], a.candidates[i].Process)
}

func (a *assignor) give(i int, t Task) {
	a.targets[i][t] = 0
	a.processes[t.As(Active)] = append(a.processes[t.As(Active)], a.candidates[i].Process)
}
