package remote

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/console"
)

type schemaCommands struct {
	List     schemaListCommand     `cmd:"" help:"List the subjects with their versions."`
	Show     schemaShowCommand     `cmd:"" help:"Print a subject's latest schema, or an older one."`
	Register schemaRegisterCommand `cmd:"" help:"Add a schema to a subject, and print its id."`
	Check    schemaCheckCommand    `cmd:"" help:"Say what a schema would break, and exit with 1 if anything."`
	Delete   schemaDeleteCommand   `cmd:"" help:"Delete a subject, or one version of it."`
}

func subjectPath(subject string) string { return "/v1/subjects/" + pathSegment(subject) }

func joinNumbers(numbers []int32) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ",")
}

type schemaListCommand struct{ apiFlags }

// Run lists the subjects.
func (c *schemaListCommand) Run(ctx context.Context) error {
	return show(ctx, &c.apiFlags, get("/v1/subjects"), func(p *console.Printer, list *struct{ Subjects []api.Subject }) {
		p.Row("SUBJECT", "TYPE", "VERSIONS", "LATEST ID", "COMPATIBILITY")
		for _, s := range list.Subjects {
			p.Row(s.Name, s.Type, joinNumbers(s.Versions), fmt.Sprint(s.ID), s.Compatibility)
		}
	})
}

// versionArguments name a subject, and perhaps one version of it.
type versionArguments struct {
	Subject string `arg:"" help:"The subject, such as orders-value."`
	Version *int32 `arg:"" optional:"" help:"The number of one version."`
	apiFlags
}

func (a *versionArguments) path() (string, error) {
	if a.Version != nil && *a.Version < 1 {
		return "", fmt.Errorf("there is no version %d; they count from 1 up", *a.Version)
	}
	return fmt.Sprintf("%s?version=%d", subjectPath(a.Subject), *cmp.Or(a.Version, new(int32))), nil
}

type schemaShowCommand struct{ versionArguments }

// Run prints only the text on stdout, so that it can be saved, edited and registered.
func (c *schemaShowCommand) Run(ctx context.Context) error {
	path, err := c.path()
	if err != nil {
		return err
	}
	return show(ctx, &c.apiFlags, get(path), func(p *console.Printer, s *api.Schema) {
		about := fmt.Appendf(nil, "%s version %d, id %d, %s", s.Subject, s.Version, s.ID, s.Type)
		for _, r := range s.References {
			about = fmt.Appendf(about, " --reference %s=%s:%d", r.Name, r.Subject, r.Version)
		}
		fmt.Fprintln(os.Stderr, console.Printable(string(about)))
		if s.Metadata != "" {
			fmt.Fprintln(os.Stderr, "metadata:", console.Printable(s.Metadata))
		}
		if s.Rules != "" {
			fmt.Fprintln(os.Stderr, "rules:", console.Printable(s.Rules))
		}
		var indented bytes.Buffer
		if json.Indent(&indented, []byte(s.Text), "", "  ") == nil {
			s.Text = indented.String()
		}
		for line := range strings.Lines(s.Text) {
			p.Linef("%s", strings.TrimSuffix(line, "\n"))
		}
	})
}

type schemaRegisterCommand struct{ sourceArguments }

// Run prints the id alone, for a script to keep.
func (c *schemaRegisterCommand) Run(ctx context.Context) error {
	source, err := c.source()
	if err != nil {
		return err
	}
	return show(ctx, &c.apiFlags, post(subjectPath(c.Subject), source), func(p *console.Printer, s *api.Schema) {
		for _, used := range source.Used {
			fmt.Fprintln(os.Stderr, console.Printable("minikafka: it uses the subject "+used.Subject))
		}
		p.Linef("%d", s.ID)
	})
}

type schemaCheckCommand struct{ sourceArguments }

// Run changes nothing.
func (c *schemaCheckCommand) Run(ctx context.Context) error {
	source, err := c.source()
	if err != nil {
		return err
	}
	verdict, err := fetch[api.SchemaVerdict](ctx, &c.apiFlags, post(subjectPath(c.Subject)+"/check", source))
	if err != nil {
		return err
	}
	p := console.NewPrinter(os.Stdout)
	switch {
	case c.JSON:
		err = json.NewEncoder(p.Out).Encode(verdict)
	case verdict.Compatible:
		p.Linef("%s is compatible with %s under %s.", c.File, c.Subject, verdict.Compatibility)
	default:
		p.Linef("%s is incompatible with %s under %s:", c.File, c.Subject, verdict.Compatibility)
		for _, problem := range verdict.Problems {
			p.Linef("  %s", problem)
		}
	}
	if err = cmp.Or(err, p.Flush()); err == nil && !verdict.Compatible {
		return console.ExitError(1)
	}
	return err
}

type schemaDeleteCommand struct {
	versionArguments
	Permanent bool `help:"Remove the ids too, so that records which were written with them can no longer be read."`
}

// Run deletes the subject or the version.
func (c *schemaDeleteCommand) Run(ctx context.Context) error {
	path, err := c.path()
	if err != nil {
		return err
	}
	call := apiCall{method: http.MethodDelete, path: fmt.Sprint(path, "&permanent=", c.Permanent)}
	return show(ctx, &c.apiFlags, call, func(p *console.Printer, deleted *struct{ Versions []int32 }) {
		p.Linef("Deleted version %s of %s.", joinNumbers(deleted.Versions), c.Subject)
	})
}
