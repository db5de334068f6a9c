package broker

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/protocol"
)

// Send gives a request to a broker of the cluster with this broker's own rights, at the version set on it.
// A request to this broker does not touch the network. It serves every API but Fetch and those of a login.
func (b *Broker) Send(ctx context.Context, id int32, req kmsg.Request) (kmsg.Response, error) {
	if id == b.id {
		return b.handleOwn(ctx, req)
	}
	peer := b.View().Brokers[id]
	if peer == nil {
		return nil, protocol.Errorf(kerr.BrokerNotAvailable, "no broker %d is registered", id)
	}
	return b.peers.Do(ctx, peer.PeerAddr, req)
}

// handleOwn takes a request of this broker through its own door.
func (b *Broker) handleOwn(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
	key, door, settings := kmsg.Key(req.Key()), b.server.door, b.node.Config()
	a := door.apis[key]
	if a == nil || key == kmsg.Fetch || key == kmsg.SASLHandshake || key == kmsg.SASLAuthenticate {
		return nil, fmt.Errorf("a broker cannot send %s to itself", key.Name())
	}
	listener, _ := settings.Listener(settings.InterBrokerListener)
	r := &request{
		Key: key, Version: req.GetVersion(), ClientID: protocol.PeerClientID, body: req,
		api: a, caller: &caller{listener: listener}, ctx: ctx,
	}
	defer r.release()
	o := door.enter(r)
	if o.pending != nil {
		door.complete(ctx, &o)
	}
	if o.withheld {
		return nil, o.hangUp
	}
	return o.reply, o.hangUp
}

// AskPeer puts a question in JSON to the Options.Report of a broker, which may be this one.
func (b *Broker) AskPeer(ctx context.Context, id int32, question []byte) ([]byte, error) {
	resp, err := b.Send(ctx, id, &protocol.Private{API: protocol.KeyReport, Body: question})
	if err != nil {
		return nil, err
	}
	return resp.(*protocol.Private).Body, nil
}

func (b *Broker) report(r *request, question []byte) ([]byte, error) {
	if b.node.options.Report == nil {
		return nil, errors.New("this node makes no reports")
	}
	return b.node.options.Report(r.ctx, question)
}

// forward has the controller decide on a request, if the client passes the API's check on the cluster.
func (b *Broker) forward(r *request, req kmsg.Request, timeoutMs int32) (kmsg.Response, error) {
	if !r.may(clusterResource) {
		return nil, kerr.ClusterAuthorizationFailed
	}
	ctx, cancel := r.within(timeoutMs)
	defer cancel()
	return b.member.Forward(ctx, req)
}
