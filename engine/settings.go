package engine

import (
	"encoding/json"
	"slices"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/dataset"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/settings"
)

// Settings are everything that a user can set on a job, as one flat JSON object.
type Settings struct {
	Kind    string `json:"kind" enum:"assimilate" default:"assimilate" doc:"The kind of job."`
	Preset  string `json:"preset,omitempty" doc:"A named set of settings, which the others override. With no data of your own, it generates some."`
	Name    string `json:"name,omitempty" doc:"A name to show in lists."`
	Seed    int    `json:"seed" min:"0" max:"9007199254740991" default:"1" doc:"The root of every random stream."`
	Dataset string `json:"dataset,omitempty" doc:"The id of a dataset on the server. In prequel run, FILE stands for it."`
	Follow  bool   `json:"follow" doc:"Carry on whenever rows are appended to the dataset, and keep each forecast to be scored. Not with holdout."`
	assimilate.Settings
	dataset.Options
}

const longestName = 200

// ParseSettings applies layers of values, in which later ones win, over their preset and the defaults.
func ParseSettings(layers ...settings.Values) (Settings, error) {
	s, err := settings.Decode[Settings](settings.Merge(layers...))
	if len([]rune(s.Name)) > longestName {
		return s, fault.Invalidf("name must be at most %d characters", longestName)
	}
	if err != nil || s.Preset == "" {
		return s, err
	}
	preset, err := FindPreset(s.Preset)
	if err != nil {
		return s, err
	}
	var base settings.Values
	if err := json.Unmarshal([]byte(preset.settings), &base); err != nil {
		return s, err
	}
	s, err = settings.Decode[Settings](settings.Merge(append([]settings.Values{base}, layers...)...))
	if _, given := settings.Merge(layers...)["baselines"]; !given && s.Holdout == 0 { // A preset's offline baseline goes with its holdout.
		s.Baselines = slices.DeleteFunc(s.Baselines, func(name string) bool { return name == "offline" })
	}
	return s, err
}
