package rest

import (
	"cmp"
	"net/http"

	"github.com/minikafka/minikafka/api"
	"github.com/minikafka/minikafka/registry"
)

func allRoutes(clusterID func() string) []route {
	const get, post, put, del = http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete
	return []route{
		{get, "/schemas/ids/*", view(schemaByID)},
		{get, "/schemas/ids/*/schema", view(textByID)},
		{get, "/schemas/ids/*/subjects", view(subjectsByID)},
		{get, "/schemas/ids/*/versions", view(versionsByID)},
		{get, "/schemas/guids/*", view(schemaByGUID)},
		{get, "/schemas/guids/*/ids", view(idsByGUID)},
		{get, "/schemas/types", constant([]string{registry.JSON, registry.Protobuf, registry.Avro})},
		{get, "/schemas", view(listSchemas)},

		{get, "/subjects", view(listSubjects)},
		{post, "/subjects/*", view(lookUp)},
		{del, "/subjects/*", change(deleteSubject)},
		{get, "/subjects/*/metadata", view(latestWithMetadata)},
		{get, "/subjects/*/versions", view(listVersions)},
		{post, "/subjects/*/versions", change(register)},
		{get, "/subjects/*/versions/*", view(showVersion)},
		{del, "/subjects/*/versions/*", change(deleteVersion)},
		{get, "/subjects/*/versions/*/schema", view(showText)},
		{get, "/subjects/*/versions/*/referencedby", view(referencedBy)},
		{post, "/compatibility/subjects/*/versions", view(check)},
		{post, "/compatibility/subjects/*/versions/*", view(check)},

		{get, "/config", view(showConfig)},
		{put, "/config", change(setConfig)},
		{del, "/config", change(deleteConfig)},
		{get, "/config/*", view(showConfig)},
		{put, "/config/*", change(setConfig)},
		{del, "/config/*", change(deleteConfig)},
		{get, "/mode", view(showMode)},
		{put, "/mode", change(setMode)},
		{del, "/mode", change(deleteMode)},
		{get, "/mode/*", view(showMode)},
		{put, "/mode/*", change(setMode)},
		{del, "/mode/*", change(deleteMode)},

		{get, "/", constant(struct{}{})},
		{post, "/", constant(struct{}{})},
		{get, "/contexts", view(func(c *call, s *registry.State) ([]string, error) { return page(c, s.Contexts()), nil })},
		// Serializers ask this first. With no association, they use the subject TOPIC-value.
		{get, "/associations/resources/*/*", constant([]string{})},
		{get, "/v1/metadata/id", func(*call) (any, error) {
			clusters := map[string]string{"kafka-cluster": clusterID(), "schema-registry-cluster": "schema-registry"}
			return map[string]any{"scope": map[string]any{"path": []string{}, "clusters": clusters}, "id": ""}, nil
		}},
	}
}

func constant(answer any) func(*call) (any, error) {
	return func(*call) (any, error) { return answer, nil }
}

func view[T any](look func(*call, *registry.State) (T, error)) func(*call) (any, error) {
	return func(c *call) (any, error) {
		return registry.View(c.Context(), c.registry, func(s *registry.State) (T, error) { return look(c, s) })
	}
}

func change[T any](decide func(*call, *registry.State) (T, []api.Record, error)) func(*call) (any, error) {
	return func(c *call) (any, error) {
		if err := c.mayChange(); err != nil {
			return nil, err
		}
		return registry.Change(c.Context(), c.registry, func(s *registry.State) (T, []api.Record, error) {
			return decide(c, s)
		})
	}
}

// configBody is a Config as PUT spells it.
type configBody struct {
	Compatibility string `json:"compatibility,omitempty"`
	registry.Config
}

func showConfig(c *call, s *registry.State) (registry.Config, error) {
	return s.Config(c.scope(), c.flag("defaultToGlobal"))
}

func setConfig(c *call, s *registry.State) (configBody, []api.Record, error) {
	body, err := decode[configBody](c)
	if err != nil {
		return body, nil, err
	}
	body.Level = cmp.Or(body.Compatibility, body.Level)
	set, records, err := s.SetConfig(c.scope(), body.Config)
	answer := configBody{set.Level, set}
	answer.Level = ""
	return answer, records, err
}

func deleteConfig(c *call, s *registry.State) (registry.Config, []api.Record, error) {
	return s.DeleteConfig(c.scope())
}

type modeBody struct {
	Mode string `json:"mode"`
}

func showMode(c *call, s *registry.State) (modeBody, error) {
	mode, err := s.Mode(c.scope(), c.flag("defaultToGlobal"))
	return modeBody{mode}, err
}

func setMode(c *call, s *registry.State) (modeBody, []api.Record, error) {
	body, err := decode[modeBody](c)
	if err != nil {
		return body, nil, err
	}
	mode, records, err := s.SetMode(c.scope(), body.Mode, c.flag("force"))
	return modeBody{mode}, records, err
}

func deleteMode(c *call, s *registry.State) (modeBody, []api.Record, error) {
	mode, records, err := s.DeleteMode(c.scope())
	return modeBody{mode}, records, err
}
