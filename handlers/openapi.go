package handlers

import (
	"encoding/json"

	"github.com/danielgtaylor/huma/v2"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/settings"
)

// These describe what huma cannot see in a route's types.

func takesFile(path *huma.PathItem) {
	file := &huma.Schema{Type: "string", Format: "binary"}
	path.Post.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{
		"text/csv": {Schema: file},
		"multipart/form-data": {
			Schema: &huma.Schema{
				Type: "object", Required: []string{"file"}, Properties: map[string]*huma.Schema{"file": file},
			},
		},
	}}
	for _, key := range settings.Keys[ingest.Options]() {
		path.Post.Parameters = append(path.Post.Parameters,
			&huma.Param{Name: key.Name, In: "query", Schema: schemaOf(key)})
	}
}

func settingsSchema(keys []settings.Key) *huma.Schema {
	schema := &huma.Schema{Type: "object", AdditionalProperties: false, Properties: map[string]*huma.Schema{}}
	for _, key := range keys {
		schema.Properties[key.Name] = schemaOf(key)
	}
	return schema
}

func jobSchema() *huma.Schema {
	var kinds []*huma.Schema
	for _, kind := range engine.KindNames() {
		schema := settingsSchema(engine.Keys(kind))
		schema.Title, kinds = kind, append(kinds, schema)
	}
	return &huma.Schema{AnyOf: kinds}
}

func takesSettings(operation *huma.Operation, schema *huma.Schema) {
	operation.RequestBody = &huma.RequestBody{
		Required: true, Content: map[string]*huma.MediaType{"application/json": {Schema: schema}},
	}
}

func schemaOf(key settings.Key) *huma.Schema {
	schema := &huma.Schema{Type: key.Type, Minimum: key.Min, ExclusiveMinimum: key.Above, Maximum: key.Max}
	for _, choice := range key.Enum {
		schema.Enum = append(schema.Enum, choice)
	}
	if key.Type == "array" {
		schema.Type = key.Items
		if key.Items == "array" {
			schema.Items = &huma.Schema{Type: "string"}
		}
		schema = &huma.Schema{Type: "array", Items: schema}
	}
	if key.Type == "object" {
		schema.Type = "array"
		if key.Enum != nil {
			schema.Type = "string"
		}
		schema = &huma.Schema{OneOf: []*huma.Schema{{Type: "object", AdditionalProperties: schema}, schema}}
	}
	if key.Default != "" {
		_ = json.Unmarshal(settings.Literal(key.Default), &schema.Default) // A literal is always JSON.
	}
	if key.Auto != "" && key.Max != nil {
		schema = &huma.Schema{OneOf: []*huma.Schema{schema, {Type: "string", Enum: []any{"auto"}}}}
	}
	schema.Description = key.Doc + " Default: " + key.DefaultInWords() + "."
	return schema
}

func describeStream(document *huma.OpenAPI) {
	document.AddOperation(&huma.Operation{
		Method: "GET", Path: "/jobs/{id}/stream", OperationID: "stream-events", Summary: "Stream events",
		Description: "A websocket of the job's events, one JSON text message each: the stored ones, then live.",
		Parameters:  document.Paths["/jobs/{id}/events"].Get.Parameters,
		Responses:   map[string]*huma.Response{"101": {Description: "Switching Protocols"}},
	})
}
