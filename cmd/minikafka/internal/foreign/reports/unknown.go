package reports

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/minikafka/minikafka/api"
)

// Settings is the What of a topic or a broker whose settings are withheld.
const Settings = "the settings"

func lacks(operation, resource string) string {
	return fmt.Sprintf("the user lacks the permission %s on the %s", operation, resource)
}

// why puts the failure of a request in words. The operation is what an ACL must allow for that request.
func why(err error, operation string) string {
	code, fromKafka := errors.AsType[*kerr.Error](err)
	switch {
	case !fromKafka:
		return err.Error()
	case code == kerr.TopicAuthorizationFailed:
		return lacks(operation, "topic")
	case code == kerr.GroupAuthorizationFailed:
		return lacks(operation, "group")
	case code == kerr.ClusterAuthorizationFailed:
		return lacks(operation, "cluster")
	default:
		return "the cluster answered " + code.Message
	}
}

// withhold notes that something is unknown. The same thing for the same reason is one note, with all its names.
func (r *Reader) withhold(w api.Withheld) {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.unknown, func(have api.Withheld) bool { return have.What == w.What && have.Why == w.Why })
	if i < 0 {
		r.unknown = append(r.unknown, w)
		return
	}
	have := &r.unknown[i]
	have.Topics, have.Groups = append(have.Topics, w.Topics...), append(have.Groups, w.Groups...)
}

func (r *Reader) withholdOf(t *topic, what, why string) {
	r.withhold(api.Withheld{What: what, Why: why, Topics: []string{t.name}})
}

func (r *Reader) withheld() []api.Withheld {
	for i := range r.unknown {
		w := &r.unknown[i]
		w.Topics = slices.Compact(slices.Sorted(slices.Values(w.Topics)))
		w.Groups = slices.Compact(slices.Sorted(slices.Values(w.Groups)))
	}
	return r.unknown
}

// silentNodes are those that failed to answer, and those that hold a replica and are not up.
func (r *Reader) silentNodes() []int32 {
	if len(r.silent) >= len(r.hosts) {
		return slices.Sorted(maps.Keys(r.silent))
	}
	silent := maps.Clone(r.silent)
	for _, p := range partitionsOf(r.sortedTopics()) {
		for _, node := range p.Replicas {
			if _, up := r.hosts[node]; !up {
				silent[node] = errSilent
			}
		}
	}
	return slices.Sorted(maps.Keys(silent))
}

func (r *Reader) remarks(warnings []api.Warning) api.Remarks {
	return api.Remarks{Warnings: warnings, SilentNodes: r.silentNodes(), Unknown: r.withheld()}
}
