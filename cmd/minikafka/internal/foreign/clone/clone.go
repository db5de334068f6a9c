// Package clone writes a project that stands in for another cluster: a minikafka.toml, and fixtures.
//
//   - Settings are taken by a list of what is known to be harmless, so that no credential is written.
//   - Whatever the copy lacks, or has otherwise than the source, is named in a note.
//   - No file that was there is changed. The minikafka.toml comes last, so a folder that has one has all of the copy.
package clone

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/foreign"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/progress"
)

// Options say what to copy, and where to.
type Options struct {
	Dir      string
	Source   foreign.Flags
	Patterns []string // Of topics, as path.Match takes them. None stands for all.
	Brokers  int      // Of the copy.

	// With either of these, records are copied too.
	Last  int
	Since time.Duration

	Log      io.Writer // Gets a line for each step.
	Terminal io.Writer // Shows the progress within a step. It may be nil.
}

func (o Options) wantsRecords() bool { return o.Last > 0 || o.Since > 0 }

// Result sums up a copy.
type Result struct {
	Topics, Schemas, Records int
	Release                  config.Release
	Notes                    []string
}

// cloner is one run.
type cloner struct {
	Options
	cluster  *foreign.Cluster
	folder   *folder
	progress *progress.Line

	release  config.Release
	settings map[string]string // The brokers'.
	defaults *config.Static    // What those come to.
	broker   int32             // The one whose settings they are.
	topics   []*topic
	others   map[string]bool // The topics that are not copied.
	schemas  int

	mu    sync.Mutex
	notes map[string][]string // The names that each sentence is about.
}

// Run leaves nothing behind if it fails, or if ctx ends.
func Run(ctx context.Context, o Options) (_ *Result, err error) {
	c := &cloner{Options: o, progress: progress.NewLine(o.Terminal), notes: map[string][]string{}}
	defer c.progress.Clear()
	if err := cmp.Or(checkPatterns(o.Patterns), checkFree(o.Dir)); err != nil {
		return nil, err
	}
	if c.cluster, err = o.Source.Connect(ctx); err != nil {
		return nil, err
	}
	defer c.cluster.Close()
	if c.folder, err = newFolder(o.Dir); err != nil {
		return nil, err
	}
	defer c.folder.close()
	for _, step := range []func(context.Context) error{c.findRelease, c.listTopics, c.readSettings, c.copyContents} {
		if err := cmp.Or(step(ctx), ctx.Err()); err != nil {
			return nil, err
		}
	}
	result := &Result{Topics: len(c.topics), Schemas: c.schemas, Release: c.release, Notes: c.allNotes()}
	for _, t := range c.topics {
		result.Records += t.records
	}
	return result, c.folder.finish(c.projectFile(result.Notes))
}

// copyContents asks the registry first, so that a wrong address of it costs no long wait for records.
func (c *cloner) copyContents(ctx context.Context) error {
	copied, err := c.copySubjects(ctx)
	if err != nil {
		return err
	}
	if c.wantsRecords() {
		if err := c.copyRecords(ctx); err != nil {
			return err
		}
	}
	if copied == nil {
		return nil
	}
	return c.writeSchemas(ctx, copied)
}

func (c *cloner) logf(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.progress.Clear()
	fmt.Fprintf(c.Log, format+"\n", args...)
}

// note adds names to a sentence, which ends with their list.
func (c *cloner) note(sentence string, names ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.notes[sentence] = append(c.notes[sentence], names...)
}

func (c *cloner) allNotes() (notes []string) {
	const maxNames = 20
	for _, sentence := range slices.Sorted(maps.Keys(c.notes)) {
		names := slices.Compact(slices.Sorted(slices.Values(c.notes[sentence])))
		if len(names) > maxNames {
			names = append(names[:maxNames], fmt.Sprintf("and %d more", len(names)-maxNames))
		}
		if len(names) > 0 {
			sentence += ": " + strings.Join(names, ", ")
		}
		notes = append(notes, console.Printable(sentence+"."))
	}
	return notes
}
