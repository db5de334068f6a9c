package group

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"github.com/minikafka/minikafka/broker/internal/shard"
)

var topicNames = []string{"t", "u", "v"}

func drawTopics(t *rapid.T) []string {
	return sortedSet(rapid.SliceOfN(rapid.SampledFrom(topicNames), 1, 3).Draw(t, "topics"))
}

// Whatever members, topics and coordinators do, no partition is read twice, a reload changes nothing, and the group
// ends with every partition read once.
func TestConsumerGroupKeepsItsPromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld()
		defer w.Close()
		members := map[string]*fakeConsumer{}
		pick := func(t *rapid.T) *fakeConsumer {
			id := rapid.SampledFrom([]string{"a", "b", "c", "d"}).Draw(t, "member")
			if members[id] == nil {
				members[id] = newFakeConsumer("g", id, drawTopics(t)...)
			}
			return members[id]
		}
		beat := func(t *rapid.T, c *fakeConsumer) {
			if resp := c.beat(w, rapid.Bool().Draw(t, "slow")); resp.ErrorCode != 0 {
				t.Fatalf("%s got error %d", c.MemberID, resp.ErrorCode)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"beat": func(t *rapid.T) { beat(t, pick(t)) },
			"resubscribe": func(t *rapid.T) {
				c := pick(t)
				c.SubscribedTopicNames = drawTopics(t)
				c.ServerAssignor = new(rapid.SampledFrom([]string{"uniform", "range"}).Draw(t, "assignor"))
				beat(t, c)
			},
			"leave": func(t *rapid.T) {
				c := pick(t)
				c.MemberEpoch = leaveEpoch
				c.beat(w, false)
				delete(members, c.MemberID)
			},
			"grow or delete a topic": func(t *rapid.T) {
				name := rapid.SampledFrom(topicNames).Draw(t, "topic")
				topic, _ := w.catalog.Load().Topic(name)
				w.setTopic(name, (topic.Partitions+3)%12)
			},
			"compact and fail over": func(t *rapid.T) {
				before, _ := w.DescribeConsumer(context.Background(), "g")
				w.journal.Compact()
				w.failOver()
				if after, _ := w.DescribeConsumer(context.Background(), "g"); !reflect.DeepEqual(before, after) {
					t.Fatalf("the group was %+v and is now %+v", before, after)
				}
			},
			"": func(t *rapid.T) { readers(t, members) },
		})
		if len(members) > 0 {
			w.stabilize(t, sortedValues(members))
			checkCovered(t, w.catalog.Load(), members)
		}
	})
}

// readers fails if two members may be reading one partition.
func readers(t *rapid.T, members map[string]*fakeConsumer) map[partition]*fakeConsumer {
	byPartition := map[partition]*fakeConsumer{}
	for _, c := range members {
		for p := range ownedIn(&heartbeatRequest{Topics: slices.Concat(c.Topics, c.granted)}) {
			if other := byPartition[p]; other != nil {
				t.Fatalf("%s and %s both have %v", c.MemberID, other.MemberID, p)
			}
			byPartition[p] = c
		}
	}
	return byPartition
}

func checkCovered(t *rapid.T, catalog *fakeCatalog, members map[string]*fakeConsumer) {
	byPartition := readers(t, members)
	for _, c := range members {
		for _, name := range c.SubscribedTopicNames {
			topic := catalog.topics[name]
			for index := range topic.Partitions {
				if r := byPartition[partition{topic.ID, index}]; r == nil || !slices.Contains(r.SubscribedTopicNames, name) {
					t.Fatalf("%s/%d is not read by a subscriber", name, index)
				}
			}
		}
	}
}

func TestTwoTopicsThatGrowAtOnceDoNotHideEachOther(t *testing.T) {
	catalog, seen := new(fakeCatalog).with("t", 1).with("u", 1), map[int64]bool{}
	for i := range int32(144) {
		seen[hashTopics(tally{"t": 1, "u": 1}, catalog.with("t", 1+i/12).with("u", 1+i%12))] = true
	}
	if len(seen) != 144 {
		t.Errorf("144 pairs of partition counts have %d hashes", len(seen))
	}
}

func TestUniformAssignorIsBalancedAndSticky(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		catalog := &fakeCatalog{}
		for _, name := range topicNames {
			catalog = catalog.with(name, rapid.Int32Range(1, 20).Draw(t, "partitions"))
		}
		alike := rapid.Bool().Draw(t, "all subscribe alike")
		var candidates []candidate
		for range rapid.IntRange(1, 8).Draw(t, "members") {
			newcomer := candidate{topics: topicNames}
			if !alike {
				newcomer.topics = drawTopics(t)
			}
			candidates = append(candidates, newcomer)
			targets := assign("uniform", candidates, catalog)
			checkBalanced(t, catalog, candidates, targets)
			for i, target := range targets {
				for p := range target {
					if alike && i < len(targets)-1 && !candidates[i].current.has(p) {
						t.Fatalf("%v moved to member %d, who is not the newcomer", p, i)
					}
				}
				candidates[i].current = target
			}
			if again := assign("uniform", candidates, catalog); !slices.EqualFunc(again, targets, maps.Equal) {
				t.Fatalf("with no change, %v became %v", targets, again)
			}
		}
	})
}

func checkBalanced(t *rapid.T, catalog Catalog, candidates []candidate, targets []partitionSet) {
	for i, target := range targets {
		for topic := range target.named(catalog) {
			for j, other := range candidates {
				if slices.Contains(other.topics, topic.Name) && len(targets[j])+1 < len(target) {
					t.Fatalf("member %d could relieve member %d in %v", j, i, targets)
				}
			}
		}
	}
}

// Whatever a record holds, replaying it gives an error or a group that can be shown.
func FuzzReplay(f *testing.F) {
	w := newWorld()
	w.setTopic("t", 2)
	w.Join(f.Context(), clientNamed("a"), &kmsg.JoinGroupRequest{
		Group: "g", ProtocolType: "consumer", SessionTimeoutMillis: 10_000,
		Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "range", Metadata: new(kmsg.ConsumerMemberMetadata).AppendTo(nil)}},
	})
	c := newFakeConsumer("g", "b")
	c.SubscribedTopicRegex = new("t.*")
	c.beat(w, false)
	_, _ = w.ShareHeartbeat(f.Context(), clientNamed("c"), &kmsg.ShareGroupHeartbeatRequest{GroupID: "s", MemberID: "c", SubscribedTopicNames: []string{"t"}})
	_, _, _ = w.StreamsHeartbeat(f.Context(), clientNamed("d"), newStreamsJoin("app", "d", "p"))
	w.Commit(f.Context(), Commit{Group: "h", Generation: -1, Offsets: []Offset{{TopicPartition: TopicPartition{"t", 0}}}})
	w.Close()
	for _, batch := range w.journal.Batches() {
		for _, r := range batch.Records {
			f.Add(r.Key, r.Value)
		}
	}
	f.Fuzz(func(t *testing.T, key, value []byte) {
		m := &machine{Options: &w.options}
		if m.Replay(shard.Batch{Records: []shard.Record{{Key: key, Value: value}}}) != nil {
			return
		}
		for id, g := range m.groups {
			if g.membership != nil && g.view().ID != id {
				t.Errorf("group %q is kept as %q", g.id, id)
			}
		}
	})
}
