package rest

import (
	"cmp"
	"encoding/json"
	"errors"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/registry"
)

// schemaBody is a schema in a request or an answer.
type schemaBody struct {
	Subject    string                `json:"subject,omitempty"`
	Version    int32                 `json:"version,omitempty"`
	ID         *int32                `json:"id,omitempty"`
	GUID       string                `json:"guid,omitempty"`
	Type       string                `json:"schemaType"`
	References []api.SchemaReference `json:"references,omitempty"`
	Metadata   registry.Object       `json:"metadata,omitempty"`
	RuleSet    registry.Object       `json:"ruleSet,omitempty"`
	Text       string                `json:"schema"`
	Deleted    bool                  `json:"deleted,omitempty"`
	MaxID      int32                 `json:"maxId,omitempty"`
}

// requestBody also has the fields that ask the registry to edit the schema's tags, so that they can be refused.
type requestBody struct {
	schemaBody
	TagsToAdd     []json.RawMessage `json:"schemaTagsToAdd"`
	TagsToRemove  []json.RawMessage `json:"schemaTagsToRemove"`
	PropagateTags bool              `json:"propagateSchemaTags"`
}

func (c *call) subject(s *registry.State) string { return s.Unalias(c.scope()) }

func (c *call) request(s *registry.State) (registry.Request, error) {
	body, err := decode[requestBody](c)
	if len(body.TagsToAdd)+len(body.TagsToRemove) > 0 || body.PropagateTags {
		err = registry.NotPermitted.Errorf("This registry does not implement schemaTagsToAdd, schemaTagsToRemove or " +
			"propagateSchemaTags; put the tags in the schema's text or its metadata")
	}
	id := *cmp.Or(body.ID, new(int32(-1)))
	return registry.Request{HasID: id >= 0, Normalize: c.flag("normalize"), Schema: registry.Schema{
		Subject: c.subject(s), Version: body.Version, ID: id, Type: body.Type, References: body.References,
		Metadata: body.Metadata, RuleSet: body.RuleSet, Text: body.Text,
	}}, err
}

func (c *call) render(s *registry.State, found registry.Schema) (schemaBody, error) {
	text, err := s.Format(found, c.query.Get("format"))
	return schemaBody{
		Subject: found.Subject, Version: found.Version, ID: &found.ID, GUID: found.GUID().String(), Type: found.Type,
		References: found.References, Metadata: found.Metadata, RuleSet: found.RuleSet, Text: text,
		Deleted: found.Deleted,
	}, err
}

func register(c *call, s *registry.State) (body schemaBody, _ []api.Record, _ error) {
	r, err := c.request(s)
	if err != nil {
		return body, nil, err
	}
	stored, records, err := s.Register(r)
	if err == nil {
		body, err = c.render(s, stored)
	}
	body.Subject = "" // Confluent's has none here, and a strict client refuses a field that it does not know.
	return body, records, err
}

func lookUp(c *call, s *registry.State) (schemaBody, error) {
	r, err := c.request(s)
	if err != nil {
		return schemaBody{}, err
	}
	found, err := s.Lookup(r, c.visibility())
	if err != nil {
		return schemaBody{}, err
	}
	return c.render(s, found)
}

type verdict struct {
	Compatible bool     `json:"is_compatible"`
	Messages   []string `json:"messages,omitzero"`
}

func check(c *call, s *registry.State) (v verdict, _ error) {
	r, bad := c.request(s)
	number, err := c.version()
	if err = cmp.Or(bad, err); err != nil {
		return v, err
	}
	problems, err := s.Check(r, number)
	if refused, ok := errors.AsType[*registry.Error](err); ok && refused.Code == registry.BadSchema && c.flag("verbose") {
		problems, err = []string{err.Error()}, nil
	}
	v.Compatible = len(problems) == 0
	if c.flag("verbose") {
		v.Messages = append([]string{}, problems...)
	}
	return v, err
}

func (c *call) prefix() string {
	if c.context == "" && !c.query.Has("subjectPrefix") {
		return registry.AnyContext
	}
	return registry.JoinSubject(c.context, c.query.Get("subjectPrefix"))
}

func listSubjects(c *call, s *registry.State) ([]string, error) {
	return page(c, s.Subjects(c.prefix(), c.visibility())), nil
}

func listVersions(c *call, s *registry.State) ([]int32, error) {
	versions, err := s.Versions(c.subject(s), c.visibility())
	numbers := []int32{}
	for _, v := range page(c, versions) {
		numbers = append(numbers, v.Version)
	}
	return numbers, err
}

func showVersion(c *call, s *registry.State) (schemaBody, error) {
	number, err := c.version()
	if err != nil {
		return schemaBody{}, err
	}
	found, err := s.Version(c.subject(s), number, c.visibility())
	if err != nil {
		return schemaBody{}, err
	}
	return c.render(s, found)
}

// latestWithMetadata pairs each parameter key with the parameter value of the same place.
func latestWithMetadata(c *call, s *registry.State) (schemaBody, error) {
	keys, values := c.query["key"], c.query["value"]
	properties := map[string]string{}
	for i := range min(len(keys), len(values)) {
		properties[keys[i]] = values[i]
	}
	found, err := s.LatestWith(c.subject(s), properties, c.visibility())
	if err != nil {
		return schemaBody{}, err
	}
	return c.render(s, found)
}

func showText(c *call, s *registry.State) (bareText, error) {
	body, err := showVersion(c, s)
	return bareText(body.Text), err
}

func referencedBy(c *call, s *registry.State) ([]int32, error) {
	number, err := c.version()
	if err != nil {
		return nil, err
	}
	ids, err := s.ReferencedBy(c.subject(s), number)
	return page(c, ids), err
}

func deleteSubject(c *call, s *registry.State) ([]int32, []api.Record, error) {
	return s.DeleteSubject(c.scope(), c.flag("permanent"))
}

func deleteVersion(c *call, s *registry.State) (int32, []api.Record, error) {
	number, err := c.version()
	if err != nil {
		return 0, nil, err
	}
	return s.DeleteVersion(c.subject(s), number, c.flag("permanent"))
}
