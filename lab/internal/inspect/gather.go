package inspect

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/minikafka/minikafka/broker"
	"github.com/minikafka/minikafka/lab/internal/nodes"
)

// How long a report waits for a broker in another process. A fenced one may well be frozen, and a page asks it
// several questions.
const (
	peerTimeout       = nodes.PeerTimeout
	fencedPeerTimeout = 300 * time.Millisecond
)

// question is something that each broker answers about itself. A broker of this process is called directly. One in
// another process gets a request on its Kafka listener, which holds the question's name on a line and then Q as JSON,
// and it replies with A as JSON.
type question[Q, A any] struct {
	name   string
	answer func(context.Context, *broker.Broker, Q) (A, error)
}

// remoteQuestion is a question as it arrives from another process.
type remoteQuestion interface {
	named() string
	answerJSON(ctx context.Context, b *broker.Broker, text []byte) ([]byte, error)
}

// Answer replies, for one broker, to a node in another process.
func (in *Inspector) Answer(ctx context.Context, b *broker.Broker, request []byte) ([]byte, error) {
	name, text, _ := bytes.Cut(request, []byte("\n"))
	for _, q := range []remoteQuestion{
		askExplain, askDisk, askOutlines, askConfig, askNotices, askLeaderships, askReplica, in.askEvents(),
		askUncommitted, askChange, askProblems,
		askGroups, askGroup, askBacklogs, askHiddenOutput, askShares, in.askActivity(), in.askTrace(),
	} {
		if q.named() == string(name) {
			return q.answerJSON(ctx, b, text)
		}
	}
	return nil, fmt.Errorf("this node makes no report named %.40q", name)
}

func (q question[Q, A]) named() string { return q.name }

func (q question[Q, A]) answerJSON(ctx context.Context, b *broker.Broker, text []byte) ([]byte, error) {
	var about Q
	if err := json.Unmarshal(text, &about); err != nil {
		return nil, err
	}
	answer, err := q.answer(ctx, b, about)
	if err != nil {
		return nil, err
	}
	return json.Marshal(answer)
}

// gather asks every registered broker, through via. It returns the answers in the order of the brokers' ids, and the
// ids of those that gave none. Brokers of this process answer even while they are cut off.
func (q question[Q, A]) gather(ctx context.Context, in *Inspector, via *broker.Broker, about Q,
) (answers []A, silent []int32) {
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	brokers := via.View().SortedBrokers()
	all, failures := make([]A, len(brokers)), make([]error, len(brokers))
	var asking sync.WaitGroup
	for i, b := range brokers {
		asking.Go(func() { all[i], failures[i] = q.ask(ctx, in, via, b.ID, about) })
	}
	asking.Wait()
	for i, err := range failures {
		if err == nil {
			answers = append(answers, all[i])
		} else {
			silent = append(silent, brokers[i].ID)
			in.logger.Debug("a broker is left out of a report", "node", brokers[i].ID, "error", err)
		}
	}
	return answers, silent
}

// ask puts the question to one broker.
func (q question[Q, A]) ask(ctx context.Context, in *Inspector, via *broker.Broker, id int32, about Q,
) (answer A, err error) {
	switch b, inThisProcess := in.nodes.Broker(id); {
	case b != nil:
		return q.answer(ctx, b, about)
	case inThisProcess:
		return answer, fmt.Errorf("node %d is stopped", id)
	case hasTimedOut(ctx, id):
		return answer, fmt.Errorf("node %d has just let a question time out", id)
	}
	if peer := via.View().Brokers[id]; peer != nil && peer.Fenced {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, fencedPeerTimeout)
		defer cancel()
	}
	text, err := json.Marshal(about)
	if err == nil {
		text, err = via.AskPeer(ctx, id, append([]byte(q.name+"\n"), text...))
	}
	if err == nil {
		err = json.Unmarshal(text, &answer)
	} else if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) {
		noteTimeout(ctx, id)
	}
	return answer, err
}
