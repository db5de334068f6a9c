package project

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
)

// takeTopic takes an entry of [topics].
func (f *File) takeTopic(e entry) error {
	if len(e.path) <= 2 && !e.isTable() {
		return errors.New("expected a table for each topic, as in [topics.orders]")
	}
	if len(e.path) == 1 {
		return nil
	}
	t, err := f.declare(e.path[1], e.origin)
	if err != nil || len(e.path) == 2 {
		return err
	}
	key, isLast := e.path[2], len(e.path) == 3
	switch {
	case key == "partitions" && isLast:
		n, err := e.number(1, math.MaxInt32)
		t.Partitions = int32(n)
		return err
	case key == "replicas" && isLast:
		n, err := e.number(1, math.MaxInt16)
		t.ReplicationFactor, t.origin = int16(n), e.origin
		return err
	case key == "configs":
		return t.takeConfig(e)
	default:
		return unknownTopicKey(e)
	}
}

func unknownTopicKey(e entry) error {
	key := strings.Join(e.path[2:], ".")
	if config.IsTopicKey(key) {
		return fmt.Errorf(`a topic's setting goes in its configs, as in configs = { %q = ... }`, key)
	}
	if err := checkNotMisplaced(key); err != nil && key != "config" {
		return err
	}
	err := unknownKey(e.path[2], []string{"partitions", "replicas", "configs"})
	if e.isTable() || len(e.path) > 3 {
		return fmt.Errorf(`%w. A topic's name needs quotes if it has dots, as in [topics."orders.v1"]`, err)
	}
	return err
}

// declare returns the topic of a name, which it adds if it is new.
func (f *File) declare(name, origin string) (*topic, error) {
	for i := range slices.Backward(f.topics) { // It is nearly always the last.
		if f.topics[i].Name == name {
			return &f.topics[i], nil
		}
	}
	f.topics = append(f.topics, topic{api.Topic{Name: name}, origin})
	return &f.topics[len(f.topics)-1], metadata.CheckTopicName(name)
}

func (t *topic) takeConfig(e entry) error {
	if e.isTable() {
		return nil
	}
	if len(e.path) == 3 {
		return errors.New(`expected a table, as in { "retention.ms" = 3600000 }`)
	}
	value, err := e.setting()
	if err != nil {
		return err
	}
	key := strings.Join(e.path[3:], ".")
	if t.Configs == nil {
		t.Configs = map[string]string{}
	}
	t.Configs[key] = value
	return config.CheckTopic(map[string]string{key: value})
}

// takeTopicFlags takes topics as --topic spells them.
func (f *File) takeTopicFlags(e entry) error {
	texts, err := e.texts()
	if err != nil {
		return fmt.Errorf("%w, or a table [topics.NAME] for each topic", err)
	}
	for _, text := range texts {
		parsed, err := api.ParseTopic(text)
		if err != nil {
			return err
		}
		t, err := f.declare(parsed.Name, e.origin)
		if err != nil {
			return err
		}
		t.Topic = parsed
		if err := config.CheckTopic(t.Configs); err != nil {
			return err
		}
	}
	return nil
}
