// Package settings fills a struct from a flat JSON object, as the struct's tags describe it.
//
// The tags are json, doc, default, enum, min, max and above (an exclusive minimum). A field with
// an auto tag, which says how its value is worked out, is zero until then and accepts "auto";
// where 0 is a value too, it is a *float64.
// Embedded structs lend their fields. A map has a value for each of some columns, and the tag values in place of enum.
package settings

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/prequel/prequel/engine/fault"
)

// All stands for every column, in a setting that is a map. A value that comes alone is put under it.
const All = "*"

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

// Marshal writes the values of some keys as a JSON object, in the keys' order.
func Marshal(values Values, keys []Key) []byte {
	var members [][]byte
	for _, key := range keys {
		if value, given := values[key.Name]; given {
			members = append(members, fmt.Appendf(nil, "%q:%s", key.Name, value))
		}
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(",")))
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
	Type            string // integer, number, boolean, string, array or object
	Items           string // of an array: string, number, or array for lists of strings
	Default, Auto   string
	Enum            []string
	Min, Above, Max *float64

	field reflect.StructField
}

// keysByType holds each struct's keys, since reading its tags takes longer than reading a small file.
var keysByType sync.Map

// Keys lists the settings of a struct, in its order.
func Keys[T any]() []Key {
	keys, isKept := keysByType.Load(reflect.TypeFor[T]())
	if !isKept {
		keys = readKeys[T]()
		keysByType.Store(reflect.TypeFor[T](), keys)
	}
	return slices.Clone(keys.([]Key))
}

func readKeys[T any]() []Key {
	types := map[reflect.Kind]string{
		reflect.Int: "integer", reflect.Float64: "number", reflect.Bool: "boolean", reflect.String: "string",
		reflect.Slice: "array", reflect.Map: "object",
	}
	var keys []Key
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if field.Anonymous || !field.IsExported() || field.Tag.Get("json") == "-" {
			continue
		}
		bound := func(tag string) *float64 {
			if v, err := strconv.ParseFloat(field.Tag.Get(tag), 64); err == nil {
				return &v
			}
			return nil
		}
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		kind := field.Type.Kind()
		if kind == reflect.Pointer {
			kind = field.Type.Elem().Kind()
		}
		keys = append(keys, Key{
			Name: name, Doc: field.Tag.Get("doc"), Type: types[kind],
			Default: field.Tag.Get("default"), Auto: field.Tag.Get("auto"),
			Enum: strings.FieldsFunc(field.Tag.Get("enum")+field.Tag.Get("values"),
				func(r rune) bool { return r == ',' }),
			Min: bound("min"), Above: bound("above"), Max: bound("max"),
			field: field,
		})
		if field.Type.Kind() == reflect.Slice {
			keys[len(keys)-1].Items = types[field.Type.Elem().Kind()]
		}
	}
	if amender, amends := any(*new(T)).(Amender); amends {
		byName := map[string]*Key{}
		for i := range keys {
			byName[keys[i].Name] = &keys[i]
		}
		amender.AmendKeys(byName)
	}
	return keys
}

// Amender is a struct of settings that has more to say of its keys than their tags do.
type Amender interface {
	AmendKeys(keys map[string]*Key)
}

// Names returns the names of some keys.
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

// CheckNames refuses a value that belongs to none of some keys.
func CheckNames(values Values, keys []Key) error {
	names := Names(keys)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(names, name) {
			return fault.Invalidf("unknown setting %s%s; `prequel settings KIND` lists those of a kind of job",
				fault.Quote(name), fault.Suggest(name, names))
		}
	}
	return nil
}

// Decode returns the defaults, overridden by values. Null stands for the default.
func Decode[T any](values Values) (T, error) {
	if err := CheckNames(values, Keys[T]()); err != nil {
		return *new(T), err
	}
	return Pick[T](WithDefaults(values, Keys[T]()))
}

// WithDefaults adds the defaults of some keys to the values that are absent or null.
func WithDefaults(values Values, keys []Key) Values {
	complete := Merge(values)
	for _, key := range keys {
		if key.Default != "" && !values.Has(key.Name) {
			complete[key.Name] = Literal(key.Default)
		}
	}
	return complete
}

// Has reports whether a key is given, and not as null.
func (v Values) Has(name string) bool { return v[name] != nil && string(v[name]) != "null" }

// Pick fills a struct from values among which may be those of others. It applies no default.
func Pick[T any](values Values) (T, error) {
	var result T
	for _, key := range Keys[T]() {
		if err := key.fill(reflect.ValueOf(&result).Elem().FieldByIndex(key.field.Index), values); err != nil {
			return result, err
		}
	}
	return result, nil
}

// Normalise checks the values of some keys, and writes each as Encode would. It leaves out those that are
// still to be worked out, and all others.
func Normalise(values Values, keys []Key) (Values, error) {
	normal := Values{}
	for _, key := range keys {
		field := reflect.New(key.field.Type).Elem()
		if err := key.fill(field, values); err != nil {
			return nil, err
		}
		optional := key.Auto != "" || strings.HasSuffix(key.field.Tag.Get("json"), ",omitempty")
		if !optional || !field.IsZero() {
			normal[key.Name], _ = json.Marshal(field.Interface()) // Every type that a setting can have is encodable.
		}
	}
	return normal, nil
}

func (k Key) fill(field reflect.Value, values Values) error {
	if values.Has(k.Name) && !k.set(field, values[k.Name]) {
		return fault.Invalidf("%s must be %s, not %s", k.Name, k.Allowed(), fault.Quote(Text(values[k.Name])))
	}
	return nil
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
	if field.Kind() == reflect.Pointer { // Its zero is a value of its own, and nil is automatic.
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	switch k.Type {
	case "boolean":
		return json.Unmarshal(value, field.Addr().Interface()) == nil
	case "string":
		field.SetString(Text(value))
		return !composite(value) && (len(k.Enum) == 0 || slices.Contains(k.Enum, Text(value)))
	case "object":
		return k.setMap(field, Literal(Text(value)))
	case "array":
		items := k.itemsOf(value)
		field.Set(reflect.MakeSlice(field.Type(), len(items), len(items)))
		k.Type = k.Items
		k.Items = "string"
		k.Auto = ""
		for i, item := range items {
			if !k.set(field.Index(i), item) {
				return false
			}
		}
		return true
	}
	var v float64
	if json.Unmarshal(value, &v) != nil || k.Min != nil && v < *k.Min || k.Above != nil && v <= *k.Above ||
		k.Max != nil && v > *k.Max {
		return false
	}
	if k.Type == "number" {
		field.SetFloat(v)
		return true
	}
	field.SetInt(int64(v))
	return float64(field.Int()) == v
}

func (k Key) setMap(field reflect.Value, value json.RawMessage) bool {
	if value[0] != '{' {
		value = fmt.Appendf(nil, "{%q:%s}", All, value)
	}
	if json.Unmarshal(value, field.Addr().Interface()) != nil {
		return false
	}
	for _, item := range field.Seq2() {
		if len(k.Enum) > 0 && !slices.Contains(k.Enum, item.String()) {
			return false
		}
	}
	return true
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
	}
	if len(k.Enum) > 0 && k.Type == "object" {
		return "an object that gives columns one of " + strings.Join(k.Enum, ", ")
	}
	if len(k.Enum) > 0 {
		return "one of " + strings.Join(k.Enum, ", ")
	}
	words := map[string]string{
		"integer": "a whole number", "number": "a number", "boolean": "true or false", "string": "text",
		"array string": "a list of names", "array number": "a list of numbers",
		"array array": "a list of lists of names", "object": "an object that gives columns a list of numbers",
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
