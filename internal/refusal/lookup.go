package refusal

import (
	"maps"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/internal/metadata"
)

// FindTopic looks a topic up, or lists those that there are.
func FindTopic(image *metadata.Image, name string) (*metadata.Topic, error) {
	if t := image.Topics[name]; t != nil {
		return t, nil
	}
	if len(image.Topics) == 0 {
		return nil, NotFoundf("there is no topic %q, nor any other; create one with minikafka topic create", name)
	}
	return nil, NotFoundf("there is no topic %q%s", name, offer(name, slices.Sorted(maps.Keys(image.Topics))))
}

// CheckPartition refuses a partition that the topic lacks.
func CheckPartition(t *metadata.Topic, index int32) error {
	if t.Partition(index) == nil {
		return NotFoundf("topic %s has no partition %d; choose from 0 to %d", t.Name, index, len(t.Partitions)-1)
	}
	return nil
}

// Choose finds a choice by its name, in any case and with any spaces around it, or says what there is.
func Choose[T any](what, name string, choices []T, nameOf func(T) string) (choice T, err error) {
	name = strings.TrimSpace(name)
	if i := slices.IndexFunc(choices, func(c T) bool { return strings.EqualFold(nameOf(c), name) }); i >= 0 {
		return choices[i], nil
	}
	names := make([]string, len(choices))
	for i, c := range choices {
		names[i] = nameOf(c)
	}
	return choice, Invalidf("there is no %s %q%s", what, name, offer(name, names))
}
