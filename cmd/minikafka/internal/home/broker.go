package home

// This file is what a command sees of the broker.

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/minikafka/minikafka/internal/disk"
)

// Broker is how to reach a broker that serves.
type Broker struct {
	Bootstrap []string `json:"bootstrap"`
	HTTP      string   `json:"http,omitempty"`
	Token     string   `json:"token,omitempty"`
	Registry  string   `json:"registry,omitempty"`
	CA        string   `json:"ca,omitempty"`

	Encrypted  bool   `json:"encrypted"` // Some listener uses TLS, and may ask for a certificate.
	ReadyLine  string `json:"readyLine"`
	Background bool   `json:"background"` // It was started by up, and not in a terminal.
	PID        int    `json:"pid"`        // For people to read.
}

// Variables are those by which an application and the subcommands find the broker, each as NAME=VALUE.
func (b *Broker) Variables() []string {
	variables := []string{
		"KAFKA_BOOTSTRAP_SERVERS=" + strings.Join(b.Bootstrap, ","),
		"MINIKAFKA_HTTP=" + b.HTTP,
		"MINIKAFKA_HTTP_TOKEN=" + b.Token,
		"MINIKAFKA_CA=" + b.CA,
	}
	if b.Registry != "" {
		variables = append(variables, "SCHEMA_REGISTRY_URL="+b.Registry)
	}
	return variables
}

// StartPatience is how long a command waits for a broker that is starting.
const StartPatience = 10 * time.Second

// ErrDown says that no broker of the home runs.
var ErrDown = errors.New("is down; start it with: minikafka up")

// Runs reports whether a broker's process lives. It may be starting or stopping.
func (h Home) Runs() bool { return disk.IsLocked(h.Path(brokerLock)) }

// Serves reports whether a broker takes clients.
func (h Home) Serves() bool { return disk.IsLocked(h.Path(servingLock)) }

// Broker returns the broker that serves, or ErrDown. It waits for one that is starting or stopping until ctx ends.
func (h Home) Broker(ctx context.Context) (*Broker, error) {
	serves := false
	err := await(ctx, commandInterval, func() bool {
		serves = h.Serves()
		return serves || !h.Runs()
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("the broker of %s is still starting or stopping; try minikafka wait", h.Root)
	case !serves:
		return nil, fmt.Errorf("the broker of %s %w", h.Root, ErrDown)
	}
	return Read[*Broker](h, brokerFile)
}

// Stop asks the broker to stop, and waits until it has.
func (h Home) Stop(ctx context.Context) error {
	var failure error
	err := await(ctx, commandInterval, func() bool {
		if !h.Runs() {
			return true
		}
		if !h.has(stopFile) { // Again and again, as a broker that has just begun clears what it finds.
			failure = os.WriteFile(h.Path(stopFile), nil, 0o600)
		}
		return failure != nil
	})
	return errors.Join(err, failure)
}

const (
	questionFile = "question.json"
	answerFile   = "answer.json"
)

// message pairs an answer with its question, since an earlier asker may have left without its own.
type message[T any] struct {
	ID    string `json:"id"`
	Body  T      `json:"body"`
	Error string `json:"error,omitempty"`
}

// Ask puts a question to the broker, which must call Answer. The caller has its turn.
func Ask[Q, A any](ctx context.Context, h Home, question Q) (answer A, _ error) {
	id := rand.Text()
	if err := Write(h, questionFile, message[Q]{ID: id, Body: question}); err != nil {
		return answer, err
	}
	var reply message[A]
	err := await(ctx, commandInterval, func() bool {
		reply, _ = Read[message[A]](h, answerFile) // It is not there at first.
		return reply.ID == id || !h.Serves()
	})
	_ = h.remove(questionFile, answerFile) // The next ones replace them.
	switch {
	case err != nil:
		return answer, fmt.Errorf("the broker has not answered: %w", err)
	case reply.ID != id:
		return answer, errors.New("the broker has stopped; minikafka logs may say why")
	case reply.Error != "":
		return answer, errors.New(reply.Error)
	}
	return reply.Body, nil
}
