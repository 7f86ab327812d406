// Package experiment expands a grid of settings into runs, and compares runs.
package experiment

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/settings"
)

// MostRuns bounds an experiment, and a comparison.
const MostRuns = 200

// Spec is an experiment: one job for each combination of the grid's values and each seed.
type Spec struct {
	Name     string                       `json:"name,omitempty" maxLength:"150"`
	Settings settings.Values              `json:"settings" doc:"What all its jobs share, a dataset or a preset among them."`
	Grid     map[string][]json.RawMessage `json:"grid,omitempty" doc:"For some settings, the values to try."`
	Seeds    []int                        `json:"seeds,omitempty" doc:"Default: the one seed of the settings."`
}

// Parse reads a Spec from JSON.
func Parse(data []byte) (s Spec, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&s); err != nil {
		return s, fault.Invalidf(
			`an experiment is a JSON object such as {"settings": {"preset": "lorenz63"}, "grid": `+
				`{"hidden": [8, 16]}, "seeds": [1, 2]}: %v`, err)
	}
	return s, nil
}

// Run is one job of an experiment.
type Run struct {
	Label  string // what sets it apart
	Values settings.Values
}

// Runs lists the jobs, with the seeds of one combination together.
func (s Spec) Runs() ([]Run, error) {
	grid := maps.Clone(s.Grid)
	keys := slices.Sorted(maps.Keys(s.Grid))
	for _, key := range keys {
		if slices.Contains([]string{"dataset", "preset", "name", "seed", "kind", "from_job", "simulation_data"}, key) {
			return nil, fault.Invalidf("grid: %s cannot vary within an experiment; give seeds as seeds, and compare "+
				"other jobs by picking them", key)
		}
	}
	if len(s.Seeds) > 0 {
		grid = map[string][]json.RawMessage{}
		keys = append(keys, "seed")
		maps.Copy(grid, s.Grid)
		for _, seed := range s.Seeds {
			grid["seed"] = append(grid["seed"], json.RawMessage(strconv.Itoa(seed)))
		}
	}
	runs := []Run{{Values: s.Settings}}
	for _, key := range keys {
		if len(grid[key]) == 0 {
			return nil, fault.Invalidf("grid: %s needs a list of one value or more", fault.Quote(key))
		}
		if len(runs)*len(grid[key]) > MostRuns {
			return nil, fault.Invalidf("the grid and seeds make more than the limit of %d jobs", MostRuns)
		}
		var longer []Run
		for _, run := range runs {
			for _, value := range grid[key] {
				longer = append(longer, Run{
					fmt.Sprintf("%s %s=%s", run.Label, key, settings.Text(value)),
					settings.Merge(run.Values, settings.Values{key: value}),
				})
			}
		}
		runs = longer
	}
	for i, run := range runs {
		name := []rune(strings.TrimSpace(s.Name + run.Label))
		runs[i] = Run{
			strings.TrimSpace(run.Label),
			settings.Merge(run.Values, settings.Encode(map[string]string{"name": string(name[:min(len(name), 200)])})),
		}
	}
	return runs, nil
}
