package group

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"github.com/minikafka/minikafka/broker/internal/shard"
)

// These bound the assignor's work. It runs at once when there has been a change for every so many members and
// partitions, which in a small group is always, and otherwise after an interval. Were it to run for every join, a group
// of n members would cost n² to start.
const (
	workPerChange      = 128
	assignmentInterval = time.Second
)

const topicsChanged = "a subscribed topic was created, deleted or given more partitions"

// setProfile stores what a member says of itself. It returns a cause if the group needs another assignment.
func (g *consumerGroup) setProfile(m *consumerMember, p profile) (cause string) {
	encoded := encodeProfile(p)
	if slices.Equal(encoded, encodeProfile(m.profile)) {
		return ""
	}
	before, assignor := m.profile, g.assignor()
	g.index(m, -1)
	m.profile = p
	g.index(m, 1)
	g.env.Record(shard.Record{Key: g.key(memberProfileKey, m.id), Value: encoded})
	switch {
	case !slices.Equal(p.topics, before.topics) || p.regex != before.regex:
		return "member " + m.id + " changed its subscription"
	case g.assignor() != assignor:
		return "most members now prefer the " + g.assignor() + " assignor"
	}
	return ""
}

// assignor is the one that most members ask for, or else the broker's default.
func (g *consumerGroup) assignor() string {
	return slices.MaxFunc(g.ConsumerAssignors, func(a, b string) int { return g.assignors[a] - g.assignors[b] })
}

// refresh raises the group's epoch if there is a cause or its topics have changed, and lets the target follow.
// Topics are looked at only here, so a change of metadata costs nothing for groups that are idle.
func (g *consumerGroup) refresh(cause string, client Client) {
	catalog := g.Catalog()
	if stale := g.topicsChecked != catalog.Version(); stale || cause != "" {
		g.topicsChecked = catalog.Version()
		g.dropUnusedRegexes()
		if g.resolveRegexes(catalog, client, stale) {
			cause = cmp.Or(cause, "a regular expression matches other topics than before")
		}
		if stale && cause == "" && hashTopics(g.subscribedTopics(), catalog) != g.topicsHash {
			cause = topicsChanged
		}
	}
	if cause != "" {
		g.bumpEpoch(cause)
	}
	changes, work := int(g.epoch-g.targetEpoch), len(g.members)+len(g.owners)
	if changes > 0 && (changes*workPerChange >= work || g.Clock.Since(g.assignedAt) >= assignmentInterval) {
		g.computeTarget(catalog)
	}
}

func (g *consumerGroup) bumpEpoch(cause string) {
	g.epoch++
	g.topicsHash = hashTopics(g.subscribedTopics(), g.Catalog())
	g.storeEpoch()
	g.noteRebalance(g.epoch, cause)
}

// hashTopics sums up all that an assignor sees of the subscribed topics.
func hashTopics(names tally, catalog Catalog) int64 {
	var sum int64
	for name := range names {
		if topic, ok := catalog.Topic(name); ok {
			// With a weak hash such as FNV, the changes of two topics can cancel out in the sum.
			hash := sha256.Sum256(binary.BigEndian.AppendUint32(topic.ID[:], uint32(topic.Partitions)))
			sum += int64(binary.BigEndian.Uint64(hash[:]))
		}
	}
	return sum
}

// resolveRegexes matches new expressions, or all of them, against the topics. It reports whether any result changed.
func (g *consumerGroup) resolveRegexes(catalog Catalog, client Client, all bool) (changed bool) {
	for _, regex := range slices.Sorted(maps.Keys(g.regexes)) {
		before, resolved := g.matches[regex]
		if resolved && !all {
			continue
		}
		matches, err := shard.CompileWhole(regex)
		if err != nil {
			continue // Only a journal from another broker can hold one that we would have refused.
		}
		var names []string
		for name := range catalog.TopicNames() {
			if matches(name) && client.MayDescribe(name) {
				names = append(names, name)
			}
		}
		slices.Sort(names)
		if !resolved || !slices.Equal(names, before) {
			g.matches[regex], changed = names, true
			g.storeMatches(regex, catalog.Version())
		}
	}
	return changed
}

func (g *consumerGroup) dropUnusedRegexes() {
	for regex := range g.matches {
		if g.regexes[regex] == 0 {
			delete(g.matches, regex)
			g.env.Record(shard.Record{Key: g.key(regexKey, regex)})
		}
	}
}

func (g *consumerGroup) computeTarget(catalog Catalog) {
	members := sortedValues(g.members)
	// Static members go first and by instance id, so that the range assignor gives a restarted one the same range.
	slices.SortStableFunc(members, func(a, b *consumerMember) int {
		if a.instanceID == "" || b.instanceID == "" {
			return cmp.Compare(b.instanceID, a.instanceID)
		}
		return cmp.Compare(a.instanceID, b.instanceID)
	})
	candidates := make([]candidate, len(members))
	for i, m := range members {
		candidates[i] = candidate{g.subscriptionOf(m), m.target}
	}
	for i, target := range assign(g.assignor(), candidates, catalog) {
		if m := members[i]; !target.equal(m.target) {
			m.target = target
			g.storeTarget(m)
		}
	}
	g.targetEpoch, g.assignedAt = g.epoch, g.Clock.Now()
	g.storeTargetEpoch()
}
