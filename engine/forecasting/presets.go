package forecasting

import (
	"bytes"
	"context"
	"io"
	"slices"
	"sync/atomic"

	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/random"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/engine/simulate"
	"github.com/prequel/prequel/examples"
)

// generated simulates a preset's data once, since a form asks for an estimate at every change.
func generated(
	write func(context.Context, io.Writer, int, random.Key) error, rows int,
) func(context.Context) ([]byte, error) {
	var kept atomic.Pointer[[]byte]
	return func(ctx context.Context) ([]byte, error) {
		if file := kept.Load(); file != nil {
			return *file, nil
		}
		var file bytes.Buffer
		if err := write(ctx, &file, rows, 1); err != nil {
			return nil, err
		}
		kept.Store(new(file.Bytes()))
		return file.Bytes(), nil
	}
}

// overPreset drops what a preset has only for a setting that the request changes: its offline baseline goes with
// its holdout, and its carry_steps with its kernel.
func overPreset(preset, given settings.Values) settings.Values {
	values := settings.Merge(preset, given)
	s, err := settings.Pick[assimilate.Settings](values)
	if err == nil && given["baselines"] == nil && s.Holdout == 0 && s.HasBaseline("offline") {
		others := slices.DeleteFunc(s.Baselines, func(name string) bool { return name == "offline" })
		values["baselines"] = settings.Encode(assimilate.Comparing{Baselines: others})["baselines"]
	}
	if err == nil && given["carry_steps"] == nil && s.Kernel != "" && s.Kernel != "preconditioned" {
		delete(values, "carry_steps")
	}
	return values
}

const lorenzNetwork = `"model": "gru", "features": "levels", "horizon": 1, "window": 10, "hidden": 32, "head": 64,
	"draws": 8, "episode": 100, "islands": 4, "chains": 2, "chain_length": 16, "thin": 1, "max_stages": 16`

const carriedLorenzNetwork = lorenzNetwork + `, "carry_steps": 1200`

var lorenzData = generated(simulate.Systems["lorenz96"].WriteCSV, 12000)

var lorenzDepartures = []string{
	"Its particles move by the preconditioned kernel, not by Algorithm 1 as printed. examples/santa.json runs that.",
	"The source gives no network widths, prior, gamma or particle counts. Those here are this project's.",
	"Four islands are pooled and their spread is recalibrated; set islands=1 for one plain posterior predictive.",
}

const carriedDeparture = "Adam carries each island. The preset lorenz96-smc does without it, as the source does."

const offlineDeparture = "The dashed line, the source's \"maximum achievable\", is the same network fitted by " +
	"AdamW to all training rows."

// FieldPreset is the preset for a grid.
var FieldPreset = kind.Preset{
	Name: "z500", Title: "Weather: 500 hPa geopotential",
	Summary: "A generative U-net forecasts tomorrow's map of pressure from the last three, and learns a year at a " +
		"time.",
	Needs: "daily fields of 500 hPa geopotential as NetCDF. Get ERA5 on pressure levels from " +
		"https://cds.climate.copernicus.eu (500 hPa, one time a day, " +
		"an area and a grid of about 1.5°), or WeatherBench's geopotential_500 by way of " +
		"https://github.com/pangeo-data/WeatherBench",
	Departures: []string{
		"The source gives no U-net, prior, gamma or particle counts. Those here are this project's.",
		"An island's particles differ only in their biases, which move by the preconditioned kernel. Adam carries " +
			"the weights that they share.",
		"Cells count by their area, in the loss and in the scores.",
		"The dashed line, the source's \"maximum achievable\", is the same network fitted by AdamW. " +
			"Persistence and climatology are not in the source.",
	},
	Values: kind.MustParse(
		`{"model": "unet", "horizon": 1, "episode": 366, "holdout": 365, "baselines": ["naive", "climatology",
			"offline"], "adam_steps": 1000}`),
}

var presets = []kind.Preset{
	{
		Name: "shop", Title: "A shop's orders",
		Summary: "Simulated sales of six items in three stores, with promotions, holidays and empty shelves. " +
			"How much should each have for the two weeks around Thanksgiving?",
		Data: generated(simulate.WriteShopCSV, 800),
		Values: kind.MustParse(`{"targets": ["sales"], "known": ["promotion"], "static": ["category"],
			"censored": "sold_out", "holidays": "US", "groups": [[], ["store"], ["category"]], "horizon": 14}`),
	},
	{
		Name: "river", Title: "A river's week ahead",
		Summary: "Three simulated years of flow and weather, with the rain that is expected next week. How high " +
			"will the river get?",
		Data:   func(context.Context) ([]byte, error) { return examples.Files.ReadFile("catchment.csv") },
		Values: kind.MustParse(`{"targets": ["flow"], "known": ["rain", "temperature"]}`),
	},
	{
		Name: "lorenz96", Title: "Lorenz-96: learning from episodes",
		Summary: "A network learns a chaotic toy atmosphere a hundred rows at a time, and overtakes the same " +
			"network fitted to all rows at once.",
		Departures: append(slices.Clone(lorenzDepartures), carriedDeparture, offlineDeparture),
		Data:       lorenzData,
		Values:     kind.MustParse(`{` + carriedLorenzNetwork + `, "holdout": 2000, "baselines": ["offline"]}`),
	},
	{
		Name: "lorenz96-smc", Title: "Lorenz-96: by the sampler alone",
		Summary:    "The talk's own method: sequential Monte Carlo on all the network's weights, with no optimiser.",
		Departures: append(slices.Clone(lorenzDepartures), offlineDeparture),
		Data:       lorenzData,
		Values:     kind.MustParse(`{` + lorenzNetwork + `, "holdout": 2000, "baselines": ["offline"]}`),
	},
	{
		Name: "lorenz96-enkf", Title: "Lorenz-96: against Kalman filters",
		Summary: "The same network, against the filters that weather services use, when those are given equations " +
			"that are not quite right.",
		Departures: append(slices.Clone(lorenzDepartures), carriedDeparture, "The filters have 100 members and "+
			"redraw the forcing at every step. The inflated filter and WoLF are not in the source."),
		Data:   generated(simulate.Systems["lorenz96"].WriteCSV, 10000),
		Values: kind.MustParse(`{` + carriedLorenzNetwork + `, "baselines": ["enkf", "enkf-inflated", "wolf"]}`),
	},
	{
		Name: "lorenz63", Title: "Lorenz-63",
		Summary: "The three-variable butterfly, against a network that stops learning and one that is " +
			"fine-tuned by Adam.",
		Departures: []string{"The source uses only Lorenz-96."},
		Data:       generated(simulate.Systems["lorenz63"].WriteCSV, 4000),
		Values: kind.MustParse(
			`{"model": "gru", "features": "levels", "horizon": 1, "window": 5, "head": 32, "episode": 100,
				"holdout": 1000, "baselines": ["frozen", "finetuned", "offline"]}`),
	},
	FieldPreset,
	{
		Name: "concentration", Title: "A posterior that closes in",
		Summary: "A straight line fitted to a bent, skewed series. Its posterior closes in on the loss minimizer " +
			"at rate 1/√T and turns normal.",
		Departures: []string{"The source states the theorem and shows no such experiment.", "The limit is drawn at " +
			"the minimizer and Hessian of the loss so far, since those of the expected loss are unknown."},
		Data: generated(simulate.WriteThresholdCSV, 3200),
		Values: kind.MustParse(
			`{"model": "linear", "features": "none", "horizon": 1, "window": 1, "gamma": 1, "draws": 4,
				"episode": 25, "allow_negative": true, "asymptotics": true}`),
	},
}
