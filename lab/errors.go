package lab

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/internal/metadata"
	"github.com/minikafka/minikafka/lab/internal/httpapi"
)

// The kinds of refusal, for errors.Is. A verb that refuses has changed nothing.
var (
	ErrInvalid  = httpapi.Errorf(http.StatusBadRequest, "invalid argument")
	ErrNotFound = httpapi.Errorf(http.StatusNotFound, "not found")
	ErrConflict = httpapi.Errorf(http.StatusConflict, "not possible in the cluster's present state")
)

type refusalError struct {
	kind    error
	message string
}

func (r refusalError) Error() string { return r.message }
func (r refusalError) Unwrap() error { return r.kind }

func refuse(kind error, status int, message string) error {
	return httpapi.Errorf(status, "%w", refusalError{kind, message})
}

func invalidf(format string, args ...any) error {
	return refuse(ErrInvalid, http.StatusBadRequest, fmt.Sprintf(format, args...))
}

func notFoundf(format string, args ...any) error {
	return refuse(ErrNotFound, http.StatusNotFound, fmt.Sprintf(format, args...))
}

func conflictf(format string, args ...any) error {
	return refuse(ErrConflict, http.StatusConflict, fmt.Sprintf(format, args...))
}

func findTopic(image *metadata.Image, name string) (*metadata.Topic, error) {
	const maxListed = 50
	if t := image.Topics[name]; t != nil {
		return t, nil
	}
	names := slices.Sorted(maps.Keys(image.Topics))
	switch {
	case len(names) == 0:
		return nil, notFoundf("there is no topic %q, nor any other; create one with minikafka topic create", name)
	case len(names) > maxListed:
		names = append(names[:maxListed], fmt.Sprintf("and %d more", len(names)-maxListed))
	}
	return nil, notFoundf("there is no topic %q; choose from %s", name, strings.Join(names, ", "))
}

func checkPartition(t *metadata.Topic, index int32) error {
	if t.Partition(index) == nil {
		return notFoundf("topic %s has no partition %d; choose from 0 to %d", t.Name, index, len(t.Partitions)-1)
	}
	return nil
}
