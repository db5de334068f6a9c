//go:build unix

package wire

import (
	"fmt"
	"maps"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/integration/kit"
)

type versionRange struct{ min, max int16 }

func rangesIn(resp *kmsg.ApiVersionsResponse) map[kmsg.Key]versionRange {
	ranges := map[kmsg.Key]versionRange{}
	for _, k := range resp.ApiKeys {
		ranges[kmsg.Key(k.ApiKey)] = versionRange{k.MinVersion, k.MaxVersion}
	}
	return ranges
}

func apiVersionsRequest(version int16) *kmsg.ApiVersionsRequest {
	req := kmsg.NewPtrApiVersionsRequest()
	req.Version, req.ClientSoftwareName, req.ClientSoftwareVersion = version, "acceptance", "1.0"
	return req
}

func advertised(e *kit.Env) map[kmsg.Key]versionRange {
	e.T.Helper()
	resp := kit.Do[*kmsg.ApiVersionsResponse](e, 1, apiVersionsRequest(3))
	kit.Code(e.T, "api versions", resp.ErrorCode, nil)
	return rangesIn(resp)
}

// everyVersion runs a subtest for each advertised version of an API, from the given one to the newest that kmsg knows.
func everyVersion(t *testing.T, e *kit.Env, key kmsg.Key, from int16, f func(*testing.T, *kit.Env, int16)) {
	t.Helper()
	r, listed := advertised(e)[key]
	if !listed || r.max < from {
		t.Fatalf("%s is not advertised at version %d or above", key.Name(), from)
	}
	for v := max(from, r.min); v <= min(r.max, key.Request().MaxVersion()); v++ {
		subtest(t, e, fmt.Sprint("v", v), func(t *testing.T, e *kit.Env) { f(t, e, v) })
	}
}

func TestEveryApiVersionsVersionListsTheSameRanges(t *testing.T) {
	e := shared(t)
	want := advertised(e)
	everyVersion(t, e, kmsg.ApiVersions, 0, func(t *testing.T, e *kit.Env, v int16) {
		resp := kit.Do[*kmsg.ApiVersionsResponse](e, 1, apiVersionsRequest(v))
		kit.Code(t, "api versions", resp.ErrorCode, nil)
		if got := rangesIn(resp); !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

// A client newer than the broker opens with a version that the broker cannot parse (KIP-511).
func TestTooNewApiVersionsIsAnsweredAtVersionZeroWithARangeToRetry(t *testing.T) {
	e := shared(t)
	conn := e.Conn(1)
	send(t, conn, encoded(apiVersionsRequest(999), 41))
	id, body := readFrame(t, conn)
	kit.Equal(t, "correlation id", id, 41)
	var fallback kmsg.ApiVersionsResponse
	kit.Must(t, fallback.ReadFrom(body))
	kit.Code(t, "too new a version", fallback.ErrorCode, kerr.UnsupportedVersion)
	offered := rangesIn(&fallback)[kmsg.ApiVersions]
	kit.Equal(t, "range offered", offered, advertised(e)[kmsg.ApiVersions])

	retry := apiVersionsRequest(min(offered.max, kmsg.ApiVersions.Request().MaxVersion()))
	kit.Must(t, conn.Send(retry))
	kit.Code(t, "retry on the same connection", receive[*kmsg.ApiVersionsResponse](t, conn, retry).ErrorCode, nil)
}

// The old ends matter as much as the new: librdkafka turns features off unless certain early versions are listed.
// It stops compressing, for one, when Produce starts above version 0.
func TestAdvertisedRangesCoverWhatClientsNeed(t *testing.T) {
	ranges := advertised(shared(t))
	for _, need := range []struct {
		key      kmsg.Key
		min, max int16
	}{
		{kmsg.ApiVersions, 0, 3},
		{kmsg.Metadata, 0, 12},
		{kmsg.Produce, 0, 11},
		{kmsg.Fetch, 4, 13},
		{kmsg.ListOffsets, 1, 7},
		{kmsg.OffsetForLeaderEpoch, 2, 4},
		{kmsg.InitProducerID, 0, 4},
		{kmsg.CreateTopics, 2, 7},
		{kmsg.FindCoordinator, 0, 4},
		{kmsg.JoinGroup, 0, 5},
		{kmsg.SyncGroup, 0, 3},
		{kmsg.Heartbeat, 0, 3},
		{kmsg.LeaveGroup, 0, 3},
		{kmsg.OffsetCommit, 2, 7},
		{kmsg.OffsetFetch, 1, 7},
	} {
		t.Run(need.key.Name(), func(t *testing.T) {
			if got, listed := ranges[need.key]; !listed || got.min > need.min || got.max < need.max {
				t.Errorf("got %v (listed: %v), want at least versions %d to %d", got, listed, need.min, need.max)
			}
		})
	}
}
