package group

import (
	"fmt"
	"runtime"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// BenchmarkStabilize starts groups from nothing until they are stable, with two partitions for each member.
// Neither the time nor the memory for each member should grow with the number of members or of groups.
func BenchmarkStabilize(b *testing.B) {
	for _, protocol := range []struct {
		name      string
		stabilize func(b *testing.B, w *world, group string, members int)
	}{{"classic", stabilizeClassic}, {"consumer", stabilizeConsumers}} {
		for _, size := range []struct{ groups, members int }{{100, 2}, {1000, 2}, {1, 100}, {1, 500}, {1, 2500}} {
			b.Run(fmt.Sprintf("%s/groups=%d/members=%d", protocol.name, size.groups, size.members), func(b *testing.B) {
				var heldBytes int64
				for b.Loop() {
					before := liveBytes(b)
					w := newWorld()
					w.setTopic("t", int32(2*size.members))
					for g := range size.groups {
						protocol.stabilize(b, w, fmt.Sprint(g), size.members)
					}
					w.journal.Forget()
					heldBytes = liveBytes(b) - before
					w.Close()
				}
				members := float64(size.groups * size.members)
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N)/members, "µs/member")
				b.ReportMetric(float64(heldBytes)/members, "live-B/member")
			})
		}
	}
}

func liveBytes(b *testing.B) int64 {
	b.StopTimer()
	defer b.StartTimer()
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // Stopped timers and finished goroutines let go a cycle late.
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func stabilizeConsumers(b *testing.B, w *world, group string, n int) {
	members := make([]*fakeConsumer, n)
	for i := range members {
		members[i] = newFakeConsumer(group, fmt.Sprint(i), "t")
	}
	w.stabilize(b, members)
}

// stabilizeClassic takes two generations: the first member's own, and one that waits for all who were invited.
func stabilizeClassic(b *testing.B, w *world, group string, n int) {
	metadata := (&kmsg.ConsumerMemberMetadata{Topics: []string{"t"}}).AppendTo(nil)
	join := func(id, protocol string) *kmsg.JoinGroupResponse {
		return w.Join(b.Context(), clientNamed("c"), &kmsg.JoinGroupRequest{
			Version: 9, Group: group, MemberID: id, ProtocolType: consumerProtocolType,
			SessionTimeoutMillis: 45_000, RebalanceTimeoutMillis: 45_000,
			Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "range", Metadata: metadata}, {Name: protocol}},
		})
	}
	ids := make([]string, n)
	for i := range ids {
		ids[i] = join("", "first").MemberID
	}
	join(ids[0], "first")
	var members sync.WaitGroup
	for _, id := range ids {
		members.Go(func() {
			joined := join(id, "second")
			req := &kmsg.SyncGroupRequest{Group: group, MemberID: id, Generation: joined.Generation}
			for _, m := range joined.Members {
				req.GroupAssignment = append(req.GroupAssignment,
					kmsg.SyncGroupRequestGroupAssignment{MemberID: m.MemberID, MemberAssignment: metadata})
			}
			if synced := w.Sync(b.Context(), req); len(synced.MemberAssignment) == 0 {
				b.Errorf("no assignment after errors %d and %d", joined.ErrorCode, synced.ErrorCode)
			}
		})
	}
	members.Wait()
}
