package broker

// ApiVersions, versions 0 to 5.

import (
	"maps"
	"regexp"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var softwareName = regexp.MustCompile(`^[a-zA-Z0-9](?:[a-zA-Z0-9.-]*[a-zA-Z0-9])?$`)

func apiVersions(r *request, req *kmsg.ApiVersionsRequest) kmsg.Response {
	if r.Version > r.maxVersionOf(r.api) {
		return apiVersionsTooNew(r)
	}
	resp := req.ResponseKind().(*kmsg.ApiVersionsResponse)
	resp.FinalizedFeaturesEpoch = -1
	if err := checkAPIVersions(r, req); err != nil {
		resp.ErrorCode = err.Code
		return resp
	}
	table := r.door.apis
	for _, key := range slices.Sorted(maps.Keys(table)) {
		offered := r.versionsOf(table[key])
		if table[key].public() && offered.MaxVersion >= 0 {
			resp.ApiKeys = append(resp.ApiKeys, offered)
		}
	}
	resp.FinalizedFeaturesEpoch = int64(r.view.Index)
	listFeatures(resp, r.features())
	return resp
}

func checkAPIVersions(r *request, req *kmsg.ApiVersionsRequest) *kerr.Error {
	if req.Version >= 3 &&
		(!softwareName.MatchString(req.ClientSoftwareName) || !softwareName.MatchString(req.ClientSoftwareVersion)) {
		return kerr.InvalidRequest
	}
	// From version 5 a client may say whom it expects here, in case the address has passed to another node (KIP-1242).
	switch {
	case req.Version < 5 || req.ClusterID == nil && req.NodeID == -1:
		return nil
	case req.ClusterID == nil || req.NodeID == -1:
		return kerr.InvalidRequest
	case *req.ClusterID != r.view.ClusterID || req.NodeID != r.view.Config.NodeID:
		return kerr.RebootstrapRequired
	}
	return nil
}

// apiVersionsTooNew is in version 0, which every client reads, and gives the range to try again with (KIP-511).
func apiVersionsTooNew(r *request) kmsg.Response {
	return &kmsg.ApiVersionsResponse{
		ErrorCode: kerr.UnsupportedVersion.Code, ApiKeys: []kmsg.ApiVersionsResponseApiKey{r.versionsOf(r.api)},
	}
}

// public is false for the requests that only nodes send to each other.
func (a *api) public() bool { return a.key <= kmsg.MaxKey }

func (r *request) versionsOf(a *api) kmsg.ApiVersionsResponseApiKey {
	return kmsg.ApiVersionsResponseApiKey{ApiKey: a.key.Int16(), MinVersion: a.minVersion, MaxVersion: r.maxVersionOf(a)}
}
