package replication

import (
	"context"
	"encoding/json"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/protocol"
	"github.com/minikafka/minikafka/replication/internal/controller"
)

// followWait is how long the controller holds a broker's request for metadata while there is nothing new.
const followWait = 5 * time.Second

// Serve answers the body of a KeyControl request. conn must be a context that ends when the connection closes.
func (v *Voter) Serve(conn context.Context, body []byte) ([]byte, error) {
	var req request
	if err := json.Unmarshal(body, &req); err != nil {
		return nil, err
	}
	return json.Marshal(v.handle(conn, &req))
}

func (v *Voter) handle(ctx context.Context, req *request) *response {
	resp := &response{}
	err := checkCluster(v.clusterID(), req)
	switch {
	case err != nil:
	case req.Heartbeat:
		resp.SessionMs = v.config.Replication.SessionTimeout.Milliseconds()
		err = v.heartbeat(ctx, req)
	case req.OnceApplied > 0:
		v.quorum.Hear(req.OnceApplied)
	case req.Follow:
		err = v.follow(ctx, req, resp)
	case req.Admin != nil:
		err = v.administer(ctx, req.Admin, resp)
	case req.Register != nil, req.Leave, req.Proposals != nil, req.ProducerIDs:
		if req.Register != nil && !req.Register.CleanShutdown {
			v.awaitRollCall(ctx, req.Node)
		}
		err = v.commit(ctx, resp, func(d *controller.Decision) error { return v.consider(d, req, resp) })
	}
	resp.Status, resp.Code, resp.Message = v.quorum.Status(), protocol.Code(err), protocol.Message(err)
	return resp
}

// commit is decide for a request that the decision may refuse.
func (v *Voter) commit(ctx context.Context, resp *response, decide func(*controller.Decision) error) error {
	var refusal error
	image, err := v.decide(ctx, func(d *controller.Decision) {
		if d.ClusterID == "" { // In the same entry as the first registration, which saves a new cluster two syncs.
			d.Edit(metadata.Edit{ClusterID: v.newClusterID()})
		}
		refusal = decide(d)
	})
	if err != nil {
		return err
	}
	if resp.BrokerEpoch != 0 { // A broker has registered. Only now does the image show a sole voter that it must watch.
		v.sessions.wake.raise()
	}
	resp.Index = image.Index
	return refusal
}

func (v *Voter) consider(d *controller.Decision, req *request, resp *response) (err error) {
	if req.Register != nil {
		if err := checkCluster(d.ClusterID, req); err != nil { // The voter may have learnt its id just now.
			return err
		}
		if resp.BrokerEpoch, err = d.Register(*req.Register); err != nil {
			return err
		}
		v.sessions.registered(req.Node, resp.BrokerEpoch)
	} else if err := controller.CheckBroker(d.Image, req.Node, req.BrokerEpoch); err != nil {
		return err
	}
	for _, p := range req.Proposals {
		d.Consider(req.Node, p)
	}
	if req.Leave {
		d.Fence(req.Node, req.BrokerEpoch, true, "is shutting down")
	}
	if req.ProducerIDs {
		resp.FirstProducerID = d.AllocateProducerIDs()
	}
	return nil
}

func (v *Voter) administer(ctx context.Context, e *envelope, resp *response) error {
	req := kmsg.RequestForKey(e.Key)
	if req == nil {
		return protocol.Errorf(kerr.InvalidRequest, "there is no API with the key %d", e.Key)
	}
	req.SetVersion(e.Version)
	if err := req.ReadFrom(e.Body); err != nil {
		return protocol.Errorf(kerr.InvalidRequest, "a forwarded request is malformed: %v", err)
	}
	if describe, ok := req.(*kmsg.DescribeQuorumRequest); ok {
		if !v.quorum.Status().Leading {
			return kerr.NotController
		}
		resp.Admin = v.DescribeQuorum(ctx, describe).AppendTo(nil)
		return nil
	}
	return v.commit(ctx, resp, func(d *controller.Decision) error {
		answer, err := d.Answer(req)
		if err == nil {
			resp.Admin = answer.AppendTo(nil)
		}
		return err
	})
}

// follow sends a broker what has been committed since its image.
func (v *Voter) follow(ctx context.Context, req *request, resp *response) (err error) {
	if !v.quorum.Status().Leading {
		return kerr.NotController
	}
	image, changed := v.quorum.Image()
	if image.Index <= req.Index {
		select {
		case <-changed:
			image = v.Image()
		case <-time.After(followWait):
		case <-ctx.Done():
		}
	}
	if v.leadsFromOlderCopy() { // A broker that saw the lost entries would delete what the image lacks.
		if err := v.checkRun(image, req); err != nil {
			return err
		}
	}
	switch {
	case image.Index <= req.Index:
	case req.inProcess:
		resp.image = image
	default:
		resp.Entries = v.quorum.Since(req.Index)
		if resp.Entries == nil {
			resp.Snapshot, err = image.Encode()
		}
	}
	return err
}
