package reports

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/internal/capacity"
)

// groupsPerRequest bounds the size of an answer.
const groupsPerRequest = 200

type group struct {
	api.Group
	commits        []capacity.Commit
	commitsUnknown string // Why, if they are.
}

// listGroups returns the groups by their ids, and whether that is all of them.
func (r *Reader) listGroups(ctx context.Context) (groups []*group, all bool) {
	all = r.seesAllGroups(ctx)
	requests := r.forEachNode(func(int32) kmsg.Request { return kmsg.NewPtrListGroupsRequest() })
	askAll(ctx, r, requests, func(node int32, answer *kmsg.ListGroupsResponse, err error) {
		if err == nil {
			err = kerr.ErrorForCode(answer.ErrorCode)
		}
		if err != nil {
			all = false
			r.withhold(api.Withheld{What: "some groups", Why: why(err, "Describe")})
			return
		}
		for _, g := range answer.Groups {
			groups = append(groups, &group{Group: api.Group{
				ID: g.Group, State: cmp.Or(g.GroupState, "Unknown"), Type: cmp.Or(strings.ToLower(g.GroupType), "classic"),
				ProtocolType: g.ProtocolType, Epoch: -1, Coordinator: node, Members: []api.GroupMember{},
				Partitions: []api.GroupPartition{}, Rebalances: []api.Rebalance{}, Departures: []api.Departure{},
			}})
		}
	})
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(groups, func(a, b *group) bool { return a.ID == b.ID }), all
}

// seesAllGroups asks for the user's permissions, because ListGroups silently leaves out what it may not show.
func (r *Reader) seesAllGroups(ctx context.Context) bool {
	request := kmsg.NewPtrDescribeClusterRequest()
	request.IncludeClusterAuthorizedOperations = true
	answer, err := askAny[*kmsg.DescribeClusterResponse](ctx, r, request)
	if err == nil && answer.ClusterAuthorizedOperations&(1<<kmsg.ACLOperationDescribe) != 0 {
		return true
	}
	r.withhold(api.Withheld{
		What: "whether there are more groups", Why: why(cmp.Or(err, error(kerr.ClusterAuthorizationFailed)), "Describe"),
	})
	return false
}

// loadCommits returns where all groups stand, and whether that is known of every one.
func (r *Reader) loadCommits(ctx context.Context) (commits []capacity.Commit, all bool) {
	groups, all := r.listGroups(ctx)
	r.fetchCommits(ctx, groups)
	for _, g := range groups {
		commits, all = append(commits, g.commits...), all && g.commitsUnknown == ""
	}
	return commits, all
}

func (r *Reader) fetchCommits(ctx context.Context, groups []*group) {
	var sharing, others []*group
	for _, g := range groups {
		g.commitsUnknown = errSilent.Error() // Until an answer names it.
		if g.Type == api.ShareGroup {
			sharing = append(sharing, g)
		} else {
			others = append(others, g)
		}
	}
	for some := range slices.Chunk(others, groupsPerRequest) {
		r.fetchOffsets(ctx, some)
	}
	for some := range slices.Chunk(sharing, groupsPerRequest) {
		r.fetchShareOffsets(ctx, some)
	}
	for _, g := range groups {
		if g.commitsUnknown != "" {
			r.withhold(api.Withheld{What: "the offsets", Why: g.commitsUnknown, Groups: []string{g.ID}})
		}
	}
}

// fetchOffsets leaves it to the client to split the request for brokers that take one group at a time.
func (r *Reader) fetchOffsets(ctx context.Context, groups []*group) {
	request := kmsg.NewPtrOffsetFetchRequest()
	for _, g := range groups {
		one := kmsg.NewOffsetFetchRequestGroup()
		one.Group = g.ID
		request.Groups = append(request.Groups, one)
	}
	for _, shard := range r.cluster.RequestSharded(ctx, request) {
		answer, answered := shard.Resp.(*kmsg.OffsetFetchResponse)
		if asked, ok := shard.Req.(*kmsg.OffsetFetchRequest); ok && !answered {
			for _, one := range asked.Groups {
				named(groups, one.Group).answered(cmp.Or(shard.Err, errSilent))
			}
		}
		if !answered {
			continue
		}
		for _, one := range answer.Groups {
			g := named(groups, one.Group)
			g.answered(kerr.ErrorForCode(one.ErrorCode))
			for _, t := range one.Topics {
				for _, p := range t.Partitions {
					g.addCommit(t.Topic, p.Partition, p.Offset, p.ErrorCode)
				}
			}
		}
	}
}

func (r *Reader) fetchShareOffsets(ctx context.Context, groups []*group) {
	requests := atCoordinators(groups, func(ids []string) kmsg.Request {
		request := kmsg.NewPtrDescribeShareGroupOffsetsRequest()
		for _, id := range ids {
			request.Groups = append(request.Groups, kmsg.DescribeShareGroupOffsetsRequestGroup{GroupID: id})
		}
		return request
	})
	askAll(ctx, r, requests, func(_ int32, answer *kmsg.DescribeShareGroupOffsetsResponse, err error) {
		if err != nil {
			return
		}
		for _, one := range answer.Groups {
			g := named(groups, one.GroupID)
			g.answered(kerr.ErrorForCode(one.ErrorCode))
			for _, t := range one.Topics {
				for _, p := range t.Partitions {
					g.addCommit(t.Topic, p.Partition, p.StartOffset, p.ErrorCode)
				}
			}
		}
	})
}

// atCoordinators makes one request for the groups that each broker has listed.
func atCoordinators(groups []*group, request func(ids []string) kmsg.Request) map[int32]kmsg.Request {
	ids, requests := map[int32][]string{}, map[int32]kmsg.Request{}
	for _, g := range groups {
		ids[g.Coordinator] = append(ids[g.Coordinator], g.ID)
	}
	for node := range ids {
		requests[node] = request(ids[node])
	}
	return requests
}

// named searches groups that are in order. For an id that was not asked about, it returns a group that nobody keeps.
func named(groups []*group, id string) *group {
	if i, is := slices.BinarySearchFunc(groups, id, func(g *group, id string) int { return cmp.Compare(g.ID, id) }); is {
		return groups[i]
	}
	return &group{}
}

func (g *group) answered(err error) {
	g.commitsUnknown = ""
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		g.commitsUnknown = why(err, "Describe")
	}
}

func (g *group) addCommit(topic string, partition int32, offset int64, code int16) {
	switch err := kerr.ErrorForCode(code); {
	case errors.Is(err, kerr.UnknownTopicID), errors.Is(err, kerr.UnknownTopicOrPartition): // It has been deleted.
	case err != nil:
		g.commitsUnknown = why(err, "Describe")
	case offset >= 0:
		g.commits = append(g.commits, capacity.Commit{Group: g.ID, Topic: topic, Partition: partition, Offset: offset})
	}
}
