package amortize

import (
	"context"

	"github.com/prequel/prequel/engine/kind"
	"github.com/prequel/prequel/engine/settings"
	"github.com/prequel/prequel/examples"
)

// published leaves out what the talk and the benchmark did not do: training on the observed data, and picking an epoch.
const published = `"unlabelled": 0, "early_stopping": false`

const sbibm = published + `, "method": "npe", "simulations": 10000, "self_consistency": 0, "refine": false`

const smallerFlows = "The flows are much smaller than the source's, with dropout, a higher learning rate and a first " +
	"layer that shifts and scales. Parameters enter them as normal scores."

var sbibmDepartures = []string{"The flows and their training are this project's, not those of the sbi package."}

var presets = []kind.Preset{
	{
		Name: "gaussian-mixture", Title: "Gaussian mixture", Experiment: "gaussian-mixture.json",
		Summary: "A posterior with two modes from ten exchangeable points, by SC-NPE.",
		Departures: []string{smallerFlows, "The source gives no training settings. Each component's covariance is " +
			"I/2, as the source has it; its authors' code has I/4."},
		Values: kind.MustParse(
			`{"simulator": "gaussian-mixture", "method": "npe", "simulations": 1024, "epochs": 100, "batch": 32,
				"moments": false, "references": 30, ` + published + `}`),
	},
	{
		Name: "two-moons", Title: "Two moons", Experiment: "two-moons.json",
		Summary: "The second experiment: posterior and likelihood learned together, by SC-NPLE, and the log " +
			"evidence that they give.",
		Departures: []string{smallerFlows, "The term's weight is 2.", "The observed data sets are corrected with " +
			"the exact likelihood; the diagnostics are of the networks alone."},
		Values: kind.MustParse(
			`{"simulator": "two-moons", "method": "nple", "simulations": 1024, "epochs": 200, "batch": 32,
				"layers": 6, "self_consistency": 2, "references": 20, ` + published + `}`),
	},
	{
		Name: "hes1", Title: "Hes1 gene expression", Experiment: "hes1.json",
		Summary: "The third experiment: four rates of an oscillating gene from eight measurements (Silk et al. " +
			"2011), by SC-NPLE on 512 simulations.",
		Departures: []string{smallerFlows, "The term is a variance over 20 values, not 100.", "The measured data's " +
			"posterior is corrected with the exact likelihood; the diagnostics are of the networks alone."},
		Values: withFormula("hes1.model",
			`{"method": "nple", "simulations": 512, "epochs": 70, "batch": 16, "warm_up": 0.15,
				"consistency_draws": 20, "rate": 0.003, "dropout": 0.1, "references": 5, `+published+`}`),
		Data: func(context.Context) ([]byte, error) {
			return []byte("dataset,m30,m60,m90,m120,m150,m180,m210,m240\nSilk et al. " +
				"2011,1.20,5.90,4.58,2.64,5.38,6.42,5.60,4.48\n"), nil
		},
	},
	{
		Name: "eight-schools", Title: "Eight schools",
		Summary: "A hierarchy: the effect of coaching in eight schools that share a prior (Rubin 1981), by SMC.",
		Values:  withFormula("schools.model", `{}`),
		Data: func(context.Context) ([]byte, error) {
			return []byte("school,y,se\nA,28,15\nB,8,10\nC,-3,16\nD,7,11\nE,-1,9\nF,1,11\nG,18,10\nH,12,18\n"), nil
		},
	},
	{
		Name: "sbibm-two-moons", Title: "sbibm: two moons", Departures: sbibmDepartures,
		Summary: "A benchmark task (Lueckmann et al. 2021) with a crescent-shaped posterior, by plain NPE.",
		Values: kind.MustParse(
			`{"simulator": "sbibm-two-moons", "epochs": 300, "layers": 6, "hidden": 64, "dropout": 0, ` + sbibm + `}`),
	},
	{
		Name: "sbibm-sir", Title: "sbibm: SIR", Departures: sbibmDepartures,
		Summary: "A benchmark task: two rates of an epidemic from ten counts, by plain NPE. " +
			"It is written as a formula.",
		Values: withFormula("sir.model", `{"epochs": 250, "layers": 2, "rate": 0.002, "dropout": 0, `+sbibm+`}`),
	},
	{
		Name: "sbibm-slcp", Title: "sbibm: SLCP", Departures: append([]string{"The four points are summarised as a " +
			"set, whatever their order."}, sbibmDepartures...),
		Summary: "A benchmark task with a simple likelihood and a posterior of four modes in five dimensions, " +
			"by plain NPE.",
		Values: kind.MustParse(
			`{"simulator": "slcp", "epochs": 100, "rate": 0.003, "decay": 0.1, "dropout": 0, ` + sbibm + `}`),
	},
}

func withFormula(example, object string) settings.Values {
	values := kind.MustParse(object)
	values["formula"] = settings.Literal(examples.Text(example))
	return values
}

// overPreset lets the user's model take the place of a preset's.
func overPreset(preset, given settings.Values) settings.Values {
	values := settings.Merge(preset, given)
	if given["formula"] != nil && given["simulator"] == nil {
		delete(values, "simulator")
	}
	return values
}
