// Package settings fills a struct from a flat JSON object, as the struct's tags describe it.
//
// The tags are json, doc, default, enum, min, max and above (an exclusive minimum). A field with
// an auto tag, which says how its value is worked out, is zero until then and accepts "auto";
// where 0 is a value too, it is a *float64.
// Embedded structs lend their fields.
package settings

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/prequel/prequel/engine/fault"
)

// Values are settings as a user gave them.
type Values map[string]json.RawMessage

// Parse reads a JSON object.
func Parse(data []byte) (Values, error) {
	var values Values
	if err := json.Unmarshal(data, &values); err != nil {
		return nil, fault.Invalidf(`settings must be one JSON object, such as {"horizon": 7}: %v`, err)
	}
	return values, nil
}

// Encode is the inverse of Decode.
func Encode(settings any) (values Values) {
	data, _ := json.Marshal(settings) // Every type that a setting can have is encodable.
	_ = json.Unmarshal(data, &values)
	return values
}

// Literal reads a value from a command line or a query: JSON if it parses as JSON, else a string.
func Literal(text string) json.RawMessage {
	if json.Valid([]byte(text)) {
		return json.RawMessage(strings.TrimSpace(text))
	}
	quoted, _ := json.Marshal(text)
	return quoted
}

// Merge returns the union of some layers, in which later ones win.
func Merge(layers ...Values) Values {
	merged := Values{}
	for _, layer := range layers {
		maps.Copy(merged, layer)
	}
	return merged
}

// Key describes one setting.
type Key struct {
	Name, Doc       string
	Type            string // integer, number, boolean, string or array
	Items           string // of an array: string or number
	Default, Auto   string
	Enum            []string
	Min, Above, Max *float64

	index []int
}

// Keys lists the settings of a struct, in its order.
func Keys[T any]() []Key {
	types := map[reflect.Kind]string{
		reflect.Int: "integer", reflect.Float64: "number", reflect.Bool: "boolean", reflect.String: "string", reflect.Slice: "array",
		reflect.Pointer: "number",
	}
	var keys []Key
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if field.Anonymous || field.Tag.Get("json") == "-" {
			continue
		}
		bound := func(tag string) *float64 {
			if v, err := strconv.ParseFloat(field.Tag.Get(tag), 64); err == nil {
				return &v
			}
			return nil
		}
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		keys = append(keys, Key{
			Name: name, Doc: field.Tag.Get("doc"), Type: types[field.Type.Kind()],
			Default: field.Tag.Get("default"), Auto: field.Tag.Get("auto"),
			Enum: strings.FieldsFunc(field.Tag.Get("enum"), func(r rune) bool { return r == ',' }),
			Min:  bound("min"), Above: bound("above"), Max: bound("max"),
			index: field.Index,
		})
		if field.Type.Kind() == reflect.Slice {
			keys[len(keys)-1].Items = types[field.Type.Elem().Kind()]
		}
	}
	return keys
}

// Names are those of some keys.
func Names(keys []Key) (names []string) {
	for _, key := range keys {
		names = append(names, key.Name)
	}
	return names
}

// Without leaves some keys out.
func Without(keys []Key, names ...string) []Key {
	return slices.DeleteFunc(slices.Clone(keys), func(key Key) bool { return slices.Contains(names, key.Name) })
}

// Decode returns the defaults, overridden by values. Null stands for the default.
func Decode[T any](values Values) (T, error) {
	var result T
	keys := Keys[T]()
	names := Names(keys)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(names, name) {
			return result, fault.Invalidf("unknown setting %s%s; `prequel settings KIND` lists those of a kind of job", fault.Quote(name), fault.Suggest(name, names))
		}
	}
	for _, key := range keys {
		value, given := values[key.Name]
		if !given || string(value) == "null" {
			if key.Default == "" {
				continue
			}
			value = Literal(key.Default)
		}
		if !key.set(reflect.ValueOf(&result).Elem().FieldByIndex(key.index), value) {
			return result, fault.Invalidf("%s must be %s, not %s", key.Name, key.Allowed(), fault.Quote(Text(value)))
		}
	}
	return result, nil
}

