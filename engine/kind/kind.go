// Package kind is the contract of a kind of job. Each kind's own package has its settings, presets, stored state,
// files and figures. Package engine lists the kinds, and steps any of them.
package kind

import (
	"context"
	"slices"

	"github.com/prequel/prequel/engine/experiment"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/settings"
)

// Kind is what can be known of a kind of job before there is one.
type Kind struct {
	Name string
	// Keys are its own settings. All kinds have some more, and those that read a dataset have its options.
	Keys []settings.Key
	// Clues are keys that make a request one of this kind, unless it names another.
	Clues   []string
	Presets []Preset
	// OverPreset, unless it is nil, takes the place of settings.Merge in laying a request over its preset.
	OverPreset func(preset, given settings.Values) settings.Values

	// ReadConfig is how it reads its dataset, but for the options. It is nil if the kind gathers its own data.
	ReadConfig func(own settings.Values, a Attachment) ingest.ReadConfig
	// Example generates the file that a job runs on when it is given none. It is the same under every seed,
	// so that seeds can be compared. The preset is the zero value if there is none.
	Example func(ctx context.Context, own settings.Values, p Preset, a Attachment) (ingest.Upload, error)
	// Forecasts says that its jobs forecast from their dataset's newest row, whichever version they have learned.
	Forecasts bool

	// Charts are all that its jobs can have.
	Charts []report.Chart
	// Scores are what its jobs are compared by. The last three make the main figure.
	Scores []report.Chart
	// NewJudge prepares a comparison of some of its jobs.
	NewJudge func([]*experiment.Result) (experiment.Judge, error)
}

// Chart returns the description of one that the kind has. Two kinds may use one name for different charts.
func (k *Kind) Chart(name string) report.Chart {
	return k.Charts[slices.IndexFunc(k.Charts, func(c report.Chart) bool { return c.Name == name })]
}
