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

func (b *Broker) handleOwn(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
	key, view := kmsg.Key(req.Key()), b.View()
	a := b.server.apis[key]
	if a == nil {
		return nil, fmt.Errorf("%s is not served", key.Name())
	}
	listener, _ := view.Config.Listener(view.Config.InterBrokerListener)
	r := &request{
		Header: protocol.Header{Key: key, Version: req.GetVersion(), ClientID: []byte(protocol.PeerClientID)},
		api:    a, ctx: ctx, view: view,
		conn: &conn{server: b.server, listener: listener, identity: internalIdentity()},
	}
	resp := a.handle(r, req)
	if r.await != nil {
		r.await(ctx)
	}
	return resp, r.fatal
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
