package templates

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/prequel/prequel/internal/manual"
)

const apiAddress = manual.Root + "api"

// callsOf orders a document's operations by their paths.
func callsOf(document *huma.OpenAPI) (calls []*huma.Operation) {
	for _, name := range slices.Sorted(maps.Keys(document.Paths)) {
		item := document.Paths[name]
		calls = append(calls, item.Get, item.Post, item.Put, item.Delete)
	}
	return slices.DeleteFunc(calls, func(call *huma.Operation) bool { return call == nil })
}

// apiType is some words, and then perhaps the name of a type that has a section of its own.
type apiType struct{ Words, Name string }

func typeAnchor(name string) string { return "type-" + name }

func typeOf(schema *huma.Schema) apiType {
	within := func(container string, element *huma.Schema) apiType {
		inner := typeOf(element)
		return apiType{container + inner.Words, inner.Name}
	}
	values, isMap := schema.AdditionalProperties.(*huma.Schema)
	switch {
	case schema.Ref != "":
		return apiType{Name: path.Base(schema.Ref)}
	case schema.Items != nil:
		return within("list of ", schema.Items)
	case isMap:
		return within("names to ", values)
	case len(schema.OneOf) > 0:
		return typeOf(schema.OneOf[0])
	case schema.Type == "":
		return apiType{Words: "any value"}
	}
	return apiType{Words: schema.Type}
}

type apiField struct {
	Name    string
	Type    apiType
	Meaning string
}

func fieldOf(name string, schema *huma.Schema) apiField {
	meaning := schema.Description
	if len(schema.Enum) > 0 {
		choices := make([]string, len(schema.Enum))
		for i, choice := range schema.Enum {
			choices[i] = fmt.Sprint(choice)
		}
		meaning += " One of " + strings.Join(choices, ", ") + "."
	}
	if schema.Default != nil && !strings.Contains(meaning, "Default:") {
		meaning += fmt.Sprintf(" Default: %v.", schema.Default)
	}
	return apiField{name, typeOf(schema), meaning}
}

func fieldsOf(object *huma.Schema) (fields []apiField) {
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		fields = append(fields, fieldOf(name, object.Properties[name]))
	}
	return fields
}

func queryOf(call *huma.Operation) (fields []apiField) {
	for _, parameter := range call.Parameters {
		if parameter.In == "query" {
			fields = append(fields, fieldOf(parameter.Name, parameter.Schema))
		}
	}
	return fields
}
