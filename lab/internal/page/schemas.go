package page

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/minikafka/minikafka/api"
)

type schemasPage struct {
	frame
	Off      bool
	Subjects Paged[api.Subject]
}

func (schemasPage) Heading() (template, title string) { return "schemas", "Schemas" }

func (s *site) schemasPage(r *http.Request) (Content, error) {
	p := schemasPage{frame: s.frame(r.Context()), Off: s.Registry == nil}
	if p.Off {
		return p, nil
	}
	subjects, err := s.Schemas.Subjects(r.Context())
	p.Subjects = Paginate(subjects, rowsPerPage, r.URL.Query(), "subjects")
	return p, err
}

type subjectPage struct {
	frame
	Subject api.Subject
	Schema  api.Schema
	Text    string
	Against int32 // The version that Diff leads from, or 0.
	Chosen  int32 // The same if the user chose it, and 0 if it is just the one before.
	Diff    []diffLine
}

// diffLine is a line of a unified diff. Kind is a class of the stylesheet.
type diffLine struct{ Kind, Text string }

func (p subjectPage) Heading() (template, title string) { return "subject", p.Schema.Subject }

// Command prints a version.
func (p subjectPage) Command(version int32) string {
	return command("schema show", operand(p.Schema.Subject, fmt.Sprint(version)))
}

func (s *site) subjectPage(r *http.Request) (_ Content, err error) {
	ctx := r.Context()
	f := &fields{Values: r.URL.Query()}
	version := orZero(number[int32](f, "version"))
	against := number[int32](f, "against")
	if f.err != nil {
		return nil, f.err
	}
	p := subjectPage{frame: s.frame(ctx), Against: orZero(against), Chosen: orZero(against)}
	p.Schema, err = s.Schemas.Schema(ctx, cmp.Or(r.PathValue("subject"), f.Get("id")), version)
	if err != nil {
		return nil, err
	}
	subjects, err := s.Schemas.Subjects(ctx)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(subjects, func(s api.Subject) bool { return s.Name == p.Schema.Subject }); i >= 0 {
		p.Subject = subjects[i]
	}
	i := slices.Index(p.Subject.Versions, p.Schema.Version)
	if against == nil && i > 0 {
		p.Against = p.Subject.Versions[i-1]
	}
	p.Text = readable(p.Schema.Text)
	if p.Against == 0 {
		return p, nil
	}
	other, err := s.Schemas.Schema(ctx, p.Schema.Subject, p.Against)
	p.Diff = diff(readable(other.Text), p.Text)
	return p, err
}

// readable spreads JSON over lines, as the registry stores it on one. It leaves Protobuf as it is.
func readable(schema string) string {
	var out bytes.Buffer
	if json.Indent(&out, []byte(schema), "", "  ") == nil && out.Len() <= 8*wholeTextBytes {
		schema = out.String()
	}
	return strings.TrimSpace(schema) + "\n"
}

func diff(before, after string) (lines []diffLine) {
	const fileNames = 2 // The lines with which a unified diff begins.
	kinds := map[byte]string{'+': "added", '-': "removed", '@': "quiet"}
	for line := range strings.Lines(udiff.Unified("", "", before, after)) {
		lines = append(lines, diffLine{kinds[line[0]], strings.TrimSuffix(line, "\n")})
	}
	return lines[min(fileNames, len(lines)):]
}
