package clone

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign/schemas"
	"github.com/minikafka/minikafka/registry"
)

// copySubjects takes all, or with patterns those named after a topic of the copy. It is nil without a registry.
func (c *cloner) copySubjects(ctx context.Context) (*schemas.Copy, error) {
	if c.cluster.Registry == nil {
		return nil, nil //nolint:nilnil // There are none.
	}
	show := func(subjects int) { c.progress.Showf("read %d subjects", subjects) }
	copied, subjects, err := schemas.NewCopy(ctx, c.cluster.Registry, show)
	if err != nil {
		return nil, err
	}
	if len(c.Patterns) > 0 {
		subjects = slices.DeleteFunc(subjects, func(subject string) bool { return !c.isOfACopiedTopic(subject) })
	}
	return copied, copied.Add(ctx, subjects)
}

// isOfACopiedTopic knows TOPIC-key, TOPIC-value and TOPIC-RECORD. Only the topic's name may have dashes.
func (c *cloner) isOfACopiedTopic(subject string) bool {
	_, name := registry.SplitSubject(subject)
	name = name[:max(strings.LastIndexByte(name, '-'), 0)]
	_, found := slices.BinarySearchFunc(c.topics, name, func(t *topic, name string) int {
		return strings.Compare(t.Name, name)
	})
	return found
}

// writeSchemas writes the records of the registry's topic, which a start imports under their ids.
func (c *cloner) writeSchemas(ctx context.Context, copied *schemas.Copy) error {
	if len(c.Patterns) > 0 {
		for _, t := range c.topics {
			if t.used.Cut {
				c.note("Not every schema that the records seem to name is looked up; clone without --topic for all of", t.Name)
			}
			if err := copied.AddUsed(ctx, t.used); err != nil {
				return err
			}
		}
	}
	if len(copied.Withheld) > 0 {
		c.note("These subjects are unknown, since the registry does not let the user read them", copied.Withheld...)
	}
	if len(copied.Unconfigured) > 0 {
		c.note("The compatibility of these is unknown, since the registry does not let the user read it",
			copied.Unconfigured...)
	}
	c.schemas = len(copied.Schemas)
	c.logf("copied %s", english.Plural(c.schemas, "schema", ""))
	records := registry.Records(copied.Schemas, copied.Configs)
	if len(records) == 0 {
		return nil
	}
	file, err := c.folder.fixture(registry.Topic + ".jsonl")
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	for _, r := range records {
		fmt.Fprintf(out, `{"key":%s,"value":%s}`+"\n", r.Key, r.Value) // Both are JSON.
	}
	return cmp.Or(out.Flush(), file.Close())
}
