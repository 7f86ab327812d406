package view

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/engine/amortize"
	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/control"
	"github.com/prequel/prequel/engine/forecasting"
	"github.com/prequel/prequel/engine/hint"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/settings"
)

// JobPage is what the page of a job shows. One of Forecast, Inference and Control is set.
type JobPage struct {
	Job    Job
	Preset string
	// Settings are its recorded settings, as names and values.
	Settings [][2]string
	// Dataset is the zero value if it reads none.
	Dataset Dataset
	// Trainer is the id of the job whose network it applies, unless there is none or it has been deleted.
	Trainer  string
	Channels Channels
	// IsDemo marks the job that the server itself adds rows to.
	IsDemo bool

	Forecast  *Forecast
	Inference *Inference
	Control   *Control
}

// Channels are the ways in which the server may send an alert's messages.
type Channels struct {
	WebhookPrefixes []string
	HasMail         bool
}

// Forecast is what decides the sections of a forecasting job's page.
type Forecast struct {
	Series, Targets    []string
	Horizon, LeadTime  int
	Model              string
	Islands, Particles int

	Follows, IsField, IsPretrained, HasCoefficients, HasExperts bool
	// HasKnown is about covariates that are known in advance, and HasInputs about any covariates or holidays.
	HasKnown, HasInputs                      bool
	HasBaselines, HasHoldout, HasAsymptotics bool
	// IsOrdered says that the targets may be goods that someone orders.
	IsOrdered bool
	// Mechanism is nil unless the model is the user's own.
	Mechanism *Mechanism
}

// Mechanism is a user's own model, with the names of what it reports and of its hidden states.
type Mechanism struct {
	Formula            string
	Quantities, Hidden []string
}

// forecastOfSettings fills in what needs no opened job.
func forecastOfSettings(s assimilate.Settings) *Forecast {
	return &Forecast{
		Targets: s.Targets, Horizon: s.Horizon, LeadTime: cmp.Or(s.LeadTime, s.Horizon), Model: s.Model,
		Islands: s.Islands, Particles: s.Particles(), Follows: s.Follow,
		HasKnown: len(s.Known) > 0, HasInputs: len(s.Known)+len(s.Past) > 0 || s.Holidays != "",
		HasBaselines: len(s.Baselines) > 0, HasHoldout: s.Holdout > 0, HasAsymptotics: s.Asymptotics,
		IsOrdered: s.Censored != "" || s.LeadTime > 0 || slices.ContainsFunc(s.Targets, mayNameGoods),
	}
}

// mayNameGoods is true of a target such as "units sold", and of one whose name says nothing.
func mayNameGoods(target string) bool {
	others := []string{"value", "orders", "shipments"}
	return hint.Of(target)&(hint.Amount|hint.Target) != 0 || slices.Contains(others, strings.ToLower(target))
}

func forecastOf(work *forecasting.Work) *Forecast {
	f := forecastOfSettings(work.Settings)
	f.Series = work.SeriesNames()
	f.IsField = work.Grid != nil
	f.IsPretrained = work.IsPretrained()
	f.HasCoefficients = work.HasCoefficients()
	f.HasExperts = work.HasExperts()
	if m := work.Mechanism; m != nil {
		f.Mechanism = &Mechanism{Formula: settings.Text(work.Settings.ModelValues["formula"]), Hidden: m.Hidden()}
		for _, k := range m.QuantitiesOf(0) {
			f.Mechanism.Quantities = append(f.Mechanism.Quantities, m.Quantities()[k])
		}
	}
	return f
}

// Inference is what decides the sections of an inference job's page.
type Inference struct {
	// Method names how it answers, and Simulations counts those that it trains on, if it does.
	Method      string
	Simulations int
	Formula     string
	LossCharts  []report.Chart

	IsTrainedElsewhere, Trains, CanPredict, IsIndexed bool
}

func inferenceOf(work *amortize.Work) *Inference {
	s := work.Settings
	shown := &Inference{
		Formula: s.Formula, IsTrainedElsewhere: work.IsTrainedElsewhere(), Trains: work.Trains(),
		CanPredict: work.CanPredict(), IsIndexed: work.Model.IsIndexed(),
	}
	switch {
	case shown.IsTrainedElsewhere:
		shown.Method = "with a trained job"
	case s.Method == "smc":
		shown.Method = "SMC on the likelihood"
	default:
		shown.Method = amortize.MethodName(s.Method, s.SelfConsistency > 0)
		shown.Simulations = s.Simulations
	}
	if shown.Trains {
		shown.LossCharts = work.LossCharts()
	}
	return shown
}

// Control is what decides the sections of a control job's page.
type Control struct {
	Environment        string
	Methods            []string
	Islands, Particles int
	// HasModel says that some method learns a model of the world.
	HasModel bool
}

func controlOf(work *control.Work) *Control {
	s := work.Settings
	return &Control{s.Environment, s.Methods, s.Islands, s.Particles(), s.Methods[0] != control.ModelFree}
}

// recorded lists a job's settings as names and values.
func recorded(s engine.Settings) (pairs [][2]string) {
	values := s.Values()
	for _, key := range settings.Without(engine.Keys(s.Kind), "formula") {
		var list []string
		text, ok := string(values[key.Name]), values[key.Name] != nil
		if json.Unmarshal(values[key.Name], &text) != nil && json.Unmarshal(values[key.Name], &list) == nil {
			text = strings.Join(list, ", ")
		}
		if ok {
			pairs = append(pairs, [2]string{key.Name, text})
		}
	}
	return pairs
}
