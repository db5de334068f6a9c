package schemas

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign"
	"github.com/minikafka/minikafka/registry"
)

// Decoders fetch each schema when a record first names it, into a registry in memory. They serve one topic, and are not
// safe for concurrent use.
type Decoders struct {
	remote       *foreign.Registry
	local        *registry.Registry
	reached      bool
	held         map[versionName]bool
	keys, values lookups
}

// lookups has the outcome for each frame of one part of the records.
type lookups struct {
	outcomes map[registry.Frame]error
	misses   int
}

// NewDecoders fetches nothing yet.
func NewDecoders(remote *foreign.Registry) *Decoders {
	return &Decoders{
		remote: remote, local: registry.NewDraft(nil, "", slog.New(slog.DiscardHandler)).Registry,
		held: map[versionName]bool{},
		keys: lookups{outcomes: map[registry.Frame]error{}}, values: lookups{outcomes: map[registry.Frame]error{}},
	}
}

// For returns a function that turns a record into JSON. It fails if the registry's address or login is wrong.
func (d *Decoders) For(ctx context.Context, topic string) (func(*api.Record), error) {
	if !d.reached {
		if _, err := get[[]string](ctx, d.remote, "/schemas/types"); err != nil && !isWithheld(err) {
			return nil, err
		}
		d.reached = true
	}
	decode := d.local.Decoder(ctx, topic)
	var failure error // The registry is away. The next page tries again, and this one does not wait for it twice.
	fetch := func(l *lookups, f registry.Frame, part string) error {
		outcome, known := l.outcomes[f]
		switch {
		case known, f == registry.Frame{}:
			return outcome
		case failure != nil:
			return failure
		case l.misses == maxMisses:
			return fmt.Errorf("its schema is not looked up, since %d others were missing", maxMisses)
		}
		err := d.fetch(ctx, f, topic+"-"+part)
		if isWithheld(err) {
			l.misses++
		} else if err != nil {
			failure = err
			return err
		}
		l.outcomes[f] = err
		return err
	}
	return func(r *api.Record) {
		key, value := registry.FramesOf(r)
		keyErr, valueErr := fetch(&d.keys, key, "key"), fetch(&d.values, value, "value")
		decode(r)
		r.KeyError, r.ValueError = betterReason(r.KeyError, keyErr), betterReason(r.ValueError, valueErr)
	}, nil
}

// betterReason does not let a schema that could not be fetched pass for one that does not exist.
func betterReason(reason string, fetching error) string {
	if reason == "" || fetching == nil || errors.Is(fetching, errMissing) {
		return reason
	}
	return "cannot get its schema: " + fetching.Error()
}

// fetch gets the schema of a frame, with all that it refers to.
func (d *Decoders) fetch(ctx context.Context, f registry.Frame, subject string) error {
	first, err := holder(ctx, d.remote, f, subject)
	if err != nil {
		return err
	}
	found := map[versionName]registry.Schema{}
	for wanted := []versionName{first}; len(wanted) > 0; wanted = wanted[1:] {
		if _, fetched := found[wanted[0]]; fetched || d.held[wanted[0]] {
			continue
		}
		s, err := version(ctx, d.remote, wanted[0])
		if err != nil {
			return err
		}
		found[wanted[0]] = s
		for _, reference := range s.References {
			wanted = append(wanted, versionName{s.Referred(reference), reference.Version})
		}
	}
	for name := range found {
		d.held[name] = true
	}
	return d.local.Import(ctx, registry.Records(slices.Collect(maps.Values(found)), nil))
}
