// Package controller decides every change to the cluster's metadata. It does no I/O and reads no clock: a Decision
// starts from an image, takes in one event, and ends as a change to commit together with its reasons.
//
// After every decision, for every partition:
//   - The leader is in the ISR, and the ISR holds only live brokers. An empty ISR means no leader.
//   - Each replica in the ISR or the eligible set holds every committed record, unless an election was unclean.
//   - If anything about it changed, its epoch rose, so a leader's proposal made before the change is refused.
package controller

import (
	"fmt"
	"log/slog"
	"maps"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/metadata"
)

// Decision is a change in the making. Reading through it shows the edits made so far.
type Decision struct {
	*metadata.Draft
	static *config.Static

	resolved     *config.Layers
	resolvedFrom map[string]string

	// Notes say what was decided and why, one line each, for the log.
	Notes []Note
	// Warnings are the notes on lost data.
	Warnings []Note
}

// Decide starts a decision on an image, with the controller's own start-up settings.
func Decide(image *metadata.Image, static *config.Static) *Decision {
	return &Decision{Draft: image.Draft(), static: static}
}

// Note is a line for the log.
type Note struct {
	Text    string
	Attrs   []slog.Attr // What it is about.
	Routine bool        // It is about a partition of an internal topic.
}

func (d *Decision) notef(format string, args ...any) {
	d.Notes = append(d.Notes, Note{Text: fmt.Sprintf(format, args...)})
}

// noteTopicf notes that a topic was created or deleted.
func (d *Decision) noteTopicf(topic, change, format string, args ...any) {
	attrs := []slog.Attr{slog.String("topic", topic), slog.String("change", change)}
	d.Notes = append(d.Notes, Note{Text: fmt.Sprintf(format, args...), Attrs: attrs})
}

func (d *Decision) warnf(format string, args ...any) {
	d.Warnings = append(d.Warnings, Note{Text: fmt.Sprintf(format, args...)})
}

// layers are the settings as the controller sees them: its own file under the cluster's dynamic defaults.
func (d *Decision) layers() *config.Layers {
	if cluster := d.BrokerConfigs[""]; d.resolved == nil || !maps.Equal(cluster, d.resolvedFrom) {
		d.resolved, d.resolvedFrom = d.static.Layers(cluster, nil), cluster
	}
	return d.resolved
}

// BeginTerm applies the settings in a new controller's own file, which may differ from those of the last one.
func (d *Decision) BeginTerm() { d.applySettings(d.SortedTopics()...) }

// Answer decides on an admin request that a broker has forwarded.
func (d *Decision) Answer(req kmsg.Request) (kmsg.Response, error) {
	defer d.applyEditedSettings()
	switch req := req.(type) {
	case *kmsg.ElectLeadersRequest:
		return d.electLeaders(req), nil
	case *kmsg.AlterPartitionAssignmentsRequest:
		return d.alterPartitionReassignments(req), nil
	case *kmsg.UnregisterBrokerRequest:
		return d.unregisterBroker(req), nil
	default:
		return d.answerAdmin(req)
	}
}
