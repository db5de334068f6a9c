package rest

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/minikafka/minikafka/registry"
)

// id reads the id in the path, and the subject that says in which context to look.
func (c *call) id() (id int32, hint string, _ error) {
	number, err := strconv.ParseInt(c.values[0], 10, 32)
	if err != nil {
		return 0, "", registry.NoSchema.Errorf("Schema %.40q not found", c.values[0])
	}
	return int32(number), registry.JoinSubject(c.context, c.query.Get("subject")), nil
}

// renderShared leaves out what belongs to one subject.
func (c *call) renderShared(s *registry.State, found registry.Schema) (schemaBody, error) {
	body, err := c.render(s, found)
	body.Subject, body.Version, body.ID, body.Deleted = "", 0, nil, false
	if c.flag("fetchMaxId") {
		body.MaxID = s.HighestID(found.Subject)
	}
	return body, err
}

func schemaByID(c *call, s *registry.State) (schemaBody, error) {
	id, hint, err := c.id()
	if err != nil {
		return schemaBody{}, err
	}
	found, err := s.ByID(id, hint)
	if err != nil {
		return schemaBody{}, err
	}
	return c.renderShared(s, found)
}

func textByID(c *call, s *registry.State) (bareText, error) {
	body, err := schemaByID(c, s)
	return bareText(body.Text), err
}

func (c *call) holders(s *registry.State) ([]registry.Schema, error) {
	id, hint, err := c.id()
	if err != nil {
		return nil, err
	}
	return s.Holders(id, hint, c.visibility())
}

func subjectsByID(c *call, s *registry.State) ([]string, error) {
	holders, err := c.holders(s)
	subjects := []string{}
	for _, h := range holders {
		subjects = append(subjects, h.Subject)
	}
	return page(c, slices.Compact(subjects)), err
}

type subjectVersion struct {
	Subject string `json:"subject"`
	Version int32  `json:"version"`
}

func versionsByID(c *call, s *registry.State) ([]subjectVersion, error) {
	holders, err := c.holders(s)
	versions := []subjectVersion{}
	for _, h := range holders {
		versions = append(versions, subjectVersion{h.Subject, h.Version})
	}
	return page(c, versions), err
}

func (c *call) holdersOfGUID(s *registry.State) ([]registry.Schema, error) {
	raw, err := hex.DecodeString(strings.ReplaceAll(c.values[0], "-", ""))
	if err != nil || len(raw) != len(registry.GUID{}) {
		return nil, registry.NoSchema.Errorf("Schema %.40q not found", c.values[0])
	}
	return s.ByGUID(registry.GUID(raw))
}

func schemaByGUID(c *call, s *registry.State) (schemaBody, error) {
	holders, err := c.holdersOfGUID(s)
	if err != nil {
		return schemaBody{}, err
	}
	return c.renderShared(s, holders[0])
}

type contextID struct {
	Context string `json:"context"`
	ID      int32  `json:"id"`
}

func idsByGUID(c *call, s *registry.State) (ids []contextID, _ error) {
	holders, err := c.holdersOfGUID(s)
	for _, h := range holders {
		if context, _ := registry.SplitSubject(h.Subject); !slices.Contains(ids, contextID{context, h.ID}) {
			ids = append(ids, contextID{context, h.ID})
		}
	}
	return page(c, ids), err
}

func listSchemas(c *call, s *registry.State) ([]schemaBody, error) {
	var all []registry.Schema
	for _, subject := range s.Subjects(c.prefix(), c.visibility()) {
		versions, _ := s.Versions(subject, c.visibility()) // It was just listed.
		if c.flag("latestOnly") {
			versions = versions[len(versions)-1:]
		}
		all = append(all, versions...)
	}
	bodies := []schemaBody{}
	for _, found := range page(c, all) {
		body, err := c.render(s, found)
		if err != nil {
			return nil, err
		}
		bodies = append(bodies, body)
	}
	return bodies, nil
}
