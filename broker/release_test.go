package broker

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/config"
)

func asRelease(t *testing.T, name config.Release, test func(*fixture)) {
	t.Helper()
	inBubble(t, 1, map[string]string{config.ReleaseKey: string(name)}, test)
}

// offered lists each API with its newest version, and each feature that is on with its level.
func (f *fixture) offered() (apis, features []string) {
	resp := do[*kmsg.ApiVersionsResponse](f.dial(1),
		&kmsg.ApiVersionsRequest{Version: 3, ClientSoftwareName: "test", ClientSoftwareVersion: "1"})
	for _, a := range resp.ApiKeys {
		apis = append(apis, fmt.Sprint(a.ApiKey, ":", a.MaxVersion))
	}
	for _, level := range resp.FinalizedFeatures {
		features = append(features, fmt.Sprint(level.Name, "=", level.MaxVersionLevel))
	}
	return apis, features
}

func TestRelease39OffersWhatKafka391Does(t *testing.T) {
	const want = "0:11 1:17 2:9 3:12 8:9 9:9 10:6 11:9 12:4 13:5 14:5 15:5 16:5 17:1 18:4 19:7 20:6 21:2 22:5 23:4 24:5 " +
		"25:4 26:4 27:1 28:4 29:3 30:3 31:3 32:4 33:2 34:2 35:4 36:2 37:3 38:3 39:2 40:2 41:3 42:2 43:2 44:1 45:0 46:0 " +
		"47:0 48:1 49:1 50:0 51:0 55:2 57:1 60:1 61:0 64:0 65:0 66:1 68:0 69:0 74:0 75:0 80:0 81:0 metadata.version=21"
	asRelease(t, "3.9.1", func(f *fixture) {
		if got := strings.Join(slices.Concat(f.offered()), " "); got != want {
			f.Errorf("got  %s\nwant %s", got, want)
		}
	})
}

// outcomeOf is "closed", "off" or "served".
func (f *fixture) outcomeOf(req kmsg.Request) string {
	resp, err := f.dial(1).Do(f.Context(), req)
	if err != nil {
		return "closed"
	}
	var code int16
	switch resp := resp.(type) {
	case *kmsg.ConsumerGroupHeartbeatResponse:
		code = resp.ErrorCode
	case *kmsg.ShareGroupHeartbeatResponse:
		code = resp.ErrorCode
	case *kmsg.ShareFetchResponse:
		code = resp.ErrorCode
	case *kmsg.DescribeConfigsResponse:
		if resp.Resources[0].ErrorCode == kerr.InvalidRequest.Code {
			return "off"
		}
	}
	if code == kerr.UnsupportedVersion.Code {
		return "off"
	}
	return "served"
}

func TestEachReleaseServesOnlyWhatItHas(t *testing.T) {
	groupSettings := []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: "g"}}
	cases := []struct {
		req            kmsg.Request
		listed, served config.Release // The first that does so.
	}{
		{&kmsg.MetadataRequest{Version: 11}, "2.8", "2.8"},
		{&kmsg.MetadataRequest{Version: 12}, "3.1", "3.1"},
		{&kmsg.DescribeConfigsRequest{Version: 4, Resources: groupSettings}, "2.8", "4.0"},
		{&kmsg.ConsumerGroupHeartbeatRequest{Group: "g"}, "3.7", "4.0"},
		{&kmsg.EndTxnRequest{Version: 5}, "4.0", "4.0"},
		{&kmsg.ShareGroupHeartbeatRequest{Version: 1, GroupID: "g"}, "4.1", "4.2"},
		{&kmsg.ShareFetchRequest{Version: 1}, "4.1", "4.2"},
		{&kmsg.StreamsGroupHeartbeatRequest{Group: "g"}, "4.2", "4.2"},
	}
	for _, name := range config.Releases() {
		asRelease(t, name, func(f *fixture) {
			for _, c := range cases {
				want := "served"
				if name.Before(c.listed) {
					want = "closed"
				} else if name.Before(c.served) {
					want = "off"
				}
				if got := f.outcomeOf(c.req); got != want {
					f.Errorf("%s: %T version %d is %s, want %s", name, c.req, c.req.GetVersion(), got, want)
				}
			}
			_, features := f.offered()
			if slices.Contains(features, "transaction.version=2") == name.Before("4.0") {
				f.Errorf("%s has the features %v", name, features)
			}
		})
	}
}
