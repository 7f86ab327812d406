package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/dataset"
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/simulate"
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
	preset, ok := presets[s.Preset]
	if !ok {
		names := slices.Sorted(maps.Keys(presets))
		return s, fault.Invalidf("unknown preset %s%s; the presets are %s", fault.Quote(s.Preset), fault.Suggest(s.Preset, names), fault.List(names))
	}
	var base settings.Values
	if err := json.Unmarshal([]byte(preset.settings), &base); err != nil {
		return s, err
	}
	return settings.Decode[Settings](settings.Merge(append([]settings.Values{base}, layers...)...))
}

type preset struct {
	system   string
	rows     int
	settings string
}

var presets = map[string]preset{
	"lorenz96": {"lorenz96", 12000, `{"features": "levels", "horizon": 1, "window": 10, "hidden": 32, "head": 64, "draws": 8, "episode": 100, "holdout": 2000}`},
}

// PresetData generates the file that a preset runs on when it is given none.
// It is the same under every seed, so that seeds can be compared.
func PresetData(ctx context.Context, name string) ([]byte, error) {
	preset, ok := presets[name]
	if !ok {
		return nil, fault.Invalidf("there is no data: give a file or a dataset, or a preset that generates its own, such as lorenz96")
	}
	var file bytes.Buffer
	err := simulate.Systems[preset.system].WriteCSV(ctx, &file, preset.rows, 1)
	return file.Bytes(), err
}
