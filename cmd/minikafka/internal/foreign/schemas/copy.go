package schemas

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign"
	"github.com/minikafka/minikafka/registry"
)

// subjectsAtOnce is how many are fetched side by side.
const subjectsAtOnce = 8

// Copy gathers whole subjects: each version with its id, also the soft-deleted ones, and the subject's settings.
type Copy struct {
	Schemas []registry.Schema
	Configs map[string]registry.Config // By subject. The empty one stands for the registry.
	// Withheld are the subjects that the user may not read, and Unconfigured those of which only the settings are.
	Withheld, Unconfigured []string

	remote *foreign.Registry
	asked  map[string]bool
	show   func(subjects int)
	mu     sync.Mutex
	done   int
}

// NewCopy has only the registry's own settings. It also returns the names of all the subjects. show is told how many
// have been fetched.
func NewCopy(ctx context.Context, remote *foreign.Registry, show func(subjects int)) (*Copy, []string, error) {
	c := &Copy{Configs: map[string]registry.Config{}, remote: remote, asked: map[string]bool{}, show: show}
	subjects, err := get[[]string](ctx, remote, "/subjects?deleted=true")
	if isWithheld(err) {
		err = fmt.Errorf("cannot get the list of subjects: %w; check --schema-registry-url and the user's permissions", err)
	}
	if err != nil {
		return nil, nil, err
	}
	inContexts, _ := get[[]string](ctx, remote, "/subjects?deleted=true&subjectPrefix=:*:") // Not all have contexts.
	subjects = slices.Compact(slices.Sorted(slices.Values(append(subjects, inContexts...))))
	return c, subjects, c.addConfig(ctx, "", "/config")
}

// Add fetches some subjects, and those that they refer to.
func (c *Copy) Add(ctx context.Context, subjects []string) error {
	for len(subjects) > 0 {
		before := len(c.Schemas)
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(subjectsAtOnce)
		for _, subject := range subjects {
			if !c.asked[subject] {
				c.asked[subject] = true
				group.Go(func() error { return c.addSubject(ctx, subject) })
			}
		}
		if err := group.Wait(); err != nil {
			return err
		}
		subjects = nil
		for _, s := range c.Schemas[before:] {
			for _, reference := range s.References {
				subjects = append(subjects, s.Referred(reference))
			}
		}
	}
	return nil
}

func (c *Copy) addSubject(ctx context.Context, subject string) error {
	versions, err := c.versionsOf(ctx, subject)
	if err == nil {
		err = c.addConfig(ctx, subject, "/config/"+segment(subject))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.done++
	c.show(c.done)
	switch {
	case errors.Is(err, errForbidden):
		c.Withheld = append(c.Withheld, subject)
	case err == nil, errors.Is(err, errMissing): // It has been deleted since it was listed.
		c.Schemas = append(c.Schemas, versions...)
	default:
		return fmt.Errorf("the subject %q: %w", subject, err)
	}
	return nil
}

func (c *Copy) versionsOf(ctx context.Context, subject string) (versions []registry.Schema, _ error) {
	path := "/subjects/" + segment(subject) + "/versions"
	all, err := get[[]int32](ctx, c.remote, path+"?deleted=true")
	if err != nil {
		return nil, err
	}
	live, err := get[[]int32](ctx, c.remote, path) // Not every registry marks the others.
	if err != nil && !errors.Is(err, errMissing) {
		return nil, err
	}
	for _, number := range all {
		s, err := version(ctx, c.remote, versionName{subject, number})
		if errors.Is(err, errMissing) {
			continue
		}
		if err != nil {
			return nil, err
		}
		s.Deleted = !slices.Contains(live, number)
		versions = append(versions, s)
	}
	return versions, nil
}

func (c *Copy) addConfig(ctx context.Context, subject, path string) error {
	config, err := get[registry.Config](ctx, c.remote, path)
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case err == nil:
		c.Configs[subject] = config
	case errors.Is(err, errForbidden):
		c.Unconfigured = append(c.Unconfigured, cmp.Or(subject, "the registry"))
	case !errors.Is(err, errMissing):
		return err
	}
	return nil
}

// Used collects the frames of one topic's records.
type Used struct {
	// Cut says that there were too many to keep.
	Cut bool

	topic        string
	keys, values map[registry.Frame]bool
}

// NewUsed has none.
func NewUsed(topic string) *Used {
	return &Used{topic: topic, keys: map[registry.Frame]bool{}, values: map[registry.Frame]bool{}}
}

// Note adds those of a record.
func (u *Used) Note(r *api.Record) {
	key, value := registry.FramesOf(r)
	u.add(u.keys, key)
	u.add(u.values, value)
}

func (u *Used) add(frames map[registry.Frame]bool, f registry.Frame) {
	switch {
	case f == registry.Frame{}, frames[f]:
	case len(frames) < maxMisses:
		frames[f] = true
	default:
		u.Cut = true
	}
}

// AddUsed fetches the subjects of the schemas that some records name, whatever those subjects are called.
func (c *Copy) AddUsed(ctx context.Context, u *Used) error {
	var subjects []string
	for part, frames := range map[string]map[registry.Frame]bool{"-key": u.keys, "-value": u.values} {
		for f := range frames {
			name, err := holder(ctx, c.remote, f, u.topic+part)
			switch {
			case err == nil:
				subjects = append(subjects, name.Subject)
			case errors.Is(err, errForbidden):
				c.Withheld = append(c.Withheld, "those that the records of "+u.topic+" name")
			case !errors.Is(err, errMissing):
				return err
			}
		}
	}
	return c.Add(ctx, subjects)
}
