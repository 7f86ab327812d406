package upgrade

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/prequel/prequel/engine/internal/nn"
	"github.com/prequel/prequel/engine/settings"
)

// In format 2 the parameters of the model "learned" were the weights of an adapter for each target.

// HadAdapter is true of the recorded settings of such a job.
func HadAdapter(stored settings.Values) bool {
	return settings.Text(stored["model"]) == "learned" && stored.Has("adapter_width")
}

// WithoutAdapter takes out of some settings those that were for the adapter and its sampler. A tiny prior_scale stood
// for the pretrained network alone.
func WithoutAdapter(values settings.Values) settings.Values {
	values = maps.Clone(values)
	for _, key := range []string{
		"adapter_width", "kernel", "chains", "chain_length", "thin", "batch", "max_stages", "leapfrogs", "carry_steps",
		"vary",
	} {
		delete(values, key)
	}
	if scale, err := strconv.ParseFloat(string(values["prior_scale"]), 64); err == nil && scale < 0.001 {
		values["experts"] = settings.Literal(`["prior"]`)
	}
	return values
}

// FirstPool has what a recorded job needs in their place.
var FirstPool = settings.Encode(map[string]any{
	"kernel": "hmc", "chains": 12, "chain_length": 16, "thin": 1, "batch": 32, "max_stages": 16, "leapfrogs": 1,
	"carry_steps": 0, "vary": "all", "experts": []string{"prior", "trees", "direct", "lasso", "gp"},
})

// AdapterLayout names the weights of a task's adapters, given their number. It is nil if no width has that many.
func AdapterLayout(targets, known, past []string, periods []float64, size int) *nn.Layout {
	changes := nn.Axis{"shift", "width", "skew", "low_odds", "high_odds", "link_share", "link_fading"}
	inputs := adapterInputs(targets, known, past, periods)
	// Each target has (inputs + 1) × (hidden + changes) + (hidden + 1) × changes.
	hidden := (size/len(targets) - (len(inputs)+2)*len(changes)) / (len(inputs) + 1 + len(changes))
	if hidden < 1 {
		return nil
	}
	var layout nn.Layout
	for _, target := range targets {
		outputs := nn.Axes{slices.Concat(nn.Count(hidden), changes)}
		layout.Add(target+".weight", 1, nn.Axes{inputs}, outputs)
		layout.Add(target+".bias", 1, nil, outputs)
		layout.Add(target+".output", 1, nn.Axes{nn.Count(hidden)}, nn.Axes{changes})
		layout.Add(target+".log_scale", 1, nil, nn.Axes{changes})
	}
	if layout.Size() != size {
		return nil
	}
	return &layout
}

func adapterInputs(targets, known, past []string, periods []float64) (inputs nn.Axis) {
	addNumbered := func(name string, count int) {
		for i := range count {
			inputs = append(inputs, fmt.Sprint(name, i+1))
		}
	}
	addNumbered("unit", 64)
	addNumbered("rule", 18)
	addNumbered("correction", 24)
	inputs = append(inputs, "near", "far", "level", "median", "spread")
	for _, period := range periods {
		addNumbered(fmt.Sprintf("wave%.4g.", period), 4)
	}
	outside := slices.Concat(known, past)
	if len(targets) > 1 && len(targets) <= 16 {
		outside = append(outside, targets...)
	}
	for k, name := range outside {
		for _, part := range []string{"now", "lag1", "lag2", "mean3", "mean10", "mean40"} {
			inputs = append(inputs, name+"."+part)
		}
		if k < len(known) {
			inputs = append(inputs, name+".since_origin", name+".at_origin", name+".mean3_at_origin")
		}
	}
	return inputs
}
