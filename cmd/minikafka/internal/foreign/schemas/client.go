// Package schemas reads another cluster's schema registry, by the routes that all such registries have.
package schemas

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign"
	"github.com/minikafka/minikafka/registry"
)

// maxAnswerBytes has room for the names of a million subjects.
const maxAnswerBytes = 64 << 20

// What a registry may answer of one subject or schema, while it serves the others.
var (
	errMissing   = errors.New("the registry does not have it")
	errForbidden = errors.New("the registry does not let the user read it")
)

func isWithheld(err error) bool { return errors.Is(err, errMissing) || errors.Is(err, errForbidden) }

func get[T any](ctx context.Context, r *foreign.Registry, path string) (answer T, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.URL+path, nil)
	if err != nil {
		return answer, err
	}
	request.Header.Set("Accept", "application/vnd.schemaregistry.v1+json, application/json")
	response, err := r.HTTP.Do(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusNotFound:
		return answer, errMissing
	case http.StatusForbidden:
		return answer, errForbidden
	default:
		return answer, fmt.Errorf("the registry answered %s to %s", console.Printable(response.Status), path)
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes)).Decode(&answer); err != nil {
		return answer, fmt.Errorf("the answer to %s is not a registry's (%w); check --schema-registry-url", path, err)
	}
	return answer, nil
}

// segment escapes dots too, or a server would tidy a subject such as ".." out of the path.
func segment(subject string) string { return strings.ReplaceAll(url.PathEscape(subject), ".", "%2E") }

// versionName is one version of a subject.
type versionName struct {
	Subject string `json:"subject"`
	Version int32  `json:"version"`
}

// version also finds one that is soft-deleted, since old records still name it.
func version(ctx context.Context, r *foreign.Registry, name versionName) (registry.Schema, error) {
	path := fmt.Sprintf("/subjects/%s/versions/%d?deleted=true", segment(name.Subject), name.Version)
	s, err := get[registry.Schema](ctx, r, path)
	s.Subject, s.Version, s.Type = name.Subject, name.Version, cmp.Or(s.Type, registry.Avro)
	return s, err
}

// holder finds a version that has the schema of a frame. As for a deserializer, the subject says in which context an id
// counts.
func holder(ctx context.Context, r *foreign.Registry, f registry.Frame, subject string) (versionName, error) {
	if f.GUID != (registry.GUID{}) {
		ids, err := get[[]struct {
			Context string `json:"context"`
			ID      int32  `json:"id"`
		}](ctx, r, "/schemas/guids/"+f.GUID.String()+"/ids")
		if err != nil || len(ids) == 0 {
			return versionName{}, cmp.Or(err, errMissing)
		}
		f.ID, subject = ids[0].ID, registry.JoinSubject(ids[0].Context, subject)
	}
	path := fmt.Sprintf("/schemas/ids/%d/versions?deleted=true&subject=%s", f.ID, url.QueryEscape(subject))
	holders, err := get[[]versionName](ctx, r, path)
	if err != nil || len(holders) == 0 {
		return versionName{}, cmp.Or(err, errMissing)
	}
	return holders[0], nil
}

// maxMisses is how many frames of keys, and how many of values, may turn out to name no schema before no more are
// looked up. Binary data, such as a number, often begins as a frame does.
const maxMisses = 1000
