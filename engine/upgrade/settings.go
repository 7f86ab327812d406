// Package upgrade holds what the engine keeps only for data that earlier releases stored. Bundles and the database's
// migrations both use it. Its values are frozen: they say how those releases behaved.
package upgrade

import (
	"github.com/prequel/prequel/engine/formula"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/settings"
)

// The values that a stored job ran with, for keys that were added after it.
var (
	// FixedTraining is for a network with one design, one set of simulations, and only a learned summary.
	FixedTraining = settings.Encode(map[string]any{"max_rows": 0, "fresh": false, "moments": false})
	// NoAdamShift is for a forecasting job from before the Adam shift, and before grids knew of the globe.
	NoAdamShift = settings.Encode(map[string]any{
		"carry_steps": 0, "carry_rate": 0.003, "vary": "all", "by_area": false, "wrap": false,
	})
	// SearchAlone is for a control job from when search was the only learner.
	SearchAlone = settings.Encode(map[string]any{
		"learner": "search", "rounds": 12, "policy_hidden": 64, "rate": 0.0005, "branch": 200,
	})
)

// Format1Reading has the answers that format 1 took for granted in reading a file.
var Format1Reading = ingest.Options{Case: "ignore", Suffix: "multiply", Percent: "fraction", ExtraRows: "skip"}

// SummingAll returns some settings or reading options under which duplicates=sum adds up every column, prices too, as
// it did up to format 2.
func SummingAll(stored settings.Values) settings.Values {
	if settings.Text(stored["duplicates"]) != "sum" {
		return stored
	}
	return settings.Merge(stored, settings.Values{"aggregate": settings.Literal(`{"*":"sum"}`)})
}

// IsUNet is true of the recorded settings of a job that forecasts a whole grid.
func IsUNet(stored settings.Values) bool { return settings.Text(stored["model"]) == "unet" }

// OneScaleForAllCells returns such settings with the features that a U-net had up to format 2.
func OneScaleForAllCells(stored settings.Values) settings.Values {
	return settings.Merge(stored, settings.Values{"features": settings.Literal("levels")})
}

// Format1Job returns the settings under which a job of format 1 gives the results that it gave.
func Format1Job(stored settings.Values) settings.Values {
	upgraded := settings.Merge(stored, Format1Inference(stored))
	switch settings.Text(stored["kind"]) {
	case "control":
		return upgraded
	case "assimilate":
		upgraded = settings.Merge(upgraded, NoAdamShift)
	}
	return Format1JobReading(upgraded)
}

// Format1JobReading returns the settings under which a job of format 1 reads its dataset as it did.
func Format1JobReading(stored settings.Values) settings.Values {
	upgraded := settings.Merge(settings.Encode(Format1Reading), stored)
	if settings.Text(stored["gaps"]) == "zero" {
		upgraded["gaps"] = settings.Literal("zero_everywhere")
	}
	return upgraded
}

// Format1Inference returns the changes that an inference job of format 1 needs. Such a job took columns on trust, and
// its formula's comments began with two slashes. There are no changes for other kinds of job.
func Format1Inference(stored settings.Values) settings.Values {
	kind := settings.Text(stored["kind"])
	if kind != "amortize" && kind != "infer" {
		return nil
	}
	changes := settings.Encode(map[string]any{"trust_columns": true})
	if kind == "amortize" {
		changes = settings.Merge(changes, FixedTraining)
	}
	if text := settings.Text(stored["formula"]); text != "" {
		changes["formula"] = settings.Literal(formula.FromFormat1(text))
	}
	return changes
}
