package assimilate

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/metric"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/report"
	"github.com/prequel/prequel/engine/skill"
	"github.com/prequel/prequel/engine/smc"
)

var errNoMechanism = fault.Invalidf("this is for a job whose model is a formula or a program")

// Marginal summarises the draws of one value.
type Marginal struct {
	Mean, SD  float64
	Quantiles forecast.Quantiles
}

// marginalOf passes over draws that are not finite. It overwrites them all.
func marginalOf(draws []float64) (m Marginal) {
	draws = slices.DeleteFunc(draws, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
	if len(draws) < 2 {
		nan := math.NaN()
		return Marginal{nan, nan, forecast.Quantiles(slices.Repeat([]float64{nan}, forecast.QuantileCount))}
	}
	sorter := sorters.Get().(*metric.Sorter)
	defer sorters.Put(sorter)
	m.Mean, m.SD = stat.PopMeanStdDev(draws, nil)
	m.Quantiles = forecast.QuantilesOf(draws, sorter)
	return m
}

// priorState has draws from the prior in place of a posterior.
func (j *Job) priorState() State {
	sampler := smc.Sampler{Prior: j.prior(), Size: j.Settings.Size}
	return State{Islands: sampler.Start(j.seed.At(priorStream))}
}

// quantityDraws has a list for each of the mechanism's quantities.
func (j *Job) quantityDraws(s State) [][]float64 {
	columns := make([][]float64, len(j.Mechanism.Quantities()))
	for _, theta := range slices.Concat(j.Posterior(s)...) {
		for k, v := range j.Mechanism.QuantitiesAt(theta) {
			columns[k] = append(columns[k], v)
		}
	}
	return columns
}

func (j *Job) summariseQuantities(s State) (all []Marginal) {
	for _, draws := range j.quantityDraws(s) {
		all = append(all, marginalOf(draws))
	}
	return all
}

// judgeParameters finds those on which the islands disagree. Their forecasts may agree all the same.
func (j *Job) judgeParameters(s State) []skill.Finding {
	var names []string
	columns := j.quantityDraws(s)
	for k, name := range j.Forecaster.Layout().Names() {
		if len(columns[k]) == 0 {
			continue
		}
		if _, share := meanAndDisagreement(columns[k], len(s.Islands)); share > skill.DisagreementLimit {
			names = append(names, name)
		}
	}
	if names == nil {
		return nil
	}
	return []skill.Finding{{Topic: "islands", Tone: "warn", Text: "The sampler's islands disagree about " +
		fault.List(names) + ", so do not rely on the posterior there. Raise thin, and then members."}}
}

// quantityPosterior is the Posterior in the user's own terms.
func (j *Job) quantityPosterior(s State) ([][][]float32, *forecast.Layout) {
	var layout forecast.Layout
	for _, name := range j.Mechanism.Quantities() {
		layout.Add(name, 1, nil, nil)
	}
	islands := j.Posterior(s)
	for _, draws := range islands {
		for i, theta := range draws {
			draws[i] = nil
			for _, v := range j.Mechanism.QuantitiesAt(theta) {
				draws[i] = append(draws[i], float32(v))
			}
		}
	}
	return islands, &layout
}

// diagnose says why no particle of some island got through the episode after a state.
func (j *Job) diagnose(ctx context.Context, before State) error {
	_, end := j.StepsOf(before.Episode + 1)
	members := j.mixture(before, j.members()).Members
	return j.pool.Each(ctx, 1, func(slot, _ int) error { return j.Mechanism.Diagnose(ctx, slot, members, end) })
}

func (j *Job) impossibleNotes() (notes note.Notes) {
	if j.Mechanism == nil {
		return nil
	}
	for _, at := range j.Mechanism.Impossible() {
		notes.Add("value_impossible", "Line %d of the model cannot give the %g that %s has%s at %s. The energy score "+
			"counts it as a miss, and the hidden states pass over it. Under the log score the job stops there.",
			at.Line, j.Observation(at.Series, at.Target, at.Step), note.Quote(j.Targets[at.Target]),
			j.forSeries(at.Series), j.Timeline.Label(at.Step))
	}
	return notes
}

// follow takes a course on one of the job's threads.
func (j *Job) follow(ctx context.Context, course forecast.Course, visit func(int, [][]float64, [][]float64)) error {
	course.Key = j.seed.At(hiddenStream).At(course.Series)
	return j.pool.Each(ctx, 1, func(slot, _ int) error { return j.Mechanism.Follow(ctx, slot, course, visit) })
}

// followHidden visits each step of a series: filtered up to its newest observation, and forecast beyond it.
func (j *Job) followHidden(ctx context.Context, s State, series, members int, visit func(int, []Marginal)) error {
	end := j.Series[series].End
	if end == 0 {
		return nil
	}
	course := forecast.Course{
		Thetas: j.mixture(s, members).Members, Series: series, Seen: end, End: end + j.leadsKnown(series),
		DrawsEach: max(1, j.Settings.ForecastDraws/j.members()),
	}
	marginals := make([]Marginal, len(j.Mechanism.Hidden()))
	return j.follow(ctx, course, func(step int, hidden, _ [][]float64) {
		for k, draws := range hidden {
			marginals[k] = marginalOf(draws)
		}
		visit(step, marginals)
	})
}

// Simulations set what a model's prior gives against the start of one target.
type Simulations struct {
	Target   string           `json:"target"`
	Calendar bool             `json:"calendar" doc:"Whether x is clock time in Unix seconds. Otherwise it numbers the steps."`
	X        []float64        `json:"x"`
	Observed []metric.Value   `json:"observed"`
	Paths    [][]metric.Value `json:"paths" doc:"Each is under one draw from the prior. It is null once it has failed."`
}

// SimulatePrior runs a mechanism by itself through the first steps of a series, and gives each target's simulations.
func (j *Job) SimulatePrior(ctx context.Context, s report.Selection) ([]Simulations, error) {
	const paths, mostSteps = 30, 1000
	if j.Mechanism == nil {
		return nil, errNoMechanism
	}
	series := &j.Series[s.Series]
	if series.End == 0 {
		return nil, j.Obstacle(s.Series)
	}
	all := make([]Simulations, len(j.Targets))
	for target, name := range j.Targets {
		all[target] = Simulations{Target: name, Calendar: j.Timeline.IsCalendar(), Paths: make([][]metric.Value, paths)}
	}
	course := forecast.Course{
		Thetas: j.prior().Draws(paths, j.seed.At(hiddenStream)), Series: s.Series, DrawsEach: 1,
		End: min(series.End, series.Begins+mostSteps),
	}
	err := j.follow(ctx, course, func(step int, _, targets [][]float64) {
		for target, draws := range targets {
			own := &all[target]
			own.X = append(own.X, j.Timeline.Position(step))
			own.Observed = append(own.Observed, metric.Value(j.Observation(s.Series, target, step)))
			for i, v := range draws {
				own.Paths[i] = append(own.Paths[i], metric.Value(v))
			}
		}
	})
	return all, err
}
