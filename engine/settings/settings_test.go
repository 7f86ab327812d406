package settings

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/prequel/prequel/engine/fault"
)

type Inner struct {
	Rate float64 `json:"rate" above:"0" max:"1" auto:"by eye"`
}

type example struct {
	Name    string   `json:"name,omitempty"`
	Colour  string   `json:"colour" enum:"red,blue" default:"red"`
	Chains  int      `json:"chains" min:"1" max:"100" default:"4"`
	Columns []string `json:"columns"`
	Follow  bool     `json:"follow"`
	Inner
}

func decode(text string) (example, error) {
	values, err := Parse([]byte(text))
	if err != nil {
		return example{}, err
	}
	return Decode[example](values)
}

func TestDecode(t *testing.T) {
	for text, want := range map[string]example{
		`{}`:                                 {Colour: "red", Chains: 4},
		`{"chains": null, "rate": "auto"}`:   {Colour: "red", Chains: 4},
		`{"name": 2024, "columns": "a"}`:     {Name: "2024", Colour: "red", Chains: 4, Columns: []string{"a"}},
		`{"chains": 1e2, "columns": [-999]}`: {Colour: "red", Chains: 100, Columns: []string{"-999"}},
		`{"follow": true, "rate": 0.5}`:      {Colour: "red", Chains: 4, Follow: true, Inner: Inner{0.5}},
	} {
		if got, err := decode(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v, %v", text, got, err)
		}
	}
}

func TestRefusalsNameTheKeyAndWhatItTakes(t *testing.T) {
	for text, want := range map[string]string{
		`[1]`:                  "one JSON object",
		`{"chians": 2}`:        `unknown setting "chians" (did you mean "chains"?)`,
		`{"chains": 101}`:      `chains must be a whole number from 1 to 100, not "101"`,
		`{"chains": 2.5}`:      "chains must be a whole number",
		`{"chains": "auto"}`:   "chains must be a whole number",
		`{"rate": 0}`:          `rate must be a number above 0 and up to 1, or "auto"`,
		`{"colour": "green"}`:  "colour must be one of red, blue",
		`{"follow": "yes"}`:    "follow must be true or false",
		`{"name": ["a"]}`:      "name must be text",
		`{"columns": [["a"]]}`: "columns must be a list",
	} {
		if _, err := decode(text); fault.KindOf(err) != fault.Invalid || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

func TestAListOfNumbersMayBeTypedInAnyUsualWay(t *testing.T) {
	type box struct {
		Edges []float64 `json:"edges"`
	}
	for _, text := range []string{`[-32.5, 50]`, `-32.50, 50.0`, `"[-32.5, 50]"`, `(−32.5,+50)`, `["-32.50", "50.0"]`} {
		got, err := Decode[box](Values{"edges": Literal(text)})
		if err != nil || !slices.Equal(got.Edges, []float64{-32.5, 50}) {
			t.Errorf("%s gave %v, %v", text, got, err)
		}
	}
	for _, text := range []string{`30, north`, `30,`, `NaN, 1`, `[true]`} {
		if got, err := Decode[box](Values{"edges": Literal(text)}); err == nil {
			t.Errorf("%s gave %v", text, got)
		}
	}
}
