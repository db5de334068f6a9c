package broker

// UpdateFeatures, versions 0 to 2, and the features that ApiVersions lists.

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

// feature is a cluster-wide switch that clients and tools look for (KIP-584). Level 0 is off.
type feature struct {
	name                   string
	lowest, level, highest int16
}

// The features that other files ask about.
const (
	raftFeature     = "kraft.version"
	consumerFeature = "group.version"
	eligibleFeature = "eligible.leader.replicas.version"
	shareFeature    = "share.version"
)

// features are those that the sender of a request meets.
func (r *request) features() []feature {
	if older := r.imitated(); older != nil {
		return older.features
	}
	return latestFeatures
}

// checkFeature refuses a request for a feature that is off. Some releases list its APIs all the same.
func (r *request) checkFeature(name string) error {
	older := r.imitated()
	if older == nil || slices.ContainsFunc(older.features, func(f feature) bool { return f.name == name && f.level > 0 }) {
		return nil
	}
	return protocol.Errorf(kerr.UnsupportedVersion,
		"%s is off in Kafka %s, which --kafka-version asks for", name, older.name)
}

func listFeatures(resp *kmsg.ApiVersionsResponse, features []feature) {
	for _, f := range features {
		if f.lowest > 0 || resp.Version >= 4 { // Older clients fail on a range that begins at 0.
			resp.SupportedFeatures = append(resp.SupportedFeatures,
				kmsg.ApiVersionsResponseSupportedFeature{Name: f.name, MinVersion: f.lowest, MaxVersion: f.highest})
		}
		if f.level > 0 {
			resp.FinalizedFeatures = append(resp.FinalizedFeatures,
				kmsg.ApiVersionsResponseFinalizedFeature{Name: f.name, MinVersionLevel: f.level, MaxVersionLevel: f.level})
		}
	}
}

// latestFeatures have the ranges and the levels of a new Kafka 4.4 with a static quorum.
var latestFeatures = []feature{
	{"metadata.version", 7, 33, 33},
	{raftFeature, 0, 0, 1},           // KIP-853.
	{consumerFeature, 0, 1, 1},       // KIP-848.
	{"transaction.version", 0, 2, 2}, // KIP-890.
	{eligibleFeature, 0, 1, 1},       // KIP-966.
	{"streams.version", 0, 1, 1},     // KIP-1071.
	{shareFeature, 0, 2, 2},          // KIP-932, and KIP-1191 at level 2.
}

// updateFeatures accepts only the levels that are in force, which is all that a script that turns features on asks for.
func updateFeatures(r *request, req *kmsg.UpdateFeaturesRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.UpdateFeaturesResponse)
	var err error
	if !r.may(clusterResource) {
		err = kerr.ClusterAuthorizationFailed
	}
	for _, u := range req.FeatureUpdates {
		err = cmp.Or(err, checkFeatureUpdate(u, r.features()))
		resp.Results = append(resp.Results, kmsg.UpdateFeaturesResponseResult{Feature: u.Feature})
	}
	if err != nil {
		resp.ErrorCode, resp.ErrorMessage, resp.Results = protocol.Code(err), protocol.Message(err), nil
	}
	return resp
}

func checkFeatureUpdate(u kmsg.UpdateFeaturesRequestFeatureUpdate, features []feature) error {
	i := slices.IndexFunc(features, func(f feature) bool { return f.name == u.Feature })
	if i < 0 {
		return protocol.Errorf(kerr.InvalidUpdateVersion, "there is no feature %.100q", u.Feature)
	}
	if u.MaxVersionLevel != features[i].level {
		return protocol.Errorf(kerr.InvalidUpdateVersion,
			"%s is at level %d, and minikafka cannot change the level of a feature", u.Feature, features[i].level)
	}
	return nil
}
