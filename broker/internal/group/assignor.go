package group

import (
	"cmp"
	"slices"
)

// rangeAssignor is the name of the one assignor besides "uniform".
const rangeAssignor = "range"

// candidate is a member as an assignor sees it.
type candidate struct {
	topics  []string
	current partitionSet
}

// demand is a topic with its subscribers, as indexes of candidates in rising order.
type demand struct {
	Topic
	subscribers []int
}

// assign gives each partition of each subscribed topic to one of its subscribers.
func assign(assignor string, candidates []candidate, catalog Catalog) []partitionSet {
	subscribers := map[string][]int{}
	targets := make([]partitionSet, len(candidates))
	for i, c := range candidates {
		targets[i] = partitionSet{}
		for _, name := range c.topics {
			subscribers[name] = append(subscribers[name], i)
		}
	}
	var demands []demand
	for name, members := range subscribers {
		if topic, ok := catalog.Topic(name); ok {
			demands = append(demands, demand{topic, members})
		}
	}
	// Topics with few subscribers leave the least choice, so they go first.
	slices.SortFunc(demands, func(a, b demand) int {
		return cmp.Or(len(a.subscribers)-len(b.subscribers), cmp.Compare(a.Name, b.Name))
	})
	if assignor == rangeAssignor {
		assignRanges(demands, targets)
	} else {
		assignUniformly(demands, candidates, targets)
	}
	return targets
}

// assignRanges cuts each topic into one run of partitions for each subscriber. Topics of equal size are cut alike,
// so a member that joins two of them sees the same keys in both.
func assignRanges(demands []demand, targets []partitionSet) {
	for _, d := range demands {
		share, extra := int(d.Partitions)/len(d.subscribers), int(d.Partitions)%len(d.subscribers)
		start := func(rank int) int32 { return int32(rank*share + min(rank, extra)) }
		for rank, member := range d.subscribers {
			for index := start(rank); index < start(rank+1); index++ {
				targets[member][partition{d.ID, index}] = 0
			}
		}
	}
}

// assignUniformly evens out the members' totals, and moves as little as it can: a move stops a partition for a while.
func assignUniformly(demands []demand, candidates []candidate, targets []partitionSet) {
	kept := keepCurrent(demands, candidates)
	if len(demands) > 0 && len(demands[0].subscribers) == len(candidates) {
		trimToQuotas(demands, kept)
	}
	owners := map[partition]int{}
	for member, partitions := range kept {
		for _, p := range partitions {
			targets[member][p], owners[p] = 0, member
		}
	}
	for _, d := range demands {
		handOut(d, owners, targets)
	}
	for moved := true; moved; {
		moved = false
		for _, d := range demands {
			moved = level(d, owners, targets) || moved
		}
	}
}

// keepCurrent lists, for each member, the partitions that it has and may keep.
func keepCurrent(demands []demand, candidates []candidate) [][]partition {
	byID := make(map[[16]byte]demand, len(demands))
	for _, d := range demands {
		byID[d.ID] = d
	}
	kept := make([][]partition, len(candidates))
	for member, c := range candidates {
		for p := range c.current {
			d := byID[p.topicID]
			if _, subscribes := slices.BinarySearch(d.subscribers, member); subscribes && p.index < d.Partitions {
				kept[member] = append(kept[member], p)
			}
		}
		slices.SortFunc(kept[member], comparePartitions)
	}
	return kept
}

// trimToQuotas is for the usual case, in which all subscribe to everything and so each member's share is known.
func trimToQuotas(demands []demand, kept [][]partition) {
	total := 0
	for _, d := range demands {
		total += int(d.Partitions)
	}
	share, extra := total/len(kept), total%len(kept)
	for member, partitions := range kept {
		quota := share
		if len(partitions) > share && extra > 0 {
			quota, extra = share+1, extra-1
		}
		kept[member] = partitions[:min(quota, len(partitions))]
	}
}

// handOut gives each free partition of a topic to the subscriber that has the fewest, as water fills a basin.
func handOut(d demand, owners map[partition]int, targets []partitionSet) {
	queue := slices.Clone(d.subscribers)
	slices.SortStableFunc(queue, func(a, b int) int { return len(targets[a]) - len(targets[b]) })
	next := 0
	for index := range d.Partitions {
		p := partition{d.ID, index}
		if _, taken := owners[p]; taken {
			continue
		}
		member := queue[next]
		targets[member][p], owners[p] = 0, member
		next++
		if next == len(queue) || len(targets[queue[next]]) >= len(targets[member]) {
			next = 0
		}
	}
}

// level moves partitions of a topic to its lightest subscriber, from owners that have at least two more.
func level(d demand, owners map[partition]int, targets []partitionSet) (moved bool) {
	lightest := func() int {
		return slices.MinFunc(d.subscribers, func(a, b int) int { return len(targets[a]) - len(targets[b]) })
	}
	to := lightest()
	for index := range d.Partitions {
		p := partition{d.ID, index}
		if from := owners[p]; len(targets[from]) > len(targets[to])+1 {
			delete(targets[from], p)
			targets[to][p], owners[p] = 0, to
			to, moved = lightest(), true
		}
	}
	return moved
}
