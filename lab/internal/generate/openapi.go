package main

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/minikafka/minikafka/lab/internal/httpapi"
)

type failure struct {
	Error string `json:"error"`
}

const failureText = "Why it failed: 400 for a bad argument, 401 or 403 for a caller that is not admitted, 404 for an " +
	"unknown name, 408 if a wait runs out, 409 if the cluster's state forbids it, 413 for a body over 16 MiB, " +
	"428 if it must be confirmed, and 503 during the start."

// describer turns Go types into schemas, as encoding/json writes them, and collects those that have names.
type describer struct {
	*source
	named openapi3.Schemas
}

func openAPI(s *source, verbs []httpapi.Verb) (string, error) {
	d := describer{s, openapi3.Schemas{}}
	refusal := openapi3.NewResponse().WithDescription(failureText).WithContent(d.content(reflect.TypeFor[failure]()))
	doc := &openapi3.T{
		OpenAPI: "3.0.3",
		Info: &openapi3.Info{
			Title: "minikafka", Version: "1",
			Description: "Skip time, break and reset a cluster. Each verb returns once clients can see its effect.",
		},
		Servers:  openapi3.Servers{{URL: "/"}},
		Security: openapi3.SecurityRequirements{{}, {"token": {}}},
		Components: &openapi3.Components{
			Schemas: d.named, Responses: openapi3.ResponseBodies{"Failure": {Value: refusal}},
			SecuritySchemes: openapi3.SecuritySchemes{"token": {Value: &openapi3.SecurityScheme{
				Type: "http", Scheme: "bearer", Description: "MINIKAFKA_HTTP_TOKEN, if the broker has one.",
			}}},
		},
	}
	for _, verb := range verbs {
		method, path, _ := strings.Cut(verb.Pattern, " ")
		doc.AddOperation(path, method, d.operation(verb))
	}
	text, err := json.MarshalIndent(doc, "", " ")
	return string(text) + "\n", err
}

func (d describer) operation(verb httpapi.Verb) *openapi3.Operation {
	done := openapi3.NewResponse().WithDescription("Done.").WithContent(d.content(verb.Handler.Answer))
	op := &openapi3.Operation{OperationID: verb.ID, Summary: verb.Summary}
	op.Responses = openapi3.NewResponses(openapi3.WithName("200", done))
	op.Responses.Set("default", &openapi3.ResponseRef{Ref: "#/components/responses/Failure"})
	for _, f := range pathFields(verb.Pattern) {
		op.AddParameter(openapi3.NewPathParameter(f.name).WithSchema(d.fieldSchema(f).Value))
	}
	for _, f := range d.fieldsOf(verb.Handler.Query, "query") {
		op.AddParameter(d.queryParameter(f))
	}
	if verb.Handler.Body != nil {
		body := openapi3.NewRequestBody().WithRequired(true).WithContent(d.content(verb.Handler.Body))
		if media := body.GetMediaType("application/json"); media != nil {
			media.Example = json.RawMessage(verb.Example)
			body.Required = len(media.Schema.Value.Required) > 0
		}
		op.RequestBody = &openapi3.RequestBodyRef{Value: body}
	}
	return op
}

func (d describer) content(t reflect.Type) openapi3.Content {
	switch t {
	case nil:
		return openapi3.NewContentWithJSONSchema(openapi3.NewObjectSchema())
	case reflect.TypeFor[httpapi.Archive]():
		return openapi3.NewContentWithSchema(openapi3.NewStringSchema().WithFormat("binary"), []string{httpapi.ArchiveType})
	}
	return openapi3.NewContentWithJSONSchemaRef(d.schema(t))
}

func (d describer) queryParameter(f field) *openapi3.Parameter {
	parameter := openapi3.NewQueryParameter(f.name).WithDescription(f.comment)
	schema := d.fieldSchema(f).Value
	switch {
	case f.commas:
		schema = openapi3.NewStringSchema()
		parameter.Description += " Put commas between them."
	case f.goType.Kind() == reflect.Map:
		schema = openapi3.NewArraySchema().WithItems(openapi3.NewStringSchema())
		parameter.Description += " Each is KEY=VALUE."
	case schema.Type.Is("integer"):
		schema.WithMin(0)
	}
	return parameter.WithSchema(schema)
}

func (d describer) fieldSchema(f field) *openapi3.SchemaRef {
	schema := d.schema(f.goType)
	for _, value := range f.enum {
		schema.Value.Enum = append(schema.Value.Enum, value)
	}
	return schema
}

func (d describer) schema(t reflect.Type) *openapi3.SchemaRef {
	switch t {
	case timeType:
		return openapi3.NewDateTimeSchema().NewRef()
	case durationType:
		return d.name(t, openapi3.NewStringSchema(), "Such as 500ms, 90m, 8d or 1w2d12h.")
	case bytesType:
		encoded := openapi3.NewObjectSchema().WithProperty("base64", openapi3.NewBytesSchema())
		encoded.Required = []string{"base64"}
		either := openapi3.NewOneOfSchema(openapi3.NewStringSchema().WithNullable(), encoded).WithNullable()
		return d.name(t, either, "A key or a value: null, text, or base64 if it is not UTF-8.")
	}
	switch t.Kind() {
	case reflect.Pointer:
		return d.schema(t.Elem())
	case reflect.Struct:
		return d.name(t, d.object(t), "")
	case reflect.Slice:
		list := openapi3.NewArraySchema()
		list.Items = d.schema(t.Elem())
		return list.NewRef()
	case reflect.Map:
		object := openapi3.NewObjectSchema()
		object.AdditionalProperties.Schema = d.schema(t.Elem())
		return object.NewRef()
	case reflect.String:
		return openapi3.NewStringSchema().NewRef()
	case reflect.Bool:
		return openapi3.NewBoolSchema().NewRef()
	case reflect.Float64:
		return openapi3.NewFloat64Schema().NewRef()
	case reflect.Int16, reflect.Int32:
		return openapi3.NewInt32Schema().NewRef()
	case reflect.Int, reflect.Int64:
		return openapi3.NewInt64Schema().NewRef()
	}
	panic("there is no schema for " + t.String())
}

func (d describer) object(t reflect.Type) *openapi3.Schema {
	object := openapi3.NewObjectSchema().WithoutAdditionalProperties()
	for _, f := range d.fieldsOf(t, "json") {
		property := d.fieldSchema(f)
		if property.Ref == "" { // In OpenAPI 3.0, nothing may stand beside a reference.
			property.Value.Description = f.comment
			property.Value.Nullable = f.nullable
		}
		object.Properties[f.name] = property
		if !f.optional {
			object.Required = append(object.Required, f.name)
		}
	}
	return object
}

func (d describer) name(t reflect.Type, schema *openapi3.Schema, description string) *openapi3.SchemaRef {
	schema.Description = description
	d.named[nameOf(t)] = schema.NewRef()
	return openapi3.NewSchemaRef("#/components/schemas/"+nameOf(t), schema)
}
