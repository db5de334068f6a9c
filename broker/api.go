package broker

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

// api is one row of a dispatch table.
type api struct {
	key        kmsg.Key
	minVersion int16
	maxVersion int16
	needs      access
	newRequest func() kmsg.Request
	handle     func(*request) outcome
	latency    *histogram // Set by the door.
}

// requestPointer is a pointer to one of kmsg's requests.
type requestPointer[Req any] interface {
	*Req
	kmsg.Request
	Default()
}

// serve makes a row for a handler that always replies.
func serve[Req any, Ptr requestPointer[Req]](
	minVersion, maxVersion int16, needs access, handle func(*request, Ptr) kmsg.Response,
) api {
	return serveOutcome(minVersion, maxVersion, needs, func(r *request, req Ptr) outcome {
		return replyWith(handle(r, req))
	})
}

// serveOutcome makes a row for a handler that may also wait, stay silent or hang up.
func serveOutcome[Req any, Ptr requestPointer[Req]](
	minVersion, maxVersion int16, needs access, handle func(*request, Ptr) outcome,
) api {
	return api{
		key: kmsg.Key(Ptr(nil).Key()), minVersion: minVersion, maxVersion: maxVersion, needs: needs,
		newRequest: func() kmsg.Request { return Ptr(new(Req)) },
		handle:     func(r *request) outcome { return handle(r, r.body.(Ptr)) },
	}
}

// servePrivate makes a row for a request that only other nodes may send. An error ends the connection.
func servePrivate(key kmsg.Key, handle func(r *request, body []byte) ([]byte, error)) api {
	return api{
		key: key, needs: onCluster(kmsg.ACLOperationClusterAction),
		newRequest: func() kmsg.Request { return &protocol.Private{API: key} },
		handle: func(r *request) outcome {
			if err := r.checkPeer(); err != nil {
				return hangUp(err)
			}
			body, err := handle(r, r.body.(*protocol.Private).Body)
			if err != nil {
				return hangUp(err)
			}
			return replyWith(&protocol.Private{API: key, Body: body})
		},
	}
}

func (a *api) decode(
	ctx context.Context, from *protocol.Reader, version int16, body []byte,
) (req kmsg.Request, err error) {
	req = a.newRequest()
	if a.key == kmsg.ApiVersions && version > a.maxVersion {
		return req, nil // Its handler names the versions that we can read.
	}
	if version < a.minVersion || version > a.maxVersion {
		return nil, fmt.Errorf("only versions %d to %d are served", a.minVersion, a.maxVersion)
	}
	req.SetVersion(version)
	if req.IsFlexible() {
		if body, err = protocol.SkipTags(body); err != nil {
			return nil, err
		}
	}
	if err := from.Decode(ctx, req, body); err != nil {
		return nil, err
	}
	return req, checkRepeats(req)
}
