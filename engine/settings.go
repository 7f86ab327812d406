package engine

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/prequel/prequel/engine/amortize"
	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/control"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/settings"
)

// The kinds of job.
const (
	Assimilate = "assimilate"
	Amortize   = "amortize"
	Infer      = "infer"
	Control    = "control"
)

// Kinds lists them.
var Kinds = []string{Assimilate, Amortize, Infer, Control}

// Common are the settings of every kind.
type Common struct {
	Kind    string `json:"kind" enum:"assimilate,amortize,infer,control" auto:"the preset's; amortize with a model; infer with from_job; control with an environment; else assimilate" doc:"The kind of job."`
	Preset  string `json:"preset,omitempty" doc:"A named set of settings, which the others override. With no data of your own, it generates some."`
	Name    string `json:"name,omitempty" doc:"A name to show in lists."`
	Seed    int    `json:"seed" min:"0" max:"9007199254740991" default:"1" doc:"The root of every random stream."`
	Dataset string `json:"dataset,omitempty" doc:"The id of a dataset on the server. In prequel run, FILE stands for it."`
}

// Settings are everything that a user can set on a job. As JSON they are one flat object, with the keys of its kind.
type Settings struct {
	Common
	Follow bool `json:"follow" doc:"Carry on whenever rows are appended to the dataset, and keep each forecast to be scored. Not with holdout."`
	assimilate.Settings
	ingest.Options

	// Those of the other kinds. Of Amortized, an infer job has only the Inference.
	Amortized  amortize.Settings `json:"-"`
	FromJob    string            `json:"-"`
	Controlled control.Settings  `json:"-"`
}

type assimilateSettings Settings

type amortizeSettings struct {
	Common
	amortize.Settings
	ingest.Options
}

type inferSettings struct {
	Common
	FromJob string `json:"from_job,omitempty" doc:"The id of the amortize job whose model and network are used. In prequel run, --from stands for it."`
	amortize.Inference
	ingest.Options
}

type controlSettings struct {
	Common
	control.Settings
}

// MarshalJSON implements json.Marshaler.
func (s Settings) MarshalJSON() ([]byte, error) {
	switch s.Kind {
	case Amortize:
		return json.Marshal(amortizeSettings{s.Common, s.Amortized, s.Options})
	case Infer:
		return json.Marshal(inferSettings{s.Common, s.FromJob, s.Amortized.Inference, s.Options})
	case Control:
		return json.Marshal(controlSettings{s.Common, s.Controlled})
	}
	return json.Marshal(assimilateSettings(s))
}

// Requested are the settings that are not left to be worked out. It is for those that no job has filled in yet.
func (s Settings) Requested() settings.Values {
	values, unset := settings.Encode(s), settings.Encode(Settings{Common: Common{Kind: s.Kind}})
	for _, key := range settings.Without(Keys(s.Kind), "kind") {
		if key.Auto != "" && bytes.Equal(values[key.Name], unset[key.Name]) {
			delete(values, key.Name)
		}
	}
	return values
}

// Keys lists the settings of a kind.
func Keys(kind string) []settings.Key {
	return map[string]func() []settings.Key{
		Assimilate: settings.Keys[Settings], Amortize: settings.Keys[amortizeSettings], Infer: settings.Keys[inferSettings], Control: settings.Keys[controlSettings],
	}[kind]()
}

// kindOf goes by the keys that only one kind has, unless the values name theirs.
func kindOf(values settings.Values) string {
	for _, clue := range [][2]string{{"from_job", Infer}, {"formula", Amortize}, {"simulator", Amortize}, {"simulation_data", Amortize}, {"environment", Control}} {
		if values[clue[0]] != nil {
			return clue[1]
		}
	}
	return Assimilate
}

func decode(values settings.Values) (s Settings, err error) {
	kind := settings.Text(values["kind"])
	if kind == "" || kind == "auto" {
		kind = kindOf(values)
	}
	switch kind {
	case Amortize:
		var a amortizeSettings
		a, err = settings.Decode[amortizeSettings](values)
		s = Settings{Common: a.Common, Amortized: a.Settings, Options: a.Options}
	case Infer:
		var i inferSettings
		i, err = settings.Decode[inferSettings](values)
		s = Settings{Common: i.Common, FromJob: i.FromJob, Amortized: amortize.Settings{Inference: i.Inference}, Options: i.Options}
	case Control:
		var c controlSettings
		if c, err = settings.Decode[controlSettings](values); err == nil && c.Dataset != "" {
			err = fault.Invalidf("dataset: a control job gathers its own data")
		}
		s = Settings{Common: c.Common, Controlled: c.Settings}
	default:
		s, err = settings.Decode[Settings](values)
	}
	s.Kind = kind
	return s, err
}

const longestName = 200

// ParseSettings applies layers of values, in which later ones win, over their preset and the defaults.
func ParseSettings(layers ...settings.Values) (Settings, error) {
	given, base := settings.Merge(layers...), settings.Values{}
	if name := settings.Text(given["preset"]); name != "" {
		preset, err := FindPreset(name)
		if err != nil {
			return Settings{}, err
		}
		base = preset.Values()
	}
	values := settings.Merge(base, given)
	if given["formula"] != nil && given["simulator"] == nil { // The user's model takes the place of a preset's.
		delete(values, "simulator")
	}
	if settings.Text(given["kind"]) == Infer || given["from_job"] != nil { // The trained job has the rest of a preset.
		maps.DeleteFunc(values, func(key string, _ json.RawMessage) bool { return given[key] == nil })
	}
	s, err := decode(values)
	if len([]rune(s.Name)) > longestName {
		return s, fault.Invalidf("name must be at most %d characters", longestName)
	}
	if given["baselines"] == nil && s.Holdout == 0 { // A preset's offline baseline goes with its holdout.
		s.Baselines = slices.DeleteFunc(s.Baselines, func(name string) bool { return name == "offline" })
	}
	return s, err
}
