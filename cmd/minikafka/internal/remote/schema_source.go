package remote

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/registry/files"
)

// sourceArguments name a subject, and a schema for it.
type sourceArguments struct {
	Subject   string   `arg:"" help:"The subject, such as orders-value."`
	File      string   `arg:"" help:"A .avsc, .proto or .json file, or - for stdin. The files that it uses come along."`
	Root      string   `xor:"uses" placeholder:"DIR" help:"Look for those in this folder, and not only in the file's."`
	Type      string   `placeholder:"TYPE" help:"avro, protobuf or json, if the file's name does not say."`
	Reference []string `xor:"uses" sep:"none" placeholder:"NAME=SUBJECT[:VERSION]" help:"Use this schema. Repeatable."`
	apiFlags
}

func (a *sourceArguments) source() (s api.SchemaSource, err error) {
	root := cmp.Or(a.Root, filepath.Dir(a.File))
	name, err := nameWithin(root, a.File)
	if err != nil {
		return s, err
	}
	tree := files.NewTree(root)
	s.Type = strings.ToUpper(cmp.Or(a.Type, tree.TypeOf(name)))
	if s.Type == "" && strings.EqualFold(filepath.Ext(name), ".json") {
		s.Type = "JSON"
	}
	switch {
	case s.Type == "":
		return s, fmt.Errorf("%s does not end in .avsc, .proto or .json; add --type avro, protobuf or json", a.File)
	case a.File == "-" || len(a.Reference) > 0:
		return a.alone(s.Type)
	}
	all, err := tree.Load(name, s.Type)
	if _, ok := errors.AsType[*files.NotFoundError](err); ok {
		return s, fmt.Errorf("%w; name a wider folder with --root, or a registered schema with --reference", err)
	}
	if err != nil {
		return s, err
	}
	s = all[len(all)-1].SchemaSource
	for _, f := range all[:len(all)-1] {
		s.Used = append(s.Used, api.UsedSchema{Subject: f.Subject, Text: f.Text, References: f.References})
	}
	return s, nil
}

func nameWithin(root, file string) (string, error) {
	absoluteRoot, rootErr := filepath.Abs(root)
	absolute, err := filepath.Abs(file)
	if err := errors.Join(rootErr, err); err != nil {
		return "", err
	}
	name, err := filepath.Rel(absoluteRoot, absolute)
	if err != nil || !filepath.IsLocal(name) {
		return "", fmt.Errorf("%s is not inside --root %s", file, root)
	}
	return filepath.ToSlash(name), nil
}

// alone reads just the one file, which has the references of the flags.
func (a *sourceArguments) alone(schemaType string) (s api.SchemaSource, err error) {
	s.Type = schemaType
	for _, text := range a.Reference {
		name, subject, found := strings.Cut(text, "=")
		if !found {
			return s, fmt.Errorf("--reference takes NAME=SUBJECT or NAME=SUBJECT:VERSION, not %q", text)
		}
		r, colon := api.SchemaReference{Name: name, Subject: subject}, strings.LastIndexByte(subject, ':')
		if version, err := strconv.ParseInt(subject[colon+1:], 10, 32); err == nil && colon > 0 {
			r.Subject, r.Version = subject[:colon], int32(version)
		}
		s.References = append(s.References, r)
	}
	input := os.Stdin
	if a.File != "-" {
		if input, err = os.Open(a.File); err != nil {
			return s, err
		}
		defer input.Close()
	}
	if s.Text, err = files.ReadText(input); err != nil {
		err = fmt.Errorf("%s: %w", a.File, err)
	}
	return s, err
}
