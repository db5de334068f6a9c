package lab

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/minikafka/minikafka/broker"
)

// How long a report waits for a broker in another process. A fenced one may well be frozen, and a page asks it
// several questions.
const (
	peerTimeout       = 3 * time.Second
	fencedPeerTimeout = 300 * time.Millisecond
)

// inquiry is a question that each broker answers about itself. Between processes, Q and A travel as JSON.
type inquiry[Q, A any] struct {
	name   string
	answer func(context.Context, *broker.Broker, Q) (A, error)
}

// answerer is an inquiry as a peer receives it.
type answerer interface {
	answerJSON(ctx context.Context, b *broker.Broker, q peerQuestion) (answer []byte, mine bool, err error)
}

type peerQuestion struct {
	Name string          `json:"name"`
	Body json.RawMessage `json:"body"`
}

// inquiries lists what a broker in another process may ask.
func (c *Cluster) inquiries() []answerer {
	return []answerer{
		explainInquiry, diskInquiry, configInquiry, noticesInquiry, leadershipInquiry,
		insideInquiry, groupsInquiry, c.eventsInquiry(),
	}
}

func (in inquiry[Q, A]) answerJSON(ctx context.Context, b *broker.Broker, question peerQuestion) ([]byte, bool, error) {
	if question.Name != in.name {
		return nil, false, nil
	}
	var q Q
	if err := json.Unmarshal(question.Body, &q); err != nil {
		return nil, true, err
	}
	a, err := in.answer(ctx, b, q)
	if err != nil {
		return nil, true, err
	}
	text, err := json.Marshal(a)
	return text, true, err
}

// answerPeer is a node's broker.Options.Report.
func (c *Cluster) answerPeer(ctx context.Context, n *node, text []byte) ([]byte, error) {
	var question peerQuestion
	if err := json.Unmarshal(text, &question); err != nil {
		return nil, err
	}
	if !c.web.ready.Load() || n.Broker() == nil {
		return nil, fmt.Errorf("node %d is not serving", n.id)
	}
	for _, in := range c.inquiries() {
		if answer, mine, err := in.answerJSON(ctx, n.Broker(), question); mine {
			return answer, err
		}
	}
	return nil, fmt.Errorf("node %d makes no report named %q", n.id, question.Name)
}

// gather asks every registered broker. It returns the answers in the order of their ids, and the ids of those that
// gave none. Brokers of this process are asked directly, so they answer even while they are cut off.
func (in inquiry[Q, A]) gather(ctx context.Context, c *Cluster, via *broker.Broker, q Q) (answers []A, silent []int32) {
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	brokers := via.View().SortedBrokers()
	all, failures := make([]A, len(brokers)), make([]error, len(brokers))
	var asking sync.WaitGroup
	for i, b := range brokers {
		asking.Go(func() { all[i], failures[i] = in.ask(ctx, c, via, b.ID, q) })
	}
	asking.Wait()
	for i, err := range failures {
		if err == nil {
			answers = append(answers, all[i])
		} else {
			silent = append(silent, brokers[i].ID)
			c.logger.Debug("a broker is left out of a report", "node", brokers[i].ID, "error", err)
		}
	}
	return answers, silent
}

func (in inquiry[Q, A]) ask(ctx context.Context, c *Cluster, via *broker.Broker, id int32, q Q) (a A, err error) {
	for _, n := range c.nodes {
		if b := n.Broker(); n.id == id && b != nil {
			return in.answer(ctx, b, q)
		} else if n.id == id {
			return a, fmt.Errorf("node %d is stopped", id)
		}
	}
	if peer := via.View().Brokers[id]; peer != nil && peer.Fenced {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, fencedPeerTimeout)
		defer cancel()
	}
	question := peerQuestion{Name: in.name}
	if question.Body, err = json.Marshal(q); err != nil {
		return a, err
	}
	text, err := json.Marshal(question)
	if err == nil {
		text, err = via.AskPeer(ctx, id, text)
	}
	if err == nil {
		err = json.Unmarshal(text, &a)
	}
	return a, err
}