// Text returns a JSON string's content, and any other value as it is written.
func Text(value json.RawMessage) string {
	var s string
	if json.Unmarshal(value, &s) != nil {
		return string(value)
	}
	return s
}

// set reports whether the value is allowed.
func (k Key) set(field reflect.Value, value json.RawMessage) bool {
	freeText := k.Items == "string" || k.Type == "string" && len(k.Enum) == 0
	if k.Auto != "" && !freeText && Text(value) == "auto" {
		return true
	}
	switch k.Type {
	case "boolean":
		return json.Unmarshal(value, field.Addr().Interface()) == nil
	case "string":
		field.SetString(Text(value))
		return !composite(value) && (len(k.Enum) == 0 || slices.Contains(k.Enum, Text(value)))
	case "array":
		items := k.itemsOf(value)
		field.Set(reflect.MakeSlice(field.Type(), len(items), len(items)))
		k.Type, k.Auto = k.Items, ""
		for i, item := range items {
			if !k.set(field.Index(i), item) {
				return false
			}
		}
		return true
	}
	var v float64
	if json.Unmarshal(value, &v) != nil || k.Min != nil && v < *k.Min || k.Above != nil && v <= *k.Above || k.Max != nil && v > *k.Max {
		return false
	}
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.ValueOf(&v))
		return true
	} else if k.Type == "number" {
		field.SetFloat(v)
		return true
	}
	field.SetInt(int64(v))
	return float64(field.Int()) == v
}

// itemsOf takes one value for a list of one. Numbers may also come as text, the way people type them:
// "32.50, 50.0", with or without brackets.
func (k Key) itemsOf(value json.RawMessage) (items []json.RawMessage) {
	if json.Unmarshal(value, &items) != nil {
		items = []json.RawMessage{value}
	}
	if k.Items != "number" {
		return items
	}
	var numbers []json.RawMessage
	for _, item := range items {
		text := strings.Trim(strings.ReplaceAll(Text(item), "−", "-"), "[]() ")
		for word := range strings.SplitSeq(text, ",") {
			if v, err := strconv.ParseFloat(strings.TrimSpace(word), 64); err == nil {
				word = strconv.FormatFloat(v, 'g', -1, 64)
			}
			numbers = append(numbers, Literal(word))
		}
	}
	return numbers
}

func composite(value json.RawMessage) bool { return value[0] == '[' || value[0] == '{' }

// Allowed says in words what values the key takes.
func (k Key) Allowed() string {
	if len(k.Enum) > 0 && k.Type == "array" {
		return "a list of any of " + strings.Join(k.Enum, ", ")
	} else if len(k.Enum) > 0 {
		return "one of " + strings.Join(k.Enum, ", ")
	}
	words := map[string]string{
		"integer": "a whole number", "number": "a number", "boolean": "true or false", "string": "text",
		"array string": "a list of names", "array number": "a list of numbers",
	}[strings.TrimSpace(k.Type+" "+k.Items)]
	plain := func(v *float64) string { return strconv.FormatFloat(*v, 'f', -1, 64) }
	switch {
	case k.Above != nil:
		words += fmt.Sprintf(" above %s and up to %s", plain(k.Above), plain(k.Max))
	case k.Min != nil:
		words += fmt.Sprintf(" from %s to %s", plain(k.Min), plain(k.Max))
	}
	if k.Auto != "" && k.Max != nil {
		words += `, or "auto"`
	}
	return words
}

// DefaultInWords says what applies when the key is not given.
func (k Key) DefaultInWords() string {
	zero := map[string]string{"integer": "0", "number": "0", "boolean": "false"}[k.Type]
	return cmp.Or(k.Default, k.Auto, zero, "none")
}
